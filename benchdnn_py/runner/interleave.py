"""Times the variants of a problem in turns, in round after round of fresh processes.

A process keeps its luck in memory placement for life, and a machine's speed drifts. Fresh processes average out the
first, and short alternating turns make all variants share the second. A round's processes serve several problems,
which share the cost of starting them.
"""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from benchdnn_py.core.result import Result
from benchdnn_py.runner.messages import GO, READY, Order, budget_of
from benchdnn_py.runner.process import Worker, WorkerLost
from benchdnn_py.runner.supervisor import Supervisor, Task, retried, setup_of
from benchdnn_py.timing.interval import FEWEST
from benchdnn_py.timing.rounds import is_precise, merged
from benchdnn_py.timing.stop import Budget

_MOST_ROUNDS = 20
_ROUND_SHARE = 1 / 75  # of the time limit, for each variant: 40 ms by default
_SHORTEST_ROUND_MS = 10


class _Turn:
    """Jobs that are compared with each other, and so get the same rounds."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks, self._settings = tasks, tasks[0].job.settings
        self._budget = budget_of(self._settings)._replace(limit_ms=self._settings.time_limit_ms)
        self._rounds: dict[int, list[Result]] = {task.job.number: [] for task in tasks}
        self._count, self._spent_ms = 0, 0.0
        self._fixed = self._settings.rounds
        if self._budget.runs:
            self._fixed = min(self._fixed or FEWEST, self._budget.runs)
        self.stop_reason: str | None = None

    def next_steps(self) -> list[list[Task]]:
        """Each problem's targets, which alternate finely. Who goes first changes from round to round."""
        tasks = [task for task in self.tasks if self._is_timed(task)]
        if self._count and self._settings.checks:  # one check is enough
            unchecked = dataclasses.replace(self._settings, mode="P")
            tasks = [task._replace(job=task.job._replace(settings=unchecked)) for task in tasks]
        tasks = tasks[::-1] if self._count % 2 else tasks
        return [list(step) for _, step in groupby(tasks, lambda task: task.job.problem)]

    def next_budget(self) -> Budget:
        budget, rounds = self._budget, self._fixed or FEWEST
        limit_ms = min(budget.limit_ms / rounds, max(_SHORTEST_ROUND_MS, budget.limit_ms * _ROUND_SHARE))
        return budget._replace(limit_ms=limit_ms, runs=len(range(self._count, budget.runs, rounds)))

    def record(self, task: Task, result: Result) -> None:
        self._rounds[task.job.number].append(result)

    def end_round(self, spent_ms: float) -> None:
        self._count, self._spent_ms = self._count + 1, self._spent_ms + spent_ms
        timings = [
            [result.timing for result in self._rounds[task.job.number] if result.timing]
            for task in self.tasks
            if self._is_timed(task)
        ]
        limit_ms = self._budget.limit_ms * max(1, len(timings) / 2)
        if not timings or self._count == (self._fixed or _MOST_ROUNDS):
            self.stop_reason = "runs" if self._budget.runs else "rounds"
        elif not self._fixed and self._count >= FEWEST:
            if is_precise(timings, self._budget.precision):
                self.stop_reason = "precision"
            elif self._spent_ms + 2 * spent_ms > limit_ms:
                self.stop_reason = "time"

    def results(self) -> Iterator[Result]:
        for task in self.tasks:
            rounds = self._rounds[task.job.number]
            yield merged(rounds, self.stop_reason or "", self._budget) if self._is_timed(task) else rounds[-1]

    def _is_timed(self, task: Task) -> bool:
        return all(result.timing and result.status != "FAILED" for result in self._rounds[task.job.number])


def interleaved(tasks: Sequence[Task], supervisor: Supervisor, memory_limit: int) -> Iterator[Result]:
    turns = [_Turn(list(same)) for _, same in groupby(tasks, lambda task: task.job.turn)]
    while turns:
        _run_round([turn for turn in turns if not turn.stop_reason], supervisor, memory_limit)
        while turns and turns[0].stop_reason:
            yield from turns.pop(0).results()


def _run_round(turns: Sequence[_Turn], supervisor: Supervisor, memory_limit: int) -> None:
    supervisor.retire_used()
    start = time.perf_counter()
    supervisor.warm([setup_of(task.job) for task in turns[0].next_steps()[0]])
    starting = (time.perf_counter() - start) / len(turns)
    for turn in turns:
        start = time.perf_counter()
        for step in turn.next_steps():
            for task, result in zip(
                step, _judged_step(step, turn.next_budget(), supervisor, memory_limit), strict=True
            ):
                turn.record(task, result)
        turn.end_round((starting + time.perf_counter() - start) * 1e3)


def _judged_step(step: Sequence[Task], budget: Budget, supervisor: Supervisor, memory_limit: int) -> list[Result]:
    """After a crash every variant runs again in fresh workers, so that the rounds stay paired."""
    results, losses = _run_step(step, budget, supervisor, memory_limit)
    if losses:
        supervisor.retire_used()
        results, _ = _run_step(step, budget, supervisor, memory_limit)
    return [retried(result, losses[index]) if index in losses else result for index, result in enumerate(results)]


def _run_step(
    step: Sequence[Task], budget: Budget, supervisor: Supervisor, memory_limit: int
) -> tuple[list[Result], dict[int, WorkerLost]]:
    workers: list[Worker] = [supervisor.ready(setup_of(task.job)) for task in step]
    waiting: dict[int, Order | str] = {
        index: Order([task.job], memory_limit // len(step), budget) for index, task in enumerate(step)
    }
    results, losses = {}, {}
    while waiting:
        for index in list(waiting):
            workers[index].send(waiting.pop(index))
            try:
                reply = workers[index].receive(step[index].timeout)
            except WorkerLost as lost:
                reply, losses[index] = Result("FAILED", str(lost)), lost
            if reply == READY:
                waiting[index] = GO
            else:
                results[index] = reply
    completed = [supervisor.completed(task, results[index], workers[index]) for index, task in enumerate(step)]
    for worker in workers:
        supervisor.release(worker)
    return completed, losses
