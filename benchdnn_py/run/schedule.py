"""Jobs to results, in batch order: small checks side by side, large ones and all timing alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import psutil

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.parallel import CPUS
from benchdnn_py.core.result import Result
from benchdnn_py.run.supervisor import Setup, Supervisor, Task
from benchdnn_py.syntax.request import Job
from benchdnn_py.syntax.settings import RunOptions

_CHUNK_JOBS = 64
_CHUNK_WORK = 2e9  # a few tens of milliseconds
_LARGE_BYTES = 64 << 20  # from here one problem keeps every core busy by itself
_SLOWEST_RATE = 2e7  # operations a second that even a reference kernel manages


class Chunk(NamedTuple):
    tasks: list[Task]
    setup: Setup | None  # None for jobs that need no worker
    is_exclusive: bool


def results(jobs: Iterable[Job], options: RunOptions, supervisor: Supervisor) -> Iterator[tuple[Job, Result]]:
    memory_limit = options.memory_limit or int(psutil.virtual_memory().available * 0.9)
    width = options.jobs or len(CPUS)
    running: deque[tuple[Chunk, Future[list[Result]]]] = deque()

    def finished(down_to: int) -> Iterator[tuple[Job, Result]]:
        while len(running) > down_to or (running and running[0][1].done()):
            chunk, future = running.popleft()
            yield from zip((task.job for task in chunk.tasks), future.result(), strict=True)

    pool = ThreadPoolExecutor(width)
    try:
        for chunk in _chunks(jobs):
            if chunk.setup is None:
                yield from finished(0)
                yield from ((task.job, _without_running(task.job)) for task in chunk.tasks)
                continue
            yield from finished(0 if chunk.is_exclusive else 3 * width)
            running.append((chunk, pool.submit(supervisor.run, chunk.tasks, memory_limit)))
            if chunk.is_exclusive:
                yield from finished(0)
        yield from finished(0)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _without_running(job: Job) -> Result:
    if job.number < job.settings.start:
        return Result("SKIPPED", f"before --start={job.settings.start}")
    return Result("LISTED")


def _chunks(jobs: Iterable[Job]) -> Iterator[Chunk]:
    chunk, total = Chunk([], None, False), 0.0
    for job in jobs:
        settings = job.settings
        is_run = settings.mode != "L" and job.number >= settings.start
        work, nbytes = _cost(job) if is_run else (0, 0)
        setup, is_exclusive = Setup.of(job) if is_run else None, settings.times or nbytes > _LARGE_BYTES
        if (
            chunk.is_exclusive
            or (setup, is_exclusive) != chunk[1:]
            or len(chunk.tasks) >= _CHUNK_JOBS
            or total + work > _CHUNK_WORK
        ):
            if chunk.tasks:
                yield chunk
            chunk, total = Chunk([], setup, is_exclusive), 0.0
        runs = 2 + (max(settings.fix_times_per_prb, 5) if settings.times else 0)
        timeout = settings.timeout or round(60 + settings.time_limit_ms / 500 + runs * work / _SLOWEST_RATE)
        chunk.tasks.append(Task(job, min(timeout, 1e6)))
        total += work
    if chunk.tasks:
        yield chunk


def _cost(job: Job) -> tuple[float, int]:
    try:
        plan = job.problem.plan()
    except (Skip, UsageError):
        return 0, 0
    return plan.work, plan.nbytes
