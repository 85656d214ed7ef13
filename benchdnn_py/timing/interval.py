"""The median and its confidence interval. Given enough values, it assumes no distribution."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

FEWEST = 6  # the range of fewer values holds their median less than 95% of the time
_GROUPS = 12


class Interval(NamedTuple):
    low: float
    median: float
    high: float

    @property
    def spread(self) -> float:
        """Half the width, as a share of the median."""
        return (self.high - self.low) / 2 / self.median


def median_interval(values: ArrayLike) -> Interval | None:
    """The 95% interval, if there are enough values.

    Neighbouring values are alike, because a machine's speed drifts. So they are cut into consecutive groups, and
    only the groups' medians count as independent.
    """
    values = np.asarray(values, float)
    if len(values) < FEWEST:
        return None
    medians = sorted(map(median, np.array_split(values, _GROUPS)) if len(values) >= 2 * _GROUPS else values.tolist())
    outside, centre = _outside(len(medians)), median(values)
    return Interval(min(medians[outside], centre), centre, max(medians[-1 - outside], centre))


def normal_interval(values: ArrayLike) -> Interval | None:
    """Student's 95% interval, for values too few for the other. It takes their logarithms to be normal."""
    logs = np.log(values)
    if len(logs) < 2:
        return None
    from scipy.special import stdtrit

    mean, reach = logs.mean(), stdtrit(len(logs) - 1, 0.975) * logs.std(ddof=1) / math.sqrt(len(logs))
    centre = median(values)
    return Interval(min(math.exp(mean - reach), centre), centre, max(math.exp(mean + reach), centre))


def median(values: ArrayLike) -> float:
    ordered = np.sort(values)  # np.median would import numpy.ma, in the midst of the timing
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


@cache
def _outside(count: int) -> int:
    """How many of `count` sorted values the sign test lets the interval leave out at each end."""
    return sum(sum(math.comb(count, k) for k in range(left + 1)) <= 0.025 * 2**count for left in range(1, count))
