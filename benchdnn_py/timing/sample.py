"""The timed loop."""

import statistics
import time
from collections.abc import Callable

from benchdnn_py.core.result import Timing

_FEWEST = 5


def measure(call: Callable[[], int], limit_ms: float, runs: int = 0) -> Timing:
    """Times `call` for `limit_ms`, or exactly `runs` times, after one run to warm up."""
    clock, samples = time.perf_counter_ns, []
    call()
    deadline = clock() + limit_ms * 1e6
    while len(samples) < (runs or _FEWEST) or (not runs and clock() < deadline):
        start = clock()
        call()
        samples.append((clock() - start) / 1e6)
    return Timing(min(samples), statistics.median(samples), statistics.fmean(samples), max(samples), len(samples))
