"""The PReLU driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.fills import product_fills
from benchdnn_py.core.plan import Block, Call, Dims, Fill, Plan, Tensor
from benchdnn_py.drivers.common import direction, is_forward, prop_kind
from benchdnn_py.reference import eltwise, prelu
from benchdnn_py.reference.estimate import Estimate, estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_PAIR, reduced_axes
from benchdnn_py.syntax.values import DT, TAG, joined


@dataclass(frozen=True, kw_only=True)
class Prelu(Problem):
    """ReLU with learned slopes below zero. The second shape is that of the slopes, which are broadcast."""

    driver = "prelu"
    descriptor = DIMS_PAIR
    examples = (
        "2x16x7x7:1x16x1x1",
        "--dir=FWD_I --sdt=s8:f32 --stag=axb:any 2x19x5:1x19x5",
        "--dir=BWD_D --stag=aBx8b:any 2x19x5x3:1x19x1x1",
        "--dir=BWD_DW 3x5x11:1x1x1",
    )

    shape: tuple[Dims, Dims]
    dir: str = direction("FWD_D", "FWD_I", "BWD_D", "BWD_DW")
    sdt: tuple[str, str] = option(joined(DT, 2, "DT|SRC:WEI"), "f32", "data types of the source and the slopes")
    stag: tuple[str, str] = option(joined(TAG, 2, "TAG|SRC:WEI"), "abx:any", "their layouts")

    def plan(self) -> Plan:
        (dims, wei_dims), (sdt, wdt) = self.shape, self.sdt
        axes = reduced_axes(dims, wei_dims)
        terms = 1 if is_forward(self.dir) else math.prod(dims[axis] for axis in axes)
        src_fill, gradients, _ = product_fills(sdt, sdt, wdt if terms > 1 else sdt, terms, self.attr)
        slopes = Fill((-2, -1, 2, 3) if is_integer(wdt) else (-0.5, 0.125, 0.25, 0.75, 2))
        src = Tensor("src", dims, sdt, self.stag[0], src_fill)
        wei = Tensor("wei", wei_dims, wdt, self.stag[1], slopes)
        dst = Tensor("dst", dims, sdt, fill=gradients)

        def forward(block: Block) -> Estimate:
            return eltwise.relu(estimate(block["src"]), block["wei"])

        def backward(block: Block) -> dict[str, Estimate]:
            return prelu.backward(block["src"], block["wei"], block["diff_dst"], axes)

        split = tuple(range(len(dims)))
        if is_forward(self.dir):
            call = Call("prelu_forward", (prop_kind(self.dir), src, wei, dst))
            return Plan(call, (src, wei), (dst,), forward, self.attr, src.size, split)
        src = src._replace(fill=src_fill._replace(density=src_fill.density * 0.97))  # the slope at 0 is the learned one
        # A block holds all the terms of its slopes' gradients, unless there is only one slope to cut along.
        diff_src, diff_wei = Tensor("diff_src", dims, sdt), Tensor("diff_wei", wei_dims, wdt, whole=wei.size == 1)
        split = tuple(axis for axis in split if diff_wei.whole or axis not in axes)
        call = Call("prelu_backward", (src, wei, diff_src, diff_wei, dst.diff, None))
        return Plan(call, (src, wei, dst.diff), (diff_src, diff_wei), backward, self.attr, 3 * src.size, split)
