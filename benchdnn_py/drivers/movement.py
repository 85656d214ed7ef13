"""What the drivers that move and convert data share: reorder, concat, sum, shuffle and zeropad."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from benchdnn_py.core.dtypes import DTYPES, INT8, is_integer
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims, Fill, Tensor
from benchdnn_py.core.tags import ANY, LETTERS, for_rank
from benchdnn_py.syntax.descriptors import parse_dims, show_dims
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import DT, TAG, Codec, joined

T = TypeVar("T")

_BEYOND_INTEGERS = (-3e9, -(2.0**31), -70001.0, 70001.0, 2.0**31, 3e9)  # x86 converts an overflow to -2^31


def _parse_strides(text: str) -> tuple[Dims, ...]:
    if text.count(":") != 1:
        raise UsageError(f"{text!r} does not fit [SRC]:[DST]; the colon is needed even if one side is empty")
    return tuple(parse_dims(part) if part else () for part in text.split(":"))


STRIDE_PAIR = Codec(_parse_strides, "[AxB...]:[AxB...]", lambda strides: ":".join(map(show_dims, strides)))


def per_source(item: Codec, default: str, help: str, name: str = "") -> Any:
    """An option with one value for all sources, or one for each."""
    codec = joined(item)

    def parse(text: str) -> tuple[Any, ...]:
        values = codec.parse(text)
        return values[:1] if len(set(values)) == 1 else values

    return option(codec._replace(parse=parse), default, help, name=name)


def for_each_source(name: str, values: Sequence[T], count: int) -> Sequence[T]:
    if len(values) not in (1, count):
        raise UsageError(f"--{name} has {len(values)} values for {count} sources; give one for all, or one for each")
    return [values[0]] * count if len(values) == 1 else values


@dataclass(frozen=True, kw_only=True)
class Merging(Problem):
    """Several sources and one destination, which may be left to the library."""

    sdt: Any = None  # each driver declares its own; this keeps its place among the options
    ddt: str = option(DT, "f32", "type of the destination, if --dtag is given")
    stag: tuple[str, ...] = per_source(TAG, "abx", "layout of all sources, or of each")
    dtag: str = option(TAG, "undef", "layout of the destination; undef leaves its type to the library too")

    def __post_init__(self) -> None:
        if self.dtag == "undef":
            object.__setattr__(self, "ddt", "f32")  # it has no effect, so it must not tell problems apart

    def source_tags(self, count: int) -> Sequence[str]:
        if ANY in self.stag:
            raise UsageError("--stag must name the layout of every source; any leaves it open")
        return for_each_source("stag", self.stag, count)

    def destination(self, dims: Dims, first_dt: str) -> tuple[Tensor, Dims]:
        """The output and its likely order in memory. Left to itself, the library follows the first source."""
        dst = Tensor("dst", dims, first_dt) if self.dtag == "undef" else Tensor("dst", dims, self.ddt, self.dtag)
        return dst, reading_order(self.stag[0] if dst.tag == ANY else dst.tag, len(dims))

    def given(self, dst: Tensor) -> Tensor | None:
        """What the library is told of the output."""
        return None if self.dtag == "undef" else dst


def require_axis(axis: int, dims: Dims) -> None:
    if axis >= len(dims):
        raise UsageError(f"--axis={axis} does not fit a shape of {len(dims)} dimensions; axes count from 0")


@lru_cache(maxsize=4096)
def reading_order(tag: str, rank: int) -> Dims:
    """The axes of an output as NumPy reads it, outermost first. A blocked one is unpacked in logical order."""
    letters = for_rank(tag, rank)
    is_plain = sorted(letters) == list(LETTERS[:rank])
    return tuple(map(LETTERS.index, letters)) if is_plain else tuple(range(rank))


@lru_cache(maxsize=256)
def conversion_fill(sdt: str, ddt: str) -> Fill:
    """Values that `ddt` has to round, ties among them, and some that saturate it."""
    if sdt in INT8:
        return Fill(range(-128, 256 if sdt == "u8" else 128))
    if DTYPES[sdt].bits < 8:
        return Fill(range(-16, 33), 1 if is_integer(sdt) else 0.5)
    if is_integer(ddt):
        step = 1 if is_integer(sdt) else 0.25
        limit = 300 if DTYPES[ddt].bits >= 8 else 20
        beyond = [value for value in _BEYOND_INTEGERS if abs(value) <= max(DTYPES[sdt].highest, -DTYPES[sdt].lowest)]
        return Fill(
            (*(level * step for level in range(-int(limit / step), int(limit / step), 1 + limit // 50)), *beyond)
        )
    # 13 bits are more than bf16 and f16 hold, and leave room for exact products with a scale.
    return Fill.within(8191, 1 if is_integer(sdt) else 2.0**-10 if DTYPES[ddt].bits <= 8 else 2.0**-6)


@lru_cache(maxsize=256)
def conversion_gap(sdt: str, ddt: str) -> str | None:
    """The pairs of types that oneDNN has no reorder for. Its fallbacks for concat and sum are reorders too."""
    pair = {sdt, ddt}
    if any(DTYPES[dt].bits < 8 for dt in pair):
        return "oneDNN's CPU reorders take a 4-bit type only in some layouts, with a float on the other side"
    is_limited = any(dt == "f16" or dt.startswith(("f8", "e8")) for dt in pair)
    if pair == {"bf16", "s32"} or (is_limited and "f32" not in pair and sdt != ddt):
        return f"oneDNN has no general CPU conversion from {sdt} to {ddt}"
    return None
