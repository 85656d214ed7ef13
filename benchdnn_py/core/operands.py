"""The extra inputs that attributes bring: scales, zero points and post-op operands."""

import math
from typing import Any

from benchdnn_py.core.attr import Binary, Depthwise, OutputScale, Prelu, Quant, Sum, policy_mask
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.plan import Dims, Fill, Plan, Tensor

_SCALES = Fill((0.25, 0.5, 1.0, 2.0, 4.0))  # powers of two keep products exact
_ZERO_POINTS = Fill((-2, -1, 1, 2, 3))


def operands(plan: Plan) -> list[Tensor]:
    attr, dst = plan.attr, plan.writes[0]
    found = [_quant_operand("scales", quant, plan, "f32", _SCALES) for quant in attr.scales]
    found += [_quant_operand("zero_points", quant, plan, "s32", _ZERO_POINTS) for quant in attr.zero_points]
    if attr.oscale:
        found.append(_output_scale(attr.oscale, dst))
    dims = _owner("dst", plan).dims
    for index, op in enumerate(attr.post_ops):
        if isinstance(op, Binary):
            fill = Fill.within(4) if is_integer(op.dt) else Fill.within(8, 0.25)
            found.append(Tensor(f"post_op{index}:src1", masked(dims, policy_mask(op.policy)), op.dt, op.tag, fill))
        elif isinstance(op, Prelu):
            slopes = Fill((-0.5, 0.125, 0.25, 0.5, 2.0))
            found.append(Tensor(f"post_op{index}:wei", masked(dims, policy_mask(op.policy)), "f32", "axb", slopes))
        elif isinstance(op, Depthwise):
            dims = dst.dims
    if attr.sum:
        found.append(_summand(attr.sum, dst))
    return found


def masked(dims: Dims, mask: int) -> Dims:
    return tuple(size if mask >> axis & 1 else 1 for axis, size in enumerate(dims))


def quant_mask(quant: Quant, plan: Plan) -> int:
    return _owner(quant.arg, plan).oc_mask if quant.policy == "per_oc" else policy_mask(quant.policy)


def _owner(arg: str, plan: Plan) -> Tensor:
    """The tensor that an attribute of `arg` acts on. Behind a depthwise fusion, dst is the hidden intermediate."""
    if arg == "dst":
        return plan.intermediate or plan.writes[0]
    return plan.tensors.get(arg) or plan.tensors.get(f"diff_{arg}") or plan.writes[0]


def _quant_operand(kind: str, quant: Quant, plan: Plan, dt: str, generated: Fill) -> Tensor:
    owner = _owner(quant.arg, plan)
    shape = masked(owner.shape or owner.dims, quant_mask(quant, plan))
    fill = generated if quant.value is None else Fill((quant.value,))
    return Tensor(f"{kind}:{quant.arg}", (math.prod(shape),), dt, "a", fill, shape=shape, whole=owner.whole)


def _output_scale(oscale: OutputScale, dst: Tensor) -> Tensor:
    dims = masked(dst.dims, dst.oc_mask if oscale.policy == "per_oc" else policy_mask(oscale.policy))
    values: Any = [oscale.value] if oscale.policy == "common" else oscale.per_channel(math.prod(dims))
    return Tensor("oscale", dims, "f32", "abx", lambda _: values)


def _summand(op: Sum, dst: Tensor) -> Tensor:
    """What the output holds before the run, in the type that the sum reads it as."""
    dt = op.dt or dst.dt
    # Levels above 127 show an unsigned byte that is read as signed.
    fill = Fill(range(161)) if dt == "u8" else Fill.within(32, 1 if is_integer(dt) else 0.125)
    return dst._replace(dt=dt, fill=fill)
