"""The clock around single calls."""

from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat, starmap
from time import perf_counter_ns
from typing import Any

Call = Callable[[], Any]
Bind = Callable[[Callable[[Any], int]], Call]  # makes a call that hands its status on, and gives what comes back
_MOST_IN_A_ROW = 128


class CallFailed(Exception):
    """The timed call gave a status other than 0, so its time means nothing."""


def binder(call: Call) -> Bind:
    """For a call that is written in Python."""
    return lambda then: lambda: then(call())


class Stopwatch:
    """The call itself reads the clock as it ends.

    A thread barrier's system calls can cost the CPU its branch predictions. The way back out through the interpreter
    is then slower than any idle call shows, so it lies outside the span.
    """

    def __init__(self, bind: Bind, checks_status: bool = True) -> None:
        self.call = bind(partial(next, _results(perf_counter_ns)))  # all in C; the status is next's unused default
        self._last_call = bind(_end_if_successful) if checks_status else self.call

    def record(self, before: Call | None, fewest: int, duration_ms: float) -> "array[int]":
        """Each call's nanoseconds. `before` runs untimed ahead of each. A stretch's last has its status checked."""
        runs, last_runs = _runs(before, self.call), _runs(before, self._last_call)
        samples, began, count = array("q"), perf_counter_ns(), 1
        while True:
            stretch = [*islice(runs, count - 1), next(last_runs)]
            samples.extend([run[-1] - run[-2] for run in stretch])
            done, spent_ns = len(samples), stretch[-1][-1] - began
            left_ns = int(duration_ms * 1e6) - spent_ns
            if left_ns <= 0 and done >= fewest:
                return samples
            half_left = left_ns * done // (2 * spent_ns + 1)
            count = min(max(1, half_left, fewest - done), done, _MOST_IN_A_ROW)


def _end_if_successful(status: object) -> int:
    end = perf_counter_ns()
    if isinstance(status, int) and status:
        raise CallFailed(status)
    return end


def _runs(before: Call | None, call: Call) -> Iterator[tuple[Any, ...]]:
    """Iterators make the calls: bytecode between them would push the kernel's own code out of the caches."""
    return zip(*map(_results, filter(None, (before, perf_counter_ns, call))), strict=True)


def _results(call: Call) -> Iterator[Any]:
    return starmap(call, repeat(()))
