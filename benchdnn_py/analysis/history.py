"""Many runs as series: one for each problem, machine and set of settings."""

import math

import numpy as np
import pandas as pd

from benchdnn_py.analysis.columns import CASE, ENVIRONMENT, FAILING, MACHINE, SETTINGS
from benchdnn_py.analysis.steps import find_steps
from benchdnn_py.core.errors import UsageError

CONTEXT = [*MACHINE, *ENVIRONMENT, *SETTINGS, "mode", "variant"]  # the same all along a series


def history(results: pd.DataFrame, *, threshold: float, any_host: bool) -> pd.DataFrame:
    """A row for each series in each run, in order, with `series`, `run`, `step` and `kernel_changed`.

    `step` is the ratio of the new level to the old where one begins. The library may change along a series, but
    libraries that one run compared each have their own, named in `variant`.
    """
    if not 0 <= threshold < math.inf:
        raise UsageError(f"--threshold={threshold}: expected a percentage of 0 or more")
    rows = results[results["status"] != "LISTED"]
    if rows.empty:
        raise UsageError("these runs only listed their problems, so there is no history")
    runs = rows.groupby("run_id")
    starts = runs["timestamp"].min().sort_values(kind="stable")
    rows = rows.assign(
        run=rows["run_id"].map(pd.Series(range(len(starts)), starts.index)),
        variant=rows["lib"].where(runs["lib"].transform("nunique") > 1, ""),
        host="" if any_host else rows["host"],
        median_ms=rows["median_ms"].where(rows["median_ms"].between(0, math.inf, "neither")),
    )
    rows["series"] = rows.groupby(CASE + CONTEXT, dropna=False, sort=False).ngroup()
    # Of a problem that a batch repeats, a failure stands for all, or else the first.
    order = np.lexsort((~rows["status"].isin(FAILING), rows["run"], rows["series"]))
    rows = rows.iloc[order[~rows[["series", "run"]].iloc[order].duplicated().to_numpy()]].reset_index(drop=True)
    kernels = rows["impl"][rows["impl"] != ""]
    earlier = kernels.groupby(rows["series"]).shift()
    rows["kernel_changed"] = (earlier.notna() & (earlier != kernels)).reindex(rows.index, fill_value=False)
    times, steps = np.log(rows["median_ms"].to_numpy()), np.full(len(rows), np.nan)
    for places in rows.groupby("series").indices.values():
        timed = places[~np.isnan(times[places])]
        for step in find_steps(times[timed], math.log1p(threshold / 100)):
            steps[timed[step.position]] = math.exp(step.change)
    return rows.assign(step=steps)
