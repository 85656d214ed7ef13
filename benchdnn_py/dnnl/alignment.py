"""Where in memory a tensor starts, which moves its timing."""

import numpy as np

from benchdnn_py.core.plan import Array

PAGE = 4096
_HUGE_PAGE = 2 << 20  # benchdnn aligns to it. A large reorder that is aligned less can read a third slower


def alignment(nbytes: int) -> int:
    return _HUGE_PAGE if nbytes >= _HUGE_PAGE // 2 else PAGE


def rounded_up(nbytes: int, unit: int) -> int:
    return -(-nbytes // unit) * unit


def aligned_bytes(nbytes: int, margin: int = 0, *, is_timed: bool = True) -> Array:
    """`nbytes` that are aligned as their number asks, between two margins. None is initialised."""
    unit = alignment(nbytes) if is_timed else PAGE
    storage = np.empty(nbytes + 2 * margin + unit, np.uint8)
    start = -(storage.__array_interface__["data"][0] + margin) % unit
    return storage[start : start + nbytes + 2 * margin]
