"""The softmax driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Block, Call, Const, Dims, Fill, Plan, Tensor
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.common import direction, inplace, is_forward, overwriting, prelu_gap, prop_kind
from benchdnn_py.reference import softmax
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_WITH_MB
from benchdnn_py.syntax.values import DT, TAG, choice, integer

_ALGS = {"SOFTMAX": "softmax_accurate", "LOGSOFTMAX": "softmax_log"}


@dataclass(frozen=True, kw_only=True)
class Softmax(Problem):
    """Softmax or its logarithm along one axis."""

    driver = "softmax"
    descriptor = DIMS_WITH_MB
    examples = (
        "8x1000",
        "--dir=FWD_I --axis=3 --inplace=true 2x4x9x37",
        "--alg=LOGSOFTMAX --stag=aBx8b 2x19x5x3",
        "--dir=FWD_I --sdt=s8 --ddt=u8 --attr-scales=src:common:64+dst:common:0.5 6x40",
        "--dir=BWD_D --axis=2 2x3x70",
        "--dir=BWD_D --alg=LOGSOFTMAX --stag=axb 2x19x5",
    )

    shape: Dims
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    sdt: str = option(DT, "f32", "data type of the source")
    ddt: str = option(DT, "f32", "data type of the destination")
    stag: str = option(TAG, "abx", "layout of the source")
    dtag: str = option(TAG, "any", "layout of the destination")
    alg: str = option(choice(*_ALGS, aliases={name: alg for alg, name in _ALGS.items()}), "SOFTMAX", "the function")
    axis: int = option(integer(0, 11), "1", "the axis along which the results add up to 1")
    inplace: bool = inplace()

    def plan(self) -> Plan:
        dims, axis, log, alg = self.shape, self.axis, self.alg == "LOGSOFTMAX", Const(_ALGS[self.alg])
        if axis >= len(dims):
            raise UsageError(f"--axis={axis} is not among the shape's axes, 0 to {len(dims) - 1}")
        src = Tensor("src", dims, self.sdt, self.stag, _logits(dims[axis], self.sdt, self.ddt))
        dst = Tensor("dst", dims, self.ddt, self.dtag)

        def forward(block: Block) -> Estimate:
            return affine(softmax.forward(block["src"], axis, log=log), block.get("scales:src"))

        def backward(block: Block) -> Estimate:
            return softmax.backward(block["dst"], block["diff_dst"], axis, log=log)

        if is_forward(self.dir):
            plan = Plan(Call("softmax_forward", (prop_kind(self.dir), alg, src, dst, axis)), (src,), (dst,), forward)
        else:
            diff_src, diff_dst = Tensor("diff_src", dims, self.sdt), Tensor("diff_dst", dims, self.ddt, ANY, _GRADIENTS)
            dst = dst._replace(tag=self.stag if self.dtag == ANY else self.dtag, fill=_results(dims[axis], log))
            call = Call("softmax_backward", (alg, diff_src, diff_dst, dst, axis, None))
            plan = Plan(call, (diff_dst, dst), (diff_src,), backward)
        plan.attr, plan.flops = self.attr, 4 * src.size
        plan.split = tuple(other for other in range(len(dims)) if other != axis)
        plan.inplace = overwriting(self.inplace, plan.writes[0], plan.reads[0])
        plan.gap = "softmax takes no sum post-op" if self.attr.sum else prelu_gap(self.attr)
        return plan


_GRADIENTS = Fill.within(8, 0.25)


@memoised
def _logits(length: int, sdt: str, ddt: str) -> Fill:
    """So far from 0 that a kernel must subtract the true maximum, and must not let padding count.

    In a long row only some elements lead. That bounds the error of their sum, and leaves an integer result above 0.
    """
    top, step = (200, 1) if sdt == "u8" else (-104, 1 if is_integer(sdt) else 1 / 8)
    leaders = [top - step * index for index in range(int(4 / step))]
    others = min(63, length // (24 if is_integer(ddt) else 1024))
    return Fill((*leaders, *[level - 20 for level in leaders] * others))


@memoised
def _results(length: int, log: bool) -> Fill:
    """Near what a forward pass gives, but on a grid, so that sums are exact."""
    if log:
        mean = round(4 * math.log(length + 1))
        return Fill(range(-mean - 4, min(0, 4 - mean)), 0.25)
    return Fill(range(1, 9), 2.0 ** -min(length.bit_length() + 2, 12))
