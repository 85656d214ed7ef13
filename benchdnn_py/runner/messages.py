"""What the parent and a worker say to each other. Nothing here may import NumPy."""

from __future__ import annotations

import pickle
import socket
from typing import TYPE_CHECKING, Any, NamedTuple

from benchdnn_py.timing.stop import Budget, worthwhile_ms

if TYPE_CHECKING:
    from benchdnn_py.syntax.request import Job
    from benchdnn_py.syntax.settings import Settings

READY = "ready"  # from the worker: it waits, for an order or for its turn
GO = "go"


class Setup(NamedTuple):
    """What a worker cannot change once it runs."""

    lib: str | None
    isa: str | None
    hints: str
    role: str  # check, time, or explain: say why the library refuses
    threads: int | None = None  # only for timing, where it decides how they are bound


class Order(NamedTuple):
    """The worker answers each job with its Result."""

    jobs: list[Job]
    memory_limit: int
    round: Budget | None = None  # set if the timing takes turns with other workers


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self._socket, self._reader = end, end.makefile("rb")

    def send(self, message: Any) -> None:
        self._socket.sendall(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def receive(self, timeout: float | None = None) -> Any:
        """Raises TimeoutError, or EOFError once the other side is gone."""
        if timeout != self._socket.gettimeout():
            self._socket.settimeout(timeout)
        try:
            return pickle.load(self._reader)
        except (pickle.UnpicklingError, ConnectionError):
            raise EOFError from None

    def close(self) -> None:
        self._reader.close()
        self._socket.close()


def budget_of(settings: Settings) -> Budget:
    """For a problem that is timed on its own."""
    is_simulated = settings.mode == "S"
    runs = 1 if is_simulated else settings.fix_times_per_prb
    limit_ms = settings.max_ms_per_prb or min(settings.time_limit_ms, worthwhile_ms(settings.precision))
    return Budget(limit_ms, settings.precision, runs, settings.raw_samples, not is_simulated)
