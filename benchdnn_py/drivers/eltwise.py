"""The elementwise driver."""

import math
from dataclasses import dataclass

import numpy as np

from benchdnn_py.core import attr
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Block, Call, Const, Dims, Fill, Plan, Tensor
from benchdnn_py.drivers.common import direction, inplace, is_forward, overwriting, prelu_gap, prop_kind
from benchdnn_py.reference import eltwise
from benchdnn_py.reference.estimate import Estimate, estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_WITH_MB
from benchdnn_py.syntax.values import DT, FLOAT, TAG, choice

# Every bend from 2^-10 to 2^7, with full significands; ties of round; and where e^4x, e^2x and e^x leave f32.
_MAGNITUDES = (*(2 ** (step / 7) for step in range(-70, 49)), *(step / 2 for step in range(1, 21)))
_MAGNITUDES += (22.1, 22.5, 44.3, 44.5, 87.2, 88.5, 89.0)
_ORDINARY = Fill.within(256, 1 / 64)  # far from where e^-x² and its like pass through the denormals, which are slow
_POSITIVE = _ORDINARY._replace(levels=range(1, 257))


@dataclass(frozen=True, kw_only=True)
class Eltwise(Problem):
    """An activation, or another function of each element."""

    driver = "eltwise"
    descriptor = DIMS_WITH_MB
    examples = (
        "--alg=relu --alpha=0.1 2x16x7x7",
        "--dir=FWD_I --alg=gelu_erf --inplace=true 4x300",
        "--alg=swish --alpha=1 --tag=aBx8b --attr-post-ops=mul:f32:per_oc 2x19x5x3",
        "--dir=FWD_I --dt=s8 --alg=linear --alpha=0.5 --beta=3 --tag=axb 3x17x5",
        "--dir=BWD_D --alg=tanh 5x67",
        "--dir=BWD_D --dt=bf16 --alg=logistic_dst --inplace=true 5x67",
    )

    shape: Dims
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    dt: str = option(DT, "f32", "data type")
    tag: str = option(TAG, "abx", "layout")
    alg: str = option(
        choice(*attr.ELTWISE_ALGS), "relu", "the function; the backward pass of a _dst form reads the forward result"
    )
    alpha: float = option(FLOAT, "0", "the function's first parameter")
    beta: float = option(FLOAT, "0", "its second")
    inplace: bool = inplace()

    def plan(self) -> Plan:
        self._require_meaning()
        alg, alpha, beta = self.alg, self.alpha, self.beta
        kind = Const(attr.Eltwise(alg).enumerator)
        fill = _arguments(alg, alpha, beta, is_integer(self.dt))
        ordinary = fill if is_integer(self.dt) else _POSITIVE if _is_one_sided(alg, beta) else _ORDINARY
        src = data = Tensor("src", self.shape, self.dt, self.tag, fill, timing_fill=ordinary)
        dst = Tensor("dst", self.shape, self.dt, fill=Fill.within(16, 0.125), telling=0 if self._is_flat() else 0.01)
        if alg.endswith("_dst"):
            checked, timed = (_results(alg, alpha, beta, each) for each in (fill, ordinary))
            data = src._replace(name="dst", fill=checked, timing_fill=timed)

        def forward(block: Block) -> Estimate:
            return eltwise.forward(alg, estimate(block["src"]), alpha, beta)

        def backward(block: Block) -> Estimate:
            return eltwise.backward(alg, block[data.name], block["diff_dst"], alpha, beta)

        if is_forward(self.dir):
            call = Call("eltwise_forward", (prop_kind(self.dir), kind, src, dst, alpha, beta))
            plan = Plan(call, (src,), (dst,), forward)
        else:
            diff_src, diff_dst = dst._replace(name="diff_src"), dst.diff
            call = Call("eltwise_backward", (kind, diff_src, diff_dst, data, alpha, beta, None))
            plan = Plan(call, (diff_dst, data), (diff_src,), backward)
        plan.attr, plan.flops, plan.split = self.attr, src.size, tuple(range(len(self.shape)))
        plan.inplace, plan.gap = overwriting(self.inplace, plan.writes[0], plan.reads[0]), prelu_gap(self.attr)
        if is_integer(self.dt) and alg not in ("relu", "linear"):
            plan.gap = f"this release of oneDNN has no {alg} for integers"
        return plan

    def _is_flat(self) -> bool:
        """Whether the parameters leave the result the same for any input."""
        if is_integer(self.dt) and max(abs(self.alpha), abs(self.beta)) > DTYPES[self.dt].highest:
            return True  # a test of saturation
        if self.alg.startswith("clip"):
            return self.alpha == self.beta
        if self.alg in ("linear", "pow", "hardsigmoid", "hardswish") and self.alpha == 0:
            return True
        return self.alg == "pow" and self.beta == 0

    def _require_meaning(self) -> None:
        if self.alg.startswith("clip") and self.beta < self.alpha:
            raise Skip(f"{self.alg} needs beta >= alpha")
        if self.alg in ("relu_dst", "elu_dst") and self.alpha < 0:
            raise Skip(f"{self.alg} needs alpha >= 0, or its result does not tell the sign of its argument")
        if self.alg == "round" and (self.dt != "f32" or not is_forward(self.dir)):
            raise Skip("round is defined only forward and for f32")


def _is_one_sided(alg: str, beta: float) -> bool:
    return alg in ("log", "sqrt", "sqrt_dst") or (alg == "pow" and beta % 1 != 0)


@memoised
def _arguments(alg: str, alpha: float, beta: float, is_whole: bool) -> Fill:
    if is_whole:
        return Fill((*range(-16, 17), *range(-128, 256, 13)), density=0.97)
    negatives = [-size for size in _MAGNITUDES[:: 16 if _is_one_sided(alg, beta) else 1]]
    limits = [alpha, beta, (alpha + beta) / 2] * 8 if alg.startswith("clip") else []
    if alg.startswith("hard") and alpha:  # the ramp, however narrow
        limits = [(step / 16 - beta) / alpha for step in range(17)]
    return Fill((*_MAGNITUDES, *negatives, *limits, *[math.inf, -math.inf] * (alg == "log")), density=0.97)


@memoised
@np.errstate(all="ignore")
def _results(alg: str, alpha: float, beta: float, arguments: Fill) -> Fill:
    """What the forward pass gives for `arguments`."""
    values = eltwise.forward(alg, Estimate(np.multiply(arguments.levels, arguments.step)), alpha, beta).value
    levels = tuple(values[np.isfinite(values)].tolist()) if values.any() else (0.0,)
    return Fill(levels, density=arguments.density)
