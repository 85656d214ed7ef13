"""The pooling driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Block, Call, Const, Fill, Plan, Region, Tensor
from benchdnn_py.core.window import Axis, Window
from benchdnn_py.drivers.common import direction, is_forward, prelu_gap, prop_kind
from benchdnn_py.drivers.movement import reading_order
from benchdnn_py.reference import pooling
from benchdnn_py.reference.estimate import UNIT, Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, TAG, choice, joined
from benchdnn_py.syntax.windows import POOLING, WindowShape

_ALGS = {"max": "max", "avg_np": "avg_exclude_padding", "avg_p": "avg_include_padding"}
_ALG = choice(*_ALGS, aliases={long: short for short, long in _ALGS.items()}, prefixes=("pooling_",))


@dataclass(frozen=True, kw_only=True)
class Pool(Problem):
    """Maximum and average pooling in 1 to 3 dimensions."""

    driver = "pool"
    descriptor = POOLING
    outline = staticmethod(WindowShape.outline)
    examples = (
        "mb2ic16ih12kh3sh2ph1",
        "--dir=FWD_I --dt=u8 --tag=axb --alg=avg_np --attr-post-ops=add:f32:per_oc ic19iw20kw3pw1",
        "--alg=avg_p --tag=aBx8b ic12ih7kh7",
        "--dir=BWD_D --tag=axb ic5id6kd2dd1pd1",
        "--dir=BWD_D --alg=avg_np ic17ih9kh3sh2ph1",
    )

    shape: WindowShape
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    dt: tuple[str, str] = option(joined(DT, 2, "DT|SRC:DST"), "f32", "data types; --cfg=s8u8 works too")
    tag: str = option(TAG, "abx", "layout of the source")
    alg: str = option(_ALG, "max", "the averages leave padding out of the divisor (np) or count it (p)")

    def plan(self) -> Plan:
        shape, window, (sdt, ddt) = self.shape, self.shape.axes, self.dt
        if self.alg == "avg_np" and any(max(a.pad, a.far_pad) >= a.extent or a.dilation >= a.input for a in window):
            raise Skip("a window can lie wholly in the padding, where avg_np would divide by zero")
        order, taps = reading_order(self.tag, len(window) + 2), math.prod(axis.kernel for axis in window)
        src = Tensor("src", shape.src_dims, sdt, self.tag, self._fill(taps), order, whole=True)
        dst = Tensor("dst", shape.dst_dims, ddt)
        alg = Const(f"pooling_{_ALGS[self.alg]}")
        geometry = tuple(zip(*[(a.stride, a.kernel, a.dilation, a.pad, a.far_pad) for a in window], strict=True))
        call = Call("pooling_forward", (prop_kind(self.dir), alg, src, dst, *geometry))
        size = (1 << 18) * dst.size // max(src.size, dst.size, 1) + 1
        plan = Plan(call, (src,), (dst,), self._forward, self.attr, dst.size * taps, order, size, gap=self._gap)
        if is_forward(self.dir):
            return plan
        # Positive, so that an average's error is a share of the result.
        diff_dst = dst.diff._replace(fill=Fill(range(1, 8), 0.25), order=order, whole=True)
        diff_src = Tensor("diff_src", src.dims, sdt, telling=0.01 * min(1, dst.size / max(src.size, 1)))
        plan.attr = NO_ATTR
        call = Call("pooling_backward", (alg, diff_src, diff_dst, *geometry, plan))
        backward = Plan(call, (diff_dst,), (diff_src,), self._backward, self.attr, plan.flops, order, 1 << 17, plan)
        backward.recalls, backward.gap = (src,) if self.alg == "max" else (), plan.gap
        return backward

    def _fill(self, taps: int) -> Fill:
        """Sums stay exact. Large windows are sparse, or every maximum would be the highest level."""
        limit = max(1, min(1023, *(2 ** DTYPES[dt].digits - 1 for dt in self.dt), 2**23 // taps))
        step = 1.0 if any(map(is_integer, self.dt)) else 4 / 2 ** limit.bit_length()
        if self.alg == "max":
            return Fill.within(limit, step, min(1.0, 32 / taps))
        return Fill(range(-(limit // 2), limit + 1), step)

    @property
    def _gap(self) -> str | None:
        sdt, ddt = self.dt
        if not is_forward(self.dir) and is_integer(sdt):
            return f"oneDNN has no backward pooling for {sdt}"
        if sdt != ddt:
            return f"this release of oneDNN has no CPU pooling from {sdt} to {ddt}"
        return "pooling takes no sum post-op" if self.attr.sum else prelu_gap(self.attr)

    def _forward(self, block: Block) -> Array | Estimate:
        window, inputs = _cropped(self.shape.axes, block.region[2:])
        src = block["src"][(*block.region[:2], *inputs)]
        if self.alg == "max":
            return pooling.maximum(src, window, DTYPES[self.dt[1]].lowest)
        return pooling.average(src, window, self.alg == "avg_p")

    def _backward(self, block: Block) -> Estimate:
        planes, wanted = block.region[:2], block.region[2:]
        outputs = tuple(axis.for_inputs(part)[1] for axis, part in zip(self.shape.axes, wanted, strict=True))
        window, inputs = _cropped(self.shape.axes, outputs, wanted)
        diff_dst = block["diff_dst"][planes + outputs]
        # Kernels may add up in diff_src itself, and then every addition rounds to its type.
        unit = max(UNIT, 2.0 ** -DTYPES[self.dt[0]].digits)
        if self.alg == "max":
            diff_src = pooling.maximum_backward(block["src"][planes + inputs], diff_dst, window, unit)
        else:
            diff_src = pooling.average_backward(diff_dst, window, self.alg == "avg_p", unit)
        inner = [slice(w.start - i.start, w.stop - i.start) for w, i in zip(wanted, inputs, strict=True)]
        return diff_src.rearranged(lambda values: values[(slice(None), slice(None), *inner)])


def _cropped(window: Window, outputs: Region, covering: Region = ()) -> tuple[Window, Region]:
    """The window between `outputs` and a part of the input that holds all they read, and `covering`; and that part."""
    axes: list[Axis] = []
    parts = []
    for index, (axis, part) in enumerate(zip(window, outputs, strict=True)):
        start = min(axis.input, max(0, part.start * axis.stride - axis.pad))
        stop = max(start, min(axis.input, (part.stop - 1) * axis.stride - axis.pad + axis.extent))
        if covering:
            start, stop = min(start, covering[index].start), max(stop, covering[index].stop)
        axes.append(axis._replace(input=stop - start, pad=axis.pad + start).for_outputs(part))
        parts.append(slice(start, stop))
    return tuple(axes), tuple(parts)
