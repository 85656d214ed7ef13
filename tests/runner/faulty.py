"""The command line with one more driver, whose problems really do to their worker what --fault says."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchdnn_py.core.result import Part, Result
from benchdnn_py.drivers.eltwise import Eltwise
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import TEXT

TESTS = Path(__file__).parent.parent
COMMAND = [
    sys.executable,
    "-c",
    f"import sys; sys.path.append({str(TESTS)!r}); from runner import faulty; faulty.main()",
]
_state = {"is_corrupt": False}


def _segfault():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(1)


def _abort():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.abort()


def _hang():
    Path("hanging").write_text(str(os.getpid()))
    ctypes.CDLL(None).sleep(600)


def _starve():
    limit = psutil.Process().memory_info().vms + (8 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _overrun():
    from benchdnn_py.dnnl.execution import Execution

    run = Execution.run

    def run_and_overrun(self):
        run(self)
        memory = self.buffers["dst"].bytes
        ctypes.memset(memory.ctypes.data + len(memory), 0, 4)

    Execution.run = run_and_overrun  # for good: whatever this process runs next is spoilt too


def _jam():
    from benchdnn_py.dnnl.library import LibraryError
    from benchdnn_py.dnnl.primitive import Primitive

    def fail(self):
        raise LibraryError("primitive_create", "runtime_error")

    Primitive.create = fail  # for good, as the library's assembler does


def _crash_once():
    if not Path("crashed").exists():
        Path("crashed").touch()
        _segfault()


def _crash_in_third_process():
    with open("processes", "a+") as file:
        file.write(".")
        file.flush()
        if file.tell() >= 3:
            _segfault()


def _log_span():
    start = time.time()
    time.sleep(0.05)
    with open(os.environ["ONEDNN_TEST_SPANS"], "a") as file:
        print(start, time.time(), os.getpid(), os.getppid(), file=file)


FAULTS = {
    "none": lambda: None,
    "segfault": _segfault,
    "abort": _abort,
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),  # what the kernel does when memory runs out
    "exit": lambda: os._exit(3),
    "hang": _hang,
    "starve": _starve,
    "overrun": _overrun,
    "corrupt": lambda: _state.update(is_corrupt=True),
    "jam": _jam,
    "once": _crash_once,
    "third": _crash_in_third_process,
    "bug": lambda: 1 / 0,
    "span": _log_span,
}


@dataclass(frozen=True, kw_only=True)
class Faulty(Eltwise):
    driver = "faulty"
    fault: str = option(TEXT, "none", "what happens to the worker")

    def plan(self):
        if sys.argv[0].endswith("worker.py"):
            if _state["is_corrupt"]:
                _segfault()
            FAULTS[self.fault]()
        return super().plan()


@dataclass(frozen=True, kw_only=True)
class Layered(Eltwise):
    """Runs itself, as a whole model does."""

    driver = "layered"

    def run(self, library, job, memory_limit, timer):
        layer = Result("PASSED", impl="nap", timing=timer.measure(lambda: time.sleep(1e-4), limit_ms=1))
        whole = Result("PASSED" if job.settings.checks else "EXECUTED", timing=timer.measure(lambda: time.sleep(1e-3)))
        whole.parts = [Part("first", "eltwise 4", layer, {"share": 0.25, "alone_ms": layer.timing.median_ms})]
        whole.columns = {"peak_bytes": 64}
        return whole


def main():
    from benchdnn_py import cli, drivers

    drivers.DRIVERS = {"faulty": Faulty, "layered": Layered, "eltwise": Eltwise}
    cli.main()


def start(line, cwd, **keywords):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords
    return psutil.Popen([*COMMAND, *line.split()], cwd=cwd, text=True, **streams)


def finish(line, cwd, **keywords):
    return subprocess.run([*COMMAND, *line.split()], cwd=cwd, capture_output=True, text=True, timeout=600, **keywords)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def rows_of(path):
    import csv

    with open(path, newline="") as file:
        return list(csv.DictReader(file))
