"""What convolution, deconvolution and inner product share: options, tensors and their fills."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from benchdnn_py.core.dtypes import INT8, is_integer
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.fills import product_fills
from benchdnn_py.core.plan import Array, Block, Dims, Tensor, along, channels_last
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.common import direction, is_forward
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, OPTIONAL_DT, TAG, joined


class Operands(NamedTuple):
    src: Tensor
    wei: Tensor
    bia: Tensor | None
    dst: Tensor


def types() -> Any:
    """The --dt option."""
    return option(joined(DT, 3, "DT|SRC:WEI:DST"), "f32", "data types; --cfg=u8s8u8 works too")


def strided(strides: tuple[Dims | None, ...], *tensors: Tensor) -> list[Tensor]:
    """Each tensor with its part of --strides."""
    for tensor, own in zip(tensors, strides, strict=True):
        if own and tensor.tag != ANY:
            raise UsageError(f"{tensor.name} has both a tag and strides; give one of them")
        if own and len(own) != len(tensor.dims):
            raise UsageError(f"{tensor.name} has {len(tensor.dims)} dimensions but {len(own)} strides")
    return [tensor._replace(strides=own) if own else tensor for tensor, own in zip(tensors, strides, strict=True)]


def scaled(accumulator: Array | Estimate, block: Block, prefix: str = "", src_scale: str = "scales:src") -> Estimate:
    """`accumulator` with the scales of both inputs and the bias."""
    if (scale := block.get(f"scales:{prefix}wei")) is not None:
        scale = scale.reshape(-1, *[1] * (len(block.region) - 2))
        scale = scale[block.region[1]] if len(scale) > 1 else scale
    return affine(accumulator, block.get(src_scale), scale, bias=block.get(f"{prefix}bia"))


@dataclass(frozen=True, kw_only=True)
class Weighted(Problem):
    dir: str = direction("FWD_B", "FWD_D", "FWD_I", "BWD_D", "BWD_W", "BWD_WB")
    dt: tuple[str, str, str] = types()
    bia_dt: str = option(OPTIONAL_DT, "undef", "adds a bias of this type; FWD_B and BWD_WB have an f32 one without it")
    stag: str = option(TAG, "any", "layout of the source")
    wtag: str = option(TAG, "any", "layout of the weights")
    dtag: str = option(TAG, "any", "layout of the destination")

    def operands(
        self, src: Dims, wei: Dims, dst: Dims, wei_order: Dims | None, terms: tuple[int, int, int]
    ) -> Operands:
        """`terms` counts the products in one element of dst, diff_src and diff_wei. dst's fill is for diff_dst."""
        sdt, wdt, ddt = self.dt
        src_fill = wei_fill = dst_fill = None
        if is_forward(self.dir):
            src_fill, wei_fill, bias_fill = product_fills(sdt, wdt, ddt, terms[0], self.attr)
        elif self.dir == "BWD_D":
            dst_fill, wei_fill, bias_fill = product_fills(ddt, wdt, sdt, terms[1], self.attr)
        else:
            src_fill, dst_fill, bias_fill = product_fills(sdt, ddt, wdt, terms[2], self.attr)
        has_bias = self.dir in ("FWD_B", "BWD_WB") or (self.bia_dt != "undef" and self.dir != "BWD_D")
        bias_dt = self.bia_dt if self.bia_dt != "undef" else "f64" if wdt == "f64" else "f32"
        return Operands(
            Tensor("src", src, sdt, self.stag, src_fill, channels_last(len(src))),
            Tensor("wei", wei, wdt, self.wtag, wei_fill, wei_order, oc_mask=3 if len(wei) > len(src) else 1),
            Tensor("bia", dst[1:2], bias_dt, "any", bias_fill, shape=along(1, dst)) if has_bias else None,
            Tensor("dst", dst, ddt, self.dtag, dst_fill, channels_last(len(dst))),
        )

    @property
    def gap(self) -> str | None:
        """Combinations that oneDNN documents as having no CPU kernel."""
        sdt, wdt, ddt = self.dt
        if is_forward(self.dir) and ddt in INT8 and not is_integer(sdt):
            return f"oneDNN has no CPU kernel from {sdt} to {ddt}"
        if is_forward(self.dir) and "f16" in (wdt, ddt) and (is_integer(sdt) or ddt not in ("f32", "f16")):
            return f"oneDNN has no CPU kernel for {':'.join(self.dt)}"
        return None
