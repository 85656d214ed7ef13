"""What problem descriptors have in common: key-number pairs or dims, then a name."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Dims
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.values import MAX_NUMBER, parse_float, parse_int

MAX_RANK = 12


class Descriptor(NamedTuple):
    parse: Callable[[str, Dialect], tuple[Any, str]]  # the shape and the name
    show: Callable[[Any, bool], str]  # True asks for the canonical form, with nothing left to defaults
    grammar: str
    columns: Callable[[Any], Mapping[str, Any]]  # the sizes by name, in the order of benchdnn's %DESC%
    with_mb: Callable[[Any, int], Any] | None = None
    name_prefix: str = "n"
    is_file: bool = False  # a batch finds it beside itself first


def pair_reader(keys: str, floats: str = "") -> Callable[[str], tuple[dict[str, Any], str]]:
    """A parser of pairs such as mb2ic16_ih5, which gives the numbers by key, and the name that follows an n."""
    names = "|".join(sorted([*keys.split(), *floats.split()], key=len, reverse=True))
    real = r"|".join(f"(?<={key})" + r"-?[0-9]*\.?[0-9]+\.?(?:e[-+]?[0-9]+)?f?" for key in floats.split())
    pair = re.compile(f"({names})({real + '|' if real else ''}-?[0-9]+)_?", re.IGNORECASE | re.ASCII)
    float_keys = set(floats.split())

    @memoised
    def parsed(key: str, number: str) -> tuple[str, float]:
        key = key.lower()
        lowest = -MAX_NUMBER if key[0] == "p" else 0
        return key, parse_float(number) if key in float_keys else parse_int(number, lowest, MAX_NUMBER)

    def read(text: str) -> tuple[dict[str, Any], str]:
        numbers: dict[str, Any] = {}
        position = 0
        while found := pair.match(text, position):
            key, number = parsed(*found.groups())
            numbers[key], position = number, found.end()
        if not numbers or text[position : position + 1] not in ("", "n", "N"):
            raise UsageError(
                f"cannot read {text[position:]!r}; expected a number after each of the keys {keys} {floats}".strip()
            )
        return numbers, text[position + 1 :]

    return read


def required(numbers: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if not numbers.get(key):
            raise UsageError(f"{key} is missing or 0")


def spatial_letters(written: str, dialect: Dialect) -> str:
    """For each spatial axis, which of the `written` letters d, h and w describes it: h alone is a square."""
    if written in ("dh", "dw"):
        if written == "dh" and dialect < (1, 0):
            return "dhh"
        raise UsageError("a 3-D problem gives d, h and w, or d alone for a cube")
    return {"d": "ddd", "h": "hh"}.get(written, written)


def shown_letters(axes: Sequence[Any], canonical: bool) -> list[tuple[str, Any]]:
    """The inverse of spatial_letters: each axis with its letter, or only the first of a square or cube."""
    lettered = list(zip("dhw"[3 - len(axes) :], axes, strict=True))
    return lettered[:1] if not canonical and len(set(axes)) == 1 else lettered


def parse_dims(text: str) -> Dims:
    if not re.fullmatch(r"[0-9]+(x[0-9]+)*", text, re.IGNORECASE):
        raise UsageError(f"{text!r} is not a shape; write whole numbers joined by the letter x, as in 2x8x8")
    dims = tuple(parse_int(size, 0, MAX_NUMBER) for size in text.lower().split("x"))
    if len(dims) > MAX_RANK:
        raise UsageError(f"{len(dims)} dimensions are more than the {MAX_RANK} that oneDNN takes")
    return dims


def show_dims(dims: Dims) -> str:
    return "x".join(map(str, dims))
