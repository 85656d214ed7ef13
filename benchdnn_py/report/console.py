"""What a run prints. Standard output is benchdnn's, to the letter; everything else goes to standard error."""

import sys
from collections import Counter
from typing import Any

from benchdnn_py.core.result import Result
from benchdnn_py.report.perf import perf_line, template_of
from benchdnn_py.syntax.request import Job

_COUNTED_AS = {"EXECUTED": "PASSED", "INITIALIZED": "PASSED"}
_SUMMARY = ("passed", "skipped", "mistrusted", "unimplemented", "invalid_arguments", "failed", "listed")


class Console:
    def __init__(self, size: int) -> None:
        self._counts: Counter[str] = Counter()
        self._min_ms = self._mean_ms = self._reference_s = 0.0
        self._has_timed = self._has_checked = self._has_shown_template = False
        self._progress: Any = None
        self._size = size

    @property
    def failures(self) -> int:
        return self._counts["failed"]

    def __enter__(self) -> "Console":
        if sys.stderr.isatty():
            from rich import console, progress

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
            terminal = console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)
            # Drawn by hand: a refreshing thread would disturb the timing.
            self._progress = progress.Progress(
                *columns, console=terminal, transient=True, auto_refresh=False, redirect_stdout=sys.stdout.isatty()
            )
            self._progress.add_task("", total=self._size)
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()

    def report(self, job: Job, result: Result) -> None:
        self._count(job, result)
        settings, status = job.settings, result.status
        if status != "EXECUTED" or not settings.times:
            reason = f" ({result.reason})" if status in ("SKIPPED", "FAILED") and not result.errors else ""
            errors = f" (errors:{result.errors} total:{result.total})" if result.errors else ""
            print(f"{job.number}:{status}{reason}{errors} __REPRO: {job.repro}", flush=status != "LISTED")
        if settings.times:
            if not self._has_shown_template:
                print(f"Output template: {template_of(job)}")
                self._has_shown_template = True
            print(perf_line(job, result), flush=True)
        if result.details or status in ("UNIMPLEMENTED", "INVALID_ARGUMENTS", "MISTRUSTED"):
            print(
                "\n".join(f"  {job.number}: {line}" for line in (result.details or result.reason).splitlines()),
                file=sys.stderr,
            )
        if settings.verbose and result.impl:
            print(f"  {job.number}: {result.impl} {result.layouts} {result.note}".rstrip(), file=sys.stderr)
        if self._progress and status != "LISTED":
            self._progress.update(
                0, completed=self._counts["tests"], refresh=job.number % (1 + self._size // 2000) == 0
            )

    def _count(self, job: Job, result: Result) -> None:
        counts, status = self._counts, result.status
        counts["tests"] += 1
        counts[_COUNTED_AS.get(status, status).lower()] += 1
        counts["failed"] += status == "INVALID_ARGUMENTS" or (
            status == "UNIMPLEMENTED" and not job.settings.allow_unimpl
        )
        counts["on_reference"] += result.is_reference_kernel
        self._has_timed |= job.settings.times
        self._has_checked |= job.settings.checks
        self._reference_s += result.reference_s
        if result.timing:
            self._min_ms += result.timing.min_ms
            self._mean_ms += result.timing.mean_ms

    def summarise(self) -> None:
        print(" ".join(f"{name}:{self._counts[name]}" for name in ("tests", *_SUMMARY)))
        if self._has_timed:
            print(f"total perf: min(ms):{self._min_ms:g} avg(ms):{self._mean_ms:g}")
        if self._has_checked:
            print(f"total compute_ref: sum(s):{self._reference_s:.2f}")
        sys.stdout.flush()
        if count := self._counts["on_reference"]:
            print(f"{count} of {self._counts['tests']} problems fell to a slow reference kernel", file=sys.stderr)
