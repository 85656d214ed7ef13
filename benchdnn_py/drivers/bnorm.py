"""The batch normalization driver."""

from dataclasses import dataclass
from typing import Any

from benchdnn_py.core.attr import Eltwise
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Call, Dims, Plan, Tensor, along
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.common import is_forward
from benchdnn_py.drivers.movement import STRIDE_PAIR, reading_order
from benchdnn_py.drivers.normalization import Normalization, Operands, flags
from benchdnn_py.drivers.weighted import strided
from benchdnn_py.syntax.activations import BATCH_NORM, BnormShape
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import DT, TAG


@dataclass(frozen=True, kw_only=True)
class Bnorm(Normalization):
    """Batch normalization: each channel by its mean and variance over the minibatch and all positions."""

    driver = "bnorm"
    descriptor = BATCH_NORM
    examples = (
        "--flags=CH mb4ic19ih7",
        "--dir=FWD_I --dt=s8 --tag=axb --flags=GCH --attr-post-ops=relu ic32iw9",
        "--tag=aBx8b --flags=CR --inplace=true ic12id3eps0.001",
        "--dir=BWD_D --flags=GC mb5ic23",
        "--dir=BWD_DW --tag=axb --flags=CHR mb3ic17ih5iw6",
    )

    shape: BnormShape
    dt: str = option(DT, "f32", "type of the data")
    tag: str = option(TAG, "abx", "layout of the data")
    strides: tuple[Dims, Dims] = option(STRIDE_PAIR, ":", "strides of source and destination, in place of the tag")
    flags: str = flags("GCHRA")

    def plan(self) -> Plan:
        dims, axes = self.shape.dims, (0, *range(2, len(self.shape.dims)))
        # With given statistics the forward pass is elementwise; otherwise a block needs the whole of its channels.
        is_elementwise = "G" in self.flags and is_forward(self.dir)
        order = reading_order(self.tag, len(dims)) if is_elementwise else (1, *axes)
        tag = ANY if self.strides[0] and self.tag == "abx" else self.tag
        src, dst = strided(self.strides, Tensor("src", dims, self.dt, tag, order=order), Tensor("dst", dims, self.dt))
        if "A" in self.flags:
            raise Skip("oneDNN fuses the addition of flag A only on GPUs")
        statistic = Tensor("mean", dims[1:2], "f32", "a", shape=along(1, dims))
        operands = Operands(src, dst, statistic, axes, 1, self.shape.eps, diff_src_tag=ANY)
        split = order if is_elementwise else (1,)
        return self.planned(_call, operands, self.flags, self.attr, split=split, gap=self._gap)

    @property
    def _gap(self) -> str | None:
        if is_integer(self.dt) and (self.dt != "s8" or "G" not in self.flags or not is_forward(self.dir)):
            return "of the integer types, batch normalization takes only s8, forward and with flag G"
        for op in self.attr.post_ops:
            if not isinstance(op, Eltwise) or op.alg != "relu" or not is_forward(self.dir):
                return "the only post-op of batch normalization is a forward relu"
            if op.alpha and self.dir != "FWD_I":
                return "batch normalization takes a leaky relu only in inference"
        return None


def _call(direction: str, head: tuple[Any, ...], ending: tuple[Any, ...]) -> Call:
    return Call(f"batch_normalization_{direction}", (*head, *ending))
