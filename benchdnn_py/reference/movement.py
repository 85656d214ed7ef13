"""Rearrangements of elements."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchdnn_py.core.plan import Array, Dims, Region
from benchdnn_py.reference.estimate import Estimate


def source_regions(region: Region, axis: int, sizes: Sequence[int]) -> Iterator[tuple[int, Region]]:
    """The sources that `region` of their concatenation takes from, by index, and what it takes."""
    start, stop = region[axis].start, region[axis].stop
    for index, size in enumerate(sizes):
        if start < size and stop > 0:
            yield index, (*region[:axis], slice(max(start, 0), min(stop, size)), *region[axis + 1 :])
        start, stop = start - size, stop - size


def concatenate(parts: Sequence[Estimate], axis: int) -> Estimate:
    if len(parts) == 1:
        return parts[0]
    return Estimate(
        np.concatenate([part.value for part in parts], axis),
        lambda: np.concatenate([np.broadcast_to(part.error, part.value.shape) for part in parts], axis),
    )


def shuffle(values: Array, axis: int, group: int, order: Dims) -> Array:
    """Transposes `axis` as a matrix with rows of `group` elements. The result's memory keeps the axes in `order`."""
    permutation = np.arange(values.shape[axis]).reshape(-1, group).T.ravel()
    return values.transpose(order).take(permutation, order.index(axis)).transpose(np.argsort(order))
