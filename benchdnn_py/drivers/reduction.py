"""The reduction driver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Array, Block, Call, Const, Derived, Dims, Fill, Plan, Tensor
from benchdnn_py.drivers.common import prelu_gap
from benchdnn_py.reference import reduction
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS_PAIR, reduced_axes
from benchdnn_py.syntax.values import DT, FLOAT, TAG, choice

_NORMS = ("norm_lp_max", "norm_lp_sum", "norm_lp_power_p_max", "norm_lp_power_p_sum")
_ALG = choice("max", "min", "sum", "mul", "mean", *_NORMS, prefixes=("reduction_",))
_EXACT_UP_TO = 2**23
_PERIOD = 65521  # prime, so that the background lines up with no axis
_BLOCK = 1 << 19  # source elements


@dataclass(frozen=True, kw_only=True)
class Reduction(Problem):
    """Reduces the first shape along the dimensions where the second has size 1."""

    driver = "reduction"
    descriptor = DIMS_PAIR
    examples = (
        "4x16x7x7:4x16x1x1",
        "--alg=max --stag=axb 3x19x5x3:3x1x5x3",
        "--alg=mul 6x40:6x1",
        "--alg=mean --sdt=u8 --ddt=u8 --attr-post-ops=linear:2:1 5x9x30:1x9x1",
        "--alg=norm_lp_sum --p=2 --eps=0.5 8x100:8x1",
    )

    shape: tuple[Dims, Dims]
    sdt: str = option(DT, "f32", "data type of the source")
    ddt: str = option(DT, "f32", "data type of the destination")
    stag: str = option(TAG, "abx", "layout of the source")
    dtag: str = option(TAG, "any", "layout of the destination")
    alg: str = option(_ALG, "sum", "the reduction; the power_p norms leave out the root")
    p: float = option(FLOAT, "1", "the power of a norm")
    eps: float = option(FLOAT, "0", "what a norm adds to its sum of powers, or takes as the least")

    def plan(self) -> Plan:
        dims, dst_dims = self.shape
        axes = reduced_axes(dims, dst_dims)
        if not axes:
            raise UsageError("the shapes are equal, so there is nothing to reduce")
        if self.alg in _NORMS and (is_integer(self.sdt) or self.p < 1):
            raise Skip("a norm needs a floating-point source and p >= 1")
        if self.alg in ("max", "min") and any(dims[axis] == 0 for axis in axes):
            raise Skip(f"an empty axis has no {self.alg}")
        terms = max(1, math.prod(dims[axis] for axis in axes))
        src = Tensor("src", dims, self.sdt, self.stag, self._fill(terms))
        dst = Tensor("dst", dst_dims, self.ddt, self.dtag)

        def reference(block: Block) -> Estimate:
            return reduction.reduce(self.alg, block["src"], axes, self.p, self.eps)

        call = Call("reduction", (Const(f"reduction_{self.alg}"), src, dst, self.p, self.eps))
        split, size = tuple(range(len(dims))), max(1, _BLOCK // terms)
        return Plan(call, (src,), (dst,), reference, self.attr, src.size, split, size, gap=prelu_gap(self.attr))

    def _fill(self, terms: int) -> Fill | Derived:
        """Sums are exact in any order, and fit the destination."""
        if self.alg in ("max", "min", "mul"):
            return lambda _: _planted(self.alg, *self.shape, is_signed=self.sdt != "u8")
        power = self.p if self.alg in _NORMS else 1
        room = _EXACT_UP_TO if self.alg == "mean" else min(_EXACT_UP_TO, DTYPES[self.ddt].highest / 4)
        limit = int(max(2, min(160 if self.sdt == "u8" else 100, (room / terms) ** (1 / power))))
        density = min(1.0, 2 * room / terms * limit**-power)
        # Mostly positive, so that a mean stays away from 0.
        return Fill(range(-(limit // 2), limit + 1), density=2.0 ** math.floor(math.log2(max(density, 2**-14))))


def _planted(alg: str, dims: Dims, dst_dims: Dims, is_signed: bool) -> Array:
    """A background in which a few elements, at other places for each output, decide the result."""
    random = np.random.default_rng(0)
    plants: list[Sequence[int]]
    if alg == "mul":
        background, plants = [1, -1] if is_signed else [1], [[1, 2], [1, 2], [3, 5, 7]]
    elif alg == "max":  # results below 0 show a maximum that starts from 0
        background, plants = ([-100, -90, -80], [range(-40, 80)]) if is_signed else ([1, 5, 9], [range(10, 200)])
    else:
        background, plants = [100, 110, 120 if is_signed else 200], [range(-40 * is_signed, 80)]
    size = math.prod(dims)
    values = np.resize(random.choice(np.array(background, np.float32), min(size, _PERIOD)), size).reshape(dims)
    for levels in plants if size else ():
        kept = np.indices(dst_dims, sparse=True)
        place = [
            at if out == full else random.integers(full, size=dst_dims)
            for at, out, full in zip(kept, dst_dims, dims, strict=True)
        ]
        values[tuple(place)] = random.choice(levels, dst_dims)
    return values
