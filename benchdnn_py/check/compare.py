"""Holds every element of an output against its estimate."""

import threading
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array, Region, Tensor
from benchdnn_py.core.regions import regions
from benchdnn_py.reference.estimate import Bound, Estimate, is_zero
from benchdnn_py.reference.rounding import S32_CEILING, rounded

_SHOWN = 5
_WHOLE_UP_TO, _PIECE = 1 << 20, 1 << 17  # elements
_SMALLEST_NORMAL = 2.0**-126  # the CPU's conversion to bf16 flushes anything less to zero
_TRUSTED_FROM = 16  # fewer elements can all be zero by chance


class Mismatch(NamedTuple):
    distance: float
    text: str


class Tally:
    """What the blocks of one output have shown so far. Threads share it."""

    def __init__(self, tensor: Tensor, *, down: bool = False) -> None:
        self.tensor, self.errors = tensor, 0
        self.worst: list[Mismatch] = []
        self._down, self._lock = down, threading.Lock()
        self._informative_wanted = tensor.size * tensor.telling if tensor.size >= _TRUSTED_FROM else 0

    @property
    def is_informative(self) -> bool:
        return self._informative_wanted <= 0

    def add(self, got: Array, expected: Estimate, region: Region) -> None:
        """An output that its reference gives all at once is still compared in pieces that fit the cache."""
        if got.size <= _WHOLE_UP_TO:
            return self._compare(got, expected, [cut.start for cut in region])
        outermost = tuple(sorted(range(got.ndim), key=lambda axis: -got.strides[axis]))
        expected = expected.rearranged(lambda values: np.broadcast_to(values, got.shape))
        for piece in regions(got.shape, outermost, _PIECE):
            corner = [cut.start + inner.start for cut, inner in zip(region, piece, strict=True)]
            self._compare(got[piece], expected[piece], corner)

    def _compare(self, got: Array, expected: Estimate, corner: list[int]) -> None:
        dt = self.tensor.dt
        got = got.astype(np.float32, copy=False)
        if dt == "s32":
            got = np.minimum(got, S32_CEILING)
        want = rounded(expected.value, dt, down=self._down)
        is_right, error = got == want, 0.0
        if not is_right.all():
            distance = np.abs(got - expected.value)
            if not is_zero(expected.least_error):
                is_right |= distance <= expected.least_error
            if not is_right.all():
                error = expected.error
                is_right |= distance <= error
                if not is_right.all():
                    self._judge(np.flatnonzero(~is_right), got, expected.value, error, corner)
        if not self.is_informative:
            kind = DTYPES[dt]
            highest = S32_CEILING if dt == "s32" else kind.highest
            telling = (np.abs(want) > error) & (want > kind.lowest) & (want < highest)
            with self._lock:
                self._informative_wanted -= np.count_nonzero(telling) * got.size / telling.size

    def _judge(self, places: Array, got: Array, value: Array, error: Bound, corner: list[int]) -> None:
        """The few elements outside their bound. Rounding to the output's type may still account for them."""
        dt, shape = self.tensor.dt, got.shape
        indices = np.unravel_index(places, shape)
        got, value, error = (np.broadcast_to(np.float32(each), shape)[indices] for each in (got, value, error))
        if DTYPES[dt].bits <= 8 and not DTYPES[dt].is_integer:  # oneDNN documents that it may round to f16 first
            error = error + np.abs(value - rounded(value, "f16"))
        want, low, high = (rounded(each, dt, down=self._down) for each in (value, value - error, value + error))
        is_right = ((low <= got) & (got <= high)) | ~np.isfinite(error)
        is_right |= (got == 0) & (np.abs(value) < _SMALLEST_NORMAL)
        # No integer stands for NaN, and kernels differ in what they store for it.
        is_right |= np.isnan(want) & (np.isnan(got) | DTYPES[dt].is_integer)
        if not is_right.all():
            self._record(*(each[~is_right] for each in (np.transpose(indices) + corner, got, want, low, high)))

    def _record(self, places: Array, got: Array, want: Array, low: Array, high: Array) -> None:
        distances = np.nan_to_num(np.abs(got - want), nan=np.inf)
        found = []
        for index in np.argsort(-distances, kind="stable")[:_SHOWN]:
            place = list(places[index])
            if self.tensor.shape:
                place = list(np.unravel_index(np.ravel_multi_index(place, self.tensor.shape), self.tensor.dims))
            allowed = f" (allowed {low[index]:.9g} to {high[index]:.9g})" if low[index] < high[index] else ""
            text = f"{self.tensor.name}[{','.join(map(str, place))}]: got {got[index]:.9g}, expected {want[index]:.9g}"
            found.append(Mismatch(float(distances[index]), text + allowed))
        with self._lock:
            self.errors += len(got)
            self.worst = sorted([*self.worst, *found], key=lambda each: (-each.distance, each.text))[:_SHOWN]
