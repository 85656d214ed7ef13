"""Elementwise operations of two operands."""

import operator
from typing import Any

import numpy as np

from benchdnn_py.reference.estimate import Estimate, estimate, select

_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}


def apply(alg: str, left: Any, right: Any, condition: Any = None) -> Estimate:
    if alg == "select":
        return select(np.not_equal, condition, 0, left, right)
    if alg in _ARITHMETIC:
        return _ARITHMETIC[alg](estimate(left), right)
    if alg in ("max", "min"):
        return select(np.greater if alg == "max" else np.less, left, right, left, right)
    return select(getattr(operator, alg), left, right, 1, 0)
