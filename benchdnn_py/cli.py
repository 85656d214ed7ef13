"""The command line. It imports little before it has started a worker, so that both boot at once."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib import import_module

from benchdnn_py import __version__
from benchdnn_py.core.errors import UsageError
from benchdnn_py.runner.supervisor import Supervisor

COMMANDS = {
    "compare": "ratios between runs, libraries or options, and the regression gate",
    "dashboard": "a static site from a folder of runs",
    "export": "a run as Google Benchmark JSON or JUnit XML",
    "import-log": "a batch file from an application's verbose log",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may hold anything
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except UsageError as error:
        print(f"benchdnn_py: {error}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except OSError as error:
        is_closed = isinstance(error, BrokenPipeError)
        if not is_closed:
            with suppress(OSError):
                print(f"benchdnn_py: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit's own flush complains
        status = 141 if is_closed else 2
    sys.exit(status)


def _dispatch(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        return import_module(f"benchdnn_py.commands.{arguments[0].replace('-', '_')}").main(arguments[1:])
    if "--version" in arguments:
        print(f"benchdnn_py {__version__}")
        return 0
    if not arguments or {"-h", "--help"} & set(arguments):
        _print_help(arguments)
        return 0 if arguments else 2
    with closing(Supervisor()) as supervisor:
        supervisor.start_spare(arguments)
        return _run(arguments, supervisor)


def _print_help(arguments: Sequence[str]) -> None:
    from benchdnn_py.drivers import DRIVERS
    from benchdnn_py.report.help import driver_help, general_help

    named = [name for word in arguments if (name := word.lower().removeprefix("--")) in DRIVERS]
    print(driver_help(DRIVERS[named[0]]) if named else general_help(DRIVERS, COMMANDS))


def _run(arguments: Sequence[str], supervisor: Supervisor) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # this process multiplies nothing, and idle threads spin
    from benchdnn_py.drivers import DRIVERS
    from benchdnn_py.report.console import Console
    from benchdnn_py.session import Session
    from benchdnn_py.syntax.request import Request

    request = Request(arguments, DRIVERS)
    console = Console(request.size)
    with Session(request, supervisor, console.count, console.announce) as session:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: session.interrupt())
        try:
            with console:
                for job, result in session:
                    console.report(job, result)
        finally:
            console.summarise(session.store.path if session.store else None)
    return int(console.failures > 0)
