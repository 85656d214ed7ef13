"""The concatenation driver."""

from dataclasses import dataclass

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Block, Call, Dims, Plan, Tensor
from benchdnn_py.drivers.movement import Merging, conversion_fill, conversion_gap, require_axis
from benchdnn_py.reference import movement
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.descriptors import show_dims
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.shapes import DIMS_LIST
from benchdnn_py.syntax.values import DT, integer


@dataclass(frozen=True, kw_only=True)
class Concat(Merging):
    """Joins tensors along one axis, each with an optional scale."""

    driver = "concat"
    descriptor = DIMS_LIST
    examples = (
        "2x16x3x4:2x5x3x4",
        "--sdt=u8 --ddt=s8 --stag=axb --dtag=axb --attr-scales=msrc1:common:0.25 2x8x5:2x3x5:2x6x5",
        "--stag=aBx8b:abx --dtag=any --axis=2 2x12x3x4:2x12x7x4",
    )

    shape: tuple[Dims, ...]
    sdt: str = option(DT, "f32", "type of all sources")
    axis: int = option(integer(0), "1", "the axis that grows")

    def plan(self) -> Plan:
        axis, first = self.axis, self.shape[0]
        require_axis(axis, first)
        for dims in self.shape:
            if dims[:axis] != first[:axis] or dims[axis + 1 :] != first[axis + 1 :]:
                raise UsageError(f"{show_dims(first)} and {show_dims(dims)} may differ only along --axis={axis}")
        sizes = [dims[axis] for dims in self.shape]
        dst, order = self.destination((*first[:axis], sum(sizes), *first[axis + 1 :]), self.sdt)
        fill = conversion_fill(self.sdt, dst.dt)
        sources = [
            Tensor(f"msrc{index}", dims, self.sdt, tag, fill, order, whole=True)
            for index, (dims, tag) in enumerate(zip(self.shape, self.source_tags(len(sizes)), strict=True))
        ]

        def reference(block: Block) -> Estimate:
            parts = [
                affine(block[f"msrc{index}"][region], block.get(f"scales:msrc{index}"))
                for index, region in movement.source_regions(block.region, axis, sizes)
            ]
            return movement.concatenate(parts, axis)

        call = Call("concat", (self.given(dst), len(sources), axis, sources))
        return Plan(
            call, tuple(sources), (dst,), reference, self.attr, split=order, gap=conversion_gap(self.sdt, dst.dt)
        )
