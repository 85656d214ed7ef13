"""What batch, layer and group normalization share: flags, tensors, fills and the plan."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchdnn_py.core import parallel
from benchdnn_py.core.attr import Attr
from benchdnn_py.core.dtypes import INT8, is_integer
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Array, Block, Call, Const, Dims, Fill, Plan, Tensor, along
from benchdnn_py.drivers.balanced import balanced
from benchdnn_py.drivers.common import direction, inplace, is_forward, overwriting, prelu_gap, prop_kind
from benchdnn_py.reference.attributes import affine
from benchdnn_py.reference.eltwise import relu
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.reference.normalization import Norm, through_relu
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, Codec, joined

# In the order of their bits in dnnl_normalization_flags_t.
_FLAGS = {"G": "global statistics", "C": "scale", "H": "shift", "R": "ReLU", "A": "add, then ReLU", "M": "RMS norm"}
_INPUTS = ("src", "diff_dst", "mean", "variance", "scale", "shift")
_DIFF_DST = Fill.within(15, 0.125)
_SHIFT = Fill.within(16, 0.1)  # off the grid of the other inputs, so that few results cancel to 0


def flags(letters: str) -> Any:
    """The --flags option."""

    def parse(text: str) -> str:
        if unknown := set(text.upper()) - set(letters):
            raise UsageError(f"{min(unknown)!r} is not a flag; expected any of {', '.join(letters)}")
        return "".join(letter for letter in letters if letter in text.upper())

    meanings = "; ".join(f"{letter}: {_FLAGS[letter]}" for letter in letters)
    return option(Codec(parse, "".join(f"[{letter}]" for letter in letters)), "", meanings)


def types() -> Any:
    """The --dt option, where source and destination may differ."""
    return option(joined(DT, 2, "DT|SRC:DST"), "f32", "data types")


def typed_gap(dt: tuple[str, str], attr: Attr) -> str | None:
    """A plan's `gap`, for layer and group normalization."""
    if (attr.scales or attr.oscale) and not INT8 & set(dt):
        return "a normalization takes scales only with an int8 source or destination"
    return "a normalization takes no sum post-op" if attr.sum else prelu_gap(attr)


class Operands(NamedTuple):
    src: Tensor
    dst: Tensor
    statistic: Tensor  # its shape broadcasts against the data, or if coarse has one entry per group of channels
    axes: Dims  # that each statistic runs over
    channel_axis: int
    eps: float
    scale_dt: str = "f32"
    diff_src_tag: str | None = None  # the source's by default


# Given "forward" or "backward", the arguments up to the data tensors, and those from eps on.
Constructor = Callable[[str, tuple[Any, ...], tuple[Any, ...]], Call]


@dataclass(frozen=True, kw_only=True)
class Normalization(Problem):
    dir: str = direction("FWD_D", "FWD_I", "BWD_D", "BWD_DW")
    inplace: bool = inplace()

    def planned(self, call: Constructor, operands: Operands, letters: str, attr: Attr, **settings: Any) -> Plan:
        """`letters` are the flags, and `settings` further fields of the plan."""
        src, dst, statistic, axes, channel_axis, eps, scale_dt, diff_src_tag = operands
        src_fill, mean_fill, variance_fill, scale_fill = _fills(src.dt, dst.dt, bool(attr.scales or attr.oscale))
        # A backward pass takes any statistics, unless a ReLU ties it to its forward pass.
        are_drawn = "G" in letters or not (is_forward(self.dir) or "R" in letters)
        src = src._replace(fill=src_fill if are_drawn else lambda _: balanced(src, axes, statistic.size))
        statistics = (
            statistic._replace(name="mean", fill=mean_fill if are_drawn else None),
            statistic._replace(name="variance", fill=variance_fill if are_drawn else None),
        )["M" in letters :]
        vector = Tensor(
            "scale", (src.dims[channel_axis],), scale_dt, "a", scale_fill, None, along(channel_axis, src.dims)
        )
        scale = (vector,) if "C" in letters else ()
        shift = (vector._replace(name="shift", fill=_SHIFT),) if "H" in letters else ()
        ending = eps, sum(1 << bit for bit, letter in enumerate(_FLAGS) if letter in letters)
        reference = _Reference(operands, letters, wants_vectors=self.dir == "BWD_DW" and bool(scale or shift))
        # A block holds at least one statistic's elements, in about six f32 arrays.
        settings["kept_bytes"] = 24 * src.size // max(1, statistic.size // len(parallel.CPUS))
        forward = Plan(
            call("forward", (prop_kind(self.dir), src, dst), ending),
            (src, *(statistics if "G" in letters else ()), *scale, *shift),
            (dst, *(() if "G" in letters or self.dir == "FWD_I" else statistics)),
            reference.forward,
            **settings,
        )
        if is_forward(self.dir):
            forward.attr, forward.inplace = attr, overwriting(self.inplace, dst, src)
            return forward
        diff_dst = dst.diff._replace(fill=_DIFF_DST, order=src.order)
        diff_src = src.diff._replace(tag=diff_src_tag or src.tag)
        vectors = tuple(each.diff._replace(whole=channel_axis in axes) for each in (*scale, *shift))
        kind = Const("backward" if self.dir == "BWD_DW" else "backward_data")
        return Plan(
            call("backward", (kind, diff_src, diff_dst, src), (*ending, forward)),
            (src, diff_dst, *statistics, *scale),
            (diff_src, *(vectors if self.dir == "BWD_DW" else ())),
            reference.backward,
            attr,
            forward=forward,
            recalls=shift if "R" in letters else (),
            unspecified=tuple(each.name for each in vectors if self.dir == "BWD_D"),
            inplace=overwriting(self.inplace, diff_src, diff_dst),
            **settings,
        )


@memoised
def _fills(sdt: str, ddt: str, is_scaled: bool) -> tuple[Fill, Fill, Fill, Fill]:
    """For src, mean, variance and scale, where the statistics are inputs. Unscaled results span a byte."""
    gain = 16 if ddt in INT8 and not is_scaled else 1
    unit = 32 if is_integer(sdt) else 1
    src = Fill.within(160 if sdt == "u8" else 100) if is_integer(sdt) else Fill.within(1023, 2.0**-9)
    # No mean equals an input, so that no result is 0 by cancellation.
    mean = Fill(range(-31, 32, 2), unit / 64)
    variance = Fill(range(2, 33), unit**2 / 8 / (gain if is_integer(sdt) else 1) ** 2)
    return src, mean, variance, Fill.within(16, 0.125 * (1 if is_integer(sdt) else gain))


class _Reference(NamedTuple):
    operands: Operands
    letters: str
    wants_vectors: bool

    def forward(self, block: Block) -> dict[str, Estimate]:
        norm, (src, _, *others) = self._prepared(block)
        found = self._restored(norm.forward(src, *others))
        dst = affine(found["dst"], block.get("scales:src"))
        return found | {"dst": relu(dst, 0.0) if "R" in self.letters else dst}

    def backward(self, block: Block) -> dict[str, Estimate]:
        norm, (src, diff_dst, mean, variance, scale, shift) = self._prepared(block)
        if "R" in self.letters:
            diff_dst = through_relu(diff_dst, norm.forward(src, mean, variance, scale, shift)["dst"])
        axis, is_grouped = self.operands.channel_axis, self.operands.statistic.coarse
        shared = tuple(each for each in range(src.ndim) if not axis <= each <= axis + is_grouped)
        found = self._restored(
            norm.backward(
                src, diff_dst, mean, variance, scale, shared * self.wants_vectors, is_fixed="G" in self.letters
            )
        )
        if is_grouped and self.wants_vectors:  # the block's term of the whole vector
            channels, dims = block.region[1], self.operands.src.dims
            around = [(0, 0), (channels.start, dims[1] - channels.stop), *[(0, 0)] * (len(dims) - 2)]
            for name in ("diff_scale", "diff_shift") * (channels.stop - channels.start < dims[1]):
                found[name] = found[name].rearranged(lambda values: np.pad(values, around))
        return found

    def _prepared(self, block: Block) -> tuple[Norm, list[Any]]:
        """The block's _INPUTS, None where absent. Groups become an axis of their own, before the channels of each."""
        src, _, statistic, axes, _, eps, *_ = self.operands
        inputs = [block.get(name) for name in _INPUTS]
        if not statistic.coarse:
            return Norm(axes, eps, is_centred="M" not in self.letters), inputs
        groups = block["src"].shape[1] * statistic.dims[1] // src.dims[1]
        grouped = [
            None if each is None else each.reshape(len(each), groups, each.shape[1] // groups, *each.shape[2:])
            for each in inputs
        ]
        return Norm(tuple(axis + 1 for axis in axes), eps), grouped

    def _restored(self, found: dict[str, Estimate]) -> dict[str, Estimate]:
        if not self.operands.statistic.coarse:
            return found
        return {name: each.rearranged(_ungrouped) for name, each in found.items()}


def _ungrouped(values: Array) -> Array:
    batch, groups, channels, *spatial = values.shape
    return values.reshape(batch, groups * channels, *spatial)
