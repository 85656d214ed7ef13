"""The channel shuffle driver."""

from dataclasses import dataclass

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array, Block, Call, Dims, Plan, Tensor
from benchdnn_py.drivers.common import direction, is_forward, prop_kind
from benchdnn_py.drivers.movement import conversion_fill, reading_order, require_axis
from benchdnn_py.reference import movement
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import DT, TAG, integer


@dataclass(frozen=True, kw_only=True)
class Shuffle(Problem):
    """Interleaves the groups of one axis, as ShuffleNet does with channels."""

    driver = "shuffle"
    descriptor = DIMS
    examples = (
        "--group=4 2x12x5x7",
        "--dir=FWD_I --dt=u8 --tag=axb --group=3 --axis=2 2x5x12",
        "--dir=BWD_D --tag=aBx16b --group=5 2x20x3x3",
    )

    shape: Dims
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    dt: str = option(DT, "f32", "data type")
    tag: str = option(TAG, "abx", "layout of source and destination")
    group: int = option(integer(1), "1", "elements in one group")
    axis: int = option(integer(0), "1", "the axis that is shuffled")

    def plan(self) -> Plan:
        dims, axis, group = self.shape, self.axis, self.group
        require_axis(axis, dims)
        if dims[axis] % group:
            raise UsageError(f"--group={group} does not divide {dims[axis]}, the size of --axis={axis}")
        fill, order = conversion_fill(self.dt, self.dt), reading_order(self.tag, len(dims))
        src, dst = Tensor("src", dims, self.dt, self.tag, fill, order), Tensor("dst", dims, self.dt, "any", fill, order)
        split = tuple(each for each in order if each != axis)

        def forward(block: Block) -> Array:
            return movement.shuffle(block["src"], axis, group, order)

        def backward(block: Block) -> Array:
            return movement.shuffle(block["diff_dst"], axis, dims[axis] // group, order)

        call = Call("shuffle_forward", (prop_kind(self.dir), src, dst, axis, group))
        plan = Plan(call, (src,), (dst,), forward, self.attr, split=split)
        if is_forward(self.dir):
            return plan
        diff_src = src.diff._replace(tag="any")
        call = Call("shuffle_backward", (diff_src, dst.diff, axis, group, plan))
        return Plan(call, (dst.diff,), (diff_src,), backward, self.attr, split=split)
