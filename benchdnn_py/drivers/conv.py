"""The convolution driver."""

import dataclasses
from dataclasses import dataclass

from benchdnn_py.core.attr import Depthwise
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Block, Dims, Fill, Plan, Tensor, present
from benchdnn_py.core.window import Axis
from benchdnn_py.drivers.common import is_forward
from benchdnn_py.drivers.convolving import Convolving, algorithm
from benchdnn_py.drivers.weighted import scaled
from benchdnn_py.reference import convolution
from benchdnn_py.reference.attributes import finish
from benchdnn_py.reference.estimate import UNIT, Estimate
from benchdnn_py.reference.rounding import rounded
from benchdnn_py.syntax.matrices import STRIDES
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.windows import CONVOLUTION


@dataclass(frozen=True, kw_only=True)
class Conv(Convolving):
    """Convolution in 1 to 3 dimensions, with groups, dilation and a fused depthwise convolution."""

    driver = "conv"
    descriptor = CONVOLUTION
    examples = (
        "mb2ic16ih9oc24kh3ph1",
        "--dir=FWD_I --dt=u8:s8:u8 --attr-scales=wei:per_oc+dst:common:2 --attr-post-ops=sum+relu ic16iw19oc20kw3",
        "--dir=FWD_D --attr-post-ops=tanh+add:f32:per_oc+prelu:per_oc g8ic8id6oc8kd3pd1",
        "--dir=FWD_I --attr-post-ops=relu+dw:k3s2p1 ic16ih8oc32kh1",
        "--dir=BWD_D --stag=aBx8b --dtag=aBx8b g2ic12ih11oc20kh3sh2dh1",
        "--dir=BWD_WB ic5ih9iw7oc17kh3kw2ph1pw0",
    )

    strides: tuple[Dims | None, ...] = option(STRIDES, "::", "strides in elements, in place of a tag")
    alg: str = algorithm("convolution", "direct", "wino", "auto")

    def plan(self) -> Plan:
        plan = self.sliding_plan("convolution", self.alg, self.strides)
        return plan if self.attr.depthwise_index < 0 else _with_depthwise(plan, self.dir)


def _with_depthwise(first: Plan, dir: str) -> Plan:
    """`first`, rounded to its own type, then the depthwise convolution among its post-ops."""
    attr, middle = first.attr, first.writes[0]
    op = attr.post_ops[attr.depthwise_index]
    assert isinstance(op, Depthwise)
    if not is_forward(dir):
        raise Skip("a depthwise convolution can be fused only into a forward pass")
    dst = middle._replace(dims=op.output_dims(middle.dims), dt=op.dt)
    window = tuple(
        Axis(i, o, op.kernel, op.stride, op.padding) for i, o in zip(middle.dims[2:], dst.dims[2:], strict=True)
    )
    dims, wei_dt = (dst.dims[1], 1, 1, *[op.kernel] * len(window)), first.tensors["wei"].dt
    fill = Fill.within(1, 2, 0.5) if is_integer(wei_dt) else Fill.within(2, 0.25)
    wei = Tensor("dw:wei", dims, wei_dt, "any", fill, convolution.weights_order(len(dims), True), whole=True, oc_mask=3)
    bia = first.tensors["bia"]._replace(name="dw:bia", dt="f32") if dir == "FWD_B" else None
    before = attr._replace(post_ops=attr.post_ops[: attr.depthwise_index])

    def reference(block: Block) -> Estimate:
        block.region = (block.region[0], *(slice(0, size) for size in middle.dims[1:]))
        unrounded = finish(first.reference(block), before, block)
        values, weights = rounded(unrounded.value, middle.dt), block["dw:wei"]

        def error() -> Array:
            low, high = (rounded(unrounded.value + sign * unrounded.error, middle.dt) for sign in (-1, 1))
            # Floating-point products lie on no grid here, so each addition rounds.
            roundings = 0 if is_integer(middle.dt) else 2 * op.kernel ** len(window)
            return convolution.forward(high - low + roundings * UNIT * abs(values), abs(weights), window)

        return scaled(Estimate(convolution.forward(values, weights, window), error), block, "dw:", "scales:dst")

    return dataclasses.replace(
        first,
        reads=present(*first.reads, wei, bia),
        writes=(dst,),
        reference=reference,
        split=(0,),
        intermediate=middle,
    )
