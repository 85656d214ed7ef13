"""The matrix multiplication driver."""

import math
from dataclasses import dataclass

from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.fills import product_fills
from benchdnn_py.core.operands import masked
from benchdnn_py.core.plan import Block, Call, Dims, Plan, Tensor, present
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.weighted import strided, types
from benchdnn_py.reference import matmul
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.matrices import ENCODINGS, EXPERTS, MATRICES, STRIDES, Encoding, Experts, Matrices
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import OPTIONAL_DT, TAG, integer, joined

_MASK = integer(0, 0xFFF)
_ALL = slice(None)


@dataclass(frozen=True, kw_only=True)
class Matmul(Problem):
    """Matrix multiplication: batched, broadcast, strided, sparse or quantized."""

    driver = "matmul"
    descriptor = MATRICES
    examples = (
        "19x40:40x33",
        "--wtag=abdc --bia-dt=f32 --bia_mask=8 --attr-post-ops=gelu_erf+add:f32:per_tensor 2x3x9x16:1x3x16x20",
        "--dt=u8:s8:s8 --attr-scales=wei:per_oc --attr-zero-points=src:common:3 --attr-post-ops=sum 24x64:64x17",
        "--stag=ab --wtag=ba --dtag=ab --runtime_dims_masks=1:0 7x30:30x20",
        "--strides=40x1::1x16 10x30:30x20",
    )

    shape: Matrices
    dt: tuple[str, str, str] = types()
    stag: str = option(TAG, "any", "layout of the source")
    wtag: str = option(TAG, "any", "layout of the weights")
    dtag: str = option(TAG, "any", "layout of the destination")
    encoding: tuple[Encoding | None, ...] = option(ENCODINGS, "::", "sparse storage, and the share of zeros (0.9)")
    grouped: Experts | None = option(EXPERTS, None, "rows shared among several weight matrices; always skipped")
    strides: tuple[Dims | None, ...] = option(STRIDES, "::", "strides in elements, in place of a tag")
    runtime_dims_masks: tuple[int, int] = option(
        joined(_MASK, grammar="SRC_MASK[:WEI_MASK]"),
        "0:0",
        "dimensions that are given only at run time, one bit each",
        name="runtime_dims_masks",
    )
    bia_dt: str = option(OPTIONAL_DT, "undef", "adds a bias of this type", late=True)
    bia_mask: int = option(_MASK, "2", "dimensions that the bias varies along", name="bia_mask", late=True)

    def plan(self) -> Plan:
        (src_dims, wei_dims), dst_dims, (sdt, wdt, ddt) = self.shape, self.shape.dst, self.dt
        if self.grouped:
            raise Skip("grouped memory is an experimental build option of oneDNN, which is not driven")
        if len(src_dims) != len(wei_dims):
            raise UsageError("the weights have more dimensions than the source; pad the source with 1x")
        src_fill, wei_fill, bias_fill = product_fills(sdt, wdt, ddt, src_dims[-1], self.attr)
        src_mask, wei_mask, dst_mask = self._runtime_masks()
        last = 1 << len(dst_dims) - 1
        src, wei, dst = strided(
            self.strides,
            Tensor("src", src_dims, sdt, self.stag, src_fill, whole=True, oc_mask=last, runtime_mask=src_mask),
            Tensor("wei", wei_dims, wdt, self.wtag, wei_fill, whole=True, oc_mask=last, runtime_mask=wei_mask),
            Tensor("dst", dst_dims, ddt, self.dtag, oc_mask=last, runtime_mask=dst_mask),
        )
        for tensor in (src, wei, dst):
            if tensor.runtime_mask and tensor.tag == ANY:
                raise Skip(f"{tensor.name} has runtime dimensions, so it needs a tag other than any")
        bia = None
        if self.bia_dt != "undef":
            dims, tag = masked(dst_dims, self.bia_mask), "abx" if dst_mask else ANY
            bia = Tensor("bia", dims, self.bia_dt, tag, bias_fill, runtime_mask=dst_mask & self.bia_mask)
        split, block_size = matmul.blocking(dst_dims, wei_dims)
        return Plan(
            Call("matmul", (src, wei, bia, dst)),
            present(src, wei, bia),
            (dst,),
            _reference,
            self.attr,
            flops=2 * math.prod(dst_dims) * src_dims[-1],
            split=split,
            block_size=block_size,
            gap=self._gap,
        )

    def _runtime_masks(self) -> tuple[int, int, int]:
        """Those of the source, the weights and the destination."""
        if len(self.runtime_dims_masks) > 2:
            raise UsageError("--runtime_dims_masks takes two masks, for the source and the weights")
        rows = 1 << len(self.shape.src) - 2
        columns, batch = 2 * rows, rows - 1
        src, wei = [mask & (2 * columns - 1) for mask in (*self.runtime_dims_masks, 0)[:2]]
        if bool(src & columns) != bool(wei & rows) or src & batch != wei & batch:
            raise Skip(
                "K and each batch size must be runtime dimensions of both the source and the weights, or neither"
            )
        return src, wei, src & (batch | rows) | wei & columns

    @property
    def _gap(self) -> str | None:
        if self.attr.zero_points and not is_integer(self.dt[1]):
            return "zero points need integer weights"
        return None


def _reference(block: Block) -> Estimate:
    *batch, rows, columns = block.region
    parts = {"src": (*batch, rows, _ALL), "wei": (*batch, _ALL, columns)}
    scales = [matmul.cut(block[f"scales:{name}"], part) for name, part in parts.items() if f"scales:{name}" in block]
    product = matmul.product(*[matmul.cut(block[name], part) for name, part in parts.items()])
    return affine(product, *scales, bias=block.get("bia"))
