"""Starts, watches and replaces workers, so that a crash or a hang costs one problem."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Build, Result
from benchdnn_py.runner.messages import Order, Setup
from benchdnn_py.runner.process import Worker, WorkerLost

if TYPE_CHECKING:
    from benchdnn_py.syntax.request import Job

_START_ATTEMPTS = 3


class Task(NamedTuple):
    job: "Job"
    timeout: float


def setup_of(job: "Job") -> Setup:
    target, settings = job.target, job.settings
    if settings.times:
        return Setup(target.lib, target.isa, settings.cpu_isa_hints, "time", job.threads)
    return Setup(target.lib, target.isa, settings.cpu_isa_hints, "check")


class Supervisor:
    """A pool of workers. Several threads may run tasks through it at once."""

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self._environment = environment
        self._idle: list[Worker] = []
        self._started: list[Worker] = []
        self._lock, self._is_closed = threading.Lock(), False

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._started:
                worker.stop()

    def start_spare(self, arguments: Sequence[str]) -> None:
        """Starts a worker before its setup is known, so that it boots while the input is read."""
        if not any(word.lower().startswith(("--mode=l", "--scheduler")) for word in arguments):
            self.release(self._start())

    def acquire(self, setup: Setup, *, fresh: bool = False) -> Worker:
        """A worker that has been told its setup, and may still be starting."""
        with self._lock:
            self._idle = [each for each in self._idle if each.is_alive]
            fitting = [each for each in self._idle if each.setup in (setup, None) and not (fresh and each.has_served)]
            if fitting:
                self._idle.remove(fitting[-1])
        worker = fitting[-1] if fitting else self._start()
        if not worker.setup:
            worker.open(setup)
        return worker

    def release(self, worker: Worker) -> None:
        with self._lock:
            self._idle.append(worker)

    def retire_used(self) -> None:
        with self._lock:
            for worker in self._idle:
                if worker.has_served:
                    worker.stop()

    def _start(self) -> Worker:
        with self._lock:
            if self._is_closed:
                raise InterruptedError
            try:
                worker = Worker(self._environment)
            except OSError as error:
                raise UsageError(f"cannot start a worker: {error.strerror}") from None
            self._started = [each for each in self._started if each.is_alive] + [worker]
        return worker

    def ready(self, setup: Setup, *, fresh: bool = False) -> Worker:
        """A worker with its library open. One that dies as it starts is no problem's fault."""
        for _ in range(_START_ATTEMPTS):
            worker = self.acquire(setup, fresh=fresh)
            try:
                worker.wait_for_library()
                return worker
            except WorkerLost as lost:
                cause = str(lost)
        raise UsageError(f"no worker could open {setup.lib or 'the library'}: {cause}")

    def open_ahead(self, setups: Sequence[Setup]) -> None:
        """Has a worker boot for each setup, all at once. The one that began first will be taken first."""
        for worker in reversed([self.acquire(setup) for setup in setups]):
            self.release(worker)

    def warm(self, setups: Sequence[Setup]) -> list[Build]:
        """Leaves an idle worker for each setup. Raises UsageError for a bad library."""
        self.open_ahead(setups)
        workers = [self.ready(setup) for setup in setups]
        for worker in workers:
            self.release(worker)
        return [worker.wait_for_library() for worker in workers]

    def run(self, tasks: Sequence[Task], memory_limit: int, *, is_retry: bool = False) -> Iterator[Result]:
        """The results of tasks that have one setup."""
        done = 0
        while remaining := tasks[done:]:
            worker = self.ready(setup_of(tasks[0].job), fresh=is_retry)
            worker.send(Order([task.job for task in remaining], memory_limit))
            for task in remaining:
                done += 1
                try:
                    result = self.completed(task, worker.receive(task.timeout), worker)
                except WorkerLost as lost:
                    # An earlier kernel may have corrupted the process, so only a fresh one's fate counts.
                    if is_retry or (lost.timed_out and not worker.has_served):
                        yield self.completed(task, Result("FAILED", str(lost)), worker)
                    else:
                        (result,) = self.run([task], memory_limit, is_retry=True)
                        yield retried(result, lost)
                    break
                yield result
                if result.spoils_worker:
                    break
            else:
                self.release(worker)

    def completed(self, task: Task, result: Result, worker: Worker) -> Result:
        """The result with what only the parent can add."""
        job, build, worker.has_served = task.job, worker.wait_for_library(), True
        result.build = build._replace(threads=job.threads) if job.threads else build
        if result.spoils_worker:
            worker.stop()
        if result.status in ("UNIMPLEMENTED", "INVALID_ARGUMENTS") and not hasattr(job.problem, "run"):
            self._add_library_messages(task, result)
        return result

    def _add_library_messages(self, task: Task, result: Result) -> None:
        """The library reads ONEDNN_VERBOSE once, so only a worker of its own can be asked."""
        worker = self.ready(setup_of(task.job)._replace(role="explain", threads=None))
        worker.send(Order([task.job], 0))
        with suppress(WorkerLost):
            if messages := worker.receive(task.timeout):
                result.reason += f"; the library says: {messages}"
            self.release(worker)


def retried(result: Result, lost: WorkerLost) -> Result:
    if result.status != "FAILED":
        result.details = f"ran in a fresh worker after the first was lost ({lost}); an earlier kernel may be at fault"
        result.note = "; ".join(filter(None, (result.note, result.details)))
    return result
