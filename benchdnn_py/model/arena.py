"""Lays intermediates out in one block of memory, so that those never needed at the same time overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.dnnl.alignment import aligned_bytes, rounded_up

_LINE = 64


@dataclass(eq=False)
class Storage:
    """Bytes that are needed from the step `first` to the step `last`."""

    nbytes: int
    first: int
    last: int
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + rounded_up(self.nbytes, _LINE)


def lay_out(storages: Sequence[Storage], *, reuse: bool = True) -> int:
    """Sets every offset and gives the size of the block. The largest go first, each into the lowest gap that fits."""
    placed = np.zeros((4, len(storages)), np.int64)
    for count, storage in enumerate(sorted(storages, key=lambda each: -each.nbytes)):
        firsts, lasts, offsets, ends = placed[:, :count]
        is_live = ((firsts <= storage.last) & (storage.first <= lasts)) | (not reuse)
        order = np.argsort(offsets[is_live])
        gaps_from = np.maximum.accumulate(np.append(0, ends[is_live][order]))
        fits = gaps_from[:-1] + storage.nbytes <= offsets[is_live][order]
        storage.offset = int(gaps_from[np.append(fits, True).argmax()])
        placed[:, count] = storage.first, storage.last, storage.offset, storage.end
    return max((storage.end for storage in storages), default=0)


def allocate(nbytes: int) -> Array:
    """Zeroed, as the padding of blocked layouts must be."""
    block = aligned_bytes(nbytes)
    block.fill(0)
    return block
