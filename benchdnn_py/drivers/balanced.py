"""A source for the normalizations in which every set of elements has its own mean and variance, both from exact sums.

Each set is a rotation of one sequence of whole numbers that adds up to 0, then moved and stretched.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from benchdnn_py.core import parallel
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array, Dims, Tensor
from benchdnn_py.core.regions import regions

_EXACT_UP_TO = 2**23
_PERIOD = 4093  # a prime


def balanced(src: Tensor, axes: Dims, sets: int) -> Array:
    """Values for `src`, in which each of the `sets` lies along `axes` and is contiguous."""
    if not src.size:
        return np.empty(src.dims, np.float32)
    order = sorted(range(len(src.dims)), key=axes.__contains__)
    rows = _rows(sets, src.size // sets, src.dt)
    return rows.reshape([src.dims[axis] for axis in order]).transpose([order.index(axis) for axis in sorted(order)])


def _rows(sets: int, count: int, dt: str) -> Array:
    kind = DTYPES[dt]
    widest = 31 if kind.is_integer else min(511, max(1, 2 ** (kind.digits - 2)))
    limit = max(1, min(widest, math.isqrt(_EXACT_UP_TO // count)))
    sequence = np.resize(_zero_sum(count, limit), count + sets)
    deviations = as_strided(sequence, (sets, count), sequence.strides * 2)
    means = np.resize(_draws(limit, 1), (sets, 1)) * (count <= _EXACT_UP_TO)
    means += 2 * limit * (kind.lowest >= 0)
    # Variances near 1 let the usual eps of 1/16 show.
    steps = 2 ** np.abs(np.resize(_draws(2 if kind.is_integer else 3, 2), (sets, 1)))
    steps /= 2 if kind.is_integer else 2 ** (limit.bit_length() + 1)
    values = np.empty((sets, count), np.float32)

    def fill(part: tuple[slice, ...]) -> None:
        np.add(deviations[part], means[part[0]], out=values[part])
        values[part] *= steps[part[0]]

    parallel.each(fill, regions(values.shape, (0, 1), 1 << 18))
    return values


def _zero_sum(count: int, limit: int) -> Array:
    """It has no zeros where it can do without, so that every element counts in the variance."""
    odd = [] if count % 2 == 0 else [0] if count == 1 else [1, 1, -2]
    half = np.resize(_draws(limit, 0), (count - len(odd)) // 2)
    half[_EXACT_UP_TO // 2 :] = 0
    return np.concatenate((half, np.array(odd, np.float32), -half))


@lru_cache(maxsize=256)
def _draws(limit: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    return (random.integers(1, limit + 1, _PERIOD) * random.choice((-1, 1), _PERIOD)).astype(np.float32)
