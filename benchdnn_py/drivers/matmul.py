"""The matrix multiplication driver."""

import math
from dataclasses import dataclass
from functools import partial

from benchdnn_py.core.attr import DYNAMIC, SINGLE_VALUED
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.fills import product_fills
from benchdnn_py.core.operands import masked
from benchdnn_py.core.plan import Block, Call, Dims, Plan, Region, Sparse, Tensor, present
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.weighted import strided, types
from benchdnn_py.reference import matmul, sparse
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.matrices import (
    ENCODINGS,
    EXPERTS,
    MASK,
    MATRICES,
    RUNTIME_MASKS,
    STRIDES,
    Encoding,
    Experts,
    Matrices,
)
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import OPTIONAL_DT, TAG

_ALL = slice(None)
_FEATURES = {"csr": "CSR encoding", "coo": "COO encoding", "packed": "packed encoding"}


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
        "--encoding=csr+0.8:: --dtag=ab 9x200:200x17",
        "--dt=f32:s4:f32 --attr-fpmath=strict:true --attr-scales=wei:per_ocic:f32:32x1 3x64:64x48",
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
        RUNTIME_MASKS,
        "0:0",
        "dimensions that are given only at run time, one bit each",
        name="runtime_dims_masks",
    )
    bia_dt: str = option(OPTIONAL_DT, "undef", "adds a bias of this type", late=True)
    bia_mask: int = option(
        MASK, "2", "dimensions that the bias varies along", name="bia_mask", late=True, only_with="bia_dt"
    )

    def plan(self) -> Plan:
        (src_dims, wei_dims), dst_dims, (sdt, wdt, ddt) = self.shape, self.shape.dst, self.dt
        if self.grouped:
            raise Skip("grouped memory is an experimental build option of oneDNN, which is not driven")
        if len(src_dims) != len(wei_dims):
            raise UsageError("the weights have more dimensions than the source; pad the source with 1x")
        src_fill, wei_fill, bias_fill = product_fills(sdt, wdt, ddt, self._terms, self.attr)
        src_mask, wei_mask, dst_mask = self._runtime_masks()
        last = 1 << len(dst_dims) - 1
        src, wei, dst = strided(
            self.strides,
            Tensor("src", src_dims, sdt, self.stag, src_fill, whole=True, oc_mask=last, runtime_mask=src_mask),
            Tensor("wei", wei_dims, wdt, self.wtag, wei_fill, whole=True, oc_mask=last, runtime_mask=wei_mask),
            Tensor("dst", dst_dims, ddt, self.dtag, oc_mask=last, runtime_mask=dst_mask),
        )
        wei = wei._replace(raw=self._has_raw_weights)
        for tensor in (src, wei, dst):
            if tensor.runtime_mask and tensor.tag == ANY:
                raise Skip(f"{tensor.name} has runtime dimensions, so it needs a tag other than any")
        bia = None
        if self.bia_dt != "undef":
            dims, tag = masked(dst_dims, self.bia_mask), "abx" if dst_mask else ANY
            bia = Tensor("bia", dims, self.bia_dt, tag, bias_fill, runtime_mask=dst_mask & self.bia_mask)
        split, block_size = matmul.blocking(dst_dims, wei_dims)
        reference = partial(_dense, is_raw=wei.raw, weights_dt=self._decompressed_dt)
        if any(self.encoding):
            if self.encoding[2] or all(self.encoding[:2]) or len(dst_dims) > 2 or dst_mask or not src.size * wei.size:
                raise Skip("only one input can be sparse, in a 2-D product of known sizes other than 0")
            src, wei = _encoded(src, self.encoding[0]), _encoded(wei, self.encoding[1])
            reference, split = partial(_sparse, src=src, wei=wei), ()
        needs = [_FEATURES[each.name] for each in self.encoding if each]
        if is_integer(sdt) and wdt == "u8":
            needs.append("a product of integers with u8 weights")
        return Plan(
            Call("matmul", (src, wei, bia, dst)),
            present(src, wei, bia),
            (dst,),
            reference,
            self.attr,
            flops=2 * math.prod(dst_dims) * src_dims[-1],
            split=split,
            block_size=block_size,
            needs=tuple(needs),
            gap=self._gap,
        )

    def _runtime_masks(self) -> tuple[int, int, int]:
        """Those of the source, the weights and the destination."""
        rows = 1 << len(self.shape.src) - 2
        columns, batch = 2 * rows, rows - 1
        src, wei = [mask & (2 * columns - 1) for mask in self.runtime_dims_masks]
        if bool(src & columns) != bool(wei & rows) or src & batch != wei & batch:
            raise Skip(
                "K and each batch size must be runtime dimensions of both the source and the weights, or neither"
            )
        return src, wei, src & (batch | rows) | wei & columns

    @property
    def _terms(self) -> int:
        """The products in one result. A sparse row may hold well over its share."""
        depth = self.shape.src[-1]
        return min([depth, *[int(2 * depth * (1 - each.sparsity)) + 16 for each in self.encoding if each]])

    @property
    def _has_raw_weights(self) -> bool:
        """Whether they can be drawn without zero points: generated ones are small, and a signed source cancels them."""
        zero_point = next((quant for quant in self.attr.zero_points if quant.arg == "wei"), None)
        return not any(self.encoding) and (not zero_point or (zero_point.value is None and self.dt[0] != "u8"))

    @property
    def _decompressed_dt(self) -> str | None:
        """The narrowest type that a kernel may store scaled weights in, where they are narrower than the source."""
        sdt, wdt, _ = self.dt
        if is_integer(sdt) or DTYPES[wdt].bits >= DTYPES[sdt].bits:
            return None
        mode = self.attr.fpmath.partition(":")[0]
        return {"strict": sdt, "tf32": "f16", "any": "bf16"}.get(mode, mode) if sdt == "f32" else sdt

    @property
    def _gap(self) -> str | None:
        """Combinations that oneDNN documents as having no CPU kernel."""
        (sdt, wdt, ddt), attr = self.dt, self.attr
        encodings = {each.name for each in self.encoding if each}
        limits = {
            "oneDNN's packed encoding is for int8 weights on CPUs with AMX": "packed" in encodings,
            "a sparse product takes only plain row-major dense matrices": encodings
            and {self.stag, self.wtag, self.dtag} - {ANY, "ab", "abx"},
            "oneDNN has no CPU kernel for f4": "f4_e2m1" in (sdt, wdt),
            "zero points need integer weights": attr.zero_points and not is_integer(wdt),
            f"integer weights under {sdt} need --attr-fpmath=MODE:true": is_integer(wdt)
            and not is_integer(sdt)
            and not attr.fpmath.endswith(":true"),
            f"oneDNN has no CPU kernel for {sdt}:{wdt}:{ddt}": (is_integer(sdt) and not is_integer(wdt))
            or (is_integer(ddt) and not is_integer(wdt)),
            "on CPU the destination's scale is a single value, or dynamic": any(
                quant.arg == "dst" and quant.policy not in (*SINGLE_VALUED, *DYNAMIC) for quant in attr.scales
            ),
        }
        return next((reason for reason, applies in limits.items() if applies), None)


def _encoded(tensor: Tensor, encoding: Encoding | None) -> Tensor:
    if not encoding:
        return tensor
    count = max(1, int(tensor.size * (1 - encoding.sparsity)))
    if max(count, *tensor.dims) >= 2**31:
        raise Skip(f"{tensor.name} is too large for 32-bit sparse indices")
    return tensor._replace(dims=(count,), tag=ANY, strides=None, sparse=Sparse(encoding.name, tensor.dims))


def _sparse(block: Block, src: Tensor, wei: Tensor) -> Estimate:
    left, right = (
        sparse.matrix(block[each.name], each.sparse.dims) if each.sparse else block[each.name] for each in (src, wei)
    )
    return affine(left @ right, block.get("scales:src"), block.get("scales:wei"), bias=block.get("bia"))


def _dense(block: Block, is_raw: bool, weights_dt: str | None) -> Estimate:
    *batch, rows, columns = block.region

    def factor(name: str, part: Region, subtract: bool) -> matmul.Factor:
        zero_points = block.get(f"zero_points:{name}") if subtract else None
        return matmul.factor(block[name], zero_points, block.get(f"scales:{name}"), part)

    src, wei = factor("src", (*batch, rows, _ALL), False), factor("wei", (*batch, _ALL, columns), is_raw)
    return affine(matmul.scaled_product(src, wei, weights_dt), bias=block.get("bia"))
