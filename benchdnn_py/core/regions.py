"""Cuts a tensor into blocks."""

import itertools
import math

from benchdnn_py.core.plan import Dims, Region


def regions(dims: Dims, axes: Dims, size: int) -> list[Region]:
    """Blocks of at most about `size` elements that cover `dims`, cut along as few of `axes` as will do, in order."""
    cuts = [[slice(0, extent)] for extent in dims]
    remaining = math.prod(dims)
    for axis in axes:
        if remaining <= size:
            break
        extent = dims[axis]
        slab = remaining // extent
        pieces = math.ceil(extent / max(1, size // slab))
        step = math.ceil(extent / pieces)
        cuts[axis] = [slice(start, min(start + step, extent)) for start in range(0, extent, step)]
        remaining = slab * step
    return list(itertools.product(*cuts))
