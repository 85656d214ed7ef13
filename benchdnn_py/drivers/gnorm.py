"""The group normalization driver."""

import math
from dataclasses import dataclass
from typing import Any

from benchdnn_py.core.plan import Call, Plan, Tensor
from benchdnn_py.drivers.normalization import Normalization, Operands, flags, typed_gap, types
from benchdnn_py.syntax.activations import GROUP_NORM, GnormShape
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import TAG, joined


@dataclass(frozen=True, kw_only=True)
class Gnorm(Normalization):
    """Group normalization: each image's groups of channels by their own mean and variance. It needs oneDNN 3.3."""

    driver = "gnorm"
    descriptor = GROUP_NORM
    examples = (
        "--flags=CH g4ic24ih5",
        "--dir=FWD_I --tag=axb --dt=f32:s8 --flags=GC --attr-post-ops=add:f32:per_oc g8ic8iw30",
        "--dir=BWD_D --flags=C --inplace=true g2ic6id3",
        "--dir=BWD_DW --flags=CH mb3g5ic20ih4iw7eps0.001",
    )

    shape: GnormShape
    dt: tuple[str, str] = types()
    tag: tuple[str, str] = option(joined(TAG, 2, "TAG|SRC:DST"), "abx:any", "layouts")
    flags: str = flags("GCH")

    def plan(self) -> Plan:
        dims, groups, eps = self.shape
        src, dst = Tensor("src", dims, self.dt[0], self.tag[0]), Tensor("dst", dims, self.dt[1], self.tag[1])
        shape = (dims[0], groups, *[1] * len(dims[2:]))
        statistic = Tensor("mean", shape[:2], "f32", "ab", shape=shape, coarse=True)

        def call(direction: str, head: tuple[Any, ...], ending: tuple[Any, ...]) -> Call:
            return Call(f"group_normalization_{direction}", (*head, groups, *ending))

        return self.planned(
            call,
            Operands(src, dst, statistic, tuple(range(1, len(dims))), 1, eps),
            self.flags,
            self.attr,
            split=(0, 1),
            block_size=_whole_groups(math.prod(dims[1:]), groups),
            needs=("group normalization",),
            gap=typed_gap(self.dt, self.attr),
        )


def _whole_groups(image: int, groups: int) -> int:
    """A block size that cuts an image of so many elements only between groups."""
    if image <= Plan.block_size:
        return Plan.block_size
    group = image // groups
    return group * math.gcd(groups, 1 << (Plan.block_size // group).bit_length())
