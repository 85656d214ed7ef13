"""Long sums in f32, and cheap bounds on what any order of addition can do to them."""

import math
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.reference.estimate import UNIT, Bound


def magnitude(values: Array) -> float:
    """The largest absolute value."""
    return float(max(values.max(initial=0), -values.min(initial=0)))


def sum_of_products(axes: Dims, *factors: Array) -> Array:
    """Over `axes`, which stay as ones, with no temporary."""
    shape = factors[0].shape
    labels = list(range(len(shape)))
    operands: list[Any] = [each for factor in factors for each in (factor, labels)]
    sums = np.einsum(*operands, [axis for axis in labels if axis not in axes])
    return sums.reshape([1 if axis in axes else size for axis, size in enumerate(shape)])


def addition_error(total: Array, terms: int, norm: Bound) -> Bound:
    """The rounding error of a sum of `terms` numbers, in no special order, whose squares add up to `norm` squared.

    Partial sums stay within about twice `norm` of the way to the total, and their roundings add up as the root of
    their number (Higham and Mary, 2020).
    """
    return 4 * math.sqrt(terms) * UNIT * (np.abs(total) + 2 * norm)


def adds_exactly(values: Array, largest_sum: Bound) -> bool:
    """Whether all `values` lie on a grid on which f32 holds every number up to `largest_sum`."""
    steps = values * np.ldexp(np.float32(1), 24 - np.frexp(largest_sum)[1])
    return bool((np.rint(steps) == steps).all())
