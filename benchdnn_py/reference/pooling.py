"""Pooling and its gradients, one spatial axis at a time. Data is (N, C, *spatial) in any memory order."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from benchdnn_py.core.plan import Array, Region
from benchdnn_py.core.window import Axis, Window
from benchdnn_py.reference.estimate import UNIT, Bound, Estimate
from benchdnn_py.reference.sums import adds_exactly, magnitude


def pooled(src: Array, index: int, axis: Axis, combine: np.ufunc, start: float) -> Array:
    """Along dimension `index`, `start` combined with each window of `axis`."""
    dst = _resized(src, index, axis.output, start)
    for outputs, inputs in _pairs(axis, index):
        part, values = dst[outputs], src[inputs]
        combine(part, values if values.shape == part.shape else combine.reduce(values, index, keepdims=True), out=part)
    return dst


def maximum(src: Array, window: Window, lowest: float) -> Array:
    """A window that lies wholly in the padding gives `lowest`."""
    return _stages(src, window, np.maximum, lowest)[-1]


def average(src: Array, window: Window, with_padding: bool) -> Estimate:
    sums = _stages(src, window, np.add, 0)[-1]
    value = sums / _divisors(window, with_padding)

    def error() -> Array:
        division = 3 * UNIT * np.abs(value)  # kernels may multiply by the reciprocal
        terms, peak = math.prod(axis.kernel for axis in window), magnitude(src)
        return division if adds_exactly(src, terms * peak) else division + 4 * math.sqrt(terms) * UNIT * peak

    return Estimate(value, error)


def average_backward(diff_dst: Array, window: Window, with_padding: bool, unit: float) -> Estimate:
    """`unit` is the relative error of one addition in the kernel."""
    shares = diff_dst / _divisors(window, with_padding)
    value = _spread(shares, window)

    def error() -> Array:
        sizes = value if shares.min(initial=0) >= 0 else _spread(np.abs(shares), window)
        return (_additions(window) * (unit + UNIT) + 3 * UNIT) * sizes

    return Estimate(value, error)


def maximum_backward(src: Array, diff_dst: Array, window: Window, unit: float) -> Estimate:
    """`unit` is the relative error of one addition in the kernel."""

    def error() -> Bound:
        sizes = _routed(src, np.abs(diff_dst), window)
        if adds_exactly(diff_dst, magnitude(sizes) * unit / UNIT):
            return 0.0
        return _additions(window) * (unit + UNIT) * sizes

    return Estimate(_routed(src, diff_dst, window), error)


def _additions(window: Window) -> float:
    """How many roundings' worth of error an input can collect from the windows that it lies in."""
    terms = math.prod(min(axis.kernel, axis.output, -(-axis.extent // axis.stride)) for axis in window)
    return min(max(terms - 1, 0), 4 * math.sqrt(terms))


def _routed(src: Array, diff_dst: Array, window: Window) -> Array:
    """Each window's gradient goes to its maximum, the first one if several are equal."""
    *stages, largest = _stages(src, window, np.maximum, -np.inf)
    unclaimed = np.zeros_like(largest)
    unclaimed += diff_dst
    for (index, axis), values in zip(enumerate(window, 2), reversed(stages), strict=True):
        spread = np.zeros_like(values)
        for outputs, inputs in _pairs(axis, index):
            is_largest, gradient, part = values[inputs] == largest[outputs], unclaimed[outputs], spread[inputs]
            if part.shape == gradient.shape:
                claimed = gradient * is_largest
                gradient -= claimed
                part += claimed
            else:
                places = np.arange(part.shape[index]).reshape(-1, *[1] * (part.ndim - index - 1))
                part += gradient * (places == is_largest.argmax(index, keepdims=True))
        unclaimed, largest = spread, values
    return unclaimed


def _divisors(window: Window, with_padding: bool) -> Array | int:
    if with_padding:
        return math.prod(axis.kernel for axis in window)
    return reduce(np.multiply.outer, map(_taps_inside, window))


@lru_cache(maxsize=64)
def _taps_inside(axis: Axis) -> Array:
    return pooled(np.ones(axis.input, np.float32), 0, axis, np.add, 0)


def _spread(shares: Array, window: Window) -> Array:
    """Each input's sum of the shares of the windows that it lies in."""
    for index, axis in enumerate(window, 2):
        spread = _resized(shares, index, axis.input, 0)
        for outputs, inputs in _pairs(axis, index):
            part = spread[inputs]
            part += shares[outputs]
        shares = spread
    return shares


def _stages(src: Array, window: Window, combine: np.ufunc, start: float) -> list[Array]:
    """`src`, then what is left of it as each axis is pooled, the last one first."""
    stages = [src]
    for index, axis in reversed(list(enumerate(window, 2))):
        stages.append(pooled(stages[-1], index, axis, combine, start))
    return stages


def _resized(like: Array, index: int, size: int, value: float) -> Array:
    return np.full_like(like, value, shape=(*like.shape[:index], size, *like.shape[index + 1 :]))


def _pairs(axis: Axis, index: int) -> Iterator[tuple[Region, Region]]:
    """Outputs and the inputs that they read: tap by tap, or window by window where that takes far fewer steps."""
    before, step = (slice(None),) * index, axis.dilation + 1
    if axis.kernel <= 8 * axis.output:
        for outputs, inputs in map(axis.tap, range(axis.kernel)):
            if outputs.start < outputs.stop:
                yield (*before, outputs), (*before, inputs)
        return
    for output in range(axis.output):
        start = output * axis.stride - axis.pad
        first, stop = max(start, start % step), min(start + axis.extent, axis.input)
        if first < stop:
            yield (*before, slice(output, output + 1)), (*before, slice(first, stop, step))
