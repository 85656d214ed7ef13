"""The resampling driver."""

from dataclasses import dataclass

from benchdnn_py.core.dtypes import DTYPES, INT8, is_integer
from benchdnn_py.core.plan import Block, Call, Const, Fill, Plan, Tensor
from benchdnn_py.drivers.common import direction, is_forward, prelu_gap, prop_kind
from benchdnn_py.drivers.movement import reading_order
from benchdnn_py.reference import resampling
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.activations import RESAMPLING, ResamplingShape
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, TAG, choice


@dataclass(frozen=True, kw_only=True)
class Resampling(Problem):
    """Resizes 1 to 3 spatial dimensions, by the nearest input or by linear interpolation."""

    driver = "resampling"
    descriptor = RESAMPLING
    examples = (
        "ic16ih5oh10",
        "--dir=FWD_I --alg=linear --sdt=u8 --ddt=s8 --tag=axb --attr-post-ops=sum+add:f32:per_oc ic19iw21ow17",
        "--dir=BWD_D --tag=aBx8b ic12ih4iw9oh7ow6",
        "--dir=BWD_D --alg=linear ic3id3od5",
    )

    shape: ResamplingShape
    dir: str = direction("FWD_D", "FWD_I", "BWD_D")
    sdt: str = option(DT, "f32", "type of the source")
    ddt: str = option(DT, "f32", "type of the destination")
    tag: str = option(TAG, "abx", "layout of the input: the source, or backward the destination's gradient")
    alg: str = option(choice("nearest", "linear", prefixes=("resampling_",)), "nearest", "the interpolation")

    def plan(self) -> Plan:
        dims, output = self.shape
        src, dst = Tensor("src", dims, self.sdt), Tensor("dst", (*dims[:2], *output), self.ddt)
        source, target = (src, dst) if is_forward(self.dir) else (dst.diff, src.diff)
        order, alg = reading_order(self.tag, len(dims)), Const(f"resampling_{self.alg}")
        source = source._replace(tag=self.tag, fill=_fill(source.dt, target.dt), order=order, whole=True)
        if is_forward(self.dir):
            call = Call("resampling_forward", (prop_kind(self.dir), alg, None, source, target))
        else:
            target = target._replace(telling=0.01 * min(1, dst.size / max(src.size, 1)))  # inputs passed over get 0
            call = Call("resampling_backward", (alg, None, target, source, None))
        lookups = resampling.forward_lookups if is_forward(self.dir) else resampling.backward_lookups

        def reference(block: Block) -> Estimate:
            axes = zip(dims[2:], output, block.region[2:], strict=True)
            parts = [lookups(inputs, outputs, self.alg == "linear").part(cut) for inputs, outputs, cut in axes]
            return resampling.resample(block[source.name][block.region[:2]], parts)

        size = (1 << 17) * target.size // max(source.size, target.size, 1) + 1
        return Plan(call, (source,), (target,), reference, self.attr, 0, order, size, gap=prelu_gap(self.attr))


def _fill(source_dt: str, target_dt: str) -> Fill:
    """Whole numbers of up to 8 bits, scaled down where only floating-point types hold them."""
    limit = 160 if source_dt == "u8" else 100 if target_dt in INT8 else min(1023, 2 ** DTYPES[source_dt].digits - 1)
    return Fill.within(limit, 1.0 if is_integer(source_dt) or is_integer(target_dt) else 4 / 2 ** limit.bit_length())
