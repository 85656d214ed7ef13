"""Descriptors of one N x C x spatial tensor with a few constants: the normalizations, and resampling."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.syntax.descriptors import Descriptor, pair_reader, required, shown_letters, spatial_letters
from benchdnn_py.syntax.dialect import V0_18, Dialect
from benchdnn_py.syntax.values import show_float

EPS = 1 / 16


class BnormShape(NamedTuple):
    dims: Dims
    eps: float = EPS


class GnormShape(NamedTuple):
    dims: Dims
    g: int
    eps: float = EPS


class LrnShape(NamedTuple):
    dims: Dims
    ls: int = 5
    alpha: float = 1 / 8192
    beta: float = 0.75
    k: float = 1.0


class ResamplingShape(NamedTuple):
    dims: Dims
    output: Dims  # the spatial sizes alone


def _parse(kind: Any, read: Any, text: str, dialect: Dialect) -> tuple[Any, str]:
    numbers, name = read(text)
    required(numbers, "ic")
    written = "".join(letter for letter in "dhw" if numbers.get(f"i{letter}") or numbers.get(f"o{letter}"))
    letters = "ww" if written == "w" and dialect == V0_18 else spatial_letters(written, dialect)
    if kind is ResamplingShape:
        if not letters:
            raise UsageError("no spatial size is given; add iw and ow, ih and oh, or id and od")
        required(numbers, *(side + letter for letter in written for side in "io"))
        numbers["output"] = tuple(numbers[f"o{letter}"] for letter in letters)
    constants = {key: numbers[key] for key in kind._fields if key in numbers}
    _check_constants(kind, constants, numbers["ic"])
    return kind((numbers.get("mb", 2), numbers["ic"], *(numbers[f"i{each}"] for each in letters)), **constants), name


def _check_constants(kind: Any, constants: Mapping[str, Any], channels: int) -> None:
    for key, value in constants.items():
        if isinstance(value, float) and value < 0:
            raise UsageError(f"{key} cannot be negative")
    if "ls" in constants:
        required(constants, "ls")
    if kind is GnormShape:
        required(constants, "g")
        if channels % constants["g"]:
            raise UsageError(f"g{constants['g']} does not divide ic{channels}")


def _sides(shape: Any) -> dict[str, Dims]:
    return {"i": shape.dims[2:]} | ({"o": shape.output} if isinstance(shape, ResamplingShape) else {})


def _show(shape: Any, canonical: bool) -> str:
    sides, (mb, ic, *_) = _sides(shape), shape.dims
    axes = shown_letters(list(zip(*sides.values(), strict=True)), canonical)
    return "".join((
        f"mb{mb}" if canonical or mb != 2 else "",
        f"g{shape.g}" if isinstance(shape, GnormShape) else "",
        f"ic{ic}",
        *(f"{side}{letter}{sizes[index]}" for index, side in enumerate(sides) for letter, sizes in axes),
        *(
            key + show_float(getattr(shape, key))
            for key, default in shape._field_defaults.items()
            if canonical or getattr(shape, key) != default
        ),
    ))  # fmt: skip


def _columns(shape: Any) -> dict[str, Any]:
    columns = ({"g": shape.g} if isinstance(shape, GnormShape) else {}) | {"mb": shape.dims[0], "ic": shape.dims[1]}
    for side, sizes in _sides(shape).items():
        columns |= {side + letter: size for letter, size in zip("dhw", (1, 1, 1, *sizes)[-3:], strict=True)}
    return columns | {key: getattr(shape, key) for key in shape._field_defaults}


def _descriptor(kind: Any, keys: str, floats: str, grammar: str) -> Descriptor:
    return Descriptor(
        partial(_parse, kind, pair_reader(f"mb ic id ih iw {keys}".strip(), floats)),
        _show,
        f"{grammar} Only w is 1-D, only h a square, only d a cube, and mb is 2.",
        _columns,
        lambda shape, mb: shape._replace(dims=(mb, *shape.dims[1:])),
    )


BATCH_NORM = _descriptor(BnormShape, "", "eps", "[mbN]icN[idN][ihN][iwN][epsF][nNAME], where eps is 1/16.")
GROUP_NORM = _descriptor(GnormShape, "g", "eps", "[mbN]gNicN[idN][ihN][iwN][epsF][nNAME], where eps is 1/16.")
LRN = _descriptor(
    LrnShape,
    "ls",
    "alpha beta k",
    "[mbN]icN[idN][ihN][iwN][lsN][alphaF][betaF][kF][nNAME], where the local size ls is 5, alpha 1/8192, beta 0.75"
    " and k 1.",
)
RESAMPLING = _descriptor(
    ResamplingShape, "od oh ow", "", "[mbN]icN, then per axis d, h or w the input iXN and output oXN, then [nNAME]."
)
