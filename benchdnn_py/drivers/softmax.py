"""The softmax driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.dtypes import DTYPES, is_integer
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

_INF_AS_ZERO = "SOFTMAX_INF_AS_ZERO"  # the library gives its enumerator no public name
_ALGS = {"SOFTMAX": Const("softmax_accurate"), "LOGSOFTMAX": Const("softmax_log"), _INF_AS_ZERO: 4098}
_ALIASES = {"softmax_accurate": "SOFTMAX", "softmax_log": "LOGSOFTMAX", "softmax_accurate_inf_as_zero": _INF_AS_ZERO}
_GRADIENTS = Fill.within(8, 0.25)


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
    alg: str = option(choice(*_ALGS, aliases=_ALIASES), "SOFTMAX", "the function")
    axis: int = option(integer(0, 11), "1", "the axis along which the results add up to 1")
    inplace: bool = inplace()

    def plan(self) -> Plan:
        dims, axis, log, alg = self.shape, self.axis, self.alg == "LOGSOFTMAX", _ALGS[self.alg]
        if axis >= len(dims):
            raise UsageError(f"--axis={axis} is not among the shape's axes, 0 to {len(dims) - 1}")
        src = Tensor("src", dims, self.sdt, self.stag, self._logits())
        dst = Tensor("dst", dims, self.ddt, self.dtag)

        def forward(block: Block) -> Estimate:
            result = softmax.forward(block["src"], axis, self.ddt, log=log, inf_as_zero=self.alg == _INF_AS_ZERO)
            return affine(result, block.get("scales:src"))

        def backward(block: Block) -> Estimate:
            return softmax.backward(block["dst"], block["diff_dst"], axis, log=log)

        if is_forward(self.dir):
            dst = dst._replace(telling=self._telling())
            plan = Plan(Call("softmax_forward", (prop_kind(self.dir), alg, src, dst, axis)), (src,), (dst,), forward)
        else:
            diff_src, diff_dst = Tensor("diff_src", dims, self.sdt), Tensor("diff_dst", dims, self.ddt, ANY, _GRADIENTS)
            dst = dst._replace(tag=self.stag if self.dtag == ANY else self.dtag, fill=_results(dims[axis], log))
            call = Call("softmax_backward", (alg, diff_src, diff_dst, dst, axis, None))
            plan = Plan(call, (diff_dst, dst), (diff_src,), backward)
        plan.attr, plan.flops = self.attr, 4 * src.size
        plan.needs = (_INF_AS_ZERO,) if self.alg == _INF_AS_ZERO else ()
        plan.split = tuple(other for other in range(len(dims)) if other != axis)
        plan.inplace = overwriting(self.inplace, plan.writes[0], plan.reads[0])
        plan.gap = "softmax takes no sum post-op" if self.attr.sum else prelu_gap(self.attr)
        return plan

    def _logits(self) -> Fill:
        length = self.shape[self.axis]
        if self.alg == _INF_AS_ZERO and not is_integer(self.sdt):  # masks about a third of the rows whole
            return Fill((-2.0, 0.5, 1.25, *[-math.inf] * min(3 * length, 4096)))
        # Few leaders in a row bound the error of its sum, and leave an integer result above 0.
        if DTYPES[self.ddt].bits > 8:
            return _two_tiers(self.sdt, min(length // 1024, 63))
        scales = {quant.arg: abs(quant.value or 1) for quant in self.attr.scales}
        row_total = scales.get("src", 1) / scales.get("dst", 1) if self.alg != "LOGSOFTMAX" else 1
        return _two_tiers(self.sdt, min(length // max(3, int(min(length / 24, row_total / 4))), 4095))

    def _telling(self) -> float:
        length = self.shape[self.axis]
        if length <= 1 or (self.alg == "LOGSOFTMAX" and self.ddt == "u8"):
            return 0  # the result is the same for any input
        return min(0.01, 0.1 / length) if DTYPES[self.ddt].bits <= 8 or self.alg == _INF_AS_ZERO else 0.01


@memoised
def _two_tiers(dt: str, followers: int) -> Fill:
    """Leaders, each with `followers` far below. All are so far from 0 that a kernel must subtract the maximum."""
    step = 1 if is_integer(dt) or followers > 63 else 1 / 8
    top = 200 if dt == "u8" else -104 if DTYPES[dt].digits >= 7 else 4
    leaders = [top - step * index for index in range(int(4 / step))]
    return Fill((*leaders, *[level - 20 for level in leaders] * followers))


@memoised
def _results(length: int, log: bool) -> Fill:
    """Near what a forward pass gives, but on a grid, so that sums are exact."""
    if log:
        mean = round(4 * math.log(length + 1))
        return Fill(range(-mean - 4, min(0, 4 - mean)), 0.25)
    return Fill(range(1, 9), 2.0 ** -min(length.bit_length() + 2, 12))
