"""Output scale and rounding down, which 3.x no longer has, in terms of what it does have."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.attr import Binary, Eltwise, OutputScale, PostOp, Quant, Sum, policy_mask
from benchdnn_py.core.dtypes import INT8, is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Fill, Plan

Inputs = Mapping[str, Array]
_SCALE_THEIR_SOURCE = ("reorder", "softmax", "layer_normalization")
_FINEST_GRID = 2.0**-12  # a byte's 8 bits and half a step must still fit f32


class Lowering(NamedTuple):
    plan: Plan
    translate: Callable[[Inputs], Inputs] = lambda inputs: inputs
    note: str = ""


def lower(plan: Plan) -> Lowering:
    lowering = _lower_output_scale(plan, plan.attr.oscale) if plan.attr.oscale else Lowering(plan)
    if plan.attr.irmode == "nearest" or not is_integer(plan.writes[0].dt):
        return lowering
    # On a grid, floor(y) is the nearest integer to y less a half, plus half a step.
    shift = Eltwise("linear", 1.0, _grid(plan) / 2 - 0.5)
    lowered = _with_attr(lowering.plan, post_ops=(*lowering.plan.attr.post_ops, shift))
    note = "; ".join(filter(None, (lowering.note, "irmode=down runs as an extra linear post-op")))
    return Lowering(lowered, lowering.translate, note)


def _with_attr(plan: Plan, **changes: object) -> Plan:
    return dataclasses.replace(plan, attr=plan.attr._replace(**changes))  # type: ignore[arg-type]


def _lower_output_scale(plan: Plan, oscale: OutputScale) -> Lowering:
    attr, bias, dst = plan.attr, plan.tensors.get("bia"), plan.writes[0]
    taken = {quant.arg for quant in attr.scales}
    is_int8 = "wei" in plan.tensors and plan.reads[0].dt in INT8 and oscale.policy in ("common", "per_oc")
    arg = "wei" if is_int8 else "src" if plan.call.function.startswith(_SCALE_THEIR_SOURCE) else None
    can_absorb = (
        bias and bias.dt == "f32" and (oscale.policy == "common" or bias.shape or bias.dims[-1] == dst.dims[-1])
    )
    if arg and arg not in taken and (not bias or can_absorb):
        quant = Quant(arg, oscale.policy, oscale.value if oscale.policy == "common" else None)

        def as_input_scale(inputs: Inputs) -> Inputs:
            scaled = {f"scales:{arg}": inputs["oscale"].ravel()}
            if bias:
                scaled["bia"] = (inputs["bia"].reshape(bias.shape or bias.dims) * inputs["oscale"]).reshape(bias.dims)
            return {**inputs, **scaled}

        return Lowering(_with_attr(plan, oscale=None, scales=(*attr.scales, quant)), as_input_scale)

    mask = dst.oc_mask if oscale.policy == "per_oc" else policy_mask(oscale.policy)
    first: PostOp = Binary("mul", "f32", str(mask)) if mask else Eltwise("linear", oscale.value)

    def as_post_op(inputs: Inputs) -> Inputs:
        moved = {"post_op0:src1": inputs["oscale"]}
        for index in range(len(attr.post_ops)):
            for operand in ("src1", "wei"):
                if f"post_op{index}:{operand}" in inputs:
                    moved[f"post_op{index + 1}:{operand}"] = inputs[f"post_op{index}:{operand}"]
        return {**inputs, **moved}

    lowered = _with_attr(plan, oscale=None, post_ops=(first, *attr.post_ops))
    return Lowering(lowered, as_post_op, "the output scale runs as an extra post-op")


def _grid(plan: Plan) -> float:
    """A power of two that divides every value of the output before rounding."""
    attr = plan.attr
    fills = {tensor.name: tensor.fill for tensor in (*plan.reads, *operands(plan))}
    if "wei" not in fills or attr.scales or attr.zero_points:
        raise Skip("irmode=down: oneDNN 3.x rounds only to nearest, and no post-op can make up for it here")
    steps = {name: fill.step for name, fill in fills.items() if isinstance(fill, Fill)}
    grid = min(steps[plan.reads[0].name] * steps["wei"], steps.get("bia", 1.0))
    if attr.oscale:
        grid *= _divisor([attr.oscale.value] if attr.oscale.policy == "common" else attr.oscale.per_channel(64))
    for op in attr.post_ops:
        if isinstance(op, Sum):
            grid = min(grid, steps[plan.writes[0].name] * _divisor([op.scale]))
        elif isinstance(op, Eltwise) and op.alg in ("relu", "abs", "linear", "clip", "square"):
            factor = grid if op.alg == "square" else 1.0 if op.alg == "clip" else _divisor([op.alpha])
            grid = min(grid * factor, _divisor([op.alpha, op.beta]))
        else:
            grid = 0
    if grid < _FINEST_GRID:
        raise Skip("irmode=down: oneDNN 3.x rounds only to nearest, and these results lie on no grid to shift by")
    return min(grid, 1.0)


def _divisor(values: Iterable[float]) -> float:
    return min(1 / float(np.float32(value)).as_integer_ratio()[1] for value in values)
