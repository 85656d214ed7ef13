"""Results that were stored, or that a run returned."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from benchdnn_py.analysis import compare as comparison
from benchdnn_py.analysis import history as series
from benchdnn_py.analysis import load as loader
from benchdnn_py.analysis.columns import with_options
from benchdnn_py.core.errors import UsageError

Paths = str | Path | Iterable[str | Path]
Results: TypeAlias = pd.DataFrame | Paths


def load(paths: Paths = "results") -> pd.DataFrame:
    """The rows of results files or folders, with each problem's options and sizes as columns.

    An unreadable file raises UsageError, or only warns if it was found in a folder.
    """
    return with_options(_rows(paths))


def compare(
    old: Results,
    new: Results | None = None,
    *,
    by: str | None = None,
    threshold: float = comparison.THRESHOLD,
    drift: float = comparison.DRIFT,
    any_host: bool = False,
    allow_unlike: bool = False,
) -> pd.DataFrame:
    """Time ratios with intervals and verdicts: `new` against `old`, or each value of column `by` against the first.

    `threshold` and `drift` are in per cent, as for the compare command.
    """
    after = None if new is None else _rows(new)
    return comparison.compare(
        _rows(old), after, by=by, threshold=threshold, drift=drift, any_host=any_host, allow_unlike=allow_unlike
    )


def history(
    runs: Results = "results", *, threshold: float = comparison.THRESHOLD, any_host: bool = False
) -> pd.DataFrame:
    """A row for each problem in each run. `series` joins those of one machine and one set of settings.

    `step` is the ratio of times where a new level begins, and `kernel_changed` marks another kernel.
    """
    return with_options(series.history(_rows(runs), threshold=threshold, any_host=any_host))


def _rows(results: Results) -> pd.DataFrame:
    if not isinstance(results, pd.DataFrame):
        paths = [results] if isinstance(results, str | os.PathLike) else list(results)
        if not paths:
            raise UsageError("there are no results: the list of files is empty")
        return loader.load(paths, lambda fault: warnings.warn(f"skipped {fault}", stacklevel=6))
    if absent := [name for name in comparison.NEEDED if name not in results]:
        raise UsageError(f"the DataFrame lacks {', '.join(absent)}; pass one from run() or load() with all its columns")
    if results.empty:
        raise UsageError("there are no results: the DataFrame is empty")
    return results.reset_index(drop=True)
