"""Sparse matrices. A tensor holds only the values; where they stand follows from the dims and their number."""

from functools import lru_cache
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array, Dims


@lru_cache(maxsize=2)
def pattern(dims: Dims, count: int) -> tuple[Array, Array]:
    """The column of each of `count` random elements in row order, and where each row starts among them."""
    rows, columns = dims
    places = np.random.default_rng(count).integers(rows * columns - count + 1, size=count)
    places.sort()
    places += np.arange(count)  # parts those that were drawn twice
    starts = np.searchsorted(places, np.arange(rows + 1) * columns)
    return (places % columns).astype(np.int32), starts.astype(np.int32)


def matrix(values: Array, dims: Dims) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, *pattern(dims, len(values))), dims)
