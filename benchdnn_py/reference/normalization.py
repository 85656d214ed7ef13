"""Batch, layer, group and RMS normalization, which differ only in the axes that their statistics run over.

All arrays have the data's rank. Bounds are worked out per statistic from the data's largest value, not per element,
which would cost more than the formula itself.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.reference.estimate import TINY, UNIT, Bound, Estimate, estimate
from benchdnn_py.reference.sums import addition_error, adds_exactly, magnitude, sum_of_products

# Subtracting the mean, adding eps, the root, its reciprocal and two products: once in the kernel and once here.
_FORMULA = 12 * UNIT
_LONG = 8192  # from about this many terms, the allowance for rounding could hide a missing one


class Norm(NamedTuple):
    axes: Dims
    eps: float
    is_centred: bool = True  # RMS normalization takes the mean to be 0

    def forward(
        self, src: Array, mean: Any = None, variance: Any = None, scale: Any = None, shift: Any = None
    ) -> dict[str, Estimate]:
        """dst and the statistics, which are those of `src` unless a variance is given."""
        if variance is None:
            mean, variance, centred = self._statistics(src)
        else:
            centred = src - mean if self.is_centred else src
        mean, variance = estimate(mean if self.is_centred else 0), estimate(variance)
        padded = variance.value + np.float32(self.eps)
        inverse = 1 / np.sqrt(padded)
        dst = centred * inverse
        if scale is not None:
            dst *= scale
        if shift is not None:
            dst += shift

        def error() -> Bound:
            # Some kernels fold the mean into the shift, so the errors scale with both terms of the difference.
            reach = magnitude(src) + np.abs(mean.value)
            bound = inverse * (mean.error + reach * (_FORMULA + variance.error / (2 * padded)))
            bound = bound if scale is None else bound * np.abs(scale)
            return bound if shift is None else bound + 2 * UNIT * np.abs(shift)

        return {"dst": Estimate(dst, error), "mean": mean, "variance": variance}

    def _statistics(self, src: Array) -> tuple[Estimate, Estimate, Array]:
        count = max(1, math.prod(src.shape[axis] for axis in self.axes))
        mean = sum_of_products(self.axes, src) / count if self.is_centred else np.zeros((), np.float32)
        centred = src - mean if self.is_centred else src
        variance = sum_of_products(self.axes, centred, centred) / count

        @cache
        def errors() -> tuple[Bound, Bound]:
            if not src.size:  # the statistics of nothing are undefined
                return math.inf, math.inf
            size = np.sqrt(variance + mean * mean)
            of_mean, of_variance = 3 * UNIT * np.abs(mean), 8 * UNIT * variance
            # A number of 12 bits has a square of 24.
            largest = np.maximum(count * size, 2**12 * np.sqrt(count * variance))
            if count < _LONG or not (adds_exactly(mean, largest) and adds_exactly(centred, largest)):
                of_mean = of_mean + addition_error(mean, count, size / math.sqrt(count))
                of_variance = of_variance + addition_error(variance, count, 0)
            of_mean = of_mean if self.is_centred else 0.0
            return of_mean, of_variance + of_mean * (np.sqrt(variance) + of_mean)

        return Estimate(mean, lambda: errors()[0]), Estimate(variance, lambda: errors()[1]), centred

    def backward(
        self, src: Array, diff_dst: Any, mean: Any, variance: Array, scale: Any, shared: Dims, *, is_fixed: bool
    ) -> dict[str, Estimate]:
        """diff_src, and if there are axes that scale and shift are `shared` along, their gradients.

        Statistics that are `is_fixed` do not depend on `src`.
        """
        gradient, inverse = estimate(diff_dst), 1 / np.sqrt(variance + np.float32(self.eps))
        normal = (src - mean if self.is_centred else src) * inverse
        found = {}
        if shared:
            found = {"diff_scale": _sum(shared, gradient, normal), "diff_shift": _sum(shared, gradient)}
        if scale is not None:
            gradient = _scaled(gradient, scale)
        if is_fixed:
            value = gradient.value * inverse
            return found | {"diff_src": Estimate(value, lambda: _FORMULA * np.abs(value) + gradient.error * inverse)}
        count = max(1, math.prod(src.shape[axis] for axis in self.axes))
        slope, level = _sum(self.axes, gradient, normal), _sum(self.axes, gradient) if self.is_centred else Estimate(0)
        diff_src = normal * (slope.value / -count)
        diff_src += gradient.value
        diff_src -= level.value / count
        diff_src *= inverse

        def error() -> Bound:
            of_slope, of_level = (each.error + 2 * _FORMULA * np.abs(each.value) for each in (slope, level))
            own = _FORMULA * magnitude(gradient.value) + gradient.error
            return inverse * (own + (of_level + magnitude(normal) * of_slope) / count)

        return found | {"diff_src": Estimate(diff_src, error)}


def through_relu(diff_dst: Array, dst: Estimate) -> Estimate:
    """The gradient before a ReLU of `dst`. Where `dst` is within its error of 0, it may pass or not."""

    def error() -> Bound:
        is_unclear = np.abs(dst.value) < dst.error
        return np.abs(diff_dst) * is_unclear if is_unclear.any() else 0.0

    return Estimate(diff_dst * (dst.value > 0), error)


def _scaled(gradient: Estimate, scale: Array) -> Estimate:
    """The product's own rounding is part of _FORMULA."""
    return Estimate(gradient.value * scale, lambda: gradient.error * np.abs(scale) if np.ndim(gradient.error) else 0.0)


def _sum(axes: Dims, gradient: Estimate, *factor: Array) -> Estimate:
    total = sum_of_products(axes, gradient.value, *factor)

    def error() -> Bound:
        count = gradient.value.size // max(total.size, 1)
        squares = sum_of_products(axes, *factor, *factor) if factor else count
        norm = magnitude(gradient.value) * np.sqrt(squares, dtype=np.float32)
        bound = addition_error(total, count, norm) + _FORMULA * (np.abs(total) + 4 * norm) + TINY
        return bound + sum_of_products(axes, gradient.error, *map(np.abs, factor)) if np.ndim(gradient.error) else bound

    return Estimate(total, error)
