"""Holds every element of an output against its estimate."""

import threading
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array, Region, Tensor
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.reference.rounding import S32_CEILING, rounded

_SHOWN = 5
_TRUSTED_FROM = 16  # fewer elements can all be zero by chance
_INFORMATIVE_SHARE = 0.01


class Mismatch(NamedTuple):
    distance: float
    text: str


class Tally:
    """What the blocks of one output have shown so far. Threads share it."""

    def __init__(self, tensor: Tensor, *, down: bool = False) -> None:
        self.tensor, self.errors = tensor, 0
        self.worst: list[Mismatch] = []
        self._down, self._lock = down, threading.Lock()
        self._informative_wanted = tensor.size * _INFORMATIVE_SHARE if tensor.size >= _TRUSTED_FROM else 0

    @property
    def is_informative(self) -> bool:
        return self._informative_wanted <= 0

    def add(self, got: Array, expected: Estimate, region: Region) -> None:
        dt = self.tensor.dt
        got = got.astype(np.float32, copy=False)
        if dt == "s32":
            got = np.minimum(got, S32_CEILING)
        want = rounded(expected.value, dt, down=self._down)
        is_right, is_decided = got == want, True
        if not is_right.all():
            error = expected.error
            low = rounded(expected.value - error, dt, down=self._down)
            high = rounded(expected.value + error, dt, down=self._down)
            is_right |= (low <= got) & (got <= high)
            if not is_right.all():
                # No integer stands for NaN, and kernels differ in what they store for it.
                is_decided = np.isfinite(error) & ~(np.isnan(want) & DTYPES[dt].is_integer)
                is_right |= ~is_decided | (np.isnan(want) & np.isnan(got))
                if not is_right.all():
                    self._record(~is_right, got, want, low, high, region)
        if not self.is_informative:
            kind = DTYPES[dt]
            telling = (
                (want != 0)
                & (want > kind.lowest)
                & (want < min(kind.highest, S32_CEILING if dt == "s32" else np.inf))
                & is_decided
            )
            with self._lock:
                self._informative_wanted -= np.count_nonzero(telling) * got.size / telling.size

    def _record(self, is_wrong: Array, got: Array, want: Array, low: Array, high: Array, region: Region) -> None:
        got, want, low, high = (np.broadcast_to(values, is_wrong.shape)[is_wrong] for values in (got, want, low, high))
        distances = np.nan_to_num(np.abs(got - want), nan=np.inf)
        places = np.flatnonzero(is_wrong)
        found = []
        for index in np.argsort(-distances, kind="stable")[:_SHOWN]:
            place = [
                at + cut.start for at, cut in zip(np.unravel_index(places[index], is_wrong.shape), region, strict=True)
            ]
            if self.tensor.shape:
                place = list(np.unravel_index(np.ravel_multi_index(place, self.tensor.shape), self.tensor.dims))
            allowed = f" (allowed {low[index]:.9g} to {high[index]:.9g})" if low[index] < high[index] else ""
            text = f"{self.tensor.name}[{','.join(map(str, place))}]: got {got[index]:.9g}, expected {want[index]:.9g}"
            found.append(Mismatch(float(distances[index]), text + allowed))
        with self._lock:
            self.errors += len(got)
            self.worst = sorted([*self.worst, *found], key=lambda each: (-each.distance, each.text))[:_SHOWN]
