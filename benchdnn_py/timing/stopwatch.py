"""The clock around single calls."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from itertools import islice, repeat, starmap
from time import perf_counter_ns

Call = Callable[[], int | None]  # gives a status, if anything
Then = Callable[[int], int]
Bind = Callable[[Then], Callable[[], int]]  # makes a call that hands its status on, and gives what comes back
_MOST_IN_A_ROW = 128


def binder(call: Call) -> Bind:
    """For a call that is written in Python."""
    return lambda then: lambda: then(call() or 0)


class Stopwatch:
    """The call itself reads the clock as it ends.

    The system calls of a thread barrier can cost the CPU its branch predictions. The way back out through the
    interpreter is then slower than any idle call shows, so it lies outside the span.
    """

    def __init__(self, bind: Bind) -> None:
        self._ends = defaultdict[int, int](perf_counter_ns)  # by status
        self.call = bind(self._ends.__missing__)  # reads the clock and notes the status, all in C

    @property
    def failure(self) -> int:
        """A status other than 0 that any call gave, or else 0."""
        return next(filter(None, self._ends), 0)

    def record(self, before: Call | None, fewest: int, duration_ms: float) -> "array[int]":
        """Each call's nanoseconds. `before` runs untimed ahead of each.

        Iterators make the calls: bytecode between them would push the kernel's own code out of the caches.
        """
        steps = filter(None, (before, perf_counter_ns, self.call))
        runs = zip(*[starmap(step, repeat(())) for step in steps], strict=True)
        samples, began, count = array("q"), perf_counter_ns(), 1
        while True:
            stretch = list(islice(runs, count))
            samples.extend([run[-1] - run[-2] for run in stretch])
            done, spent_ns = len(samples), stretch[-1][-1] - began
            left_ns = int(duration_ms * 1e6) - spent_ns
            if left_ns <= 0 and done >= fewest:
                return samples
            half_left = left_ns * done // (2 * spent_ns + 1)
            count = min(max(1, half_left, fewest - done), done, _MOST_IN_A_ROW)
