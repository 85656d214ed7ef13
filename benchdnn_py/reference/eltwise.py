"""Elementwise functions, by the formulas of oneDNN's documentation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.reference.estimate import UNIT, Estimate, select

# Kernels evaluate exp, log and tanh by short polynomials, good to about 2^-19. NumPy's own error fits in that too.
POLYNOMIAL = 32
_ERF_ERROR = 1.5e-7 + 16 * UNIT  # Abramowitz and Stegun 7.1.26, evaluated in f32
_GELU_SCALE, _GELU_CUBE = math.sqrt(2 / math.pi), 0.044715


def exp(x: Estimate) -> Estimate:
    return x.through(np.exp, POLYNOMIAL)


def log(x: Estimate) -> Estimate:
    return x.through(np.log, POLYNOMIAL)


def tanh(x: Estimate) -> Estimate:
    return x.through(np.tanh, POLYNOMIAL)


def sqrt(x: Estimate) -> Estimate:
    return x.through(np.sqrt, 2)


def erf(x: Estimate) -> Estimate:
    from scipy.special import erf as function

    return x.through(function, absolute=_ERF_ERROR)


def logistic(x: Estimate) -> Estimate:
    return x.through(lambda v: 1 / (1 + np.exp(-v)), POLYNOMIAL)


def softplus(x: Estimate) -> Estimate:
    """ln(1 + e^x). Kernels round the sum with 1, which costs an absolute error."""
    return x.through(lambda v: np.maximum(v, 0) + np.log1p(np.exp(-np.abs(v))), POLYNOMIAL, POLYNOMIAL * UNIT)


def clip(x: Estimate, low: float, high: float) -> Estimate:
    return x.through(lambda v: np.minimum(np.maximum(v, np.float32(low)), np.float32(high)))


def relu(x: Estimate, slope: float | Array) -> Estimate:
    if isinstance(slope, float) and slope == 0:
        return clip(x, 0, math.inf)
    return select(np.greater, x, 0, x, x * slope)


def power(x: Estimate, exponent: float) -> Estimate:
    if exponent in (0, 1, 2):
        return (Estimate(np.ones_like(x.value)), x, x * x)[int(exponent)]
    return x.through(lambda v: np.power(v, np.float32(exponent)), 8)


def _gelu_tanh(x: Estimate) -> Estimate:
    return 0.5 * x * (1 + tanh(_GELU_SCALE * x * (1 + _GELU_CUBE * x * x)))


_FORWARD: dict[str, Callable[[Estimate, float, float], Estimate]] = {
    "abs": lambda x, a, b: abs(x),
    "clip": clip,
    "clip_v2": clip,
    "elu": lambda x, a, b: select(np.greater, x, 0, x, a * (exp(x) - 1)),
    "exp": lambda x, a, b: exp(x),
    "gelu_erf": lambda x, a, b: 0.5 * x * (1 + erf(x * math.sqrt(0.5))),
    "gelu_tanh": lambda x, a, b: _gelu_tanh(x),
    "hardsigmoid": lambda x, a, b: clip(a * x + b, 0, 1),
    "hardswish": lambda x, a, b: x * clip(a * x + b, 0, 1),
    "linear": lambda x, a, b: a * x + b,
    "log": lambda x, a, b: log(x),
    "logistic": lambda x, a, b: logistic(x),
    "mish": lambda x, a, b: x * tanh(softplus(x)),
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


def _gelu_tanh_slope(x: Estimate) -> Estimate:
    y = tanh(_GELU_SCALE * x * (1 + _GELU_CUBE * x * x))
    return 0.5 * (1 + y) * (1 + x * (1 - y) * (_GELU_SCALE * (1 + 3 * _GELU_CUBE * x * x)))


def _gelu_erf_slope(x: Estimate) -> Estimate:
    z = x * math.sqrt(0.5)
    return 0.5 * (1 + erf(z) + z * (2 / math.sqrt(math.pi)) * exp(-(z * z)))


def _mish_slope(x: Estimate) -> Estimate:
    y = tanh(softplus(x))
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
    "gelu_erf": lambda x, a, b: _gelu_erf_slope(x),
    "gelu_tanh": lambda x, a, b: _gelu_tanh_slope(x),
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
