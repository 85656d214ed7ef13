"""What attributes do to a primitive's result, up to the final rounding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchdnn_py.core.attr import DYNAMIC, Attr, Binary, Eltwise, Prelu, Quant, Sum
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.operands import laid_out
from benchdnn_py.core.plan import Array, Block, Plan
from benchdnn_py.reference import binary, dropout, eltwise
from benchdnn_py.reference.estimate import Estimate, estimate, select
from benchdnn_py.reference.rounding import numpy_type, rounded


def affine(accumulator: Any, *scales: Array | None, bias: Array | None = None) -> Estimate:
    """The accumulator times the scales that are present, plus the bias."""
    result = estimate(accumulator)
    factors = [Estimate(scale) for scale in scales if scale is not None]
    if factors:
        for factor in factors[1:]:
            factors[0] *= factor
        result *= factors[0]
    return result if bias is None else result + bias


def apply(plan: Plan, result: Estimate, block: Block) -> dict[str, Estimate]:
    """The first output behind all attributes, and the outputs that attributes add."""
    attr, dst, found = plan.attr, plan.writes[0], {}
    if attr.dropout:
        kept = dropout.kept(attr.dropout, laid_out(plan), block.region)
        found["dropout_mask"] = Estimate(kept)
        result = result * kept / (1 - Estimate(attr.dropout.probability) if attr.dropout.probability < 1 else 1)
    result = finish(result, attr, block, dst.name)
    for quant in attr.scales:
        if quant.policy in DYNAMIC:
            result, found["scales:dst"] = _dynamically_scaled(result, quant, dst.dt)
    if any(rounding.arg == dst.name for rounding in attr.rounding_mode):
        result = _either_neighbour(result, dst.dt)
    return {dst.name: result, **found}


def finish(result: Estimate, attr: Attr, inputs: Mapping[str, Array], output: str = "dst") -> Estimate:
    """Output scale, post-ops, and the output's scale and zero point. Behind a fused depthwise, only what follows it."""
    fused = attr.depthwise_index
    if attr.oscale and fused < 0:
        result = _output_scaled(result, inputs["oscale"], inputs.get("bia"))
    for index, op in list(enumerate(attr.post_ops))[fused + 1 :]:
        if isinstance(op, Sum):
            result += (
                Estimate(inputs[output]) - op.zero_point if op.zero_point else Estimate(inputs[output])
            ) * op.scale
        elif isinstance(op, Eltwise):
            result = eltwise.forward(op.alg, result, op.alpha, op.beta)
        elif isinstance(op, Binary) and op.alg == "select":
            result = select(np.not_equal, inputs[f"post_op{index}:src2"], 0, result, inputs[f"post_op{index}:src1"])
        elif isinstance(op, Binary):
            result = binary.apply(op.alg, result, inputs[f"post_op{index}:src1"])
        elif isinstance(op, Prelu):
            result = eltwise.relu(result, inputs[f"post_op{index}:wei"])
    arg = "dst" if fused < 0 else "dw:dst"
    if (scale := inputs.get(f"scales:{arg}")) is not None:
        result /= scale
    if (zero_point := inputs.get(f"zero_points:{arg}")) is not None:
        result += zero_point
    return result


def _dynamically_scaled(result: Estimate, quant: Quant, dt: str) -> tuple[Estimate, Estimate]:
    """Each group over a scale that its largest element sets, and those scales."""
    *batch, rows, columns = result.value.shape
    height, width = quant.groups or (1, 1)
    grouped = result.rearranged(lambda values: values.reshape(*batch, rows // height, height, columns // width, width))
    largest = Estimate(np.abs(grouped.value).max((-3, -1), keepdims=True), lambda: np.max(grouped.error))
    highest = DTYPES[dt].highest

    def scale_for(value: Array) -> Array:
        if quant.policy == "mx":
            return np.exp2(np.maximum(np.floor(np.log2(value)) - np.floor(np.log2(highest)), -127), dtype=np.float32)
        kind = DTYPES[quant.dt or "f32"]
        return np.where(
            value == 0, np.float32(1), rounded(np.minimum(value / np.float32(highest), kind.highest), quant.dt or "f32")
        )

    scales = largest.through(scale_for)
    scaled = eltwise.clip(grouped / scales, -highest, highest)
    return scaled.rearranged(lambda values: values.reshape(result.value.shape)), scales.rearranged(
        lambda values: values[..., 0, :, 0]
    )


def _either_neighbour(result: Estimate, dt: str) -> Estimate:
    """Stochastic rounding goes up or down to the next value of `dt`, and flushes denormals."""
    import ml_dtypes

    if DTYPES[dt].is_integer or dt == "f32":
        return result
    half_step = np.ldexp(np.float32(0.4999), np.frexp(result.value)[1] - DTYPES[dt].digits)
    smallest = np.float32(ml_dtypes.finfo(numpy_type(dt)).smallest_normal)
    return Estimate(result.value, lambda: result.error + np.where(np.abs(result.value) < smallest, smallest, half_step))


def _output_scaled(result: Estimate, scale: Array, bias: Array | None) -> Estimate:
    direct = result * scale
    if bias is None:
        return direct
    # The library may be given the bias already scaled, which rounds elsewhere.
    return Estimate(direct.value, lambda: direct.error + ((result - bias) * scale + Estimate(bias) * scale).error)
