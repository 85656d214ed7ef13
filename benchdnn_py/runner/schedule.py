"""Jobs to results, in batch order: small checks side by side, large ones and all timing alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import groupby
from typing import Any, NamedTuple

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.parallel import CPUS
from benchdnn_py.core.result import Result
from benchdnn_py.runner.memory import default_limit
from benchdnn_py.runner.messages import Setup
from benchdnn_py.runner.supervisor import Supervisor, Task, setup_of
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.request import Job, Request
from benchdnn_py.syntax.settings import RunOptions

_MOST_WORKERS = 8  # the parent cannot feed more
_LARGE_BYTES = 64 << 20  # from here one problem keeps every core busy by itself
_BUSY_WORK = 1e9  # for each worker; with more, a problem alone loses little to running side by side
_FOOTPRINT = 10  # times its tensors: what checking a problem may take, with its f32 copies
_SLOWEST_RATE = 2e7  # operations a second that even a reference kernel manages
_TINY_WORK = 1e7
_PATIENCE_SECONDS = 0.1
# The most jobs and work in a chunk. Shared chunks take tens of milliseconds, and interleaved ones tens of seconds.
_CHUNK_LIMITS = {"shared": (64, 2e9), "alone": (1, 0), "interleaved": (32, 1e11)}


class _Chunk(NamedTuple):
    manner: str
    setup: Setup | None
    tasks: list[Task]


class _Running(NamedTuple):
    tasks: list[Task]
    results: list[Result]  # grows as they arrive
    future: Future[None]


class _Sharing:
    """Which problems are checked side by side. That is quicker, but each worker then holds one."""

    def __init__(self, width: int, memory_limit: int, *, is_asked_for: bool) -> None:
        self._width, self._is_asked_for = width, is_asked_for
        self._most_bytes = memory_limit // (width * _FOOTPRINT)
        self._largest = 0

    def admits(self, work: float, nbytes: int) -> bool:
        self._largest = max(self._largest, nbytes)
        keeps_peak = nbytes * self._width <= self._largest
        pays = nbytes <= _LARGE_BYTES and (work <= _BUSY_WORK * self._width or keeps_peak)
        return nbytes <= self._most_bytes and (pays or self._is_asked_for)


def first_setups(request: Request) -> list[Setup]:
    """Of the workers to start with: one for each library, and all that a long check will keep busy."""
    setups = [setup_of(job) for job in request.openers.values()]
    if len(setups) == 1 and setups[0].role == "check":
        return setups * min(_width(request.options), -(-request.size // _CHUNK_LIMITS["shared"][0]))
    return setups


def _width(options: RunOptions) -> int:
    return options.jobs or min(len(CPUS), _MOST_WORKERS)


def results(jobs: Iterable[Job], options: RunOptions, supervisor: Supervisor) -> Iterator[tuple[Job, Result]]:
    for is_run, stretch in groupby(jobs, lambda job: job.is_run):
        if is_run:
            yield from _run(stretch, options, supervisor)
        else:
            yield from ((job, _without_running(job)) for job in stretch)


def _run(jobs: Iterable[Job], options: RunOptions, supervisor: Supervisor) -> Iterator[tuple[Job, Result]]:
    memory_limit = default_limit() if options.memory_limit is None else options.memory_limit
    width = _width(options)
    sharing = _Sharing(width, memory_limit, is_asked_for=bool(options.jobs))
    running: deque[_Running] = deque()
    pool = ThreadPoolExecutor(width)
    try:
        for manner, _, tasks in _chunks(jobs, sharing):
            while running and (manner != "shared" or len(running) >= 4 * width or running[0].future.done()):
                yield from _arrivals(running.popleft())
            if manner == "shared":
                found: list[Result] = []
                running.append(_Running(tasks, found, pool.submit(found.extend, supervisor.run(tasks, memory_limit))))
            else:
                outcomes = _run_here(manner, tasks, supervisor, memory_limit)
                yield from zip([task.job for task in tasks], outcomes, strict=True)
        while running:
            yield from _arrivals(running.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _arrivals(chunk: _Running) -> Iterator[tuple[Job, Result]]:
    """A problem that hangs holds back none of those before it."""
    for index, task in enumerate(chunk.tasks):
        while index == len(chunk.results):
            if wait([chunk.future], _PATIENCE_SECONDS).done and index == len(chunk.results):
                chunk.future.result()  # raises what stopped it
        yield task.job, chunk.results[index]


def _run_here(manner: str, tasks: list[Task], supervisor: Supervisor, memory_limit: int) -> Iterable[Result]:
    if manner == "alone":
        return list(supervisor.run(tasks, memory_limit))
    from benchdnn_py.runner.interleave import interleaved

    return interleaved(tasks, supervisor, memory_limit)


def _without_running(job: Job) -> Result:
    if job.number < job.settings.start:
        return Result("SKIPPED", f"before --start={job.settings.start}")
    return Result("LISTED")


def _chunks(jobs: Iterable[Job], sharing: _Sharing) -> Iterator[_Chunk]:
    chunk, total = _Chunk("alone", None, []), 0.0
    for unit, work in _units(jobs, sharing):
        most_jobs, most_work = _CHUNK_LIMITS[unit.manner]
        if unit[:2] != chunk[:2] or len(chunk.tasks) >= most_jobs or total + work > most_work:
            if chunk.tasks:
                yield chunk
            chunk, total = unit._replace(tasks=[]), 0.0
        chunk.tasks.extend(unit.tasks)
        total += work
    if chunk.tasks:
        yield chunk


def _units(jobs: Iterable[Job], sharing: _Sharing) -> Iterator[tuple[_Chunk, float]]:
    """What cannot be divided, with its work: one job, or the timed jobs of one turn."""
    costs = Costs()
    for _, same_turn in groupby(jobs, lambda job: job.turn):
        timed, timed_work = [], 0.0
        for job in same_turn:
            settings = job.settings
            work, nbytes = costs.of(job.problem)
            task = Task(job, settings.timeout or _default_timeout(job, work))
            if settings.times:
                timed.append(task)
                timed_work += work
            else:
                yield _Chunk("shared" if sharing.admits(work, nbytes) else "alone", setup_of(job), [task]), work
        if timed and settings.mode != "S" and (len(timed) > 1 or (settings.rounds or 1) > 1):
            yield _Chunk("interleaved", None, timed), timed_work
        else:
            yield from ((_Chunk("alone", None, [task]), 0) for task in timed)


def _default_timeout(job: Job, work: float) -> float:
    settings = job.settings
    runs = 2 + (max(settings.fix_times_per_prb, 8) if settings.times else 0)
    return min(round(60 + settings.time_limit_ms / 500 + runs * (1e-4 + work / _SLOWEST_RATE)), 1e6)


class Costs:
    """A tiny shape stays small under any options, so only one of its many problems need be planned."""

    def __init__(self) -> None:
        self._shape: Any = None
        self._cost = (0.0, 0)

    def of(self, problem: Problem) -> tuple[float, int]:
        if problem.shape is not self._shape or not 0 < self._cost[0] < _TINY_WORK:
            try:
                plan = problem.plan()
            except (Skip, UsageError):
                return 0, 0
            self._shape, self._cost = problem.shape, (plan.work, plan.nbytes)
        return self._cost
