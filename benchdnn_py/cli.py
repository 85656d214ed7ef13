"""The command line."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from benchdnn_py import __version__
from benchdnn_py.core.errors import UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.report.console import Console
from benchdnn_py.report.help import driver_help, general_help
from benchdnn_py.session import Session
from benchdnn_py.syntax.request import Request

COMMANDS = {
    "compare": "ratios between runs, libraries or options, and the regression gate",
    "dashboard": "a static site from a folder of runs",
    "export": "a run as Google Benchmark JSON or JUnit XML",
    "import-log": "a batch file from an application's verbose log",
}


def main() -> None:
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except UsageError as error:
        print(f"benchdnn_py: {error}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit's own flush complains
        status = 141
    sys.exit(status)


def _dispatch(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        return import_module(f"benchdnn_py.commands.{arguments[0].replace('-', '_')}").main(arguments[1:])
    if "--version" in arguments:
        print(f"benchdnn_py {__version__}")
    elif not arguments or {"-h", "--help"} & set(arguments):
        named = [name for word in arguments if (name := word.lower().removeprefix("--")) in DRIVERS]
        print(driver_help(DRIVERS[named[0]]) if named else general_help(DRIVERS, COMMANDS))
        return 0 if arguments else 2
    else:
        return _run(Request(arguments, DRIVERS))
    return 0


def _run(request: Request) -> int:
    console = Console(request.size)
    with Session(request) as session:
        try:
            with console:
                for job, result in session:
                    console.report(job, result)
        finally:
            console.summarise()
            if session.store:
                print(f"results: {session.store.path}", file=sys.stderr)
    return int(console.failures > 0)
