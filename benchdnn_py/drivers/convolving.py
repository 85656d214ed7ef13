"""What convolution and deconvolution share. Each one's forward pass is the other's backward pass to the data."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from benchdnn_py.core.plan import Array, Block, Call, Const, Dims, Plan, present
from benchdnn_py.core.window import Axis, Window, taps_inside
from benchdnn_py.drivers.common import is_forward, prop_kind
from benchdnn_py.drivers.weighted import Weighted, scaled, strided
from benchdnn_py.reference import convolution
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import choice
from benchdnn_py.syntax.windows import WindowShape


def algorithm(primitive: str, *names: str) -> Any:
    """The --alg option."""
    return option(choice(*names, aliases={"winograd": "wino"}, prefixes=(f"{primitive}_",)), "direct", "the algorithm")


def geometry_arguments(window: Window) -> tuple[Dims, ...]:
    """Strides, dilations, near padding and far padding."""
    return tuple(zip(*[(axis.stride, axis.dilation, axis.pad, axis.far_pad) for axis in window], strict=True))


@dataclass(frozen=True, kw_only=True)
class Convolving(Weighted):
    is_transposed: ClassVar[bool] = False
    outline = staticmethod(WindowShape.outline)

    shape: WindowShape

    def sliding_plan(self, primitive: str, alg: str, strides: tuple[Dims | None, ...] = (None,) * 3) -> Plan:
        shape, is_transposed = self.shape, self.is_transposed
        # The window always slides over the wide tensor: a convolution's source, a deconvolution's destination.
        window, wide, narrow = shape.axes, shape.ic, shape.oc
        if is_transposed:
            window, wide, narrow = tuple(Axis(a.output, a.input, *a[2:]) for a in window), narrow, wide
        groups, rank, kernel = shape.g or 1, len(window) + 2, tuple(axis.kernel for axis in window)
        wei_dims = (*[groups] * bool(shape.g), shape.oc // groups, shape.ic // groups, *kernel)
        pixels = convolution.block_pixels(window, wide, narrow, groups)

        def filters(block: Block) -> Array:
            weights = block["wei"] if shape.g else block["wei"][None]
            return weights.swapaxes(1, 2) if is_transposed else weights

        def gather(block: Block) -> Estimate:
            part = tuple(map(Axis.for_outputs, window, block.region[2:]))
            data = block["diff_dst" if is_transposed else "src"][block.region[0]]
            return scaled(convolution.forward(data, filters(block), part), block)

        def scatter(block: Block) -> Estimate:
            part, outputs = zip(*map(Axis.for_inputs, window, block.region[2:]), strict=True)
            data = block["src" if is_transposed else "diff_dst"][(block.region[0], slice(None), *outputs)]
            return scaled(convolution.backward_data(data, filters(block), part), block)

        def backward_weights(block: Block) -> dict[str, Array]:
            data, gradient = block["src"], block["diff_dst"]
            if is_transposed:
                diff_wei = convolution.backward_weights(gradient, data, window, groups).swapaxes(1, 2)
            else:
                diff_wei = convolution.backward_weights(data, gradient, window, groups)
            return {"diff_wei": diff_wei.reshape(wei_dims)} | (
                {"diff_bia": gradient.sum(cut, keepdims=True)} if bia else {}
            )

        # Each pass with its block size, and the products in one of its results. Scattering blocks recompute their rims.
        passes = [
            (gather, pixels * narrow, wide // groups * math.prod(kernel)),
            (
                scatter,
                4 * pixels * wide * math.prod(axis.stride for axis in window),
                narrow // groups * _overlap(window),
            ),
        ]
        (forward, forward_size, forward_terms), (backward, backward_size, backward_terms) = passes[
            :: -1 if is_transposed else 1
        ]
        terms = forward_terms, backward_terms, shape.mb * math.prod(axis.output for axis in window)
        order = convolution.weights_order(len(wei_dims), bool(shape.g))
        if is_transposed:
            oc, ic = len(wei_dims) - rank, len(wei_dims) - rank + 1
            order = tuple({oc: ic, ic: oc}.get(axis, axis) for axis in order)
        src, wei, bia, dst = self.operands(shape.src_dims, wei_dims, shape.dst_dims, order, terms)
        src, wei, dst = strided(strides, src, wei, dst)
        src, wei, diff_dst = (tensor._replace(whole=True) for tensor in (src, wei, dst.diff))
        kind, geometry = Const(f"{primitive}_{'winograd' if alg == 'wino' else alg}"), geometry_arguments(window)
        cut = (0, *range(2, rank))
        if is_forward(self.dir):
            call = Call(f"{primitive}_forward", (prop_kind(self.dir), kind, src, wei, bia, dst, *geometry))
            plan = Plan(call, present(src, wei, bia), (dst,), forward, split=cut, block_size=forward_size)
        elif self.dir == "BWD_D":
            diff_src = src.diff._replace(whole=False)
            call = Call(f"{primitive}_backward_data", (kind, diff_src, wei, diff_dst, *geometry, None))
            plan = Plan(call, (diff_dst, wei), (diff_src,), backward, split=cut, block_size=backward_size)
        else:
            diff_wei, diff_bia = wei.diff._replace(whole=False), bia.diff if bia else None
            call = Call(f"{primitive}_backward_weights", (kind, src, diff_wei, diff_bia, diff_dst, *geometry, None))
            plan = Plan(call, (src, diff_dst), present(diff_wei, diff_bia), backward_weights)
        plan.attr, plan.flops = self.attr, 2 * shape.mb * wide * narrow // groups * taps_inside(window)
        plan.gap = "oneDNN has no Winograd kernel for this on this CPU" if alg == "wino" else self.gap
        if any(axis.pad < 0 for axis in window):
            plan.gap = "oneDNN takes negative padding only on the far side"
        return plan


def _overlap(window: Window) -> int:
    """The most taps that fall on one position of the wide tensor."""
    return math.prod([-(-a.kernel * math.gcd(a.stride, a.dilation + 1) // a.stride) for a in window])
