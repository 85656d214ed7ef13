"""Elementwise functions, by the formulas of oneDNN's documentation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.reference.estimate import TINY, UNIT, Estimate, select

# Kernels evaluate exp, log and tanh by short polynomials, good to about 2^-19. NumPy's own error fits in that too.
POLYNOMIAL = 32
_ERF_ERROR = 1.5e-7 + 16 * UNIT  # Abramowitz and Stegun 7.1.26, evaluated in f32
_LOG_RANGE = 88.8  # the logarithm of the largest f32
LOG_ERROR = 2 * _LOG_RANGE * UNIT  # kernels subtract two numbers near 127 ln 2, however small the result
_GELU_SCALE, _GELU_CUBE = math.sqrt(2 / math.pi), 0.044715


def exp_units(argument: Array) -> Array:
    """The roundings in e^x. Kernels first subtract n ln 2 from x, and that product rounds at the size of x."""
    return POLYNOMIAL + 2 * np.abs(argument).clip(0, _LOG_RANGE)


def exp(x: Estimate) -> Estimate:
    return x.through(np.exp, lambda: exp_units(x.value))


def log(x: Estimate) -> Estimate:
    return x.through(np.log, POLYNOMIAL, LOG_ERROR)


def tanh(x: Estimate) -> Estimate:
    return x.through(np.tanh, POLYNOMIAL)


def sqrt(x: Estimate) -> Estimate:
    return x.through(np.sqrt, 2)


def logistic(x: Estimate) -> Estimate:
    return x.through(lambda v: 1 / (1 + np.exp(-v)), lambda: exp_units(x.value.clip(-math.inf, 0)))


def softplus(x: Estimate) -> Estimate:
    """Kernels take n ln 2 + ln(2^-n + e^r), with x = n ln 2 + r, whose terms cancel for a negative x."""
    result = x.through(_softplus, POLYNOMIAL)
    return Estimate(result.value, lambda: result.error + 2 * UNIT * exp_units(x.value))


def clip(x: Estimate, low: float, high: float) -> Estimate:
    return x.through(lambda v: v.clip(np.float32(low), np.float32(high)))


def relu(x: Estimate, slope: float | Array) -> Estimate:
    if isinstance(slope, float) and slope == 0:
        return clip(x, 0, math.inf)
    return select(np.greater, x, 0, x, x * slope)


def power(x: Estimate, exponent: float) -> Estimate:
    if exponent < 0:
        return 1 / power(x, -exponent)
    if exponent in (0, 1, 2):
        return x * x if exponent == 2 else x if exponent else Estimate(np.ones_like(x.value))
    if exponent % 1:
        # Such an exponent is itself rounded, which costs as much as the logarithm of the result.
        return x.through(lambda v: v ** np.float32(exponent), lambda: exp_units(exponent * np.log(x.value)))
    # NumPy is 40 times slower on a negative base.
    return x.through(lambda v: np.copysign(np.abs(v) ** np.float32(exponent), v if exponent % 2 else 1), 8)


def _softplus(x: Array) -> Array:
    return x.clip(0, math.inf) + np.log1p(np.exp(-np.abs(x)))


def _normal_share(x: Array) -> Array:
    """The share of a standard normal distribution that lies below x."""
    from scipy.special import erf

    return 0.5 + 0.5 * erf(x * math.sqrt(0.5))


def _gated(x: Estimate, gate: Array) -> Estimate:
    """x times a gate between 0 and 1. Kernels get the gate as a difference from 1, so its error is absolute.

    No such function here is steeper than 1.13.
    """
    return Estimate(x.value * gate, lambda: (POLYNOMIAL / 2 + 4) * UNIT * np.abs(x.value) + (1.13 * x.error + TINY))


def _gelu_tanh(x: Estimate) -> Estimate:
    return _gated(x, 0.5 + 0.5 * np.tanh(_GELU_SCALE * x.value * (1 + _GELU_CUBE * x.value * x.value)))


_FORWARD: dict[str, Callable[[Estimate, float, float], Estimate]] = {
    "abs": lambda x, a, b: abs(x),
    "clip": clip,
    "clip_v2": clip,
    "elu": lambda x, a, b: select(np.greater, x, 0, x, a * (exp(x) - 1)),
    "exp": lambda x, a, b: exp(x),
    "gelu_erf": lambda x, a, b: _gated(x, _normal_share(x.value)),
    "gelu_tanh": lambda x, a, b: _gelu_tanh(x),
    "hardsigmoid": lambda x, a, b: clip(a * x + b, 0, 1),
    "hardswish": lambda x, a, b: x * clip(a * x + b, 0, 1),
    "linear": lambda x, a, b: a * x + b,
    "log": lambda x, a, b: log(x),
    "logistic": lambda x, a, b: logistic(x),
    "mish": lambda x, a, b: _gated(x, np.tanh(_softplus(x.value))),
    "pow": lambda x, a, b: a * power(x, b),
    "relu": lambda x, a, b: relu(x, a),
    "round": lambda x, a, b: x.through(np.rint),
    "soft_relu": lambda x, a, b: softplus(a * x) / a,
    "sqrt": lambda x, a, b: sqrt(x),
    "square": lambda x, a, b: x * x,
    "swish": lambda x, a, b: x * logistic(a * x),
    "tanh": lambda x, a, b: tanh(x),
}


def forward(alg: str, x: Estimate, alpha: float, beta: float) -> Estimate:
    return _FORWARD[alg.removesuffix("_dst")](x, alpha, beta)


def _inside(x: Estimate, low: float, high: float, inner: Any, above: float = 0) -> Estimate:
    """`inner` strictly between the limits, 0 below them and `above` above."""
    return select(np.less_equal, x, low, 0, select(np.less, x, high, inner, above))


def _logistic_slope(y: Estimate) -> Estimate:
    return y * (1 - y)


def _tanh_slope(y: Estimate) -> Estimate:
    return (1 - y) * (1 + y)


def _gelu_tanh_slope(x: Array) -> Estimate:
    x = x.clip(-10, 10)  # beyond, tanh is exactly 1 or -1
    square = x * x
    y = np.tanh(_GELU_SCALE * x * (1 + _GELU_CUBE * square))
    lever = _GELU_SCALE * x * (1 + 3 * _GELU_CUBE * square)  # what multiplies the error of y
    return Estimate(0.5 * (1 + y) * (1 + lever * (1 - y)), lambda: POLYNOMIAL * UNIT * (1 + np.abs(lever)))


def _gelu_erf_slope(x: Array) -> Estimate:
    """The second term stays below a quarter."""
    bell = x * np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)
    return Estimate(_normal_share(x) + bell, _ERF_ERROR / 2 + (POLYNOMIAL / 4 + 4) * UNIT)


def _mish_slope(x: Estimate) -> Estimate:
    y = tanh(x.through(_softplus, POLYNOMIAL, POLYNOMIAL * UNIT))
    return y + x * logistic(x) * _tanh_slope(y)


def _swish_slope(z: Estimate) -> Estimate:
    y = logistic(z)
    return y + z * _logistic_slope(y)


# The _dst functions are given the forward result, and the others its argument.
_SLOPES: dict[str, Callable[[Estimate, float, float], Any]] = {
    "abs": lambda x, a, b: np.sign(x.value),
    "clip": lambda x, a, b: (x.value > a) & (x.value <= b),
    "clip_v2": lambda x, a, b: (x.value > a) & (x.value < b),
    "clip_v2_dst": lambda y, a, b: (y.value > a) & (y.value < b),
    "elu": lambda x, a, b: select(np.greater, x, 0, 1, a * exp(x)),
    "elu_dst": lambda y, a, b: select(np.greater, y, 0, 1, y + a),
    "exp": lambda x, a, b: exp(x),
    "exp_dst": lambda y, a, b: y,
    "gelu_erf": lambda x, a, b: _gelu_erf_slope(x.value),
    "gelu_tanh": lambda x, a, b: _gelu_tanh_slope(x.value),
    "hardsigmoid": lambda x, a, b: _inside(a * x + b, 0, 1, a),
    "hardswish": lambda x, a, b: _inside(a * x + b, 0, 1, 2 * a * x + b, above=1),
    "linear": lambda x, a, b: a,
    "log": lambda x, a, b: 1 / x,
    "logistic": lambda x, a, b: _logistic_slope(logistic(x)),
    "logistic_dst": lambda y, a, b: _logistic_slope(y),
    "mish": lambda x, a, b: _mish_slope(x),
    "pow": lambda x, a, b: Estimate(a) * b * power(x, b - 1) if b else 0,
    "relu": lambda x, a, b: select(np.greater, x, 0, 1, a),
    "relu_dst": lambda y, a, b: select(np.greater, y, 0, 1, a),
    "soft_relu": lambda x, a, b: logistic(a * x),
    "sqrt": lambda x, a, b: 0.5 / sqrt(x),
    "sqrt_dst": lambda y, a, b: 0.5 / y,
    "square": lambda x, a, b: 2 * x,
    "swish": lambda x, a, b: _swish_slope(a * x),
    "tanh": lambda x, a, b: _tanh_slope(tanh(x)),
    "tanh_dst": lambda y, a, b: _tanh_slope(y),
}


def backward(alg: str, data: Array, diff_dst: Array, alpha: float, beta: float) -> Estimate:
    return Estimate(diff_dst) * _SLOPES[alg](Estimate(data), alpha, beta)
