"""Starts, watches and replaces workers, so that a crash or a hang costs one problem."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Pipe
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Build, Result
from benchdnn_py.syntax.request import Job

_START_SECONDS = 120


class Setup(NamedTuple):
    """What a worker cannot change once it runs."""

    lib: str | None
    isa: str | None
    hints: str
    times: bool

    @staticmethod
    def of(job: Job) -> "Setup":
        return Setup(job.target.lib, job.target.isa, job.settings.cpu_isa_hints, job.settings.times)


class Task(NamedTuple):
    job: Job
    timeout: float


class WorkerLost(Exception):
    def __init__(self, reason: str, *, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.timed_out = timed_out


def _environment(setup: Setup) -> dict[str, str]:
    ours = {
        "OPENBLAS_NUM_THREADS": "1",  # core/parallel.py spreads the blocks
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    }
    # Without these, every block's temporaries go back to the kernel and are faulted in again.
    preferred = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
    if not setup.times:
        preferred["OMP_WAIT_POLICY"] = "passive"  # spinning threads would take the cores from NumPy
    return preferred | dict(os.environ) | ours


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-m", "benchdnn_py.run.worker", str(theirs.fileno())]
            # Its own session keeps Ctrl-C from it: the parent decides when it stops.
            self._process = subprocess.Popen(
                command,
                env=_environment(setup),
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._build: Build | None = None
        self.send((setup.lib, setup.isa, setup.hints))

    def wait_for_library(self) -> Build:
        """Raises UsageError if it cannot be opened."""
        if self._build is None:
            try:
                reply = self.receive(_START_SECONDS)
            except WorkerLost as lost:
                raise UsageError(f"the worker could not open the library: {lost}") from None
            if isinstance(reply, UsageError):
                raise reply
            self._build = reply
        return self._build

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def send(self, message: Any) -> None:
        with suppress(ConnectionError):  # the next receive says how it died
            self._connection.send(message)

    def receive(self, timeout: float) -> Any:
        try:
            if self._connection.poll(timeout):
                return self._connection.recv()
        except (EOFError, ConnectionError):
            code = self._process.wait()
            raise WorkerLost(
                f"killed by {signal.Signals(-code).name}" if code < 0 else f"the worker exited with status {code}"
            ) from None
        self.stop()
        raise WorkerLost(f"timed out after {timeout:g} s", timed_out=True)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


class Supervisor:
    """A pool of workers. Several threads may run tasks through it at once."""

    def __init__(self) -> None:
        self._idle: dict[Setup, list[Worker]] = {}
        self._started: list[Worker] = []
        self._lock, self._is_closed = threading.Lock(), False

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._started:
                worker.stop()

    @contextmanager
    def worker(self, setup: Setup, *, fresh: bool = False) -> Iterator[Worker]:
        with self._lock:
            if self._is_closed:
                raise InterruptedError
            idle = self._idle.setdefault(setup, [])
            if idle and not fresh:
                worker = idle.pop()
            else:
                worker = Worker(setup)
                self._started = [each for each in self._started if each.is_alive] + [worker]
        yield worker
        if worker.is_alive:
            idle.append(worker)

    def run(self, tasks: Sequence[Task], memory_limit: int, *, fresh: bool = False) -> list[Result]:
        """The results of tasks that have one setup. A crash is judged only once it recurs in a fresh worker."""
        results: list[Result] = []
        while remaining := tasks[len(results) :]:
            with self.worker(Setup.of(tasks[0].job), fresh=fresh) as worker:
                build = worker.wait_for_library()
                worker.send(([task.job for task in remaining], memory_limit))
                for task in remaining:
                    try:
                        result = worker.receive(task.timeout)
                    except WorkerLost as lost:
                        is_judged = fresh or lost.timed_out
                        result = (
                            Result("FAILED", str(lost)) if is_judged else self.run([task], memory_limit, fresh=True)[0]
                        )
                    threads = task.job.problem.ctx_exe or task.job.target.threads
                    result.build = build._replace(threads=threads) if threads else build
                    results.append(result)
                    if not worker.is_alive:
                        break
        return results
