"""Reductions along some axes, which keep their place with size 1."""

import math

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.reference.eltwise import clip, power
from benchdnn_py.reference.estimate import UNIT, Estimate


def reduce(alg: str, src: Array, axes: Dims, p: float, eps: float) -> Estimate:
    if alg in ("max", "min"):
        return Estimate(getattr(src, alg)(axes, keepdims=True))
    if alg == "mul":
        return _product(src, axes)
    if alg in ("sum", "mean"):
        return getattr(Estimate(src), alg)(axes)
    total = power(abs(Estimate(src)), p).sum(axes)
    total = clip(total, eps, math.inf) if alg.endswith("max") else total + eps
    return total if "power_p" in alg else power(total, 1 / p)


def _product(src: Array, axes: Dims) -> Estimate:
    value = src.prod(axes, keepdims=True)

    def error() -> Array:
        # A factor that is a power of two does not round.
        roundings = (np.abs(np.frexp(src)[0]) != 0.5).sum(axes, np.float32, keepdims=True)
        return 2 * UNIT * np.maximum(roundings - 1, 0) * np.abs(value)

    return Estimate(value, error)
