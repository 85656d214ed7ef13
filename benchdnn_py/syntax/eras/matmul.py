"""matmul up to oneDNN 2.4: one flag for each runtime dimension, and leading dimensions."""

from collections.abc import Iterator

from benchdnn_py.core.plan import Dims
from benchdnn_py.core.tags import ANY, LETTERS, for_rank
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling, Values
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import BOOL, MAX_NUMBER, integer

_TAGS = {"src": "stag", "wei": "wtag", "dst": "dtag"}
_LEADING = tuple(f"ld_{name}" for name in _TAGS)
_RUNTIME = ("runtime_mb", "runtime_m", "runtime_n", "runtime_k")

retired = (
    *(Option(integer(0, MAX_NUMBER), 0, "a leading dimension", name, name) for name in _LEADING),
    *(Option(BOOL, False, "whether the size is given only at run time", name, name) for name in _RUNTIME),
)


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    return [("bia-dt", value)] if name == "bia_dt" else None


def defaults(dialect: Dialect) -> dict[str, str]:
    return dict.fromkeys(_TAGS.values(), "abx") if dialect < (2, 3) else {}


def variants(values: Values, dialect: Dialect) -> Iterator[Values]:
    shape = values["shape"]
    mb, m, n, k = [values.pop(name) for name in _RUNTIME]
    if mb or m or n or k:
        rows = 1 << len(shape.src) - 2
        batch = mb * (rows - 1)
        values["runtime_dims_masks"] = (batch + rows * (m + 2 * k), batch + rows * (k + 2 * n))
        # These flags date from when tags were plain unless given.
        values |= {tag: "abx" for tag in _TAGS.values() if values[tag] == ANY}
    for index, (name, tag) in enumerate(_TAGS.items()):
        if leading := values.pop(f"ld_{name}"):
            strides = _strides(getattr(shape, name), values[tag], leading)
            values["strides"] = (*values["strides"][:index], strides, *values["strides"][index + 1 :])
            values[tag] = ANY
    yield values


def _strides(dims: Dims, tag: str, leading: int) -> Dims:
    """Those of a plain tag whose innermost dimension is padded to `leading`."""
    letters = for_rank("abx" if tag in (ANY, "undef") else tag, len(dims)).lower()[: len(dims)]
    strides, stride = [0] * len(dims), 1
    for position, axis in enumerate(map(LETTERS.index, reversed(letters))):
        strides[axis] = stride
        stride *= dims[axis] if position else leading
    return tuple(strides)
