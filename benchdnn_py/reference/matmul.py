"""Matrix products, and how to cut them into blocks."""

import math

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


def cut(values: Array, region: Region) -> Array:
    """The part of `values` that broadcasts to `region`."""
    return values[tuple([part if size > 1 else slice(None) for part, size in zip(region, values.shape, strict=True)])]


def product(left: Array, right: Array) -> Array:
    if left.ndim == 2 or math.prod(right.shape[:-2]) != 1:
        return np.matmul(_for_blas(left), _for_blas(right))
    # One tall product reads the weights once, and not once for each batch.
    rows = left.reshape(math.prod(left.shape[:-1]), left.shape[-1])
    return product(rows, right.reshape(right.shape[-2:])).reshape(*left.shape[:-1], right.shape[-1])


def scaled_product(
    src: Array, wei: Array, src_scale: Array | None, wei_scale: Array | None, weights_dt: str | None
) -> Estimate:
    """Scales that vary along the sum are powers of two, and go in first. Scaled weights may round to `weights_dt`."""
    if src_scale is not None and src_scale.shape[-1] > 1:
        src, src_scale = src * src_scale, None
    if wei_scale is not None and wei_scale.shape[-2] > 1:
        wei, wei_scale = wei * wei_scale, None
    result = affine(product(src, wei), src_scale, wei_scale)
    if not weights_dt or wei_scale is None or (np.abs(np.frexp(wei_scale)[0]) == 0.5).all():
        return result
    # The scale and each scaled weight round once, and the sum of such terms is no longer exact.
    share = 2.0 ** (1 - DTYPES[weights_dt].digits) + 4 * math.sqrt(src.shape[-1]) * UNIT
    sizes = affine(product(np.abs(src), np.abs(wei)), src_scale, wei_scale)
    return Estimate(result.value, lambda: result.error + share * np.abs(sizes.value))


def _for_blas(matrices: Array) -> Array:
    """Generated rows may overlap in memory, and NumPy would multiply those without BLAS."""
    (short, count), (long, _) = sorted(zip(matrices.strides[-2:], matrices.shape[-2:], strict=True))
    return matrices if long >= short * count else matrices.copy("K")
