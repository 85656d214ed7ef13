"""Descriptors of sliding-window problems: convolution, deconvolution and pooling."""

import math
import re
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Dims
from benchdnn_py.core.window import Axis, Window
from benchdnn_py.syntax.descriptors import Descriptor, pair_reader, required, shown_letters, spatial_letters
from benchdnn_py.syntax.dialect import V0_18, Dialect

_AXIS_KEYS = "iokspd"  # in the order of Axis's fields
_SPATIAL_KEYS = " ".join(key + letter for key in _AXIS_KEYS for letter in "dhw")
_read_filtered = pair_reader(f"g mb ic oc {_SPATIAL_KEYS}")
_read_pooled = pair_reader(f"mb ic {_SPATIAL_KEYS}")

# Up to 2.7 a key with no number meant 0, and oneDNN's own deconvolution batches have such a padding.
_BARE_PADDING = re.compile(r"[^n]*p[dhw](?=d[dhw][0-9])")


class WindowShape(NamedTuple):
    mb: int
    ic: int
    oc: int
    axes: Window  # as written: a deconvolution's input is the smaller side
    g: int | None = None  # any number, even 1, gives the weights a group dimension

    @property
    def src_dims(self) -> Dims:
        return (self.mb, self.ic, *(axis.input for axis in self.axes))

    @property
    def dst_dims(self) -> Dims:
        return (self.mb, self.oc, *(axis.output for axis in self.axes))

    def outline(self) -> Hashable:
        """The ranks of its tensors, unless they may be too large to address."""
        most = self.mb * self.ic * self.oc * math.prod([(a.input + a.output) * a.kernel for a in self.axes])
        return self if most >= 2**50 else (len(self.axes), bool(self.g))


def _toward_zero(numerator: int, denominator: int) -> int:
    return abs(numerator) // denominator * (1 if numerator >= 0 else -1)


def _parse_axis(numbers: Mapping[str, int], letter: str, dialect: Dialect, transposed: bool) -> Axis:
    required(numbers, f"i{letter}", f"k{letter}")
    size, output, kernel = numbers[f"i{letter}"], numbers.get(f"o{letter}"), numbers[f"k{letter}"]
    stride, pad, dilation = numbers.get(f"s{letter}", 1), numbers.get(f"p{letter}"), numbers.get(f"d{letter}", 0)
    if not stride:
        raise UsageError(f"s{letter} cannot be 0")
    extent = (kernel - 1) * (dilation + 1) + 1
    if transposed:
        natural = (size - 1) * stride + extent + (pad or 0) * (2 if dialect < (1, 7) else -2)
    else:
        natural = _toward_zero(size - extent + 2 * (pad or 0), stride) + 1
    if not output:
        if natural <= 0:
            raise UsageError(f"the kernel does not fit the input: o{letter} would be {natural}")
        output = natural
    # 0.18 could not tell a padding of 0 from none, and deduced one only if the output did not fit without.
    elif (not pad and output != natural) if dialect == V0_18 else pad is None:
        small, large = (size, output) if transposed else (output, size)
        pad = _toward_zero((small - 1) * stride - large + extent, 2)
    return Axis(size, output, kernel, stride, pad or 0, dilation)


def _parse(text: str, dialect: Dialect, *, filtered: bool, transposed: bool) -> tuple[WindowShape, str]:
    if found := _BARE_PADDING.match(text):
        text = f"{found[0]}0{text[found.end() :]}"
    numbers, name = (_read_filtered if filtered else _read_pooled)(text)
    required(numbers, "ic", *["oc"] * filtered, *["g"] * ("g" in numbers))
    mb, ic, groups = numbers.pop("mb", 2), numbers.pop("ic"), numbers.pop("g", None)
    oc = numbers.pop("oc", ic)
    axes = _parse_window(tuple(numbers.items()), dialect, transposed)
    if groups and (ic % groups or oc % groups):
        raise UsageError(f"g{groups} does not divide ic{ic} and oc{oc}, which are totals over all groups")
    return WindowShape(mb, ic, oc, axes, groups), name


@memoised
def _parse_window(pairs: tuple[tuple[str, int], ...], dialect: Dialect, transposed: bool) -> Window:
    # A key at its default, such as the ph0 of a 1-D problem, does not add an axis. Nor does a dilation.
    written = sorted({key[1] for key, value in pairs if key[0] != "d" and value != (key[0] == "s")})
    if not written:
        raise UsageError("no spatial size is given; add iw and kw, ih and kh, or id and kd")
    letters, numbers = spatial_letters("".join(written), dialect), dict(pairs)
    axes = {letter: _parse_axis(numbers, letter, dialect, transposed) for letter in written}
    return tuple(axes[letter] for letter in letters)


def _show(shape: WindowShape, canonical: bool, *, filtered: bool) -> str:
    size, rest = _show_window(shape.axes, canonical)
    groups, mb = f"g{shape.g}" * bool(shape.g), f"mb{shape.mb}" * (canonical or shape.mb != 2)
    return f"{groups}{mb}ic{shape.ic}{size}{f'oc{shape.oc}' * filtered}{rest}"


@memoised
def _show_window(window: Window, canonical: bool) -> tuple[str, str]:
    """What stands before oc, and what stands after it."""
    axes = shown_letters(window, canonical)
    size, output, kernel, stride, pad, dilation = (
        "".join(f"{key}{letter}{axis[index]}" for letter, axis in axes) for index, key in enumerate(_AXIS_KEYS)
    )
    stride *= canonical or any(axis.stride != 1 for axis in window)
    dilation *= canonical or any(axis.dilation for axis in window)
    return size, output + kernel + stride + pad + dilation


def _columns(shape: WindowShape, *, filtered: bool) -> dict[str, Any]:
    axes = (Axis(1, 1, 1),) * (3 - len(shape.axes)) + shape.axes
    columns = {"g": shape.g or 1} if filtered else {}
    columns |= {"mb": shape.mb, "ic": shape.ic}
    for index, key in enumerate(_AXIS_KEYS):
        if key == "o" and filtered:
            columns["oc"] = shape.oc
        columns |= {key + letter: axis[index] for letter, axis in zip("dhw", axes, strict=True)}
    return columns


def _descriptor(*, filtered: bool, transposed: bool = False) -> Descriptor:
    return Descriptor(
        partial(_parse, filtered=filtered, transposed=transposed),
        partial(_show, filtered=filtered),
        ("[gN][mbN]icNocN" if filtered else "[mbN]icN")
        + ", then per axis d, h or w: input iXN, kernel kXN, [output oXN][stride sXN][padding pXN][dilation dXN],"
        " then [nNAME]. Only w is 1-D, only h a square, only d a cube. Output or padding is deduced when absent,"
        " mb is 2, and dilation 0 is dense.",
        partial(_columns, filtered=filtered),
        lambda shape, mb: WindowShape(mb, *shape[1:]),
    )


CONVOLUTION = _descriptor(filtered=True)
DECONVOLUTION = _descriptor(filtered=True, transposed=True)
POOLING = _descriptor(filtered=False)
