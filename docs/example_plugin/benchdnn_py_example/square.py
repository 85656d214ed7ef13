"""A driver: `--square 8x100`."""

from dataclasses import dataclass

from benchdnn_py.core.plan import Call, Const, Dims, Fill, Plan, Tensor
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import TAG


@dataclass(frozen=True, kw_only=True)
class Square(Problem):
    """The square of each element."""

    driver = "square"
    descriptor = DIMS
    examples = ("8x100", "--tag=axb 2x19x5x5")

    shape: Dims
    tag: str = option(TAG, "abx", "layout")

    def plan(self) -> Plan:
        src = Tensor("src", self.shape, "f32", self.tag, Fill.within(100))  # whole numbers, so squares are exact
        dst = Tensor("dst", self.shape, "f32")
        # The arguments of dnnl_eltwise_forward_primitive_desc_create, between the engine and the attributes.
        call = Call("eltwise_forward", (Const("forward_inference"), Const("eltwise_square"), src, dst, 0, 0))
        return Plan(call, (src,), (dst,), lambda block: block["src"] ** 2, self.attr, flops=src.size)
