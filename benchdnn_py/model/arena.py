"""Lays intermediates out in one block of memory, so that those never needed at the same time overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchdnn_py.core.plan import Array

_LINE = 64
_PAGE = 4096


@dataclass(eq=False)
class Storage:
    """Bytes that are needed from the step `first` to the step `last`."""

    nbytes: int
    first: int
    last: int
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + -(-self.nbytes // _LINE) * _LINE


def lay_out(storages: Sequence[Storage], *, reuse: bool = True) -> int:
    """Sets every offset and gives the size of the block. The largest go first, each into the lowest gap that fits."""
    placed_at: dict[int, list[Storage]] = {}
    size = 0
    for storage in sorted(storages, key=lambda each: -each.nbytes):
        storage.offset = 0 if reuse else size
        steps = range(storage.first, storage.last + 1) if reuse else range(0)
        for other in sorted({each for step in steps for each in placed_at.get(step, ())}, key=lambda each: each.offset):
            if storage.end <= other.offset:
                break
            storage.offset = max(storage.offset, other.end)
        for step in steps:
            placed_at.setdefault(step, []).append(storage)
        size = max(size, storage.end)
    return size


def allocate(nbytes: int) -> Array:
    """Zeroed bytes that start a page."""
    block = np.zeros(nbytes + _PAGE, np.uint8)
    start = -block.ctypes.data % _PAGE
    return block[start : start + nbytes]
