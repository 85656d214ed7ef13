"""The extra tensors that attributes bring: scales, zero points, post-op operands and the like."""

import math
from collections.abc import Mapping
from typing import Any

from benchdnn_py.core.attr import DYNAMIC, Binary, Depthwise, Dropout, OutputScale, Prelu, Quant, Sum, policy_mask
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Dims, Fill, Plan, Tensor
from benchdnn_py.core.tags import HOST_SCALAR

_SCALES = Fill((0.25, 0.5, 1.0, 2.0, 4.0))  # powers of two keep products exact
_ZERO_POINTS = Fill((-2, -1, 1, 2, 3))


def operands(plan: Plan) -> list[Tensor]:
    attr, dst = plan.attr, plan.writes[0]
    found = [
        _quant_operand("scales", quant, plan, "f32", _SCALES) for quant in attr.scales if quant.policy not in DYNAMIC
    ]
    found += [_quant_operand("zero_points", quant, plan, "s32", _ZERO_POINTS) for quant in attr.zero_points]
    found += [_reduction(quant, plan) for quant in attr.precomputed_reductions]
    found += [_scalar("rounding_seed", "s32", rounding.seed) for rounding in attr.rounding_mode[:1]]
    if attr.dropout:
        found += _dropout_scalars(attr.dropout)
    if attr.oscale:
        found.append(_output_scale(attr.oscale, dst))
    dims = _owner("dst", plan).dims
    for index, op in enumerate(attr.post_ops):
        if isinstance(op, Binary):
            fill = Fill.within(4) if is_integer(op.dt) else Fill.within(8, 0.25)
            found.append(
                Tensor(
                    f"post_op{index}:src1",
                    masked(dims, policy_mask(op.policy)),
                    op.dt,
                    op.tag,
                    fill,
                    strides=op.strides,
                )
            )
            if op.alg == "select":
                found.append(Tensor(f"post_op{index}:src2", dims, "s8", "any", Fill((1,), density=0.5)))
        elif isinstance(op, Prelu):
            slopes = Fill((-0.5, 0.125, 0.25, 0.5, 2.0))
            found.append(Tensor(f"post_op{index}:wei", masked(dims, policy_mask(op.policy)), "f32", "axb", slopes))
        elif isinstance(op, Depthwise):
            dims = dst.dims
    if attr.sum:
        found.append(_summand(attr.sum, dst))
    return found


def outputs(plan: Plan) -> tuple[Tensor, ...]:
    """The plan's own, then those that attributes make the primitive write."""
    attr, found = plan.attr, plan.writes
    if attr.dropout and attr.dropout.tag != "undef":
        tag = laid_out(plan).tag if attr.dropout.tag == "any" else attr.dropout.tag
        found += (Tensor("dropout_mask", found[0].dims, "u8", "abx" if tag == "any" else tag),)
    dynamic = [
        _quant_operand("scales", quant, plan, "f32", _SCALES) for quant in attr.scales if quant.policy in DYNAMIC
    ]
    return found + tuple(scales._replace(fill=None, groups=None) for scales in dynamic)


def laid_out(plan: Plan) -> Tensor:
    """The first output with the tag that it will have: left open, an elementwise result follows its source."""
    dst, src = plan.writes[0], plan.reads[0]
    return dst._replace(tag=src.tag) if dst.tag == "any" and "wei" not in plan.tensors else dst


def masked(dims: Dims, mask: int) -> Dims:
    return tuple(size if mask >> axis & 1 else 1 for axis, size in enumerate(dims))


def quant_mask(quant: Quant, plan: Plan) -> int:
    owner = _owner(quant.arg, plan)
    rank = len(owner.sparse.dims if owner.sparse else owner.dims)
    is_matmul = plan.call.function == "matmul"
    if quant.policy == "per_oc" or (quant.policy == "per_dim_1" and is_matmul):
        return owner.oc_mask
    if quant.policy == "per_ocic" and is_matmul:
        return 3 << rank - 2
    mask = policy_mask(quant.policy)
    return mask if quant.policy.isdigit() or mask < 0xFFF else 2**rank - 1


def _owner(arg: str, plan: Plan) -> Tensor:
    """The tensor that an attribute of `arg` acts on. Behind a depthwise fusion, dst is the hidden intermediate."""
    if arg == "dst":
        return plan.intermediate or plan.writes[0]
    return plan.tensors.get(arg) or plan.tensors.get(f"diff_{arg}") or plan.writes[0]


def _quant_operand(kind: str, quant: Quant, plan: Plan, dt: str, generated: Fill) -> Tensor:
    owner = _owner(quant.arg, plan)
    shape = masked(owner.sparse.dims if owner.sparse else owner.shape or owner.dims, quant_mask(quant, plan))
    groups = (*[1] * (len(shape) - 2), *quant.groups)[-len(shape) :] if quant.groups else None
    if groups:
        groups = tuple(group if size > 1 else 1 for size, group in zip(shape, groups, strict=True))
        if any(size % group for size, group in zip(shape, groups, strict=True)):
            raise Skip(f"the groups of the {kind.replace('_', ' ')} do not divide {quant.arg}")
        shape = tuple(size // group for size, group in zip(shape, groups, strict=True))
    fill = generated if quant.value is None else Fill((quant.value,))
    tag, dims = HOST_SCALAR if quant.policy == HOST_SCALAR else "a", (math.prod(shape),)
    groups = None if owner.raw else groups
    return Tensor(f"{kind}:{quant.arg}", dims, quant.dt or dt, tag, fill, shape=shape, whole=owner.whole, groups=groups)


def _reduction(quant: Quant, plan: Plan) -> Tensor:
    """The sums of a tensor's stored values over each group of its last dimension."""
    tensor = _quant_operand("precomputed_reductions", quant, plan, "s32", _ZERO_POINTS)

    def sums(inputs: Mapping[str, Array]) -> Array:
        return inputs[quant.arg].reshape(tensor.size, -1).sum(1)

    return tensor._replace(fill=sums, groups=None)


def _scalar(name: str, dt: str, value: Any, tag: str = "a") -> Tensor:
    return Tensor(name, (1,), dt, tag, lambda _: value, whole=True)


def _dropout_scalars(dropout: Dropout) -> list[Tensor]:
    tag = HOST_SCALAR if dropout.host_scalars else "a"
    return [
        _scalar("dropout_probability", "f32", dropout.probability, tag),
        _scalar("dropout_seed", "s64" if dropout.is_extended else "s32", dropout.seed, tag),
        *[_scalar("dropout_offset", "s64", dropout.offset, tag)] * bool(dropout.offset),
    ]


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
