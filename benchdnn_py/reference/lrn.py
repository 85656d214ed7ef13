"""Local response normalization: src / (k + alpha * mean of the squares nearby) ** beta."""

import math
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.core.window import Axis
from benchdnn_py.reference import pooling
from benchdnn_py.reference.estimate import UNIT, Estimate


class Lrn(NamedTuple):
    axes: Dims  # that the neighbourhood extends along
    size: int
    alpha: float
    beta: float
    k: float

    def forward(self, src: Array) -> Estimate:
        dst = src * self._base(src) ** np.float32(-self.beta)
        return Estimate(dst, lambda: self._roundings * UNIT * np.abs(dst))

    def backward(self, src: Array, diff_dst: Array, unit: float) -> Estimate:
        """`unit` is the relative error of what the kernel keeps from its forward pass."""
        base = self._base(src)
        direct = diff_dst * base ** np.float32(-self.beta)
        terms, factor = direct * src / base, src * np.float32(2 * self.beta * self._weight)

        def error() -> Array:
            share = 2 * self._roundings * UNIT + (2 + self.beta) * unit
            return share * (np.abs(direct) + np.abs(factor) * self._nearby(np.abs(terms)))

        return Estimate(direct - factor * self._nearby(terms), error)

    @property
    def _weight(self) -> float:
        return self.alpha / self.size ** len(self.axes)

    @property
    def _roundings(self) -> float:
        """Those of the sum and the base, magnified by the power, then those of the power and the product."""
        return max(self.beta, 1) * (4 * math.sqrt(self.size ** len(self.axes)) + 8) + 10

    def _base(self, src: Array) -> Array:
        return self._nearby(src * src) * np.float32(self._weight) + np.float32(self.k)

    def _nearby(self, values: Array) -> Array:
        """An even size reaches as far as the odd one below it."""
        for axis in self.axes:
            extent = values.shape[axis]
            reach = min((self.size - 1) // 2, extent)
            values = pooling.pooled(values, axis, Axis(extent, extent, 2 * reach + 1, pad=reach), np.add, 0)
        return values
