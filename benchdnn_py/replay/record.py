"""One logged execution, in the same terms whichever release printed it."""

import re
from typing import NamedTuple

from benchdnn_py.core import tags
from benchdnn_py.core.errors import Skip
from benchdnn_py.replay.log import Line

# From 1.0: src_f32::blocked:abcd:f0. Strides stand before the flags from 3.2, and later a colon follows the name.
_TENSOR = re.compile(
    r"""(?P<name>[a-z][a-z_]{0,20}?) [_:] (?P<dt>undef|f[48]_e\dm\d|e8m0|[a-z]{1,2}\d{1,2})
    :(?P<traits>[apo0]*) :(?P<kind>\w+) :(?P<tag>[\w*]*) :(?:(?P<strides>[\dx]*):)?
    (?:f(?P<extra>\d+))? (?::[a-z][a-z\d.]+)* (?:_mask(?P<mask>\d+))?""",
    re.VERBOSE,
)
_OLD_NAMES = {"in": "src", "out": "dst", "fmt": "data"}
_ALIASES = {"data": "src", "diff": "diff_src", "weights": "wei", "diff_weights": "diff_wei"}


class Memory(NamedTuple):
    name: str
    dt: str
    tag: str  # any, where the log does not spell the layout out
    strides: str = ""  # only if there are gaps
    is_chosen: bool = False  # the application left the layout to the library
    has_compensation: bool = False
    mask: str = ""  # of a matmul's bias

    @property
    def rank(self) -> int:
        return len(set(self.tag.lower()) & set(tags.LETTERS)) if self.tag != tags.ANY else 0

    @property
    def requested(self) -> str:
        return tags.ANY if self.is_chosen else self.tag


class Record:
    """Raises Skip for what cannot be replayed. `notes` collects where the replay has to differ from the log."""

    def __init__(self, line: Line) -> None:
        *engine, kind, self.impl, self.prop, tensors = line.head.split(",")
        if engine and not re.fullmatch(r"cpu(:\d+)?", engine[0]):
            raise Skip("it ran on a GPU")
        if any("#" in field for field in line):
            raise Skip("oneDNN printed # for a part of the line that was too long for it")
        if "*" in line.sizes:
            raise Skip("its runtime sizes are not in the log; later oneDNN releases print them")
        self.kind, self.attributes, self.sizes = kind.removesuffix("_v2"), line.attributes, line.sizes
        self.auxiliary = dict(word.partition(":")[::2] for word in line.auxiliary.split())
        self.notes: set[str] = set()
        self.tensors = _tensors(tensors) if engine else self._tensors_of_0x(tensors)

    def find(self, name: str) -> Memory | None:
        return next((tensor for tensor in self.tensors if tensor.name == name), None)

    def __getitem__(self, name: str) -> Memory:
        if tensor := self.find(name):
            return tensor
        raise Skip(f"the line describes no {name}")

    @property
    def sources(self) -> list[Memory]:
        return [self["src"], *[tensor for tensor in self.tensors if tensor.name == "src"][1:]]

    def assumed(self, key: str, default: str) -> str:
        """An auxiliary value that old releases do not print."""
        if key not in self.auxiliary:
            self.notes.add(f"the log gives no {key}, so it is {default}")
        return self.auxiliary.get(key, default)

    def _tensors_of_0x(self, text: str) -> list[Memory]:
        """fsrc:nchw, in:f32_nchw or dt:f32 fmt:nchw. Only the last two have types; a kernel's name hints at them."""
        fields = dict(word.partition(":")[::2] for word in text.split())
        stated = fields.pop("dt", "")
        hints = "u8" if re.search(r"int8|[usx]8s8", self.impl) else "bf16" if "bf16" in self.impl else "f32"
        if not stated and "in" not in fields:
            self.notes.add("oneDNN 0.x logs no types or attributes, so types follow the kernel's name")
        found = []
        for key, layout in fields.items():
            name, dt = _OLD_NAMES.get(key, key.removeprefix("f")), stated or hints
            if key in ("in", "out"):
                dt, _, layout = layout.partition("_")
            elif name == "bia" or (name == "wei" and dt == "u8"):
                dt = "f32" if name == "bia" else "s8"
            if layout != "undef":
                is_opaque = layout in ("blocked", "wino_fmt", "rnn_packed") or layout.endswith("_s8s8")
                tag = tags.ANY if is_opaque else tags.normalise(layout)
                found.append(Memory(_ALIASES.get(name, name), dt, tag, has_compensation=layout.endswith("_s8s8")))
        return found


def _tensors(text: str) -> list[Memory]:
    found = []
    for part in _TENSOR.finditer(text):
        if part["kind"] == "sparse":
            raise Skip("the log does not say how sparse its matrix is")
        if part["dt"] != "undef":
            tag = tags.normalise(part["tag"]) if part["kind"] == "blocked" and part["tag"] != "*" else tags.ANY
            name, has_compensation = _ALIASES.get(part["name"], part["name"]), part["extra"] not in (None, "0")
            strides, is_chosen = part["strides"] or "", "a" in part["traits"]
            found.append(Memory(name, part["dt"], tag, strides, is_chosen, has_compensation, part["mask"] or ""))
    return found
