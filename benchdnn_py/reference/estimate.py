"""f32 arithmetic that carries a bound on its own error, so that tolerances follow from the formula.

The bound covers any f32 evaluation of the same formula, ours and the kernel's. It is 0 where every step was exact,
and not finite where the arithmetic does not determine the result. It is computed only if somebody asks.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array

UNIT = 2.0**-24  # the relative error of one f32 rounding
TINY = 2.0**-120  # kernels flush results at and near the denormals to zero
Bound = Any  # an array or a number


class Estimate:
    """`least_error` is a part of the bound that costs little: a result within it need not wait for the rest."""

    __slots__ = ("_error", "least_error", "value")
    __array_ufunc__ = None  # makes array + Estimate come to __radd__

    def __init__(self, value: Any, error: Bound | Callable[[], Bound] = 0.0, least_error: Bound = 0.0) -> None:
        self.value: Array = np.asarray(value, np.float32)
        self._error, self.least_error = error, least_error

    @property
    def error(self) -> Bound:
        if callable(self._error):
            self._error = self._error()
        return self._error

    def __add__(self, other: Any) -> Estimate:
        term = estimate(other)
        return _rounded(np.add, self, term, lambda: self.error + term.error)

    def __sub__(self, other: Any) -> Estimate:
        term = estimate(other)
        return _rounded(np.subtract, self, term, lambda: self.error + term.error)

    def __rsub__(self, other: Any) -> Estimate:
        return estimate(other) - self

    def __mul__(self, other: Any) -> Estimate:
        factor = estimate(other)
        if factor is not other and factor.value.ndim == 0 and factor.value == 1:
            return self

        def carried() -> Bound:
            mine = 0.0 if is_zero(self.error) else self.error * (np.abs(factor.value) + factor.error)
            return mine if is_zero(factor.error) else mine + factor.error * np.abs(self.value)

        return _rounded(np.multiply, self, factor, carried)

    def __truediv__(self, other: Any) -> Estimate:
        """Kernels divide, or multiply by the reciprocal."""
        divisor = estimate(other)

        def carried() -> Bound:
            inverse = 1 / divisor.value
            slack = np.abs(inverse) * divisor.error / np.maximum(np.abs(divisor.value) - divisor.error, 0)
            slack = slack + UNIT * np.abs(inverse) * (np.abs(np.frexp(divisor.value)[0]) != 0.5)
            if is_zero(self.error) and not slack.any():
                return 0.0
            return self.error * (np.abs(inverse) + slack) + slack * np.abs(self.value)

        return _rounded(np.divide, self, divisor, carried)

    def __rtruediv__(self, other: Any) -> Estimate:
        return estimate(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Estimate:
        return Estimate(-self.value, lambda: self.error)

    def __abs__(self) -> Estimate:
        return Estimate(np.abs(self.value), lambda: self.error)

    def __getitem__(self, index: Any) -> Estimate:
        return self.rearranged(lambda values: values[index])

    def through(
        self, function: Callable[[Array], Array], units: float | Callable[[], Bound] = 0, absolute: float = 0
    ) -> Estimate:
        """A monotone function that is computed to `units` roundings plus `absolute`."""
        value = function(self.value)

        def error() -> Bound:
            own: Bound = 0.0
            if units or absolute:
                own = (units() if callable(units) else units) * UNIT * np.abs(value) + (absolute + TINY)
            low = high = value
            if not is_zero(self.error):
                low, high = function(self.value - self.error), function(self.value + self.error)
                own = own + np.maximum(np.abs(high - value), np.abs(value - low))
            if not np.isfinite(value).all():
                # The root of a negative is NaN whatever the rounding, but max(NaN, 0) is up to the kernel.
                own = choose((np.isnan(low) & np.isnan(high)) | (np.isinf(low) & (low == high)), 0, own)
            if not (is_known := np.isfinite(self.value + self.error)).all():
                own = choose(is_known, own, np.nan)
            return own if units or absolute or np.any(own) else 0.0

        return Estimate(value, error)

    def sum(self, axis: int | tuple[int, ...]) -> Estimate:
        """Keeps the dimensions. Roundings of n terms add up as the root of n (Higham and Mary, 2019)."""
        value = self.value.sum(axis, keepdims=True)

        def error() -> Bound:
            size = np.abs(self.value).sum(axis, keepdims=True)
            own = 4 * math.sqrt(self.value.size // max(value.size, 1)) * UNIT * size
            if not is_zero(self.error):
                return own + np.broadcast_to(self.error, self.value.shape).sum(axis, keepdims=True)
            # If every term is a multiple of the last place of `size`, no partial sum rounds, in any order.
            steps = self.value / np.spacing(size)
            own *= (np.rint(steps) != steps).any(axis, keepdims=True)
            return own if own.any() else 0.0

        return Estimate(value, error)

    def mean(self, axis: int | tuple[int, ...]) -> Estimate:
        total = self.sum(axis)
        return total / (self.value.size // max(total.value.size, 1))

    def rearranged(self, function: Callable[[Array], Array]) -> Estimate:
        """The elements moved by `function`: a slice, a transposition, a reshape."""

        def moved(bound: Bound) -> Bound:
            return 0.0 if is_zero(bound) else function(np.broadcast_to(bound, self.value.shape))

        return Estimate(function(self.value), lambda: moved(self.error), moved(self.least_error))


def estimate(value: Any) -> Estimate:
    """Plain numbers and arrays are exact."""
    return value if isinstance(value, Estimate) else Estimate(value)


def choose(holds: Array, if_true: Any, if_false: Any) -> Array:
    """np.where for f32. On a large and irregular mask, picking bits is ten times as fast as its branches."""
    yes, no = np.asarray(if_true, np.float32), np.asarray(if_false, np.float32)
    if holds.size < 2048:
        return np.where(holds, yes, no)
    return (no.view(np.int32) ^ (yes.view(np.int32) ^ no.view(np.int32)) * holds).view(np.float32)


def select(test: Callable[[Array, Array], Array], left: Any, right: Any, if_true: Any, if_false: Any) -> Estimate:
    """A branch on a comparison. Where the two sides lie within their errors of each other, either branch is right."""
    a, b, yes, no = map(estimate, (left, right, if_true, if_false))
    holds = test(a.value, b.value)

    def error() -> Bound:
        doubt, gap = a.error + b.error, np.abs(a.value - b.value)
        is_clear = gap >= 0 if is_zero(doubt) else (gap > doubt) | (gap + doubt == 0)
        chosen = 0.0 if is_zero(yes.error) and is_zero(no.error) else choose(holds, yes.error, no.error)
        if is_clear.all():
            return chosen
        return choose(is_clear, chosen, np.maximum(yes.error, no.error) + np.abs(yes.value - no.value))

    return Estimate(choose(holds, yes.value, no.value), error)


def is_zero(error: Bound) -> bool:
    return isinstance(error, float) and error == 0


def _two_roundings(value: Array) -> Array:
    """One of ours and one of the kernel's."""
    return 2 * UNIT * np.abs(value) + TINY


def _rounded(operation: np.ufunc, left: Estimate, right: Estimate, carried: Callable[[], Bound]) -> Estimate:
    value = operation(left.value, right.value)

    def error() -> Bound:
        spread = carried()
        if not is_zero(spread):
            return spread + _two_roundings(value)
        is_inexact = (operation(left.value, right.value, dtype=np.float64) != value) | np.isinf(value)
        return _two_roundings(value) * is_inexact if is_inexact.any() else 0.0

    return Estimate(value, error)
