"""Operations that take plain arrays or Estimates alike, so that a recurrence is written once and run either way.

Bounds are settled as they go: left lazy, they would keep every step of a long sequence alive.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from benchdnn_py.core import parallel
from benchdnn_py.core.plan import Array
from benchdnn_py.reference import eltwise
from benchdnn_py.reference.estimate import UNIT, Estimate, select
from benchdnn_py.reference.matmul import for_blas
from benchdnn_py.reference.rounding import rounded

Value = Any  # an array, or an Estimate
_SHARED_FROM = 1 << 24  # multiplications; fewer do not repay waking a thread
_SPARSE_FROM = 1 << 19  # elements of a matrix; BLAS is as quick on fewer
_SPARSE_UP_TO = 0.02  # their share that is not zero
_LEAST_ROWS = 16  # reading the right factor takes as long as multiplying this many rows by it


class Storage(NamedTuple):
    """How a kernel keeps an intermediate. An integer type holds `scale` times the value, plus `shift`."""

    dt: str = "f32"
    scale: float = 1.0
    shift: float = 0.0
    slack: float = 0.0  # the relative rounding that an fpmath mode allows, but does not demand

    def encode(self, values: Array) -> Array:
        return values if self.scale == 1 else values * self.scale + self.shift

    def decode(self, values: Array) -> Array:
        return values if self.scale == 1 else (values - self.shift) / self.scale

    def keep(self, x: Value) -> Value:
        """`x` as it reads back."""
        if not isinstance(x, Estimate):
            return self._nearest(x)
        if self.dt == "f32":
            return Estimate(x.value, x.error + self.slack * np.abs(x.value) if self.slack else x.error)
        # Rounding is certain unless the interval holds a tie. Centring it keeps that doubt from doubling each step.
        low, high = self._nearest(x.value - x.error), self._nearest(x.value + x.error)
        return Estimate((low + high) / 2, (high - low) / 2)

    def _nearest(self, values: Array) -> Array:
        return self.decode(rounded(self.encode(values), self.dt))


F32 = Storage()


class Weights:
    """Exact matrices, one for each direction. Products with quantized values add up exactly."""

    def __init__(self, matrices: Value, *, is_quantized: bool) -> None:
        self._matrices = _quickest_form(matrices.value if isinstance(matrices, Estimate) else matrices)
        self._is_quantized = is_quantized

    @cached_property
    def _magnitudes(self) -> Any:
        return abs(self._matrices)

    def after(self, x: Value, *, back: bool = False) -> Value:
        """`x` times the matrices. Going back, they are transposed."""
        if not isinstance(x, Estimate):
            return _weighted(x, self._matrices, back)
        rounding = 0 if self._is_quantized else sum_rounding(x.value.shape[-1])
        error = _weighted(x.error + rounding * np.abs(x.value), self._magnitudes, back)
        return Estimate(_weighted(x.value, self._matrices, back), error)


def _quickest_form(matrices: Array) -> Any:
    """One sparse matrix with `matrices` along its diagonal, if they are large and nearly all zero."""
    if matrices[0].size < _SPARSE_FROM or np.count_nonzero(is_used := matrices != 0) > _SPARSE_UP_TO * matrices.size:
        return for_blas(matrices)
    from scipy.sparse import csr_array

    count, rows, columns = matrices.shape
    index, row, column = np.unravel_index(np.flatnonzero(is_used), is_used.shape)
    places = index * rows + row, index * columns + column
    return csr_array((matrices[index, row, column], places), shape=(count * rows, count * columns))


def _weighted(x: Array, matrices: Any, back: bool) -> Array:
    if isinstance(matrices, np.ndarray):
        return _matmul(x, matrices.swapaxes(1, 2) if back else matrices)
    count, rows, _ = x.shape
    by_channel = (matrices if back else matrices.T) @ x.swapaxes(1, 2).reshape(-1, rows)
    return by_channel.reshape(count, -1, rows).swapaxes(1, 2)


def outer_sum(left: Value, right: Value) -> Value:
    """The sum over the rows of their outer products."""
    left = moved(left, lambda values: values.swapaxes(1, 2))
    if not isinstance(left, Estimate):
        return _matmul(left, right)
    size = np.abs(left.value)
    error = _matmul(left.error + sum_rounding(size.shape[-1]) * size, np.abs(right.value))
    error += _matmul(size + left.error, np.broadcast_to(np.float32(right.error), right.value.shape))
    return Estimate(_matmul(left.value, right.value), error)


def sum_rounding(terms: int) -> float:
    """As in Estimate.sum, relative to the sum of the magnitudes."""
    return 4 * math.sqrt(terms) * UNIT


def _matmul(left: Array, right: Array) -> Array:
    rows, columns = left.shape[-2], right.shape[-1]
    if max(rows, _LEAST_ROWS) * right.size < _SHARED_FROM:
        return left @ right
    product, step = np.empty((*left.shape[:-1], columns), np.float32), -(-columns // len(parallel.CPUS))
    parts = [(..., slice(start, start + step)) for start in range(0, columns, step)]
    parallel.each(lambda part: np.matmul(left, right[part], out=product[part]), parts)
    return product


def moved(x: Value, function: Callable[[Array], Array]) -> Value:
    return x.rearranged(function) if isinstance(x, Estimate) else function(x)


def joined(parts: Sequence[Value], axis: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    if not isinstance(parts[0], Estimate):
        return np.concatenate(parts, axis)
    errors = [np.broadcast_to(np.float32(part.error), part.value.shape) for part in parts]
    return Estimate(np.concatenate([part.value for part in parts], axis), np.concatenate(errors, axis))


def total(x: Value, axis: int) -> Value:
    return x.sum(axis) if isinstance(x, Estimate) else x.sum(axis, keepdims=True)


def tanh(x: Value) -> Value:
    return eltwise.tanh(x) if isinstance(x, Estimate) else np.tanh(x)


def logistic(x: Value) -> Value:
    return eltwise.logistic(x) if isinstance(x, Estimate) else 1 / (1 + np.exp(-x))


def leaky(x: Value, sign: Value, slope: float) -> Value:
    """`x` where `sign` is positive, and `slope` times it elsewhere."""
    if isinstance(x, Estimate):
        return select(np.greater, sign, 0, x, x * slope)
    return x * ((sign > 0) + (sign <= 0) * np.float32(slope))
