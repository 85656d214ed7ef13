"""Softmax and its logarithm along one axis."""

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.reference.eltwise import POLYNOMIAL, exp
from benchdnn_py.reference.estimate import TINY, UNIT, Estimate


def forward(src: Array, axis: int, *, log: bool) -> Estimate:
    centred = src - src.max(axis, keepdims=True)  # keeps exp finite
    terms = np.exp(centred)
    total = terms.sum(axis, keepdims=True)
    value = centred - np.log(total) if log else terms / total

    def error() -> Array:
        # Like terms round alike, so their errors pile up. But an addition loses at most the term, or one rounding.
        additions = 2 * np.minimum(terms, UNIT * total).sum(axis, keepdims=True) / total
        relative = additions + (2 * POLYNOMIAL + 4) * UNIT
        if log:
            return relative + POLYNOMIAL * UNIT * np.log(total) - 4 * UNIT * value
        return relative * value + TINY

    return Estimate(value, error)


def backward(dst: Array, diff_dst: Array, axis: int, *, log: bool) -> Estimate:
    result, gradient = Estimate(dst), Estimate(diff_dst)
    if log:
        return gradient - exp(result) * gradient.sum(axis)
    return result * (gradient - (result * gradient).sum(axis))
