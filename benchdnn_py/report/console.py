"""What a run prints. Standard output is benchdnn's, to the letter; everything else goes to standard error."""

import sys
import time
from pathlib import Path
from typing import Any

from benchdnn_py.core.result import Part, Result
from benchdnn_py.report.perf import perf_line, template_of
from benchdnn_py.report.summary import Summary
from benchdnn_py.syntax.request import Job

_EXPLAINED = ("UNIMPLEMENTED", "INVALID_ARGUMENTS", "MISTRUSTED")  # benchdnn's lines give these no reason
_REDRAW_SECONDS = 0.1


class Console:
    def __init__(self, size: int) -> None:
        self._summary, self._size = Summary(), size
        self._has_shown_template = self._is_batch_file = False
        self._announced: object = None
        self._progress: Any = None
        self._drawn_at = 0.0

    @property
    def failures(self) -> int:
        return self._summary.counts["failed"]

    def __enter__(self) -> "Console":
        done = self._summary.counts["tests"]
        if done:
            print(f"resuming after {done} of {self._size} problems", file=sys.stderr)
        if sys.stderr.isatty():
            from rich import console, progress

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
            terminal = console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)
            # Drawn by hand: a refreshing thread would disturb the timing.
            self._progress = progress.Progress(
                *columns,
                console=terminal,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
                speed_estimate_period=600,
            )
            self._progress.add_task("", total=self._size, completed=done)
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()

    def announce(self, job: Job) -> None:
        """A whole model says how it was converted."""
        if hasattr(job.problem, "notes") and job.problem is not self._announced:
            self._announced = job.problem
            if self._progress:
                self._progress.stop()
            for line in job.problem.notes(job.settings.verbose):
                print(line, file=sys.stderr)

    def count(self, job: Job, result: Result) -> None:
        self._summary.add(job, result)

    def report(self, job: Job, result: Result) -> None:
        self.count(job, result)
        if result.status == "LISTED":
            listing = getattr(job.problem, "listing", None)
            self._is_batch_file |= bool(listing)
            sys.stdout.write(("\n".join(listing()) if listing else status_line(job, result)) + "\n")
            return
        lines, remarks = self._lines(job, result), _remarks(job, result)
        if self._progress and (remarks or sys.stdout.isatty()):
            self._progress.stop()  # takes the bar away; printing through it would cost a redraw for each line
        sys.stdout.write("".join([line + "\n" for line in lines]))
        sys.stdout.flush()
        for remark in remarks:
            print(f"  {job.number}: {remark}", file=sys.stderr)
        if self._progress and time.monotonic() - self._drawn_at > _REDRAW_SECONDS:
            self._progress.update(0, completed=self._summary.counts["tests"], refresh=True)
            self._progress.start()
            self._drawn_at = time.monotonic()

    def _lines(self, job: Job, result: Result) -> list[str]:
        times = job.settings.times
        lines = [] if times and result.status == "EXECUTED" else [status_line(job, result)]
        if times:
            if not self._has_shown_template:
                lines.append(f"Output template: {template_of(job)}")
                self._has_shown_template = True
            lines.append(perf_line(job, result))
        return lines

    def summarise(self, results_file: Path | None) -> None:
        for line in self._summary.lines():
            print(f"# {line}" if self._is_batch_file else line, flush=True)
        for remark in self._summary.remarks(results_file):
            print(remark, file=sys.stderr)


def status_line(job: Job, result: Result) -> str:
    if result.errors:
        detail = f" (errors:{result.errors} total:{result.total})"
    else:
        detail = f" ({' '.join(result.reason.split())})" if result.status in ("SKIPPED", "FAILED") else ""
    return f"{job.number}:{result.status}{detail} __REPRO: {job.repro}"


def _remarks(job: Job, result: Result) -> list[str]:
    settings, timing = job.settings, result.timing
    remarks = (result.details or (result.reason if result.status in _EXPLAINED else "")).splitlines()
    if settings.verbose and result.impl:
        remarks.append(f"{result.impl} {result.layouts} {result.note}".rstrip())
    if result.parts and (timing or settings.verbose):
        remarks.append(f"{'ms':>9} {'alone':>9} {'share':>6}  layer, kernel")
        remarks += map(_part_line, result.parts)
    if timing and settings.logged_ms is not None:
        calls = f", called {settings.logged_calls} times" if settings.logged_calls else ""
        remarks.append(f"{timing.median_ms:.4g} ms here, {settings.logged_ms:.4g} ms in the log{calls}")
    return remarks


def _part_line(part: Part) -> str:
    timing, alone_ms, share = part.result.timing, part.columns.get("alone_ms"), part.columns.get("share")
    figures = (
        f"{timing.median_ms:.4f}" if timing else "",
        "" if alone_ms is None else f"{alone_ms:.4f}",
        "" if share is None else f"{share:.1%}",
    )
    return "{:>9} {:>9} {:>6}  ".format(*figures) + f"{part.name}, {part.result.impl}"
