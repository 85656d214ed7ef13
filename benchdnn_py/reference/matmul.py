"""Matrix products, and how to cut them into blocks."""

import math
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array, Dims, Region
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import UNIT, Estimate

_LEAST_WIDTH = 256  # rows or columns of a block, below which BLAS spends its time packing the other operand
_CACHED_OUTPUT = 1 << 16  # elements
_CACHED_INPUT = 1 << 19


def block_size(rows: int, columns: int, depth: int) -> int:
    """Output elements in a block that spans the shorter side of a product."""
    side = max(1, min(rows, columns))
    return side * max(_LEAST_WIDTH, min(_CACHED_OUTPUT // side, _CACHED_INPUT // max(1, depth)))


def blocking(dst: Dims, wei: Dims) -> tuple[Dims, int]:
    """The axes of dst to cut, in order, and the size of a block."""
    *batch, m, n = range(len(dst))
    shares_weights = math.prod(wei[:-2]) == 1
    rows = math.prod(dst[:-1]) if shares_weights else dst[m]
    axes = (*batch, m, n) if rows >= dst[n] else (n, *batch, m) if shares_weights else (*batch, n, m)
    return axes, block_size(rows, dst[n], wei[m])


class Factor(NamedTuple):
    values: Array
    scales: Array | None  # they broadcast to the values, or hold one row for each group of rows


def factor(values: Array, zero_points: Array | None, scales: Array | None, region: Region) -> Factor:
    """The part of a matrix that `region` reads, less its zero points."""
    part = _cut(values, values.shape, region)
    if zero_points is not None:
        part = _by_groups(np.subtract, part, _cut(zero_points, values.shape, region))
    return Factor(part, None if scales is None else _cut(scales, values.shape, region))


def _cut(values: Array, dims: Dims, region: Region) -> Array:
    """`values` stand for a tensor of `dims`, one for each group. Groups stay as they are along an axis taken whole."""
    for axis, (size, full, part) in enumerate(zip(values.shape, dims, region, strict=True)):
        if size == full > 1:
            values = values[(*[slice(None)] * axis, part)]
        elif size > 1 and part != slice(None):
            values = values.take(np.arange(full)[part] // (full // size), axis)
    return values


def _by_groups(operation: np.ufunc, values: Array, operand: Array) -> Array:
    *batch, rows, columns = values.shape
    groups = operand.shape[-2]
    return operation(values.reshape(*batch, groups, rows // max(groups, 1), columns), operand[..., None, :]).reshape(
        values.shape
    )


def product(left: Array, right: Array) -> Array:
    if left.ndim == 2 or math.prod(right.shape[:-2]) != 1:
        return np.matmul(for_blas(left), for_blas(right))
    # One tall product reads the weights once, and not once for each batch.
    rows = left.reshape(math.prod(left.shape[:-1]), left.shape[-1])
    return product(rows, right.reshape(right.shape[-2:])).reshape(*left.shape[:-1], right.shape[-1])


def scaled_product(left: Factor, right: Factor, weights_dt: str | None) -> Estimate:
    """Scales that vary along the sum are powers of two, and go in first. Scaled weights may round to `weights_dt`."""
    (src, src_scale), (wei, wei_scale) = left, right
    if src_scale is not None and src_scale.shape[-1] > 1:
        src, src_scale = src * src_scale, None
    if wei_scale is not None and wei_scale.shape[-2] > 1:
        wei, wei_scale = _by_groups(np.multiply, wei, wei_scale), None
    result = affine(product(src, wei), src_scale, wei_scale)
    if not weights_dt or wei_scale is None or (np.abs(np.frexp(wei_scale)[0]) == 0.5).all():
        return result
    # The scale and each scaled weight round once, and the sum of such terms is no longer exact.
    share = 2.0 ** (1 - DTYPES[weights_dt].digits) + 4 * math.sqrt(src.shape[-1]) * UNIT
    sizes = affine(product(np.abs(src), np.abs(wei)), src_scale, wei_scale)
    return Estimate(result.value, lambda: result.error + share * np.abs(sizes.value))


def for_blas(matrices: Array) -> Array:
    """Generated rows may overlap in memory, and NumPy would multiply those without BLAS."""
    (short, count), (long, _) = sorted(zip(matrices.strides[-2:], matrices.shape[-2:], strict=True))
    return matrices if long >= short * count else matrices.copy("K")
