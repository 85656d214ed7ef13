"""The convolution driver."""

import dataclasses
import math
from dataclasses import dataclass

from benchdnn_py.core.attr import Depthwise
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Block, Call, Const, Dims, Fill, Plan, Tensor, present
from benchdnn_py.core.window import Axis, Window, taps_inside
from benchdnn_py.drivers.common import is_forward, prop_kind
from benchdnn_py.drivers.weighted import Weighted
from benchdnn_py.reference import convolution
from benchdnn_py.reference.attributes import affine, finish
from benchdnn_py.reference.estimate import UNIT, Estimate
from benchdnn_py.reference.rounding import rounded
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import choice
from benchdnn_py.syntax.windows import CONVOLUTION, WindowShape

_ALGS = {"direct": "direct", "wino": "winograd", "auto": "auto"}


@dataclass(frozen=True, kw_only=True)
class Conv(Weighted):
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

    shape: WindowShape
    alg: str = option(
        choice(*_ALGS, aliases={"winograd": "wino"}, prefixes=("convolution_",)), "direct", "the algorithm"
    )

    def plan(self) -> Plan:
        shape, window = self.shape, self.shape.axes
        groups, rank = shape.g or 1, len(window) + 2
        ic, oc, kernel = shape.ic // groups, shape.oc // groups, tuple(axis.kernel for axis in window)
        wei_dims, taps = (*[groups] * bool(shape.g), oc, ic, *kernel), math.prod(kernel)
        terms = ic * taps, oc * taps, math.prod(shape.dst_dims) // shape.oc
        order = convolution.weights_order(len(wei_dims), bool(shape.g))
        src, wei, bia, dst = self.operands(shape.src_dims, wei_dims, shape.dst_dims, order, terms)
        alg, geometry = Const(f"convolution_{_ALGS[self.alg]}"), geometry_arguments(window)
        cut, pixels = (0, *range(2, rank)), convolution.block_pixels(window, shape.ic, shape.oc, groups)

        def grouped(weights: Array) -> Array:
            return weights if shape.g else weights[None]

        def forward(block: Block) -> Estimate:
            part = tuple(map(Axis.for_outputs, window, block.region[2:]))
            return _scaled(convolution.forward(block["src"][block.region[0]], grouped(block["wei"]), part), block)

        def backward_data(block: Block) -> Estimate:
            part, outputs = zip(*map(Axis.for_inputs, window, block.region[2:]), strict=True)
            diff_dst = block["diff_dst"][(block.region[0], slice(None), *outputs)]
            return _scaled(convolution.backward_data(diff_dst, grouped(block["wei"]), part), block)

        def backward_weights(block: Block) -> dict[str, Array]:
            diff_wei = convolution.backward_weights(block["src"], block["diff_dst"], window, groups).reshape(wei_dims)
            return {"diff_wei": diff_wei} | ({"diff_bia": block["diff_dst"].sum(cut, keepdims=True)} if bia else {})

        src, wei, diff_dst = (tensor._replace(whole=True) for tensor in (src, wei, dst.diff))
        if is_forward(self.dir):
            call = Call("convolution_forward", (prop_kind(self.dir), alg, src, wei, bia, dst, *geometry))
            plan = Plan(call, present(src, wei, bia), (dst,), forward, split=cut, block_size=pixels * shape.oc)
        elif self.dir == "BWD_D":
            diff_src = src.diff._replace(whole=False)
            call = Call("convolution_backward_data", (alg, diff_src, wei, diff_dst, *geometry, None))
            size = 4 * pixels * shape.ic * math.prod(axis.stride for axis in window)  # blocks recompute their rims
            plan = Plan(call, (diff_dst, wei), (diff_src,), backward_data, split=cut, block_size=size)
        else:
            diff_wei, diff_bia = wei.diff._replace(whole=False), bia.diff if bia else None
            call = Call("convolution_backward_weights", (alg, src, diff_wei, diff_bia, diff_dst, *geometry, None))
            plan = Plan(call, (src, diff_dst), present(diff_wei, diff_bia), backward_weights)
        plan.attr, plan.flops = self.attr, 2 * shape.mb * shape.oc * ic * taps_inside(window)
        plan.gap = "oneDNN has no Winograd kernel for this on this CPU" if self.alg == "wino" else self.gap
        return plan if self.attr.depthwise_index < 0 else _with_depthwise(plan, self.dir)


def geometry_arguments(window: Window) -> tuple[Dims, ...]:
    """Strides, dilations, near padding and far padding."""
    return tuple(zip(*[(axis.stride, axis.dilation, axis.pad, axis.far_pad) for axis in window], strict=True))


def _scaled(accumulator: Array | Estimate, block: Block, prefix: str = "", src_scale: str = "scales:src") -> Estimate:
    scale = block.get(f"scales:{prefix}wei")
    per_channel = None if scale is None else scale.reshape(-1, *[1] * (len(block.region) - 2))
    return affine(accumulator, block.get(src_scale), per_channel, bias=block.get(f"{prefix}bia"))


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

        return _scaled(Estimate(convolution.forward(values, weights, window), error), block, "dw:", "scales:dst")

    return dataclasses.replace(
        first,
        reads=present(*first.reads, wei, bia),
        writes=(dst,),
        reference=reference,
        split=(0,),
        intermediate=middle,
    )
