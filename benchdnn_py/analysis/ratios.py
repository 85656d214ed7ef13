"""How far two timings differ, and how surely. Times are logarithms here, so a difference is a ratio."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # its submodules load at first use, and stats takes 0.7 s

from benchdnn_py.core.plan import Array

ALPHA = 0.05
FEWEST_ROUNDS = 3
SCATTER = 0.02  # of a ratio between separate timings, until the data show otherwise
_TAIL_FREEDOM = 4  # now and then a process is far luckier than the rest, so scatter follows Student's t
_TRIMMED = 0.2  # of the rounds, at each end
_RESOLUTION = 0.001  # rounds that agree to the clock's last digit do not prove an exact ratio
_FEWEST_FOR_SCATTER = 5
_LUCK_MS, _MOST_LUCK = 0.0005, 0.07  # where a process's data fall in the caches is worth microseconds
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Effect(NamedTuple):
    """A log ratio with its standard error. Each field is a number, or an array with one for each problem."""

    value: float | Array
    error: float | Array
    freedom: float | Array
    drift: float = 0.0  # the part of the value that may be the machine's doing


class Level(NamedTuple):
    """One side's log times over its runs, with an element for each problem."""

    value: Array
    runs: Array
    variance: Array  # between runs; 0 for one run
    own_variance: Array  # of one run, from own_variance()


def own_variance(median_ms: float, low_ms: float, high_ms: float, processes: int) -> float:
    """One timing's, from its interval and from the luck of its processes, which an interval within one cannot see."""
    error = math.log(high_ms / low_ms) / 2 / _Z if low_ms > 0 < high_ms else 0
    return error**2 + min(_LUCK_MS / median_ms, _MOST_LUCK) ** 2 / processes


def interleaved(differences: Array) -> Effect:
    """From the log ratio of each round. Trimming keeps one disturbed round from hiding a change."""
    rounds = len(differences)
    cut = int(_TRIMMED * rounds)
    kept = np.sort(differences)[cut : rounds - cut]
    winsorised = np.clip(differences, kept[0], kept[-1])
    error = math.sqrt(winsorised.var() * rounds / (len(kept) * (len(kept) - 1)))  # Yuen's, as in ttest_ind
    return Effect(kept.mean(), math.hypot(error, _RESOLUTION), len(kept) - 1)


def separate(old: Level, new: Level, drift: float | None) -> Effect:
    """From timings that were not interleaved.

    `drift` is the most that the machine may have shifted all problems together between two runs. It is None for the
    variants of one run, which are meant to differ and so say nothing about scatter.
    """
    value, weight = new.value - old.value, 1 / old.runs + 1 / new.runs
    repeats = old.runs + new.runs - 2
    scatter = SCATTER if drift is None else _scatter(value)
    squares = old.variance * (old.runs - 1) + new.variance * (new.runs - 1)
    if repeats.min() >= _TAIL_FREEDOM:
        # Wide scatter across problems may be real changes. Repeats of each side show what is noise.
        scatter = min(scatter, max(SCATTER, math.sqrt(np.median(squares * weight / repeats))))
    # A problem's own repeats count for more the more there are.
    between = (_TAIL_FREEDOM * scatter**2 + squares * weight) / (_TAIL_FREEDOM + repeats)
    error = np.sqrt(between + old.own_variance / old.runs + new.own_variance / new.runs + _RESOLUTION**2)
    shift = float(np.clip(np.median(value), -drift, drift)) if drift else 0.0
    return Effect(value, error, _TAIL_FREEDOM + np.minimum(old.runs, new.runs) - 1, shift)


def _scatter(values: Array) -> float:
    """Less than SCATTER only if every problem repeats more closely; more if even the closest quarter do not."""
    squares = np.square(values - np.median(values)).sum()
    overall = min(SCATTER, math.sqrt((squares + 2 * SCATTER**2) / (len(values) + 1)))
    if len(values) < _FEWEST_FOR_SCATTER:
        return overall
    # Gaps between pairs, unlike distances from the median, stay small when half the problems really changed.
    gaps = [np.abs(values - np.roll(values, lag)) for lag in range(1, min(len(values), 32))]
    return max(overall, float(np.quantile(gaps, 0.25) / (math.sqrt(2) * scipy.stats.norm.ppf(0.625))))


def judge(effects: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Ratios, 95% intervals, adjusted p-values and verdicts for a table with the fields of Effect."""
    value, error, freedom, drift = (effects[name].to_numpy(float) for name in Effect._fields)
    low, high = value - np.maximum(drift, 0), value - np.minimum(drift, 0)
    distance = np.maximum(np.maximum(low, -high), 0)
    adjusted = scipy.stats.false_discovery_control(np.minimum(2 * scipy.stats.t.sf(distance / error, freedom), 1))
    reach = scipy.stats.t.isf(ALPHA / 2, freedom) * error
    limit, is_significant = math.log1p(threshold), adjusted < ALPHA
    verdict = np.select(
        [
            is_significant & (value > limit),
            is_significant & (value < -limit),
            (low - reach >= -limit) & (high + reach <= limit),
        ],
        ["slower", "faster", "unchanged"],
        "noisy",
    )
    columns = {"ratio": np.exp(value), "ratio_low": np.exp(low - reach), "ratio_high": np.exp(high + reach)}
    return pd.DataFrame({**columns, "p_adjusted": adjusted, "verdict": verdict}, effects.index)
