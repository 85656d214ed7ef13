"""Convolution and its two gradients, as matrix products over unfolded windows.

Data is (N, C, *spatial) and weights are (G, OC/G, IC/G, *kernel). Any memory order works; channels last is fastest.
"""

import itertools
import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from benchdnn_py.core import parallel
from benchdnn_py.core.plan import Array, Dims, channels_last
from benchdnn_py.core.regions import regions
from benchdnn_py.core.window import Window

_PIXELS = 512  # rows of a matrix product, below which BLAS spends its time packing the weights
_CACHED = 1 << 18  # elements


def weights_order(rank: int, grouped: bool) -> Dims:
    """The memory order (kernel, ic, g, oc), in which the weights already are the matrices."""
    return (*range(3, rank), 2, 0, 1) if grouped else (*range(2, rank), 1, 0)


def block_pixels(window: Window, ic: int, oc: int, groups: int) -> int:
    """How many output positions to compute at once."""
    unfolded = ic * math.prod(axis.kernel for axis in window) if groups < ic else ic
    return max(_PIXELS if groups < ic else 1, _CACHED // (unfolded + oc))


def windows(data: Array, window: Window, padding: float = 0) -> Array:
    """A view (N, *output, *kernel, C) of what each output position reads."""
    data = data.transpose(channels_last(data.ndim))
    spans = [(axis.output - 1) * axis.stride + axis.extent for axis in window]
    starts = [max(0, -axis.pad) for axis in window]
    stops = [max(start, min(a.input, span - a.pad)) for a, span, start in zip(window, spans, starts, strict=True)]
    used = data[(slice(None), *map(slice, starts, stops))]
    if list(used.shape[1:-1]) != spans:
        padded = np.full((len(data), *spans, data.shape[-1]), padding, data.dtype)
        inside = [slice(max(0, a.pad), max(0, a.pad) + size) for a, size in zip(window, used.shape[1:], strict=False)]
        padded[(slice(None), *inside)] = used
        used = padded
    steps = list(zip(window, used.strides[1:-1], strict=True))
    return as_strided(
        used,
        (len(data), *(axis.output for axis in window), *(axis.kernel for axis in window), data.shape[-1]),
        (
            used.strides[0],
            *(s * a.stride for a, s in steps),
            *(s * (a.dilation + 1) for a, s in steps),
            used.strides[-1],
        ),
    )


def forward(src: Array, wei: Array, window: Window) -> Array:
    groups, oc, ic = wei.shape[:3]
    view = windows(src, window)
    pixels = view.shape[: len(window) + 1]
    if oc == ic == 1:
        taps = list(range(10, 10 + len(window)))
        dst = np.einsum(view, [..., *taps, 0], wei[:, 0, 0], [0, *taps], [..., 0], order="C")
    else:
        dst = np.empty((*pixels, groups * oc), src.dtype)
        np.matmul(_unfolded(view, groups), _matrices(wei), out=_by_group(dst, groups))
    return _channels_second(dst)


def backward_data(diff_dst: Array, wei: Array, window: Window) -> Array:
    groups, oc, ic = wei.shape[:3]
    diff_dst = diff_dst.transpose(channels_last(diff_dst.ndim))
    diff_src = np.zeros((len(diff_dst), *(axis.input for axis in window), groups, ic), diff_dst.dtype)
    if not oc == ic == 1:
        columns = _by_group(diff_dst, groups) @ _matrices(wei).transpose(0, 2, 1)
        columns = np.moveaxis(columns.reshape(groups, *diff_dst.shape[:-1], *wei.shape[3:], ic), 0, -2)
    for tap in itertools.product(*(range(axis.kernel) for axis in window)):
        outputs, inputs = zip((slice(None),) * 2, *map(lambda axis, k: axis.tap(k), window, tap), strict=True)
        if oc == ic == 1:
            diff_src[(*inputs, ..., 0)] += diff_dst[outputs] * wei.T[tap[::-1]][0, 0]
        else:
            diff_src[inputs] += columns[(*outputs, *tap)]
    return _channels_second(diff_src.reshape(*diff_src.shape[:-2], groups * ic))


def backward_weights(src: Array, diff_dst: Array, window: Window, groups: int) -> Array:
    ic, oc = src.shape[1] // groups, diff_dst.shape[1] // groups
    kernel = [axis.kernel for axis in window]
    size = block_pixels(window, src.shape[1], diff_dst.shape[1], groups) * diff_dst.shape[1]
    blocks = regions(diff_dst.shape, (0, *range(2, src.ndim)), size)

    def share(first: int) -> Array:
        total = np.zeros((groups, math.prod(kernel) * ic, oc), src.dtype)
        for region in blocks[first :: len(parallel.CPUS)]:
            view = windows(src[region[0]], tuple(map(lambda axis, part: axis.for_outputs(part), window, region[2:])))
            gradient = diff_dst[region].transpose(channels_last(src.ndim))
            if oc == ic == 1:
                pixels = list(range(1, src.ndim))
                total += (
                    np.einsum(view, [*pixels, ..., 0], gradient, [*pixels, 0], [..., 0])
                    .reshape(-1, groups)
                    .T[..., None]
                )
            else:
                total += _unfolded(view, groups).transpose(0, 2, 1) @ _by_group(gradient, groups)
        return total

    total, *others = parallel.each(share, range(min(len(blocks), len(parallel.CPUS))))
    for other in others:
        total += other
    return np.moveaxis(total.reshape(groups, *kernel, ic, oc), (-1, -2), (1, 2))


def _unfolded(view: Array, groups: int) -> Array:
    """(G, pixels, kernel * IC/G)"""
    pixels = math.prod(view.shape[: view.ndim // 2])
    split = view.reshape(*view.shape[:-1], groups, view.shape[-1] // groups)
    by_group = split.transpose(view.ndim - 1, *range(view.ndim - 1), view.ndim)
    return np.ascontiguousarray(by_group).reshape(groups, pixels, math.prod(by_group.shape[view.ndim // 2 + 1 :]))


def _matrices(wei: Array) -> Array:
    """(G, kernel * IC/G, OC/G)"""
    return wei.transpose(0, *range(3, wei.ndim), 2, 1).reshape(len(wei), -1, wei.shape[1])


def _by_group(data: Array, groups: int) -> Array:
    """(G, pixels, C/G) from channels-last data."""
    return data.reshape(-1, groups, data.shape[-1] // groups).transpose(1, 0, 2)


def _channels_second(data: Array) -> Array:
    return data.transpose(0, -1, *range(1, data.ndim - 1))
