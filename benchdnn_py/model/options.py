"""The values of the model driver's options."""

import os
import shlex
from pathlib import Path
from typing import Any

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.resources import BATCHES
from benchdnn_py.syntax.batch import SEARCH_PATH_VARIABLE
from benchdnn_py.syntax.descriptors import Descriptor
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.values import MAX_NUMBER, Codec, choice, parse_int

ENGINES = ("onednn", "numpy")
DT = choice("f32", "bf16")
_FUSION = ("patterns", "bnorm", "bias", "post-ops")
PASS_NAMES = ("shapes", "constants", "identities", "dead", *_FUSION, "layouts", "inplace", "reuse")
PASS = choice(*PASS_NAMES)
_GROUP = choice(*PASS_NAMES, "fusion", "none")


def _parse_passes(text: str) -> tuple[str, ...]:
    named = set(map(_GROUP.parse, text.split("+")))
    return tuple(name for name in PASS_NAMES if name in named or ("fusion" in named and name in _FUSION))


def _show_passes(names: tuple[str, ...]) -> str:
    return "fusion" if names == _FUSION else "+".join(names) or "none"


PASSES = Codec(_parse_passes, "PASS[+...]", _show_passes)
PASSES_HELP = f"passes to leave out, of {', '.join(PASS_NAMES)}; fusion is {'+'.join(_FUSION)}"


def numbers_by_name(grammar: str, highest: int = MAX_NUMBER) -> Codec:
    def parse(text: str) -> tuple[tuple[str, int], ...]:
        pairs = [item.rpartition(":") for item in text.split("+") if item]
        if not all(name for name, _, _ in pairs):
            raise UsageError(f"{text!r} does not fit {grammar}")
        return tuple((name, parse_int(number, 1, highest)) for name, _, number in pairs)

    def show(pairs: Any) -> str:
        return shlex.quote("+".join(f"{name}:{number}" for name, number in pairs)) if pairs else ""

    return Codec(parse, grammar, show)


def locate(name: str) -> Path:
    """A model is looked for as a batch is: as typed, along the search path, then among the bundled files."""
    folders = [Path(), *map(Path, filter(None, os.environ.get(SEARCH_PATH_VARIABLE, "").split(os.pathsep)))]
    for path in (*(folder / os.path.expanduser(name) for folder in folders), BATCHES / name.removeprefix("inputs/")):
        if os.path.isfile(path):
            return path
    raise UsageError(f"no such file in {', '.join(str(folder.resolve()) for folder in folders)}")


def _parse_file(text: str, dialect: Dialect) -> tuple[str, str]:
    return text, ""


FILE = Descriptor(
    _parse_file,
    lambda name, canonical: shlex.quote(name),
    "FILE.onnx, or FILE.onnxtxt in ONNX's text format",
    lambda name: {"file": name},
    is_file=True,
)
