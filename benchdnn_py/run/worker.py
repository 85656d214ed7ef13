"""The process that holds the library. It must open it before NumPy is imported: see dnnl/library.py."""

import os
import select
import signal
import sys
import threading
from multiprocessing.connection import Connection

from benchdnn_py.core import parallel  # noqa: F401  (reads the affinity before OpenMP narrows it)
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Build
from benchdnn_py.dnnl.library import Library


def _end_with_parent(descriptor: int) -> None:
    """The socket hangs up however the parent dies. A thread sees it even while a kernel spins."""
    poller = select.poll()
    poller.register(descriptor, select.POLLHUP)
    poller.poll()
    os.kill(os.getpid(), signal.SIGKILL)


def serve(parent: Connection) -> None:
    try:
        library = Library(*parent.recv())
    except UsageError as error:
        return parent.send(error)
    parent.send(Build(library.path, library.version_text, library.isa, library.default_threads))
    from benchdnn_py.run.execute import execute

    while True:
        jobs, memory_limit = parent.recv()
        for job in jobs:
            parent.send(execute(library, job, memory_limit))


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=(int(sys.argv[1]),), daemon=True).start()
    connection = Connection(int(sys.argv[1]))  # held to the end, so that a fault of ours prints before the hang-up
    try:
        serve(connection)
    except (EOFError, ConnectionError):
        os._exit(0)
