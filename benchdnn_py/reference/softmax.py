"""Softmax and its logarithm along one axis."""

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array
from benchdnn_py.reference.eltwise import LOG_ERROR, POLYNOMIAL, exp, exp_units
from benchdnn_py.reference.estimate import TINY, UNIT, Estimate


def forward(src: Array, axis: int, dt: str, *, log: bool, inf_as_zero: bool = False) -> Estimate:
    """`dt` is the type of the result. With `inf_as_zero`, a row that is all -inf gives 0 and not NaN."""
    largest = src.max(axis, keepdims=True, initial=DTYPES["f32"].lowest)
    centred = src - largest  # keeps exp finite
    terms = np.exp(centred)
    total = terms.sum(axis, keepdims=True)
    if inf_as_zero:
        total[total == 0] = 1
    value = centred - np.log(total) if log else terms / total

    def error() -> Array:
        # Like terms round alike, so their errors pile up. But an addition loses at most the term, or one rounding.
        additions = 2 * np.minimum(terms, UNIT * total).sum(axis, keepdims=True) / total
        of_total = additions + UNIT * (exp_units(np.log(np.float32(src.shape[axis]))) + 4)
        # Kernels park the terms in a 16-bit destination until they have the total.
        parking = 2.0 ** -DTYPES[dt].digits if DTYPES[dt].bits == 16 else 0
        if log:
            return of_total + LOG_ERROR + POLYNOMIAL * UNIT * np.log(total) - (4 * UNIT + parking) * value
        return (of_total + parking + UNIT * exp_units(centred)) * value + (2.0**-25 if dt == "f16" else TINY)

    return Estimate(value, error)


def backward(dst: Array, diff_dst: Array, axis: int, *, log: bool) -> Estimate:
    result, gradient = Estimate(dst), Estimate(diff_dst)
    if log:
        return gradient - exp(result) * gradient.sum(axis)
    return result * (gradient - (result * gradient).sum(axis))
