"""One run from request to rows. The command line and the Python API both go through it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchdnn_py.core.result import Result
from benchdnn_py.report.schema import rows
from benchdnn_py.report.store import Store, default_path
from benchdnn_py.run.schedule import results
from benchdnn_py.run.supervisor import Setup, Supervisor
from benchdnn_py.syntax.request import Job, Request


class Session:
    """Entering it opens every library and the results file, so that their faults show before anything runs."""

    def __init__(self, request: Request) -> None:
        self._request, self._supervisor = request, Supervisor()
        self.store: Store | None = None

    def __enter__(self) -> "Session":
        options = self._request.options
        with ExitStack() as stack:
            stack.callback(self._supervisor.close)
            for target, settings in self._request.targets.items():
                with self._supervisor.worker(
                    Setup(target.lib, target.isa, settings.cpu_isa_hints, settings.times)
                ) as worker:
                    worker.wait_for_library()
            if (self._request.targets or options.csv) and not options.no_csv:
                self.store = Store(Path(options.csv) if options.csv else default_path())
                stack.callback(self.store.close)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def __iter__(self) -> Iterator[tuple[Job, Result]]:
        options = self._request.options
        for job, result in results(self._request.jobs(), options, self._supervisor):
            if self.store:
                for row in rows(job, result, "", options.label):
                    self.store.add(row)
            yield job, result
