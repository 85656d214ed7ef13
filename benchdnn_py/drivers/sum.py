"""The sum driver."""

import functools
import operator
from dataclasses import dataclass

from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.plan import Block, Call, Dims, Fill, Plan, Tensor
from benchdnn_py.drivers.common import inplace
from benchdnn_py.drivers.movement import Merging, conversion_gap, for_each_source, per_source
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import DT, FLOAT, joined


@dataclass(frozen=True, kw_only=True)
class Sum(Merging):
    """Adds tensors of one shape, each times a constant."""

    driver = "sum"
    descriptor = DIMS
    examples = (
        "--scales=0.25:2 3x17x5x7",
        "--sdt=f32:u8:s8 --ddt=s8 --stag=abx:axb:aBx8b --dtag=axb --scales=0.3 2x12x9",
        "--dtag=abx --inplace=true 8x40",
    )

    shape: Dims
    sdt: tuple[str, ...] = option(joined(DT), "f32:f32", "type of each source, and thus their number")
    factors: tuple[float, ...] = per_source(FLOAT, "1", "factor of all sources, or of each", name="scales")
    inplace: bool = inplace()

    def plan(self) -> Plan:
        count = len(self.sdt)
        scales = tuple(for_each_source("scales", self.factors, count))
        dst, order = self.destination(self.shape, self.sdt[0])
        # Few sums may saturate. Where there is room, levels above 127 show an unsigned byte that is read as signed.
        limit = int(min(160, max(4, 1.5 * DTYPES[dst.dt].highest / (sum(map(abs, scales)) or 1))))
        sources = [
            Tensor(f"msrc{index}", self.shape, dt, tag, _fill(dt, limit), order)
            for index, (dt, tag) in enumerate(zip(self.sdt, self.source_tags(count), strict=True))
        ]

        def reference(block: Block) -> Estimate:
            terms = [Estimate(block[source.name]) for source in sources]
            scaled = [term if scale == 1 else term * scale for term, scale in zip(terms, scales, strict=True)]
            return functools.reduce(operator.add, scaled)

        call = Call("sum", (self.given(dst), count, scales, sources))
        plan = Plan(call, tuple(sources), (dst,), reference, self.attr, flops=(2 * count - 1) * dst.size, split=order)
        plan.inplace = {"dst": "msrc0"} if self.inplace else {}
        plan.gap = next(filter(None, (conversion_gap(dt, dst.dt) for dt in self.sdt)), None)
        return plan


def _fill(dt: str, limit: int) -> Fill:
    return Fill.within(limit) if is_integer(dt) else Fill.within(4 * limit, 0.25)
