"""The layer normalization driver."""

from dataclasses import dataclass
from typing import Any

from benchdnn_py.core.attr import Binary
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Call, Const, Dims, Plan, Tensor
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.common import is_forward
from benchdnn_py.drivers.normalization import Normalization, Operands, flags, typed_gap, types
from benchdnn_py.syntax.activations import EPS
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import DT, TAG, Codec, joined, number


def _parse_tags(text: str) -> tuple[str, ...]:
    return joined(TAG, 2).parse(text if ":" in text else f"{text}:{ANY}")


_TAGS = Codec(_parse_tags, "SRC[:DST]", lambda tags: ":".join(tags).removesuffix(f":{ANY}"))


@dataclass(frozen=True, kw_only=True)
class Lnorm(Normalization):
    """Layer and RMS normalization over the last of 2 to 5 dimensions."""

    driver = "lnorm"
    descriptor = DIMS
    examples = (
        "--flags=CH 4x6x50",
        "--dir=FWD_I --dt=f32:s8 --flags=GC --attr-scales=src:common:16+dst:common:0.5 9x33",
        "--dir=FWD_I --flags=CM --inplace=true 8x128",
        "--dir=BWD_D --flags=G 5x19",
        "--dir=BWD_DW --tag=bac --stat_tag=ab --flags=CH 3x7x40",
    )

    shape: Dims
    dt: tuple[str, str] = types()
    tag: tuple[str, str] = option(_TAGS, "abx", "layouts; the destination's is any unless given")
    stat_tag: str = option(TAG, "any", "layout of mean and variance; undef passes none", name="stat_tag")
    ss_dt: str = option(DT, "f32", "type of scale and shift", name="ss_dt")
    flags: str = flags("GCHM")
    eps: float = option(number(0), str(EPS), "added to the variance; native benchdnn has only the default")

    def plan(self) -> Plan:
        dims, last = self.shape, len(self.shape) - 1
        if not 1 <= last <= 4:
            raise UsageError(f"layer normalization takes 2 to 5 dimensions, not {len(dims)}")
        src, dst = Tensor("src", dims, self.dt[0], self.tag[0]), Tensor("dst", dims, self.dt[1], self.tag[1])
        stat_tag = ANY if self.stat_tag == "undef" else self.stat_tag
        statistic = Tensor("mean", dims[:-1], "f32", stat_tag, shape=(*dims[:-1], 1))
        is_typed = self.ss_dt != "f32" and ("C" in self.flags or "H" in self.flags)

        def call(direction: str, head: tuple[Any, ...], ending: tuple[Any, ...]) -> Call:
            head += (None if self.stat_tag == "undef" else statistic,)
            if not is_typed:
                return Call(f"layer_normalization_{direction}", (*head, *ending))
            scale_types = [Const(self.ss_dt)] * (1 if direction == "forward" else 2)
            return Call(f"layer_normalization_{direction}_v2", (*head, *scale_types, *ending))

        # The channels of this primitive are its last dimension.
        post_ops = tuple(
            op._replace(policy=str(1 << last)) if isinstance(op, Binary) and op.policy == "per_oc" else op
            for op in self.attr.post_ops
        )
        used = {
            "RMS normalization": "M" in self.flags,
            "--ss_dt": is_typed,
            "a post-op on layer normalization": post_ops,
        }
        plan = self.planned(
            call,
            Operands(src, dst, statistic, (last,), last, self.eps, self.ss_dt),
            self.flags,
            self.attr._replace(post_ops=post_ops),
            split=tuple(range(last)),
            needs=tuple(feature for feature, is_used in used.items() if is_used),
            gap=typed_gap(self.dt, self.attr),
        )
        if "H" in self.flags and not is_forward(self.dir):
            plan.unspecified += ("shift",)  # 3.2 counts it among the inputs, though no gradient depends on it
        return plan
