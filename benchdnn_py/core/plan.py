"""A primitive as plain data: what drivers declare, and what the engine and the checker consume."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from benchdnn_py.core.attr import NO_ATTR, Attr
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.tags import for_rank

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any

Dims = tuple[int, ...]
Region = tuple[slice, ...]


class Fill(NamedTuple):
    """Seeded draws of `step` times a nonzero level. Unsigned types take the positive levels only."""

    levels: range | tuple[float, ...]
    step: float = 1.0
    density: float = 1.0  # the other elements are zero

    @staticmethod
    def within(limit: int, step: float = 1.0, density: float = 1.0) -> Fill:
        return Fill(range(-limit, limit + 1), step, density)


Derived = Callable[[Mapping[str, Array]], Array]  # computes an input from the inputs listed before it


class Sparse(NamedTuple):
    encoding: str
    dims: Dims


class Tensor(NamedTuple):
    """One execution argument. It owns no memory."""

    name: str  # src, wei, diff_dst, scales:src, post_op2...: see dnnl/arguments.py
    dims: Dims
    dt: str
    tag: str = "any"
    fill: Fill | Derived | None = None
    order: Dims | None = None  # memory order, outermost axis first, that the reference reads fastest
    shape: Dims | None = None  # the dims that the reference sees, such as (1, C, 1, 1) for a bias
    whole: bool = False  # every block of the reference gets all of this input, or gives a term of this output
    oc_mask: int = 2  # what the per_oc policy means for this tensor
    strides: Dims | None = None  # in place of the tag
    coarse: bool = False  # one element stands for a run of the first output's, and is cut with it
    groups: Dims | None = None  # the reference sees each element repeated this often along each axis
    sparse: Sparse | None = None  # the matrix whose nonzero values this vector holds
    telling: float = 0.01  # the share of an output that a good fill keeps from being zero, saturated or not finite
    raw: bool = False  # the reference applies its zero points and groups itself, and takes rows that overlap
    runtime_mask: int = 0  # dimensions that the primitive learns only when it runs
    timing_fill: Fill | None = None  # in place of a fill whose extremes would slow a kernel down

    @property
    def diff(self) -> Tensor:
        return self._replace(name=f"diff_{self.name}")

    @property
    def size(self) -> int:
        return math.prod(self.dims)

    @property
    def nbytes(self) -> int:
        return self.size * DTYPES[self.dt].bits // 8


class Const(NamedTuple):
    """An enumerator of the C API, without its dnnl_ prefix."""

    name: str


ENGINE = Const("engine")  # only for constructors that do not take the engine first


class Call(NamedTuple):
    """dnnl_<function>_primitive_desc_create, with the arguments between the engine and the attributes.

    A Tensor stands for its descriptor, a list of Tensors for an array of them, a Plan for its primitive
    descriptor, None for NULL, and a tuple of numbers for a C array.
    """

    function: str
    args: tuple[Any, ...]


ZERO_PAD = Call("zero_pad", ())  # no primitive: a plain function that clears the padding of dst


class Block(dict[str, Array]):
    """The inputs of one region of the output: f32 arrays by tensor name, with zero points subtracted."""

    region: Region


Reference = Callable[[Block], Any]  # gives an array or an Estimate, or a dict of them by output name


@dataclass
class Plan:
    """The reference applies input scales and bias. Post-ops, the output's quantization and rounding are shared."""

    call: Call
    reads: tuple[Tensor, ...]
    writes: tuple[Tensor, ...]  # attributes act on the first
    reference: Reference
    attr: Attr = NO_ATTR
    flops: float = 0
    # Axes of the first output along which the reference may be cut into blocks. A tensor of the same rank is
    # cut with it wherever the sizes agree, unless it is marked whole.
    split: Dims = ()
    block_size: int = 1 << 16  # output elements; the default keeps an elementwise block in the L2 cache
    forward: Plan | None = None  # runs first if the library wants its workspace, or an input has no fill
    inplace: Mapping[str, str] = field(default_factory=dict)  # output -> the input whose memory it shares
    intermediate: Tensor | None = None  # what a fused depthwise convolution reads
    recalls: tuple[Tensor, ...] = ()  # inputs of the forward pass that only the reference reads
    unspecified: tuple[str, ...] = ()  # outputs that the library wants memory for but does not define
    kept_bytes: int = 0  # what the reference holds beyond its inputs and outputs
    setters: tuple[Call, ...] = ()  # further attribute functions, by their whole symbol
    needs: tuple[str, ...] = ()  # features that older releases lack, as named in dnnl/features.py
    gap: str | None = None  # a documented limit of oneDNN that makes a refusal a skip

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        return {tensor.name: tensor for tensor in (*self.reads, *self.writes)}

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.reads, *self.writes))

    def validate(self) -> None:
        """Raise UsageError if a tag does not fit its tensor, or a tensor is beyond any machine."""
        for tensor in self.tensors.values():
            for_rank(tensor.tag, len(tensor.dims))
            if tensor.size >= 2**60:
                raise UsageError(f"{tensor.name} would have {tensor.size:.3g} elements, more than 64 bits can address")

    @property
    def work(self) -> float:
        """Rough cost in operations, for time-outs and scheduling."""
        return self.flops + 20 * self.nbytes


def present(*tensors: Tensor | None) -> tuple[Tensor, ...]:
    return tuple(tensor for tensor in tensors if tensor is not None)


def channels_last(rank: int) -> Dims:
    return (0, *range(2, rank), 1)


def along(axis: int, dims: Dims) -> Dims:
    """The shape that broadcasts a vector along `axis` of `dims`."""
    return tuple(size if index == axis else 1 for index, size in enumerate(dims))
