"""Every kind of operator, and how it lowers to the Problems of other drivers."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.attr import NO_ATTR, Dropout
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.core.tags import LETTERS
from benchdnn_py.drivers.concat import Concat
from benchdnn_py.drivers.eltwise import Eltwise
from benchdnn_py.drivers.matmul import Matmul
from benchdnn_py.drivers.prelu import Prelu
from benchdnn_py.drivers.reduction import Reduction
from benchdnn_py.drivers.softmax import Softmax
from benchdnn_py.graph import norms, quantization, windows
from benchdnn_py.graph.steps import Lowering, Value, common_dims, shown
from benchdnn_py.syntax.matrices import Matrices

DROPOUT = Dropout(0.25, seed=20_231, tag="undef", offset=3)  # what every Dropout is given as its inputs
Parameter = float | str | tuple[str, float]  # a number, an attribute, or an attribute and its default


class Operator(NamedTuple):
    lower: Callable[[Lowering], Value | list[Value]]  # gives every output that the operator can have
    inputs: tuple[int, ...] | range = (1,)  # how many it may take


def _eltwise(op: Lowering, alg: str, alpha: Parameter = 0, beta: Parameter = 0, may_use_dst: bool = False) -> Value:
    if alg == "gelu":
        alg = op.word("mode", "gelu_erf", "gelu_tanh")
    alpha, beta = (
        op.get(p) if isinstance(p, str) else op.get(*p) if isinstance(p, tuple) else p for p in (alpha, beta)
    )
    data, gradient = op.inputs[0].padded(1), op.inputs[-1].padded(1)
    is_backward = op.op.kind.endswith("Backward")
    alg += "_dst" * (is_backward and may_use_dst and op.get("use_dst", True))
    problem = Eltwise(shape=data.dims, dir="BWD_D" if is_backward else "FWD_I", alg=alg, alpha=alpha, beta=beta)
    return op.run(problem, src=data, dst=data, diff_dst=gradient)[0].reshaped(op.inputs[0].dims)


def _binary(op: Lowering, alg: str) -> Value:
    left, right = op.inputs
    if op.word("auto_broadcast", "numpy", "none") == "none" and left.dims != right.dims:
        raise UsageError(f"{shown(left.dims)} and {shown(right.dims)} differ, and auto_broadcast is none")
    return op.binary(alg, left, right)


def _squared_difference(op: Lowering) -> Value:
    difference = _binary(op, "sub")
    return op.binary("mul", difference, difference)


def _select(op: Lowering) -> Value:
    condition, chosen, other = op.inputs
    dims = common_dims(chosen.dims, other.dims)
    return op.binary("select", chosen.broadcast(dims), other, src2=condition.broadcast(dims))


def _index(op: Lowering) -> Value:
    dims = op.inputs[0].dims
    axis = op.axis("axis", len(dims))
    return Value((dims[axis],), constant=partial(np.arange, dims[axis])).along(axis, len(dims)).broadcast(dims)


def _dropout(op: Lowering) -> Value:
    src = op.inputs[0].padded(1)
    order = op.written[0].order
    tag = "".join(LETTERS[axis] for axis in order) if len(order) == len(src.dims) else "abx"
    problem = Eltwise(shape=src.dims, tag=tag, alg="linear", alpha=1, attr=NO_ATTR._replace(dropout=DROPOUT))
    return op.run(problem, src=src)[0].reshaped(op.inputs[0].dims)


def _matmul(op: Lowering) -> Value:
    left, right, *bias = op.inputs
    if not left.dims or not right.dims:
        raise UsageError("it cannot multiply scalars")
    rank = max(len(left.dims), len(right.dims), 2)
    swap = (*range(rank - 2), rank - 1, rank - 2)
    src, wei = left.padded(rank), right.padded(rank)
    src = src.transposed(swap) if len(left.dims) > 1 and op.get("transpose_a", False) else src
    wei = wei.transposed(swap) if len(right.dims) == 1 or op.get("transpose_b", False) else wei
    if src.dims[-1] != wei.dims[-2]:
        raise UsageError(f"rows of {src.dims[-1]} elements cannot multiply columns of {wei.dims[-2]}")
    batch = common_dims(src.dims[:-2], wei.dims[:-2])
    dims = batch + src.dims[-2:-1] * (len(left.dims) > 1) + wei.dims[-1:] * (len(right.dims) > 1)
    result = op.run(Matmul(shape=Matrices(src.dims, wei.dims)), src=src, wei=wei)[0].reshaped(dims)
    return op.binary("add", result, *bias).reshaped(dims) if bias else result


def _reduced(op: Lowering, src: Value, axes: Dims, alg: str, p: float = 1) -> Value:
    """The axes stay, with size 1."""
    dims = tuple(1 if axis in axes else size for axis, size in enumerate(src.dims))
    if dims != src.dims:
        return op.run(Reduction(shape=(src.dims, dims), alg=alg, p=p), src=src)[0]
    magnitude = Eltwise(shape=src.padded(1).dims, alg="abs")
    return op.run(magnitude, src=src)[0].reshaped(dims) if alg.startswith("norm") else src


def _reduce(op: Lowering, alg: str, p: float = 1) -> Value:
    src = op.inputs[0]
    axes = op.axes("axes", len(src.dims), op.get("axes"))
    result, kept = _reduced(op, src, axes, alg, p), [size for axis, size in enumerate(src.dims) if axis not in axes]
    return result if op.get("keep_dims", False) else result.reshaped(tuple(kept))


def _bias_backward(op: Lowering) -> Value:
    batch, channels, *space = op.data_order(op.inputs[0], range(2, 13))
    return _reduced(op, op.inputs[0], (batch, *space), "sum").reshaped((op.inputs[0].dims[channels],))


def _softmax(op: Lowering) -> list[Value]:
    src, is_log = op.inputs[0], op.op.kind.startswith("Log")
    axis = op.axis("axis", len(src.dims), -1 if is_log else 1)
    problem = partial(Softmax, shape=src.dims, axis=axis, alg="LOGSOFTMAX" if is_log else "SOFTMAX")
    if op.op.kind.endswith("Backward"):
        return op.run(problem(dir="BWD_D"), diff_dst=src, dst=op.inputs[1])
    op.word("mode", "none", "inf_as_zero")  # they differ only on rows of -inf, and inputs here are finite
    results = op.run(problem(ddt=op.written[0].stored_dt), src=src)
    if len(op.written) > 1:  # the logarithm of the sum of exponentials
        logarithms = op.run(problem(alg="LOGSOFTMAX"), src=src)[0]
        results.append(op.binary("sub", *(_reduced(op, each, (axis,), "max") for each in (src, logarithms))))
    return results


def _prelu(op: Lowering) -> list[Value]:
    src, slopes, *gradient = op.inputs
    rank = len(src.dims)
    wei = slopes.padded(rank)
    if len(slopes.dims) == 1 and rank > 1 and op.get("per_channel_broadcast", True):
        wei = slopes.along(op.data_order(src, range(2, 13))[1], rank)
    if not rank or common_dims(src.dims, wei.dims) != src.dims:
        raise UsageError(f"the slopes {shown(slopes.dims)} do not broadcast to {shown(src.dims)}")
    problem = Prelu(shape=(src.dims, wei.dims), dir="BWD_DW" if gradient else "FWD_I")
    data, *rest = op.run(problem, src=src, wei=wei, diff_dst=op.inputs[-1])
    return [data, *(each.reshaped(slopes.dims) for each in rest)]


def _concat(op: Lowering) -> Value:
    shapes = tuple(each.dims for each in op.inputs)
    if len(set(map(len, shapes))) > 1:
        raise UsageError("its inputs differ in their number of dimensions")
    problem = Concat(shape=shapes, axis=op.axis("axis", len(shapes[0])))
    return op.run(problem, **{f"msrc{index}": each for index, each in enumerate(op.inputs)})[0]


def _reshape(op: Lowering) -> Value:
    src, copies = op.inputs[0], op.get("special_zero")
    dims = [
        src.dims[at] if copies and not size and at < len(src.dims) else size for at, size in enumerate(op.get("shape"))
    ]
    if dims.count(-1) == 1 and (others := -math.prod(dims)):
        dims[dims.index(-1)] = src.size // others
    return src.reshaped(tuple(dims))


def _transpose(op: Lowering) -> Value:
    rank = len(op.inputs[0].dims)
    order = op.vector("order", rank) if op.get("order") else tuple(reversed(range(rank)))
    return op.inputs[0].transposed(op.axes("order", rank, order))


# Each with the arguments of _eltwise.
_DIFFERENTIABLE: dict[str, tuple[str | Parameter | bool, ...]] = {
    "Abs": ("abs",),
    "Clamp": ("clip_v2", "min", "max", True),
    "Elu": ("elu", "alpha", 0, True),
    "GELU": ("gelu",),
    "HardSigmoid": ("hardsigmoid", "alpha", "beta"),
    "HardSwish": ("hardswish", 1 / 6, 0.5),
    "Mish": ("mish",),
    "ReLU": ("relu", 0.0, 0, True),
    "Sigmoid": ("logistic", 0, 0, True),
    "SoftPlus": ("soft_relu", ("beta", 1.0)),
    "Sqrt": ("sqrt", 0, 0, True),
    "Tanh": ("tanh", 0, 0, True),
}
_UNARY = _DIFFERENTIABLE | {
    "Exp": ("exp",),
    "LeakyReLU": ("relu", "alpha"),
    "Log": ("log",),
    "Pow": ("pow", 1.0, "beta"),
    "Reciprocal": ("pow", 1.0, -1.0),
    "Round": ("round",),
    "Square": ("square",),
}
BINARY = {"Add": "add", "Subtract": "sub", "Multiply": "mul", "Divide": "div", "Maximum": "max", "Minimum": "min"}
BINARY["GreaterEqual"] = "ge"
_REDUCTIONS = {"Max": "max", "Min": "min", "Sum": "sum", "Mean": "mean", "Prod": "mul"}


def _with(function: Callable[..., Value], *arguments: object) -> Callable[[Lowering], Value]:
    return lambda op: function(op, *arguments)


OPERATORS = {
    **{kind: Operator(_with(_eltwise, *rest)) for kind, rest in _UNARY.items()},
    **{f"{kind}Backward": Operator(_with(_eltwise, *rest), (2,)) for kind, rest in _DIFFERENTIABLE.items()},
    **{kind: Operator(_with(_binary, alg), (2,)) for kind, alg in BINARY.items()},
    **{f"Reduce{kind}": Operator(_with(_reduce, alg)) for kind, alg in _REDUCTIONS.items()},
    **{f"ReduceL{p}": Operator(_with(_reduce, "norm_lp_sum", p)) for p in (1, 2)},
    "SquaredDifference": Operator(_squared_difference, (2,)),
    "Select": Operator(_select, (3,)),
    "GenIndex": Operator(_index),
    "Dropout": Operator(_dropout, (4,)),
    "MatMul": Operator(_matmul, (2, 3)),
    "BiasAdd": Operator(lambda op: windows.with_bias(op, *op.inputs), (2,)),
    "BiasAddBackward": Operator(_bias_backward),
    **dict.fromkeys(("SoftMax", "LogSoftmax"), Operator(_softmax)),
    **dict.fromkeys(("SoftMaxBackward", "LogSoftmaxBackward"), Operator(_softmax, (2,))),
    "PReLU": Operator(_prelu, (2,)),
    "PReLUBackward": Operator(_prelu, (3,)),
    "Concat": Operator(_concat, range(1, 1025)),
    "StaticReshape": Operator(_reshape),
    "StaticTranspose": Operator(_transpose),
    **dict.fromkeys(("Reorder", "TypeCast", "End"), Operator(lambda op: op.inputs[0])),
    **dict.fromkeys(("Convolution", "ConvTranspose"), Operator(windows.convolution, (2, 3))),
    "ConvTransposeBackwardData": Operator(windows.convolution, (2,)),
    "ConvolutionBackwardData": Operator(windows.convolution_backward_data, (2,)),
    "ConvolutionBackwardWeights": Operator(windows.convolution_backward_weights, (2,)),
    "ConvTransposeBackwardWeights": Operator(windows.convolution_backward_weights, (2,)),
    **dict.fromkeys(("MaxPool", "AvgPool", "AvgPoolBackward"), Operator(windows.pool)),
    "MaxPoolBackward": Operator(windows.pool, (2,)),
    "Interpolate": Operator(windows.interpolate),
    "InterpolateBackward": Operator(windows.interpolate, (2,)),
    "BatchNormInference": Operator(norms.batch, (5,)),
    "BatchNormForwardTraining": Operator(norms.batch, (3, 5)),
    "BatchNormTrainingBackward": Operator(norms.batch, (4, 5)),
    "LayerNorm": Operator(norms.layer, (1, 3)),
    "LayerNormBackward": Operator(norms.layer, (4, 5, 6)),
    "RMSNorm": Operator(norms.layer, (1, 2)),
    "GroupNorm": Operator(norms.group, (1, 3)),
    "Quantize": Operator(quantization.quantize),
    "Dequantize": Operator(quantization.dequantize),
    "DynamicQuantize": Operator(quantization.quantize, (2, 3)),
    "DynamicDequantize": Operator(quantization.dequantize, (2, 3)),
}
