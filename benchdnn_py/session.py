"""One run from request to rows. The command line and the Python API both go through it."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchdnn_py.core.result import Build, Result
from benchdnn_py.report.schema import rows
from benchdnn_py.report.store import Store
from benchdnn_py.runner.schedule import first_setups, results
from benchdnn_py.runner.supervisor import Supervisor, setup_of
from benchdnn_py.syntax.request import Job, Request

if TYPE_CHECKING:
    from benchdnn_py.runner.cluster import Cluster


class Session:
    """Entering it opens every library and the results file, so that their faults show before anything runs.

    `on_resumed` hears of each job that the file of an interrupted run already holds, and `on_queued` of each other
    job before it runs.
    """

    def __init__(
        self,
        request: Request,
        supervisor: Supervisor | None = None,
        on_resumed: Callable[[Job, Result], None] = lambda job, result: None,
        on_queued: Callable[[Job], None] = lambda job: None,
    ) -> None:
        self._request, self._options, self._jobs = request, request.options, request.jobs()
        self._supervisor, self._on_resumed, self._on_queued = supervisor or Supervisor(), on_resumed, on_queued
        self._cluster: Cluster | None = None
        self._is_recording = self._is_interrupted = False
        self.run_id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        self.store: Store | None = None

    def start_workers(self) -> None:
        """Returns at once, so a caller with other work to do may call it before entering."""
        if not self._options.scheduler:
            self._supervisor.open_ahead(first_setups(self._request))

    def __enter__(self) -> "Session":
        options, openers = self._options, self._request.openers
        with ExitStack() as stack:
            stack.callback(self._supervisor.close)
            self.start_workers()
            if options.scheduler and openers:
                from benchdnn_py.runner.cluster import Cluster

                self._cluster = Cluster(options.scheduler)
                stack.callback(self._cluster.close)
            builds = (self._cluster or self._supervisor).warm([setup_of(job) for job in openers.values()])
            self._builds = dict(zip(openers, builds, strict=True))
            if (openers or options.csv) and not options.no_csv:
                path = Path(options.csv or f"results/{self.run_id}.csv").expanduser()
                self.store = Store(path, resume=options.resume)
                stack.callback(self.store.close)
                self.store.keep(self._resume(path) if options.resume else 0)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def __iter__(self) -> Iterator[tuple[Job, Result]]:
        if self._cluster:
            outcomes = self._cluster.results(self._queued(), self._options, self._request.size)
        else:
            outcomes = results(self._queued(), self._options, self._supervisor)
        for job, result in outcomes:
            self._is_recording = True
            if self.store:
                self.store.add(self.rows(job, result))
            yield job, result
            self._is_recording = False
            if self._is_interrupted:
                raise KeyboardInterrupt

    def rows(self, job: Job, result: Result) -> Iterator[dict[str, Any]]:
        return rows(job, result, self.run_id, self._options.label)

    def interrupt(self) -> None:
        """For a signal handler. The first call lets a row that is being written be reported too."""
        is_urgent, self._is_interrupted = self._is_interrupted, True
        if is_urgent or not self._is_recording:
            raise KeyboardInterrupt

    def _queued(self) -> Iterator[Job]:
        for job in self._jobs:
            self._on_queued(job)
            yield job

    def _resume(self, path: Path) -> int:
        from benchdnn_py.report.resume import replay

        size, run_id, self._jobs = replay(path, self._jobs, self._context, self._on_resumed)
        self.run_id = run_id or self.run_id
        return size

    def _context(self, job: Job) -> dict[str, Any]:
        """What an earlier row must share with this run. The hosts of a cluster need share only the library."""
        context: dict[str, Any] = {"label": self._options.label}
        if job.is_run:
            build: Build = self._builds[job.target.lib, job.target.isa]
            context["lib_hash"] = build.lib_hash
            if not self._cluster:
                context |= {"cpu": build.cpu, "isa": build.isa, "threads": job.threads or build.threads}
        return context
