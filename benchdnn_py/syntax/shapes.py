"""Descriptors that are plain shapes, such as 2x8x8, or several of them joined by colons."""

import re

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.syntax.descriptors import Descriptor, parse_dims, show_dims
from benchdnn_py.syntax.dialect import Dialect

_NAME = re.compile("_?[nN]")


def split_name(text: str) -> tuple[str, str]:
    """What stands before the first n or _n, and the name after it."""
    shapes, *name = _NAME.split(text, maxsplit=1)
    return shapes.removesuffix("_"), "".join(name)


def _parse_one(text: str, dialect: Dialect) -> tuple[Dims, str]:
    shape, name = split_name(text)
    return parse_dims(shape), name


def _parse_several(text: str, dialect: Dialect) -> tuple[tuple[Dims, ...], str]:
    """Shapes shorter than the first gain trailing ones."""
    joined, name = split_name(text)
    shapes = [parse_dims(shape) for shape in joined.split(":")]
    rank = len(shapes[0])
    if any(len(shape) > rank for shape in shapes):
        raise UsageError(f"no shape may have more dimensions than the first, which has {rank}")
    return tuple(shape + (1,) * (rank - len(shape)) for shape in shapes), name


def _show_several(shapes: tuple[Dims, ...], canonical: bool = False) -> str:
    return ":".join(map(show_dims, shapes))


DIMS = Descriptor(
    _parse_one,
    lambda dims, canonical: show_dims(dims),
    "AxBx...[_nNAME]",
    lambda dims: {"dims": show_dims(dims)},
    name_prefix="_n",
)
DIMS_WITH_MB = DIMS._replace(with_mb=lambda dims, mb: (mb, *dims[1:]))  # for drivers that take --mb
DIMS_LIST = Descriptor(
    _parse_several,
    _show_several,
    "AxBx...:AxBx...[_nNAME]",
    lambda shapes: {"dims": _show_several(shapes)},
    name_prefix="_n",
)


def _parse_pair(text: str, dialect: Dialect) -> tuple[tuple[Dims, ...], str]:
    shapes, name = _parse_several(text, dialect)
    if len(shapes) != 2:
        raise UsageError(f"expected two shapes joined by ':', as in 2x8x8:1x8x1, not {len(shapes)}")
    return shapes, name


DIMS_PAIR = DIMS_LIST._replace(parse=_parse_pair)


def reduced_axes(full: Dims, part: Dims) -> Dims:
    """The axes along which `part` has size 1 and `full` another."""
    if any(size not in (1, whole) for whole, size in zip(full, part, strict=True)):
        raise UsageError("each dimension of the second shape must be 1 or that of the first")
    return tuple(axis for axis, size in enumerate(part) if size != full[axis])
