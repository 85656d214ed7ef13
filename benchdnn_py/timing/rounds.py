"""One result from the rounds that several processes timed."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from benchdnn_py.core.result import Result, Timing
from benchdnn_py.timing.interval import median, median_interval
from benchdnn_py.timing.stop import Budget


def is_precise(variants: Sequence[Sequence[Timing]], precision: float) -> bool:
    """Whether each variant's ratio to the first is known so well. Drift that they share cancels in the ratios."""
    first, *others = [np.array([timing.median_ms for timing in rounds]) for rounds in variants]
    intervals = map(median_interval, [medians / first for medians in others] or [first])
    return all(interval and interval.spread <= precision for interval in intervals)


def merged(rounds: Sequence[Result], reason: str, budget: Budget) -> Result:
    """The first round's result, which alone was checked, with the timing of all."""
    first, timings = rounds[0], [result.timing for result in rounds if result.timing]
    parts = [
        same[0]._replace(
            result=merged([part.result for part in same], reason, budget),
            columns=_merged_columns([part.columns for part in same]),
        )
        for same in zip(*(result.parts for result in rounds), strict=True)
    ]
    return dataclasses.replace(first, parts=parts, timing=_merged_timing(timings, reason, budget) if timings else None)


def _merged_timing(timings: Sequence[Timing], reason: str, budget: Budget) -> Timing:
    if len(timings) == 1:
        return timings[0]
    medians, samples = tuple(each.median_ms for each in timings), sum(each.samples for each in timings)
    interval, is_starved = median_interval(medians), 2 * sum(each.starved for each in timings) > len(timings)
    return Timing(
        min(each.min_ms for each in timings),
        median(medians),
        sum(each.mean_ms * each.samples for each in timings) / samples,
        max(each.max_ms for each in timings),
        samples,
        ci_low_ms=interval.low if interval else None,
        ci_high_ms=interval.high if interval else None,
        noisy=not interval or budget.is_noisy(interval.spread) or is_starved,
        starved=is_starved,
        stop_reason=reason,
        round_medians_ms=medians,
        raw_samples_ms=tuple(sample for each in timings for sample in each.raw_samples_ms),
    )


def _merged_columns(rounds: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        name: median([columns[name] for columns in rounds]) if isinstance(value, float) else value
        for name, value in rounds[0].items()
    }
