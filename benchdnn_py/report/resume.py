"""Reads back what an interrupted run wrote, and holds it against the jobs of the run that continues it."""

import csv
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Result, Status, Timing
from benchdnn_py.report.schema import COLUMNS, identity
from benchdnn_py.report.store import cell, unguarded
from benchdnn_py.syntax.request import Job

_HEADER = ",".join(COLUMNS)
_OTHER_HEADER = "these are not the columns as this version writes them; was it saved again by another program?"
_ADVICE = "repeat that run's command line, or choose another --csv"


class Progress(NamedTuple):
    size: int  # the bytes of the file that stand
    run_id: str
    remaining: Iterator[Job]


def replay(
    path: Path, jobs: Iterator[Job], context: Callable[[Job], Mapping[str, Any]], count: Callable[[Job, Result], None]
) -> Progress:
    """Rows are in batch order, so the file must be a beginning of `jobs`. `context` gives more columns to match.

    Jobs that were timed together count only if all their rows are there.
    """
    size, end, run_id = 0, 0, ""
    turn: list[tuple[Job, Result]] = []
    for line in itertools.chain(_rows(path), [None]):
        job = next(jobs, None)
        if turn and (job is None or job.turn != turn[0][0].turn):
            for done in turn:
                count(*done)
            size, turn = end, []
        if line is None:
            break
        place, row, end = line
        if job is None:
            raise UsageError(f"{place}: cannot resume: the file has more rows than this run; {_ADVICE}")
        for column, value in (identity(job) | dict(context(job))).items():
            if row[column] != cell(value):
                found = f"its {column} is {unguarded(row[column])!r}, and this run's {unguarded(cell(value))!r}"
                raise UsageError(f"{place}: cannot resume: {found}; {_ADVICE}")
        turn.append((job, _result(place, row)))
        run_id = row["run_id"]
    return Progress(size, run_id, itertools.chain([each for each, _ in turn], [job] if job else [], jobs))


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str], int]]:
    """Each problem's own row, with its place and the offset of its end. A torn last line is left out."""
    csv.field_size_limit(sys.maxsize)  # raw samples
    end = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            end, text, is_whole = end + len(line), line.decode("utf-8-sig", "replace").rstrip(), line.endswith(b"\n")
            if number == 1 and text != (_HEADER if is_whole else _HEADER[: len(text)]):
                raise UsageError(f"{path}:1: cannot resume: {_OTHER_HEADER}")
            if number > 1 and is_whole and text.strip(","):
                try:
                    row = dict(zip(COLUMNS, next(csv.reader([text], strict=True)), strict=True))
                except (csv.Error, ValueError):
                    if not file.peek(1):
                        return
                    raise UsageError(f"{path}:{number}: cannot resume: the row is damaged") from None
                if not row["layer"]:
                    yield f"{path}:{number}", row, end


def _result(place: str, row: Mapping[str, str]) -> Result:
    """As much as the summary needs."""
    result = Result(cast(Status, row["status"]), unguarded(row["reason"]), row["impl"])
    if row["min_ms"]:
        try:
            figures = [float(row[column]) for column in ("min_ms", "median_ms", "mean_ms", "max_ms")]
            result.timing = Timing._make([*figures, int(row["samples"]), *Timing._field_defaults.values()])
        except ValueError as error:
            raise UsageError(f"{place}: cannot resume: {error}") from None
        result.timing = result.timing._replace(noisy=row["noisy"].lower() == "true")
    return result
