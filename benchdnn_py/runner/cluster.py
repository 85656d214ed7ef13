"""Spreads a run over a Dask cluster. Each share of the jobs is an ordinary run on the host that takes it."""

import asyncio
import fcntl
import logging
import os
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Any

from benchdnn_py import __version__
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Build, Result
from benchdnn_py.runner.messages import Setup
from benchdnn_py.runner.schedule import Costs, results
from benchdnn_py.runner.supervisor import Supervisor
from benchdnn_py.syntax.request import Job
from benchdnn_py.syntax.settings import RunOptions

_CONNECT_SECONDS = 10
_JOIN_SECONDS = 60
_SHARES_A_WORKER = 4
_MOST_CHECKS, _MOST_TIMINGS = 2000, 32  # jobs in a share
_MOST_WORK = 5e11  # some seconds of checking
# Dask sets OMP_NUM_THREADS=1 and malloc's thresholds for its workers. These come from the client instead.
_FROM_CLIENT = ("OMP_", "GOMP_", "KMP_", "ONEDNN_", "DNNL_", "MALLOC_")
_HOST_LOCK = "/tmp/benchdnn_py.lock"  # not under TMPDIR, which may differ between the workers of a host


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import resolve_address
        except ImportError:
            raise UsageError("--scheduler needs Dask: pip install 'benchdnn_py[cluster]'") from None
        self._address = address
        self._variables = {name: value for name, value in os.environ.items() if name.startswith(_FROM_CLIENT)}
        try:
            resolve_address(address)  # a Client that trips over it takes long to give up
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call, unused-ignore]
        except (OSError, ValueError) as error:
            raise UsageError(f"--scheduler={address}: cannot connect: {error}") from None

    def close(self) -> None:
        logger = logging.getLogger("distributed.client")
        level = logger.level
        logger.setLevel(logging.CRITICAL)  # it would log a traceback for giving up on a lost scheduler
        self._client.close()
        logger.setLevel(level)

    def warm(self, setups: Sequence[Setup]) -> list[Build]:
        """The builds as one host sees them. Raises UsageError if any host cannot open a library."""
        try:
            self._client.wait_for_workers(1, timeout=_JOIN_SECONDS)
        except asyncio.TimeoutError:
            raise UsageError(f"--scheduler={self._address}: no Dask worker joined in {_JOIN_SECONDS} s") from None
        hosts = {address.rpartition(":")[0]: address for address in self._client.nthreads()}
        probes = [
            self._submit(_probe, setups, __version__, workers=[address], allow_other_workers=True)
            for address in hosts.values()
        ]
        return [self._outcome(probe) for probe in probes][-1]

    def results(self, jobs: Iterable[Job], options: RunOptions, count: int) -> Iterator[tuple[Job, Result]]:
        ahead = _SHARES_A_WORKER * max(len(self._client.nthreads()), 1)
        running: deque[tuple[list[Job], Any]] = deque()
        for share in _shares(jobs, count / ahead):
            running.append((share, self._submit(_run_share, share, options)))
            while running and (len(running) > ahead or running[0][1].done()):
                yield from self._gathered(*running.popleft())
        while running:
            yield from self._gathered(*running.popleft())

    def _submit(self, function: Callable[..., Any], *arguments: Any, **placement: Any) -> Any:
        if self._client.status != "running":
            raise self._lost()
        return self._client.submit(_Call(function, self._variables, arguments), key=uuid.uuid4().hex, **placement)

    def _gathered(self, share: list[Job], future: Any) -> Iterator[tuple[Job, Result]]:
        """Dask itself runs a lost worker's share again elsewhere, until it has seen several lost."""
        from distributed import KilledWorker

        try:
            outcomes = self._outcome(future)
        except KilledWorker:
            outcomes = [Result("FAILED", "one Dask worker after another was lost while running it") for _ in share]
        return zip(share, outcomes, strict=True)

    def _outcome(self, future: Any) -> Any:
        try:
            return future.result()
        except ImportError as error:
            raise UsageError(f"a Dask worker lacks benchdnn_py or what it needs: {error}") from None
        except CancelledError:
            raise self._lost() from None
        except OSError as error:
            raise UsageError(f"on the cluster at {self._address}: {error}") from None

    def _lost(self) -> UsageError:
        return UsageError(f"lost the scheduler at {self._address}; --resume continues the run")


class _Call:
    """Dask would search lists and tuples among a task's arguments for other tasks. It leaves an object alone."""

    def __init__(self, function: Callable[..., Any], variables: Mapping[str, str], arguments: Sequence[Any]) -> None:
        self._function, self._variables, self._arguments = function, variables, arguments

    def __call__(self) -> Any:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_FROM_CLIENT)}
        with _whole_host(), closing(Supervisor(environment | dict(self._variables))) as supervisor:
            return self._function(supervisor, *self._arguments)


@contextmanager
def _whole_host() -> Iterator[None]:
    """A share uses all of a host's cores and memory. The lock goes with its holder, however that dies."""
    os.makedirs(_HOST_LOCK, exist_ok=True)  # any user can open a folder
    descriptor = os.open(_HOST_LOCK, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _probe(supervisor: Supervisor, setups: Sequence[Setup], version: str) -> list[Build]:
    if version != __version__:
        raise UsageError(f"{os.uname().nodename} has benchdnn_py {__version__}, and this machine {version}")
    try:
        return supervisor.warm(setups)
    except UsageError as error:
        raise UsageError(f"on {os.uname().nodename}: {error}") from None


def _run_share(supervisor: Supervisor, jobs: list[Job], options: RunOptions) -> list[Result]:
    return [result for _, result in results(jobs, options, supervisor)]


def _shares(jobs: Iterable[Job], size: float) -> Iterator[list[Job]]:
    """The variants of a problem stay together, so that only timings from one host are compared."""
    share: list[Job] = []
    costs, work = Costs(), 0.0
    for _, turn in groupby(jobs, lambda job: job.turn):
        for job in turn:
            share.append(job)
            work += costs.of(job.problem)[0]
        if work > _MOST_WORK or len(share) >= min(size, _MOST_TIMINGS if job.settings.times else _MOST_CHECKS):
            yield share
            share, work = [], 0.0
    if share:
        yield share
