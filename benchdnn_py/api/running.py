"""Runs problems. The library is only ever opened by workers, so a crash costs the caller nothing.

This module imports little, so that a worker boots while NumPy and pandas load.
"""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Result
from benchdnn_py.runner.supervisor import Supervisor

if TYPE_CHECKING:
    import pandas as pd

    from benchdnn_py.syntax.request import Job

Words = str | Iterable[str]
Outcome = tuple["Job", Result]


def run(*arguments: Words, progress: bool = True, **options: Any) -> pd.DataFrame:
    """Run a command line, keywords, or both, and return a row for each problem, as load() does.

    >>> run("--conv --mode=P --batch=conv_alexnet")
    >>> run("conv", ["ic64ih56oc64kh1", "ic64ih56oc64kh3ph1"], dt=["f32", "u8:s8:u8"], mode="P")

    A string is split as a shell would, and a list is taken word for word. A keyword is the option of that name, with
    dashes for underscores. No file is kept unless `csv` names one. Bad input raises UsageError; a problem that fails
    is a row, whose `details` list the worst elements.
    """
    words = [word for word in command_line(arguments, options) if not word.startswith("--no-csv")]
    with TemporaryDirectory() as scratch, closing(Supervisor()) as supervisor:
        supervisor.start_spare(words)
        from benchdnn_py.drivers import DRIVERS
        from benchdnn_py.session import Session
        from benchdnn_py.syntax.request import Request

        # Going through the file gives exactly what load() would.
        request = Request([f"--csv={Path(scratch, 'run.csv')}", *words], DRIVERS)
        session = Session(request, supervisor)
        session.start_workers()
        from benchdnn_py.api.stored import load

        with session:
            outcomes = _with_progress(session, request.size) if progress else session
            details = {job.number: result.details for job, result in outcomes if result.details}
        results = load(str(request.options.csv))
    is_kept = not str(request.options.csv).startswith(scratch)
    found = [details.get(number, "") for number in results["index"]]
    return results.assign(details=found, file=results["file"] if is_kept else "")


def command_line(arguments: Iterable[Words], options: Mapping[str, Any]) -> list[str]:
    """Options first, since they apply to the problems after them, and batches last."""
    try:
        words = [str(word) for each in arguments for word in (shlex.split(each) if isinstance(each, str) else each)]
    except ValueError as error:
        raise UsageError(f"cannot split the command line: {error}") from None
    given = {name.replace("_", "-"): _items(value) for name, value in options.items() if value is not None}
    batches = [f"--batch={batch}" for batch in given.pop("batch", ())]
    return [*(f"--{name}={','.join(items)}" for name, items in given.items()), *words, *batches]


def _items(value: Any) -> list[str]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | os.PathLike)
    items = value if is_list else [value]
    return [str(item).lower() if isinstance(item, bool) else "" if item is None else str(item) for item in items]


def _with_progress(outcomes: Iterable[Outcome], total: int) -> Iterable[Outcome]:
    """Drawn between problems: a refreshing thread would disturb the timing."""
    if "ipykernel" in sys.modules:
        return _with_notebook_progress(outcomes, total)
    if not sys.stderr.isatty():
        return outcomes
    from rich import console, progress

    return progress.track(outcomes, "", total, auto_refresh=False, console=console.Console(stderr=True), transient=True)


def _with_notebook_progress(outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    from IPython.display import display

    def bar(done: int) -> dict[str, str]:
        count = f"{done} of {total} problems"
        return {"text/plain": count, "text/html": f'<progress value="{done}" max="{total}"></progress> {count}'}

    handle = display(bar(0), raw=True, display_id=True)  # type: ignore[no-untyped-call, unused-ignore]
    for done, outcome in enumerate(outcomes, 1):
        if handle and (done % (1 + total // 200) == 0 or done == total):
            handle.update(bar(done), raw=True)
        yield outcome
