"""Where in memory a tensor starts, which moves its timing."""

import numpy as np

from benchdnn_py.core.plan import Array

PAGE = 4096
# benchdnn aligns every tensor to it. Aligned less, a small kernel reads 0.2 µs slower, and a large reorder a third.
HUGE_PAGE = 2 << 20


def alignment(nbytes: int) -> int:
    """For one of many tensors, where a huge page each would waste too much."""
    return HUGE_PAGE if nbytes >= HUGE_PAGE // 2 else PAGE


def rounded_up(nbytes: int, unit: int) -> int:
    return -(-nbytes // unit) * unit


def aligned_bytes(nbytes: int, margin: int = 0, unit: int = 0) -> Array:
    """`nbytes` that are aligned to `unit`, or as their number asks, between two margins. None is initialised."""
    unit = unit or alignment(nbytes)
    storage = np.empty(nbytes + 2 * margin + unit, np.uint8)
    start = -(storage.__array_interface__["data"][0] + margin) % unit
    return storage[start : start + nbytes + 2 * margin]
