"""The totals that end a run."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchdnn_py.core.result import Result
from benchdnn_py.syntax.request import Job
from benchdnn_py.syntax.settings import Settings

_COUNTED_AS = {"EXECUTED": "PASSED", "INITIALIZED": "PASSED"}
_COUNTS = ("tests", "passed", "skipped", "mistrusted", "unimplemented", "invalid_arguments", "failed", "listed")
_FAILURES_SHOWN = 10


class Summary:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._kernels: Counter[str] = Counter()
        self._failures: list[str] = []
        self._modes: set[str] = set()
        self._settings = Settings()
        self._min_ms = self._mean_ms = self._reference_s = self._logged_ms = self._replayed_ms = 0.0
        self._previous: Job | None = None
        self._varied = ""

    def add(self, job: Job, result: Result) -> None:
        counts, status, settings = self.counts, result.status, job.settings
        counts["tests"] += 1
        counts[_COUNTED_AS.get(status, status).lower()] += 1
        if status == "LISTED":
            return
        self._settings = settings
        self._modes.add("P" if settings.times else "")
        self._modes.add("C" if settings.checks else "")
        self._reference_s += result.reference_s
        if status in ("FAILED", "INVALID_ARGUMENTS") or (status == "UNIMPLEMENTED" and not settings.allow_unimpl):
            counts["failed"] += status != "FAILED"
            if len(self._failures) < _FAILURES_SHOWN:
                self._failures.append(f"  {job.number}: {result.reason}: {job.repro}")
        if result.impl:
            self._kernels[result.impl] += 1
            counts["on_reference"] += result.is_reference_kernel
        if timing := result.timing:
            counts["timed"] += 1
            counts["noisy"] += timing.noisy
            self._min_ms += timing.min_ms
            self._mean_ms += timing.mean_ms
            if settings.logged_ms is not None:
                self._logged_ms += settings.logged_ms * (settings.logged_calls or 1)
                self._replayed_ms += timing.median_ms * (settings.logged_calls or 1)
            if (previous := self._previous) and previous.turn == job.turn and not self._varied:
                differing = [name for name, value in vars(job.target).items() if value != vars(previous.target)[name]]
                self._varied = differing[0] if differing else ""
            self._previous = job

    def lines(self) -> Iterator[str]:
        """For standard output, as benchdnn words them."""
        if "impl-csv" in self._settings.summary and self._kernels:
            yield "benchdnn_summary,impl_names," + ",".join(f"{name}:{n}" for name, n in self._kernels.most_common())
        yield " ".join(f"{name}:{self.counts[name]}" for name in _COUNTS)
        if "P" in self._modes:
            yield f"total perf: min(ms):{self._min_ms:g} avg(ms):{self._mean_ms:g}"
        if "C" in self._modes:
            yield f"total compute_ref: sum(s):{self._reference_s:.2f}"

    def remarks(self, results_file: Path | None) -> Iterator[str]:
        counts, wanted = self.counts, self._settings.summary
        if "impl" in wanted and self._kernels:
            yield "kernels:"
            yield from (f"{n:8} {n / self._kernels.total():4.0%}  {name}" for name, n in self._kernels.most_common())
        if "failures" in wanted and self._failures:
            yield f"the first {len(self._failures)} of {counts['failed']} failures:"
            yield from self._failures
        if counts["on_reference"]:
            yield f"{counts['on_reference']} of {counts['tests']} problems fell to a slow reference kernel"
        if counts["noisy"]:
            yield f"{counts['noisy']} of {counts['timed']} timings are noisy: their medians are uncertain"
        if self._logged_ms:
            yield f"all logged calls: {self._replayed_ms:.4g} ms here, {self._logged_ms:.4g} ms in the log"
        if results_file:
            yield f"results: {results_file}"
            if self._varied:
                yield f"ratios: python -m benchdnn_py compare {shlex.quote(str(results_file))} --by={self._varied}"
