"""The values of the graph driver's options."""

import shlex
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.core.tags import LETTERS
from benchdnn_py.dnnl.graph_types import ATTRIBUTE_TYPES, PROPERTIES
from benchdnn_py.graph.operators import OPERATORS
from benchdnn_py.syntax.descriptors import Descriptor, parse_dims, show_dims
from benchdnn_py.syntax.values import BOOL, FLOAT, MAX_NUMBER, Codec, choice, integer, parse_int

ById = tuple[tuple[int, Any], ...]

KIND = choice(*OPERATORS, aliases={"biasaddbackprop": "BiasAddBackward"})
TYPE = choice("f32", "bf16", "f16", "f8_e5m2", "f8_e4m3", "s64", "s32", "s8", "u8", "s4", "u4", "boolean")
ATTRIBUTE = choice(*ATTRIBUTE_TYPES)
FPMATH = choice("strict", "bf16", "f16", "tf32", "any")
_FLOATING = choice("f32", "bf16", "f16", "undef")
_SCALARS = {"f32": FLOAT, "s64": integer(-MAX_NUMBER, MAX_NUMBER), "bool": BOOL._replace(show=lambda on: str(int(on)))}

CASE = Descriptor(
    lambda text, dialect: (text, ""),
    lambda name, canonical: f"--case={shlex.quote(name)}",
    "--case=FILE.json, a graph as oneDNN dumps it",
    lambda name: {"file": name},
    is_file=True,
)


def _by_id(item: Codec, grammar: str) -> Codec:
    """ID:VALUE[+...], kept in the order of the ids."""

    def parse(text: str) -> ById:
        found = {}
        for part in filter(None, text.split("+")):
            number, _, value = part.partition(":")
            if not value:
                raise UsageError(f"{part!r} does not fit ID:{grammar}")
            if (key := parse_int(number, 0, 2**64 - 1)) in found:
                raise UsageError(f"the id {key} is given twice")
            found[key] = item.parse(value)
        return tuple(sorted(found.items()))

    return Codec(parse, f"ID:{grammar}[+...]", lambda pairs: "+".join(f"{at}:{item.show(x)}" for at, x in pairs))


class Shape(NamedTuple):
    dims: Dims | None  # None keeps them
    tag: str = ""
    strides: Dims | None = None

    def __str__(self) -> str:
        layout = self.tag or show_dims(self.strides or ())
        return ("" if self.dims is None else show_dims(self.dims) or "-") + (f"*{layout}" if layout else "")


def _parse_shape(text: str) -> Shape:
    if text == "-":
        return Shape(())
    sizes, star, layout = text.lower().partition("*")
    dims = parse_dims(sizes) if sizes or not star else None
    if not layout.isalpha():
        return Shape(dims, strides=parse_dims(layout) if star else None)
    if "".join(sorted(layout)) != LETTERS[: len(layout)]:
        raise UsageError(f"{layout!r} is not an order of axes, such as acdb")
    return Shape(dims, layout)


def _parse_attributes(text: str) -> tuple[tuple[str, Any], ...]:
    found = {}
    for part in filter(None, text.split("*")):
        written, _, value = part.partition(":")
        name = ATTRIBUTE.parse(written)
        if not value or not value.isascii():
            raise UsageError(f"{part!r} does not fit NAME:VALUE")
        parse = _codec(name).parse
        found[name] = tuple(map(parse, value.split("x"))) if ATTRIBUTE_TYPES[name].endswith("[]") else parse(value)
    return tuple(found.items())


def _show_attributes(pairs: tuple[tuple[str, Any], ...]) -> str:
    return "*".join(
        f"{name}:{'x'.join(map(_codec(name).show, value if isinstance(value, tuple) else [value]))}"
        for name, value in pairs
    )


def _codec(attribute: str) -> Codec:
    return _SCALARS.get(ATTRIBUTE_TYPES[attribute].removesuffix("[]"), Codec(str, "TEXT"))


SHAPES = _by_id(Codec(_parse_shape, ""), "DIMS[*TAG|*STRIDES]")
ATTRIBUTES = _by_id(Codec(_parse_attributes, "", _show_attributes), "NAME:VALUE[*...]")
KINDS = _by_id(KIND, "KIND")
ROLES = _by_id(choice(*PROPERTIES), "PROPERTY")
_TYPES_BY_ID = _by_id(TYPE, "DT")
TYPES = Codec(
    lambda text: (_TYPES_BY_ID if ":" in text else _FLOATING).parse(text),
    f"f32|bf16|f16|{_TYPES_BY_ID.grammar}",
    lambda value: value if isinstance(value, str) else _TYPES_BY_ID.show(value),
)
