"""The reorder driver."""

from dataclasses import dataclass

from benchdnn_py.core.attr import policy_mask
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import ENGINE, Block, Call, Dims, Plan, Tensor
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.movement import STRIDE_PAIR, conversion_fill, conversion_gap, reading_order
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import DT, TAG, Codec, choice, fields_of, integer, parse_int

_COMPENSATION = choice("s8s8_comp", "zp_comp")


def _parse_flags(text: str) -> str:
    flags = [fields_of(flag, 2, "FLAG:MASK") for flag in text.split("+") if flag]
    return "+".join(f"{_COMPENSATION.parse(flag)}:{parse_int(mask, 0, 0xFFF)}" for flag, mask in flags)


@dataclass(frozen=True, kw_only=True)
class Reorder(Problem):
    """Copies a tensor into another layout or type, with scales, zero points and a sum post-op."""

    driver = "reorder"
    descriptor = DIMS
    examples = (
        "--stag=nchw --dtag=nChw16c 2x19x5x7",
        "--ddt=s8 --dtag=axb --attr-scales=src:per_dim_1+dst:common:2 --attr-zero-points=dst:common:3 2x16x3x4",
        "--sdt=u8 --stag=ba --attr-zero-points=src:common:2 --attr-post-ops=sum:0.5 --runtime-dim-mask=3 9x17",
        "--ddt=bf16 --strides=40x1:1x12 10x33",
    )

    shape: Dims
    sdt: str = option(DT, "f32", "type of the source")
    ddt: str = option(DT, "f32", "type of the destination")
    stag: str = option(TAG, "abx", "layout of the source")
    dtag: str = option(TAG, "abx", "layout of the destination")
    strides: tuple[Dims, Dims] = option(STRIDE_PAIR, ":", "strides of source and destination, in place of their tags")
    oflag: str = option(
        Codec(_parse_flags, "s8s8_comp|zp_comp:MASK[+...]"), "", "compensation after the weights; always skipped"
    )
    cross_engine: str = option(choice("none", "cpu2gpu", "gpu2cpu"), "none", "all but none need a GPU, and are skipped")
    runtime_dim_mask: int = option(integer(0), "0", "dimensions given only at execution, one bit each", late=True)

    def plan(self) -> Plan:
        dims, order = self.shape, reading_order(self.dtag, len(self.shape))
        src = self._tensor("src", self.sdt, self.stag, self.strides[0])
        src = src._replace(fill=conversion_fill(self.sdt, self.ddt), order=order)
        dst = self._tensor("dst", self.ddt, self.dtag, self.strides[1])
        self._require_meaning()
        call = Call("reorder", (src, ENGINE, dst, ENGINE))
        return Plan(call, (src,), (dst,), _scaled, self.attr, split=order, gap=self._gap(len(dims)))

    def _tensor(self, name: str, dt: str, tag: str, strides: Dims) -> Tensor:
        if tag == ANY:
            raise UsageError(f"a reorder needs the layout of {name}; any leaves it open")
        if strides and tag != "abx":
            raise UsageError(f"{name} has both strides and the tag {tag}; give one")
        if strides and len(strides) != len(self.shape):
            raise UsageError(f"{name} has {len(strides)} strides for {len(self.shape)} dimensions")
        return Tensor(name, self.shape, dt, tag, strides=strides or None, runtime_mask=self.runtime_dim_mask)

    def _require_meaning(self) -> None:
        if self.oflag:
            raise Skip("--oflag asks for compensation, which oneDNN's public API cannot put in a memory descriptor")
        if self.cross_engine != "none":
            raise Skip("a reorder across engines needs a GPU")
        for quant in self.attr.zero_points:
            dt = self.ddt if quant.arg == "dst" else self.sdt
            if not is_integer(dt):
                raise Skip(f"only integers have zero points, and {quant.arg} is {dt}")
            if quant.arg == "dst" and self.attr.sum:
                raise Skip("a reorder cannot have both a sum post-op and a zero point on dst")

    def _gap(self, rank: int) -> str | None:
        varies = any(quant.arg == "dst" and policy_mask(quant.policy) for quant in self.attr.scales)
        if varies and self.runtime_dim_mask % 2**rank:
            return "with runtime dimensions, oneDNN takes only a common scale on dst"
        return conversion_gap(self.sdt, self.ddt)


def _scaled(block: Block) -> Estimate:
    return affine(block["src"], block.get("scales:src"))
