"""Nearest and linear resampling. Along one axis, each and its gradient is a few weighted look-ups per position."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.reference.estimate import UNIT, Estimate
from benchdnn_py.reference.sums import magnitude


class Lookups(NamedTuple):
    """Position p of the result is the sum over t of weights[t, p] * data[places[t, p]]."""

    places: Array
    weights: Array

    def part(self, cut: slice) -> "Lookups":
        return Lookups(self.places[:, cut], self.weights[:, cut])


@lru_cache(maxsize=64)
def forward_lookups(inputs: int, outputs: int, is_linear: bool) -> Lookups:
    # In f32 and in this order, as oneDNN has it: rounding decides which of two equally near inputs is taken.
    centres = (np.arange(outputs, dtype=np.float32) + 0.5) * np.float32(inputs) / np.float32(outputs) - 0.5
    centres = centres.clip(0, inputs - 1)
    if not is_linear:
        return Lookups((centres.astype(float) + 0.5).astype(np.intp)[None], np.ones((1, outputs), np.float32))
    left = np.floor(centres)
    places = np.stack((left, np.ceil(centres))).astype(np.intp)
    return Lookups(places, np.stack((1 - (centres - left), centres - left)))


@lru_cache(maxsize=64)
def backward_lookups(inputs: int, outputs: int, is_linear: bool) -> Lookups:
    """The transpose: for each input, the run of outputs that look it up."""
    places, weights = forward_lookups(inputs, outputs, is_linear)
    own = np.arange(inputs)
    first, stop = np.searchsorted(places[-1], own), np.searchsorted(places[0], own, "right")
    run = first + np.arange(max(1, (stop - first).max()))[:, None]
    inside = np.minimum(run, outputs - 1)
    return Lookups(inside, (weights[:, inside] * (places[:, inside] == own)).sum(0) * (run < stop))


def resample(data: Array, lookups: list[Lookups]) -> Estimate:
    """`data` is (N, C, *spatial) in any memory order, and `lookups` has an entry for each spatial axis."""
    spans = [slice(each.places.min(), each.places.max() + 1) for each in lookups]
    data = data[(slice(None), slice(None), *spans)]
    order = sorted(range(data.ndim), key=lambda axis: -data.strides[axis])
    values = data.transpose(order)  # `take` is fast on C order only
    # Axes that shrink go first, and of those that grow, the inner ones, whose look-ups are the slowest.
    growth = {axis: each.places.shape[1] / data.shape[axis] for axis, each in enumerate(lookups, 2)}
    for axis in sorted(
        growth, key=lambda axis: (growth[axis] > 1, order.index(axis) * (-1 if growth[axis] > 1 else 1))
    ):
        places, weights = lookups[axis - 2]
        values = _looked_up(values, order.index(axis), Lookups(places - spans[axis - 2].start, weights))

    def error() -> float:
        terms = math.prod(len(each.places) for each in lookups)
        if terms == 1 and not any((each.weights % 1).any() for each in lookups):
            return 0.0
        size = magnitude(data) * math.prod(float(each.weights.sum(0).max()) for each in lookups)
        # A weight and a product for each axis, in the kernel and here, and the additions.
        return (4 * len(lookups) + 4 * math.sqrt(terms - 1)) * UNIT * size

    return Estimate(values.transpose([order.index(axis) for axis in range(data.ndim)]), error)


def _looked_up(values: Array, axis: int, lookups: Lookups) -> Array:
    places, weights = lookups
    terms = values.take(places, axis, mode="clip")
    if (weights != 1).any():
        terms *= weights.reshape(*weights.shape, *[1] * (values.ndim - axis - 1))
    return terms.sum(axis) if len(places) > 1 else terms.squeeze(axis)
