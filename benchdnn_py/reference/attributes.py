"""What attributes do to a primitive's result, up to the final rounding."""

from collections.abc import Mapping
from typing import Any

from benchdnn_py.core.attr import Attr, Binary, Eltwise, Prelu, Sum
from benchdnn_py.core.plan import Array
from benchdnn_py.reference import binary, eltwise
from benchdnn_py.reference.estimate import Estimate, estimate


def affine(accumulator: Any, *scales: Array | None, bias: Array | None = None) -> Estimate:
    """The accumulator times the scales that are present, plus the bias."""
    result = estimate(accumulator)
    factors = [Estimate(scale) for scale in scales if scale is not None]
    if factors:
        for factor in factors[1:]:
            factors[0] *= factor
        result *= factors[0]
    return result if bias is None else result + bias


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
            result = binary.apply(op.alg, result, inputs[f"post_op{index}:src1"])
        elif isinstance(op, Prelu):
            result = eltwise.relu(result, inputs[f"post_op{index}:wei"])
    arg = "dst" if fused < 0 else "dw:dst"
    if (scale := inputs.get(f"scales:{arg}")) is not None:
        result /= scale
    if (zero_point := inputs.get(f"zero_points:{arg}")) is not None:
        result += zero_point
    return result


def _output_scaled(result: Estimate, scale: Array, bias: Array | None) -> Estimate:
    direct = result * scale
    if bias is None:
        return direct
    # The library may be given the bias already scaled, which rounds elsewhere.
    return Estimate(direct.value, lambda: direct.error + ((result - bias) * scale + Estimate(bias) * scale).error)
