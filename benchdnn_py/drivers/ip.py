"""The inner product driver."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchdnn_py.core.plan import Array, Block, Call, Dims, Plan, along, present
from benchdnn_py.drivers.common import is_forward, prop_kind
from benchdnn_py.drivers.weighted import Weighted, scaled
from benchdnn_py.reference import matmul
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.descriptors import Descriptor, pair_reader, required, shown_letters, spatial_letters
from benchdnn_py.syntax.dialect import Dialect

_read = pair_reader("mb ic id ih iw oc")


class Layer(NamedTuple):
    mb: int
    ic: int
    spatial: Dims
    oc: int


def _parse(text: str, dialect: Dialect) -> tuple[Layer, str]:
    numbers, name = _read(text)
    required(numbers, "ic", "oc")
    written = "".join(letter for letter in "dhw" if numbers.get(f"i{letter}"))
    letters = "ww" if written == "w" and dialect < (1, 0) else spatial_letters(written, dialect)
    spatial = tuple(numbers[f"i{letter}"] for letter in letters)
    return Layer(numbers.get("mb", 2), numbers["ic"], spatial, numbers["oc"]), name


def _show(layer: Layer, canonical: bool) -> str:
    spatial = "".join(f"i{letter}{size}" for letter, size in shown_letters(layer.spatial, canonical))
    return f"mb{layer.mb}" * (canonical or layer.mb != 2) + f"ic{layer.ic}{spatial}oc{layer.oc}"


def _columns(layer: Layer) -> dict[str, Any]:
    spatial = dict(zip(("id", "ih", "iw"), (1, 1, 1, *layer.spatial)[-3:], strict=True))
    return {"mb": layer.mb, "oc": layer.oc, "ic": layer.ic, **spatial}


@dataclass(frozen=True, kw_only=True)
class Ip(Weighted):
    """Inner product, also called a fully connected layer."""

    driver = "ip"
    descriptor = Descriptor(
        _parse,
        _show,
        "[mbN]icN[idN][ihN][iwN]ocN[nNAME]. Only iw is 1-D, only ih a square, only id a cube; mb is 2.",
        _columns,
        lambda layer, mb: layer._replace(mb=mb),
    )
    examples = (
        "mb5ic16ih3oc20",
        "--dir=FWD_I --dt=u8:s8:u8 --attr-scales=wei:per_oc --attr-post-ops=sum+relu mb4ic144oc17",
        "--dir=BWD_D --stag=axb mb3ic8iw5oc19",
        "--dir=BWD_WB mb9ic5id2oc17",
    )

    shape: Layer

    def plan(self) -> Plan:
        mb, ic, spatial, oc = self.shape
        depth = ic * math.prod(spatial)
        src, wei, bia, dst = self.operands((mb, ic, *spatial), (oc, ic, *spatial), (mb, oc), None, (depth, oc, mb))
        src, wei, diff_dst = (tensor._replace(whole=True, order=None) for tensor in (src, wei, dst.diff))
        wei = wei._replace(raw=not self.attr.zero_points)
        if is_forward(self.dir):
            call = Call("inner_product_forward", (prop_kind(self.dir), src, wei, bia, dst))
            plan, sides = Plan(call, present(src, wei, bia), (dst,), _forward), (mb, oc, depth)
        elif self.dir == "BWD_D":
            diff_src = src.diff._replace(whole=False)
            call = Call("inner_product_backward_data", (diff_src, wei, diff_dst, None))
            plan, sides = Plan(call, (diff_dst, wei), (diff_src,), _backward_data), (mb, depth, oc)
        else:
            diff_wei = wei.diff._replace(whole=False)
            diff_bia = bia.diff._replace(shape=along(0, wei.dims)) if bia else None
            call = Call("inner_product_backward_weights", (src, diff_wei, diff_bia, diff_dst, None))
            plan, sides = Plan(call, (src, diff_dst), present(diff_wei, diff_bia), _backward_weights), (oc, depth, mb)
        # A cut along the input channels would judge the bias's gradient once for each piece.
        plan.split = (0,) if len(plan.writes) > 1 else (0, 1) if sides[0] >= sides[1] else (1, 0)
        plan.attr, plan.gap = self.attr, self.gap
        plan.block_size, plan.flops = matmul.block_size(*sides), 2 * mb * oc * depth
        return plan


def _flat(values: Array) -> Array:
    return values.reshape(len(values), math.prod(values.shape[1:]))


def _forward(block: Block) -> Estimate:
    images, channels = block.region
    return scaled(matmul.product(_flat(block["src"][images]), _flat(block["wei"][channels]).T), block)


def _contracted(left: Array, right: Array) -> Array:
    """The sum over the first axis of both."""
    return matmul.product(left.T, _flat(right)).reshape(left.shape[1], *right.shape[1:])


def _backward_data(block: Block) -> Array:
    return _contracted(block["diff_dst"][block.region[0]].T, block["wei"][:, block.region[1]])


def _backward_weights(block: Block) -> dict[str, Array]:
    diff_dst = block["diff_dst"][:, block.region[0]]
    diff_wei = _contracted(diff_dst, block["src"][:, block.region[1]])
    return {"diff_wei": diff_wei, "diff_bia": diff_dst.sum(0).reshape(along(0, diff_wei.shape))}
