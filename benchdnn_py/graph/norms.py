"""Lowers batch, layer, RMS and group normalization."""

import math

from benchdnn_py.core.errors import UsageError
from benchdnn_py.drivers.bnorm import Bnorm
from benchdnn_py.drivers.gnorm import Gnorm
from benchdnn_py.drivers.lnorm import Lnorm
from benchdnn_py.graph.steps import Lowering, Value, constant
from benchdnn_py.syntax.activations import BnormShape, GnormShape

_RANKS = range(2, 6)
_EPSILON = 1e-5
_OPERANDS = {
    "BatchNormInference": ("src", "scale", "shift", "mean", "variance"),
    "BatchNormForwardTraining": ("src", "running_mean", "running_variance", "scale", "shift"),
}
_FORWARD, _BACKWARD = ("src", "scale", "shift"), ("src", "diff_dst", "mean", "variance", "scale", "shift")


def _named(op: Lowering) -> tuple[dict[str, Value], str, str]:
    """The inputs by name, the direction and the flags."""
    is_backward = op.op.kind.endswith("Backward")
    inputs = dict(zip(_OPERANDS.get(op.op.kind, _BACKWARD if is_backward else _FORWARD), op.inputs, strict=False))
    if not is_backward:
        return inputs, "FWD_D", "C" * ("scale" in inputs) + "H" * ("shift" in inputs)
    return (inputs, "BWD_DW", "CH") if "scale" in inputs else (inputs, "BWD_D", "")


def batch(op: Lowering) -> list[Value]:
    inputs, dir, flags = _named(op)
    order = op.data_order(inputs["src"], _RANKS)
    for name in inputs.keys() & {"src", "diff_dst"}:
        inputs[name] = inputs[name].reshaped(op.inputs[0].dims).transposed(order)
    flags = "G" * (op.op.kind == "BatchNormInference") + flags
    shape = BnormShape(inputs["src"].dims, op.get("epsilon"))
    data, *vectors = op.run(Bnorm(shape=shape, dir=dir, flags=flags), **inputs)
    if op.op.kind == "BatchNormForwardTraining":
        momentum = op.get("momentum", 0.5)
        vectors[:0] = [
            op.binary("add", op.binary("mul", old, constant(momentum)), op.binary("mul", new, constant(1 - momentum)))
            for old, new in zip(op.inputs[1:3], vectors, strict=True)
        ]
    return [data.untransposed(order), *vectors]


def layer(op: Lowering) -> list[Value]:
    inputs, dir, flags = _named(op)
    dims = inputs["src"].dims
    axis = op.axis("begin_norm_axis", len(dims), -1)
    shape = math.prod(dims[:axis]), math.prod(dims[axis:])
    fitted = {"src": shape, "diff_dst": shape, "mean": shape[:1], "variance": shape[:1]}
    flags += "M" * (op.op.kind == "RMSNorm")
    problem = Lnorm(shape=shape, dir=dir, flags=flags, eps=op.get("epsilon", _EPSILON))
    data, *rest = op.run(problem, **{name: each.reshaped(fitted.get(name, shape[1:])) for name, each in inputs.items()})
    return [
        data.reshaped(dims),
        *(each.reshaped(dims[:axis] if dir == "FWD_D" else inputs["scale"].dims) for each in rest),
    ]


def group(op: Lowering) -> list[Value]:
    inputs, dir, flags = _named(op)
    order, groups = op.data_order(inputs["src"], _RANKS), op.get("groups")
    src = inputs["src"] = inputs["src"].transposed(order)
    if groups < 1 or src.dims[1] % groups or not src.dims[1]:
        raise UsageError(f"{src.dims[1]} channels do not make {groups} groups")
    shape = GnormShape(src.dims, groups, op.get("epsilon", _EPSILON))
    data, *statistics = op.run(Gnorm(shape=shape, dir=dir, flags=flags), **inputs)
    return [data.untransposed(order), *statistics]
