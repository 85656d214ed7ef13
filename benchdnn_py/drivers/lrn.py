"""The local response normalization driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.plan import Block, Call, Const, Fill, Plan, Tensor
from benchdnn_py.drivers.common import direction, is_forward, prop_kind
from benchdnn_py.drivers.movement import reading_order
from benchdnn_py.reference import lrn
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.activations import LRN, LrnShape
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, TAG, choice

_ALGS = {"ACROSS": "across_channels", "WITHIN": "within_channel"}
_ALG = choice(*_ALGS, aliases={long: short for short, long in _ALGS.items()}, prefixes=("lrn_",))


@dataclass(frozen=True, kw_only=True)
class Lrn(Problem):
    """Local response normalization, across channels or within each."""

    driver = "lrn"
    descriptor = LRN
    examples = (
        "ic16ih5",
        "--dir=FWD_I --alg=WITHIN --tag=aBx8b ic12ih9ls3alpha0.0001k2",
        "--dir=BWD_D --tag=aBx8b ic32ih6",
        "--dir=BWD_D --alg=WITHIN --tag=axb ic5id4beta1",
    )

    shape: LrnShape
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    dt: str = option(DT, "f32", "type of the data")
    tag: str = option(TAG, "abx", "layout of the source")
    alg: str = option(_ALG, "ACROSS", "the neighbours are other channels, or other positions")

    def plan(self) -> Plan:
        dims, *constants = self.shape
        axes = (1,) if self.alg == "ACROSS" else tuple(range(2, len(dims)))
        formula, order = lrn.Lrn(axes, *self.shape[1:]), reading_order(self.tag, len(dims))
        src, dst = Tensor("src", dims, self.dt, self.tag, self._fill, order), Tensor("dst", dims, self.dt)
        alg, split = Const(f"lrn_{_ALGS[self.alg]}"), tuple(axis for axis in order if axis not in axes)
        call = Call("lrn_forward", (prop_kind(self.dir), alg, src, dst, *constants))
        plan = Plan(call, (src,), (dst,), lambda block: formula.forward(block["src"]), split=split)

        def backward(block: Block) -> Estimate:
            return formula.backward(block["src"], block["diff_dst"], 2.0 ** -DTYPES[self.dt].digits)

        if not is_forward(self.dir):
            diff_src, diff_dst = Tensor("diff_src", dims, self.dt), dst.diff._replace(fill=Fill.within(15), order=order)
            call = Call("lrn_backward", (alg, diff_src, diff_dst, src, *constants, plan))
            plan = Plan(call, (src, diff_dst), (diff_src,), backward, split=split, forward=plan)
        plan.attr = self.attr
        if is_integer(self.dt) or self.attr.post_ops or self.attr.scales or self.attr.zero_points:
            plan.gap = "local response normalization takes no integer types, post-ops or quantization"
        return plan

    @property
    def _fill(self) -> Fill:
        """So large that the neighbours weigh about as much as k."""
        ratio = self.shape.k / self.shape.alpha if self.shape.k and self.shape.alpha else 1
        return Fill.within(511, 2.0 ** (max(-4, min(round(math.log2(ratio) / 2), 12)) - 8))
