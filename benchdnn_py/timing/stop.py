"""When enough has been measured."""

import math
from typing import NamedTuple

_SHRINKS = 0.9  # of the narrowest interval so far; half as many samples again should give 0.82
_NOISY = 3  # times the precision asked for


class Budget(NamedTuple):
    limit_ms: float
    precision: float = 0.01  # the half-width of the median's interval, as a share of the median; 0 is never reached
    runs: int = 0  # exactly so many, whatever the others say
    keeps_samples: bool = False
    warms_up: bool = True

    def is_noisy(self, spread: float) -> bool:
        return spread > _NOISY * (self.precision or 0.01)


def worthwhile_ms(precision: float) -> float:
    """Past this, the luck of the process outweighs what more samples in it would tell. Errors fall as the root."""
    return 250 * max(1, (0.01 / precision) ** 2) if precision else math.inf


def stop_reason(spreads: list[float], spent_ms: float, budget: Budget) -> str | None:
    """Why to stop, given the interval's spread at each look so far, or None to go on."""
    if spreads and budget.precision:
        if spreads[-1] <= budget.precision:
            return "precision"
        if len(spreads) > 1 and spreads[-1] > _SHRINKS * min(spreads[:-1]):
            return "settled"
    return "time" if spent_ms >= budget.limit_ms else None
