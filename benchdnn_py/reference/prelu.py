"""The gradients of a ReLU whose slope below zero is a broadcast tensor. Its forward pass is eltwise.relu."""

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.reference.estimate import Estimate, select


def backward(src: Array, wei: Array, diff_dst: Array, axes: Dims) -> dict[str, Estimate]:
    """`axes` are those along which the weights are broadcast."""
    gradient = Estimate(diff_dst)
    return {
        "diff_src": gradient * select(np.greater, src, 0, 1, wei),
        "diff_wei": (gradient * np.minimum(src, 0)).sum(axes),
    }
