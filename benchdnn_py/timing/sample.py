"""The timed loop."""

import gc
import math
from array import array
from collections.abc import Sequence
from time import perf_counter_ns

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.core.result import Timing
from benchdnn_py.timing.interval import FEWEST, Interval, median, median_interval, normal_interval
from benchdnn_py.timing.machine import core_waits_ns, page_faults
from benchdnn_py.timing.stop import Budget, stop_reason
from benchdnn_py.timing.stopwatch import Bind, Call, Stopwatch, binder

_FIRST_LOOK_MS = 40  # over a shorter span a steady reading says little
_FIRST_LOOK_IF_SHORT_MS = 150  # a short kernel feels the machine's phases most, and its minimum is a rare event
_SHORT_MS = 1
_LOOKS_GROW = 1.5
_WARM_UP_MS = 5
_MOST_WARM_UP_MS = 250
_FAULTS_PER_MS = 4  # at up to 2.5 µs each, they then take at most 1% of the time
_SHORTEST_TURN_MS, _LONGEST_TURN_MS = 3, 10
_RUNS_A_TURN = 25
_WARM_UP_SHARE = 0.2  # of a turn
_LONG_MS = 50  # a run this long averages over interrupts, and hardly feels what another process left in the caches
_FEW_RUNS_MS = 20  # from here on, each run spans several of the scheduler's ticks, and runs scatter normally
_AS_FAST = 1.01
_IDLE_CALLS = 40
_STARVED = 0.1  # the share of the time that a thread may wait for a core


class Timer:
    """Times calls within a budget. With `give_way` it is one of several that take turns, for one round."""

    def __init__(self, budget: Budget, give_way: Call | None = None) -> None:
        self.budget, self._give_way = budget, give_way

    def measure(self, call: Call, *, before: Call | None = None, limit_ms: float = math.inf) -> Timing:
        """`before` runs untimed ahead of each call."""
        budget = self.budget._replace(limit_ms=min(limit_ms, self.budget.limit_ms))
        return self._measure(_Loop(binder(call), before, None), budget)

    def measure_foreign(self, bind: Bind, idle: Bind, *, before: Call | None = None) -> Timing:
        """Likewise for a C function. `idle` costs what calling it costs, and is taken off."""
        return self._measure(_Loop(bind, before, idle), self.budget)

    def _measure(self, loop: "_Loop", budget: Budget) -> Timing:
        gc.disable()
        try:
            reason = _in_turns(loop, budget, self._give_way) if self._give_way else _alone(loop, budget)
        finally:
            gc.enable()
        timing = self.summarise(loop.samples_ms, reason)
        return timing._replace(noisy=True, starved=True) if loop.waited_ms > _STARVED * loop.spent_ms else timing

    def summarise(self, samples_ms: Sequence[float] | Array, reason: str = "runs") -> Timing:
        values = np.asarray(samples_ms, float)
        centre, interval = median(values), _interval(values)
        return Timing(
            *(float(values.min()), centre, float(values.mean()), float(values.max()), len(values)),
            ci_low_ms=interval.low if interval else None,
            ci_high_ms=interval.high if interval else None,
            # A round is judged by how it agrees with the other rounds.
            noisy=not self._give_way and (not interval or self.budget.is_noisy(interval.spread)),
            stop_reason=reason,
            round_medians_ms=(centre,),
            raw_samples_ms=tuple(values.tolist()) if self.budget.keeps_samples else (),
        )


class _Loop:
    def __init__(self, bind: Bind, before: Call | None, idle: Bind | None) -> None:
        self._kernel, self._before = Stopwatch(bind), before
        self._idle = Stopwatch(idle, checks_status=False) if idle else None
        self._samples = array("q")
        self._overhead_ns = self._idle_ns(None)
        self.fastest_ms = math.inf
        self.spent_ms = self.waited_ms = 0.0

    def __len__(self) -> int:
        return len(self._samples)

    @property
    def samples_ms(self) -> Array:
        return np.maximum(np.array(self._samples) - self._overhead_ns, 1) / 1e6

    def warm_up(self, duration_ms: float) -> "array[int]":
        samples = self._run(1, duration_ms)
        if not self and len(samples) >= _IDLE_CALLS:
            # A call costs more when a kernel has just had the caches and the branch predictors.
            self._overhead_ns = self._idle_ns(self._step)
        return samples

    def count(self, first_ns: int) -> None:
        self._samples.insert(0, first_ns)
        self.spent_ms += first_ns / 1e6

    def sample(self, fewest: int, duration_ms: float) -> None:
        waits, start = core_waits_ns(), perf_counter_ns()
        self._samples += self._run(fewest, duration_ms)
        self.spent_ms += (perf_counter_ns() - start) / 1e6
        self.waited_ms += max((now - waits.get(key, now) for key, now in core_waits_ns().items()), default=0) / 1e6

    def _step(self) -> None:
        if self._before:
            self._before()
        self._kernel.call()

    def _idle_ns(self, before: Call | None) -> int:
        return round(median(self._idle.record(before, _IDLE_CALLS, 0))) if self._idle else 0

    def _run(self, fewest: int, duration_ms: float) -> "array[int]":
        samples = self._kernel.record(self._before, fewest, duration_ms)
        self.fastest_ms = min(self.fastest_ms, min(samples[:FEWEST]) / 1e6)
        return samples


def _interval(samples_ms: Array) -> Interval | None:
    return median_interval(samples_ms) or normal_interval(samples_ms)


def _warm_up(loop: _Loop, budget: Budget) -> Sequence[int]:
    """Gives the runs of its last stretch. A kernel that allocates can take 30 runs to stop growing glibc's heap."""
    deadline = perf_counter_ns() + min(_MOST_WARM_UP_MS, budget.limit_ms) * 1e6
    while True:
        faults = page_faults()
        runs_ns = loop.warm_up(min(_WARM_UP_MS, budget.limit_ms / 10))
        if page_faults() - faults <= _FAULTS_PER_MS * sum(runs_ns) / 1e6 or perf_counter_ns() >= deadline:
            return runs_ns


def _fewest(loop: _Loop, budget: Budget) -> int:
    """Two long runs will do if they give the precision, or if time is up and they are not noisy."""
    if loop.fastest_ms < _FEW_RUNS_MS:
        return FEWEST
    if loop.fastest_ms < _LONG_MS or not (interval := _interval(loop.samples_ms)):
        return 3
    is_out_of_time = loop.spent_ms >= budget.limit_ms
    return 2 if interval.spread <= budget.precision or (is_out_of_time and not budget.is_noisy(interval.spread)) else 3


def _alone(loop: _Loop, budget: Budget) -> str:
    warm_up_ns = _warm_up(loop, budget) if budget.warms_up else []
    if budget.runs:
        loop.sample(budget.runs, 0)
        return "runs"
    loop.sample(1, min(_FIRST_LOOK_IF_SHORT_MS if loop.fastest_ms < _SHORT_MS else _FIRST_LOOK_MS, budget.limit_ms))
    # A first run that was as fast as the others needed no warming up.
    if len(warm_up_ns) == 1 and warm_up_ns[0] / 1e6 <= _AS_FAST * loop.samples_ms.max():
        loop.count(warm_up_ns[0])
    while len(loop) < _fewest(loop, budget):
        loop.sample(1, 0)
    spreads: list[float] = []
    while True:
        if interval := _interval(loop.samples_ms):
            spreads.append(interval.spread)
        if reason := stop_reason(spreads, loop.spent_ms, budget):
            return reason
        loop.sample(1, min(loop.spent_ms * (_LOOKS_GROW - 1), budget.limit_ms - loop.spent_ms))


def _turn_ms(loop: _Loop) -> float:
    """The shorter the turns, the more noise the variants share. But each needs a few runs to win back the caches."""
    return min(max(_RUNS_A_TURN * loop.fastest_ms, _SHORTEST_TURN_MS), _LONGEST_TURN_MS)


def _in_turns(loop: _Loop, budget: Budget, give_way: Call) -> str:
    while len(loop) < budget.runs if budget.runs else loop.spent_ms < budget.limit_ms:
        give_way()
        if budget.warms_up and (not loop or loop.fastest_ms < _LONG_MS):
            loop.warm_up(_WARM_UP_SHARE * min(_turn_ms(loop), budget.limit_ms / 4))
        fitting = max(1, int(_turn_ms(loop) / loop.fastest_ms))
        if budget.runs:
            loop.sample(min(fitting, budget.runs - len(loop)), 0)
        else:  # several runs even if the first is held up, so that it cannot be the median
            loop.sample(min(fitting, FEWEST), min(_turn_ms(loop), budget.limit_ms - loop.spent_ms))
    return "runs" if budget.runs else "time"
