"""The binary driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.attr import BINARY_ALGS, SINGLE_VALUED
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Block, Call, Const, Dims, Fill, Plan, Tensor, present
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.common import inplace, overwriting, prelu_gap
from benchdnn_py.drivers.weighted import strided
from benchdnn_py.reference import binary
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.matrices import STRIDES
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_PAIR
from benchdnn_py.syntax.values import DT, TAG, choice, joined

# The smaller operand lies inside the range of the larger, so a comparison goes every way even against one number.
# 131 shows an unsigned byte that is read as signed, and the fractions an f32 that passes through a narrower type.
_WIDE = Fill((*range(-12, 13), *range(1, 7), 100, 131, -100, 2.5, -0.75, 1.0009765625, 3.0009765625))
_NARROW = Fill((-5, -3, -2, 2, 3, 4, 5, 6))
_CONDITION = Fill((1, 1, 2, -1), density=0.5)
_STRIDES = STRIDES._replace(grammar="[AxB...]:[AxB...]:[AxB...]")


@dataclass(frozen=True, kw_only=True)
class Binary(Problem):
    """An operation on the elements of two tensors. Either is broadcast along its dimensions of size 1."""

    driver = "binary"
    descriptor = DIMS_PAIR
    examples = (
        "2x16x7x7:2x16x7x7",
        "--alg=mul --stag=axb:any --inplace=true 2x19x5x3:1x19x1x1",
        "--alg=div --attr-post-ops=sum:0.5+tanh 4x6x7:4x6x1",
        "--alg=ge 4x1x7:1x6x7",
        "--alg=select 4x6x7:1x6x1",
        "--strides=20x1::24x1 5x17:5x17",
        "--sdt=u8:s8 --ddt=s8 --attr-scales=src:common:0.5+src1:common:2 3x40:3x40",
    )

    shape: tuple[Dims, Dims]
    sdt: tuple[str, str] = option(joined(DT, 2, "DT|SRC0:SRC1"), "f32", "data types of the sources")
    ddt: str = option(DT, "f32", "data type of the destination")
    stag: tuple[str, str] = option(joined(TAG, 2, "TAG|SRC0:SRC1"), "abx:any", "layouts of the sources")
    dtag: str = option(TAG, "any", "layout of the destination")
    strides: tuple[Dims | None, ...] = option(_STRIDES, "::", "strides in elements, in place of a tag")
    alg: str = option(choice(*BINARY_ALGS, prefixes=("binary_",)), "add", "the operation; select takes a condition")
    inplace: bool = inplace()

    def plan(self) -> Plan:
        if any(left != right and 1 not in (left, right) for left, right in zip(*self.shape, strict=True)):
            raise UsageError("along each dimension the two sizes must be equal, or one of them 1")
        dims = tuple(right if left == 1 else left for left, right in zip(*self.shape, strict=True))
        fills = (_WIDE, _NARROW) if math.prod(self.shape[0]) >= math.prod(self.shape[1]) else (_NARROW, _WIDE)
        tests_saturation = any(abs(quant.value or 0) > DTYPES[self.ddt].highest for quant in self.attr.scales)
        src_tag = ANY if self.strides[0] and self.stag[0] == "abx" else self.stag[0]
        src, src1, dst = strided(
            self.strides,
            Tensor("src", self.shape[0], self.sdt[0], src_tag, fills[0]),
            Tensor("src1", self.shape[1], self.sdt[1], self.stag[1], fills[1]),
            Tensor("dst", dims, self.ddt, self.dtag, telling=0 if tests_saturation else 0.01),
        )
        condition = Tensor("src2", src.dims, "s8", self.stag[0], _CONDITION) if self.alg == "select" else None

        def reference(block: Block) -> Estimate:
            left, right = (affine(block[name], block.get(f"scales:{name}")) for name in ("src", "src1"))
            return binary.apply(self.alg, left, right, block.get("src2"))

        sources = present(src, src1, condition)
        call = Call("binary_v2" if condition else "binary", (Const(f"binary_{self.alg}"), *sources, dst))
        plan = Plan(call, sources, (dst,), reference, self.attr, dst.size, tuple(range(len(dims))))
        plan.needs = ("select",) if condition else ()
        plan.inplace, plan.gap = overwriting(self.inplace, dst, src), prelu_gap(self.attr)
        if any(quant.policy not in SINGLE_VALUED for quant in self.attr.scales):
            plan.gap = "binary takes only common scales"
        return plan
