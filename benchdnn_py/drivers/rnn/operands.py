"""The tensors of a recurrent network: their types, layouts, quantization and fills."""

import itertools
import math
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchdnn_py.core.dtypes import INT8
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array, Dims, Fill, Tensor
from benchdnn_py.core.tags import ANY, for_rank
from benchdnn_py.reference.stepwise import Storage


class Types(NamedTuple):
    state: str  # src_iter and dst_iter
    data: str  # src_layer, and what the cells pass on
    wei: str
    dst: str
    other: str = "f32"  # the bias and an LSTM's cell state


CONFIGURATIONS = {
    **{dt: Types(dt, dt, dt, dt, dt) for dt in ("f32", "bf16", "f16")},
    **{f"{dt}f32": Types(dt, dt, dt, dt) for dt in ("bf16", "f16")},
    **{
        f"{state}{dt}{state}{dst}": Types(state, dt, "s8", dst)
        for dt in ("u8", "s8")
        for state in (dt, "f32")
        for dst in (dt, "f32")
    },
}
# [-1, 1] takes half of a byte's range: the sum of two directions still fits, and no pair of products overflows s16.
QUANTIZED = {"u8": Storage("u8", 64, 64), "s8": Storage("s8", 64, 0)}
_MOST_SCALES = 1 << 20

# Data and gradients are mostly positive, so that the long sums in the weights' gradients do not cancel.
GRADIENT = Fill(range(-4, 17), 1 / 16)
CENTRED = Fill.within(12, 1 / 16)
LINEAR_BIAS = Fill((*range(-20, -11), *range(12, 21)), 1 / 16)  # near 1, or products of linear gates would vanish
PEEPHOLE = Fill.within(4, 1 / 16)
ATTENTION = Fill(range(1, 13), 1 / 16)
_DATA = {"u8": Fill(range(32, 129)), "s8": Fill(range(-32, 65)), "f32": Fill(range(-128, 257), 1 / 256)}

# A column of weights has three entries, whose magnitudes add up to less than 1 over both matrices of a layer. Errors
# then shrink from step to step and from layer to layer, so the bound on them is as tight at the end as at the start.
_ENTRIES = 3
_OVERLAP_FROM = 1 << 19  # elements of a matrix
_SIXTEENTHS = {"wei_layer": (-3, -2, 2, 3), "wei_iter": (-2, -1, 1, 2), "wei_projection": (-6, -4, 4, 5)}


def data_fill(dt: str) -> Fill:
    return _DATA.get(dt, Fill(range(-32, 65), 1 / 64))


@lru_cache(maxsize=64)
def weight_scales(policy: str, columns: int) -> tuple[float, ...]:
    """Powers of two, which keep the weights whole. They repeat at a period that no vector length divides."""
    if policy == "common":
        return (64,)
    if columns > _MOST_SCALES:
        raise UsageError(f"{columns:,} scales of weights are more than the limit of {_MOST_SCALES:,}")
    return tuple(itertools.islice(itertools.cycle((64, 32, 128, 128, 16, 64, 16)), columns))


def weights(name: str, dims: Dims, dt: str, tag: str, policy: str) -> Tensor:
    def fill(_: object) -> Array:
        values = (_cached_matrices if math.prod(dims) < 1 << 16 else _matrices)(name, dims)
        return values * np.array(weight_scales(policy, values.shape[-1]), np.float32) if dt in INT8 else values

    return Tensor(name, dims, dt, tag, fill)


def _matrices(name: str, dims: Dims) -> Array:
    """The rows of a large one overlap in memory: its columns are those of a narrow one, turned further and further."""
    count, rows, columns = dims[0] * dims[1], dims[2], math.prod(dims[3:])
    width = -(-rows // _ENTRIES) | 1  # enough to use every row, and no multiple of a vector's length
    if rows * columns < _OVERLAP_FROM or columns < 2 * width:
        return _sparse(name, count, rows, columns)
    narrow = _sparse(name, count, rows, width).reshape(count, -1)
    return sliding_window_view(np.pad(narrow, ((0, 0), (0, columns)), "wrap"), columns, 1)[:, : rows * width : width]


def _sparse(name: str, matrices: int, rows: int, columns: int) -> Array:
    """Rows take turns in random order, so that every input channel counts and none counts much more than another."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    turns = np.tile(np.arange(rows), (matrices, -(-_ENTRIES * columns // rows), 1))
    chosen = random.permuted(turns, axis=2).reshape(matrices, -1)[:, : _ENTRIES * columns]
    values = np.zeros((matrices, rows, columns), np.float32)
    places = np.arange(matrices)[:, None], chosen, np.arange(_ENTRIES * columns) // _ENTRIES
    values[places] = random.choice(_SIXTEENTHS[name], chosen.shape) / 16
    return values


_cached_matrices = lru_cache(maxsize=128)(_matrices)


def with_gaps(tensor: Tensor) -> Tensor:
    """One spare element after each row of a state, or after each outermost slice of a sequence."""
    rank = len(tensor.dims)
    tag = for_rank("abx" if tensor.tag in (ANY, "undef") else tensor.tag, rank)
    if len(tag) != rank:
        raise UsageError(f"--trivial-strides=false needs a tag with no blocks, not {tag}")
    strides, stride = [0] * rank, 1
    for position, letter in enumerate(reversed(tag)):
        axis = ord(letter) - ord("a")
        strides[axis] = stride = stride + (position == (1 if rank == 4 else 2))
        stride *= tensor.dims[axis]
    return tensor._replace(strides=tuple(strides))
