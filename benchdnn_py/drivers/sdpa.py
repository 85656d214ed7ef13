"""The scaled dot-product attention driver, which only reads its batches."""

from dataclasses import dataclass

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Dims, Plan
from benchdnn_py.drivers.common import direction
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_LIST
from benchdnn_py.syntax.values import DT, TAG, choice, joined

_MASKS = ("none", "buffer", "buffer_1d", "buffer_2d", "causal_top_left", "causal_bottom_right")


@dataclass(frozen=True, kw_only=True)
class Sdpa(Problem):
    """Scaled dot-product attention. oneDNN has it only on GPUs, so every problem is skipped."""

    driver = "sdpa"
    descriptor = DIMS_LIST._replace(grammar="BxHxSxD:BxHxDxT:BxHxTxV[_nNAME], the queries, keys and values")
    examples = ("--dt=f16 --mask=causal_top_left 1x8x32x64:1x8x64x32:1x8x32x64",)

    shape: tuple[Dims, ...]
    dir: str = direction("FWD_I", "FWD_D", "BWD_D", "BWD_DW")
    dt: tuple[str, ...] = option(joined(DT, 4, "DT|Q:K:V:DST"), "f32", "data types")
    qtag: str = option(TAG, "abx", "layout of the queries")
    ktag: str = option(TAG, "abx", "layout of the keys")
    vtag: str = option(TAG, "abx", "layout of the values")
    dtag: str = option(TAG, "abx", "layout of the destination")
    mdt: str = option(DT, "f32", "data type of the mask")
    mask: str = option(choice(*_MASKS), "none", "the attention mask")
    scale: str = option(choice("library", "mul", "div"), "library", "how the scores are scaled")

    def plan(self) -> Plan:
        if len(self.shape) != 3:
            raise UsageError(f"expected the shapes of the queries, keys and values, not {len(self.shape)} shapes")
        raise Skip("oneDNN has no CPU kernel for sdpa")
