"""The parent's hold on one worker."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Build
from benchdnn_py.runner.messages import Channel, Setup

_START_SECONDS = 120
# It finds exactly the modules that this process does. `-m` would look in the working directory first.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); import runpy; "
    "runpy.run_module('benchdnn_py.runner.worker', run_name='__main__', alter_sys=True)"
)
# Without these, every block's temporaries go back to the kernel and are faulted in again.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


class WorkerLost(Exception):
    def __init__(self, reason: str, *, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.timed_out = timed_out


class Worker:
    """It starts at once, and learns its setup from `open`."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        forced = {
            "OPENBLAS_NUM_THREADS": "1",  # core/parallel.py spreads the blocks
            "PYTHONUNBUFFERED": "1",  # also C's stdout: oneDNN does not flush all messages, and workers are killed
            "PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path),
        }
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        weakref.finalize(self, self._channel.close)
        lifeline, held = os.pipe()  # nothing is written: the worker ends when it closes
        weakref.finalize(self, os.close, held)
        with theirs, open(lifeline, "rb") as stdin:
            # Its own session keeps Ctrl-C from it: the parent decides when it stops.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno())],
                env=_MALLOC | dict(environment) | forced,
                stdin=stdin,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._build: Build | None = None
        self.setup: Setup | None = None
        self.has_served = False

    def open(self, setup: Setup) -> None:
        self.setup = setup
        self.send(setup)

    def wait_for_library(self) -> Build:
        """Raises UsageError if it cannot be opened."""
        if self._build is None:
            reply = self.receive(_START_SECONDS)
            if isinstance(reply, UsageError):
                raise reply
            status = os.stat(reply.lib)
            build = reply._replace(lib_hash=_digest(reply.lib, status.st_mtime_ns, status.st_size))
            self.receive(_START_SECONDS)  # its imports are done, so they count against no problem's time
            self._build = build
        return self._build

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Any) -> None:
        with suppress(ConnectionError, TimeoutError):  # the next receive says what became of it
            self._channel.send(message)

    def receive(self, timeout: float) -> Any:
        try:
            return self._channel.receive(timeout)
        except TimeoutError:
            self.stop()
            raise WorkerLost(f"timed out after {timeout:g} s", timed_out=True) from None
        except EOFError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            self.stop()
            raise WorkerLost(_cause(self._process.returncode)) from None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _cause(status: int) -> str:
    if status >= 0:
        return f"the worker exited with status {status}"
    name = next((each.name for each in signal.Signals if each == -status), f"signal {-status}")
    return f"killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")


@cache
def _digest(path: str, *version: int) -> str:
    """The start of what sha256sum prints. `version` tells a file that was rebuilt in the meantime."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return "sha256:" + digest.hexdigest()[:16]
