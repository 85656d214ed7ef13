"""The process that holds the library. It must open it before NumPy is imported: see dnnl/library.py."""

import fcntl
import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.parallel import CPUS  # reads the affinity before OpenMP narrows it
from benchdnn_py.core.result import Build, Result
from benchdnn_py.dnnl.library import Library
from benchdnn_py.runner.messages import READY, Channel, Order, Setup, budget_of
from benchdnn_py.timing import machine

_OPENMP = ("OMP_", "GOMP_", "KMP_")
_BINDING = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def _end_with_parent() -> None:
    """Standard input hangs up however the parent dies. That raises SIGIO, which ends even a kernel that spins."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO])
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)


def _set_environment(setup: Setup) -> None:
    """The OpenMP runtime reads it as the library loads. The user's own values stand."""
    if setup.role == "explain":
        os.environ["ONEDNN_VERBOSE"] = "check,dispatch"
    if setup.role != "time":
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # spinning threads would take the cores from NumPy
        # A batch seldom repeats a primitive, and the library's 1,024 would hold hundreds of MiB. This name gives way
        # to the user's ONEDNN_ one.
        os.environ.setdefault("DNNL_PRIMITIVE_CACHE_CAPACITY", "32")
    elif not any(name in os.environ for name in _BINDING):
        # Two spinning threads that land on one core take a time slice for each barrier. Spare cores prevent that.
        threads = str(setup.threads or os.environ.get("OMP_NUM_THREADS") or len(CPUS))
        if threads == str(len(CPUS)):
            os.environ.update(OMP_PROC_BIND="close", OMP_PLACES="threads")


def _describe(library: Library) -> Build:
    return Build(
        *(library.path, library.version_text, library.isa, library.default_threads),
        cpu=machine.cpu_name(),
        host=socket.gethostname(),
        affinity=machine.affinity(),
        governor=machine.governor(),
        omp_env=" ".join(sorted(f"{name}={value}" for name, value in os.environ.items() if name.startswith(_OPENMP))),
    )


def serve(parent: Channel) -> None:
    setup: Setup = parent.receive()
    _set_environment(setup)
    try:
        library = Library(setup.lib, setup.isa, setup.hints)
    except UsageError as error:
        return parent.send(error)
    if setup.role != "time":
        library.forgo_timing()
    parent.send(_describe(library))
    from benchdnn_py.runner.execute import execute
    from benchdnn_py.runner.refusal import library_messages
    from benchdnn_py.timing.sample import Timer

    def give_way() -> None:
        library.rest_threads()
        parent.send(READY)
        parent.receive()

    gc.freeze()
    gc.enable()
    parent.send(READY)
    while True:
        order: Order = parent.receive()
        for job in order.jobs:
            if setup.role == "explain":
                parent.send(library_messages(library, job.problem))
                continue
            timer = Timer(order.round, give_way) if order.round else Timer(budget_of(job.settings))
            try:
                result = execute(library, job, order.memory_limit, timer)
            except Exception as error:
                import traceback

                result = Result("FAILED", f"a fault in benchdnn_py: {error!r}", details=traceback.format_exc())
            if setup.role == "time":
                library.rest_threads()
            parent.send(result)


if __name__ == "__main__":
    gc.disable()  # imports make many objects and no garbage
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # when memory runs out, this process goes, not the run
    _end_with_parent()
    # Held to the end, so that a fault of ours prints before the hang-up.
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    with suppress(EOFError, ConnectionError):
        serve(channel)
    os._exit(0)
