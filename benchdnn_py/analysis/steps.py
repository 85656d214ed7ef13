"""Finds where a series of log times moved to a new level."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load at first use, and stats takes 0.7 s

from benchdnn_py.analysis.ratios import SCATTER
from benchdnn_py.core.plan import Array

_WINDOW, _SHORT_WINDOW = 8, 3  # runs on each side of a step; the short one finds a slowdown that was soon mended
_SIGMAS = 5.0
_MEDIAN_ERROR = math.sqrt(math.pi / 2)  # against the mean's
_PRIOR_RUNS = 4
# Quantiles of the gap between two runs, at unit noise.
_NORMAL_GAPS = {share: NormalDist(sigma=math.sqrt(2)).inv_cdf((1 + share) / 2) for share in (0.5, 0.8)}


class Step(NamedTuple):
    position: int  # of the first run at the new level
    change: float


def find_steps(times: Array, least: float) -> list[Step]:
    """Steps of more than `least` that stand clear of the series' noise. One odd run is a step only as the latest."""
    if len(times) < 2:
        return []
    noise = _noise(times)
    smooth = scipy.ndimage.median_filter(times, 3, mode="nearest")
    if len(times) > 2 * _WINDOW:  # in a long series, an odd first run is a stray like any other
        smooth[0] = smooth[1]
    positions, segments = [], [(0, len(times))]
    while segments:
        start, end = segments.pop()
        part = smooth[start:end]
        if offset := _clearest(part, _WINDOW, noise, least) or _clearest(part, _SHORT_WINDOW, 2 * noise, least):
            positions.append(start + offset)
            segments += [(start, start + offset), (start + offset, end)]
    edges = [0, *sorted(positions), len(times)]
    return [
        Step(at, float(np.median(times[at : min(end, at + _WINDOW)]) - np.median(times[max(start, at - _WINDOW) : at])))
        for start, at, end in zip(edges, edges[1:], edges[2:], strict=False)
    ]


def _noise(times: Array) -> float:
    """From the gaps between neighbours, less the largest, which may be a step. A short series leans on SCATTER."""
    gaps = np.sort(np.abs(np.diff(times)))[:-1]
    # Gaps well above the median count too: some kernels flip between two speeds from one process to the next.
    own = max(gaps[int(share * (len(gaps) - 1))] / gap for share, gap in _NORMAL_GAPS.items()) if len(gaps) else 0
    return math.sqrt((_PRIOR_RUNS * SCATTER**2 / 2 + len(gaps) * own**2) / (_PRIOR_RUNS + len(gaps)))


def _clearest(times: Array, window: int, noise: float, least: float) -> int:
    """The position of the clearest step, or 0. Moving sums place it, and medians confirm it."""
    sums, places = np.concatenate([[0], np.cumsum(times)]), np.arange(1, len(times))
    before, after = np.minimum(places, window), np.minimum(len(times) - places, window)
    changes = (sums[places + after] - sums[places]) / after - (sums[places] - sums[places - before]) / before
    errors = noise * _MEDIAN_ERROR * np.sqrt(1 / before + 1 / after)
    needed = np.maximum(least, _SIGMAS * errors)
    candidates = np.flatnonzero(np.abs(changes) > needed)
    for index in candidates[np.argsort(-np.abs(changes / errors)[candidates], kind="stable")]:
        at, sign = places[index], np.sign(changes[index])
        old, new = np.sort(sign * times[at - before[index] : at]), np.sort(sign * times[at : at + after[index]])
        if new[(len(new) - 1) // 2] - old[len(old) // 2] > needed[index]:  # of two middles, the nearer
            return int(at)
    return 0


def lasting(steps: list[Step], least: float) -> Step | None:
    """The step that began the present slowdown, or failing that speed-up, with all that has changed since."""
    steps = _without_episodes(steps, least)
    levels = np.cumsum([0, *(step.change for step in steps)])
    for sign in (1, -1):
        for index, step in enumerate(steps):
            if (sign * (levels[index + 1 :] - levels[index]) > least).all():
                return Step(step.position, float(levels[-1] - levels[index]))
    return None


def _without_episodes(steps: list[Step], least: float) -> list[Step]:
    """A slowdown that was mended is no speed-up. A speed-up that was lost, though, is a slowdown."""
    kept: list[Step] = []
    for step in steps:
        if kept and kept[-1].change > 0 and abs(kept[-1].change + step.change) <= least:
            kept.pop()
        else:
            kept.append(step)
    return kept
