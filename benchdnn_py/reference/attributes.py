"""What attributes do to a primitive's result, up to the final rounding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchdnn_py.core.attr import DYNAMIC, Attr, Binary, Eltwise, Prelu, Quant, Sum
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.operands import laid_out
from benchdnn_py.core.plan import Array, Block, Plan, Region, Tensor
from benchdnn_py.reference import binary, eltwise, philox
from benchdnn_py.reference.estimate import Estimate, estimate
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
        kept = philox.kept(attr.dropout, laid_out(plan), block.region)
        found["dropout_mask"] = Estimate(kept)
        result = result * kept / (1 - Estimate(attr.dropout.probability) if attr.dropout.probability < 1 else 1)
    result = finish(result, attr, block, dst.name)
    for quant in attr.scales:
        if quant.policy in DYNAMIC:
            result, found["scales:dst"] = _dynamically_scaled(result, quant, dst.dt)
    for rounding in attr.rounding_mode:
        if rounding.arg == dst.name and DTYPES[dst.dt].bits < 32 and not is_integer(dst.dt):
            result = _stochastically_rounded(result, rounding.seed, laid_out(plan), block.region)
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
        elif isinstance(op, Binary):
            result = binary.apply(op.alg, result, inputs[f"post_op{index}:src1"], inputs.get(f"post_op{index}:src2"))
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
    scales = _mx_scales(largest, dt) if quant.policy == "mx" else _floating_scales(largest, dt, quant.dt or "f32")
    quotient = grouped / scales

    def error() -> Array:
        # The library does not saturate. At the edge of overflow, either a number or none is right.
        size, slack = np.abs(quotient.value), quotient.error + _double_rounding(quotient.value)
        is_edge = np.isfinite(rounded(size - slack, dt)) != np.isfinite(rounded(size + slack, dt))
        return np.where(is_edge, np.inf, quotient.error)

    scaled = Estimate(quotient.value, error)
    return (
        scaled.rearranged(lambda values: values.reshape(result.value.shape)),
        scales.rearranged(lambda values: values[..., 0, :, 0]),
    )


def _mx_scales(largest: Estimate, dt: str) -> Estimate:
    top = np.floor(np.log2(DTYPES[dt].highest))
    return largest.through(lambda value: np.exp2(np.maximum(np.floor(np.log2(value)) - top, -127), dtype=np.float32))


def _floating_scales(largest: Estimate, dt: str, scale_dt: str) -> Estimate:
    ratio = largest / DTYPES[dt].highest
    doubt = Estimate(ratio.value, lambda: ratio.error + _double_rounding(ratio.value))
    return doubt.through(lambda value: np.where(largest.value == 0, np.float32(1), rounded(value, scale_dt)))


def _double_rounding(values: Array) -> Array:
    """oneDNN documents that it may round to f16 on the way to f8."""
    return np.abs(values - rounded(values, "f16"))


def _stochastically_rounded(result: Estimate, seed: int, dst: Tensor, region: Region) -> Estimate:
    """Random bits are added below the type's last place and then cut off. It saturates, and flushes denormals."""
    import ml_dtypes

    kind = DTYPES[dst.dt]
    dropped = np.uint32(2 ** (24 - kind.digits) - 1)
    bias = philox.rounding_bias(seed, 8 if kind.bits == 16 else 16, dst, region) & dropped
    smallest = np.float32(ml_dtypes.finfo(numpy_type(dst.dt)).smallest_normal)  # type: ignore[no-untyped-call]

    def truncated(values: Array) -> Array:
        cut = ((values.astype(np.float32).view(np.uint32) + bias) & ~dropped).view(np.float32)
        return np.where(np.abs(cut) < smallest, np.float32(0), cut.clip(kind.lowest, kind.highest))

    return result.through(truncated)


def _output_scaled(result: Estimate, scale: Array, bias: Array | None) -> Estimate:
    direct = result * scale
    if bias is None:
        return direct
    # The library may be given the bias already scaled, which rounds elsewhere.
    return Estimate(direct.value, lambda: direct.error + ((result - bias) * scale + Estimate(bias) * scale).error)
