"""Writes the site: a page that holds the latest state of each series, and histories that load when asked for."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from benchdnn_py.analysis.columns import CASE, ENVIRONMENT, FAILING, MACHINE, PASSING, repro_line
from benchdnn_py.analysis.history import CONTEXT
from benchdnn_py.analysis.steps import Step, lasting
from benchdnn_py.core.errors import UsageError

COLUMNS = [
    *(*CASE, *MACHINE, *ENVIRONMENT, "name", "mode", "isa", "threads", "lib", "lib_version", "status", "reason"),
    *("impl", "median_ms", "ci_low_ms", "ci_high_ms", "gflops", "label", "run_id", "timestamp"),
]
_MARK = '<meta name="generator" content="benchdnn_py">'
_SERIES_A_FILE = 20
_SPARK_RUNS = 30

Columns = dict[str, Any]  # arrays of one series, by column


def build(history: pd.DataFrame, output: Path, *, title: str, threshold: float, skipped: Sequence[str]) -> None:
    page = output / "index.html"
    latest = history.drop_duplicates("series", keep="last")
    latest = latest.assign(context=latest.groupby(CONTEXT, dropna=False, sort=False).ngroup())
    summaries = []
    files: dict[int, list[str]] = {}
    for row, series in zip(latest.to_dict("records"), _series(history), strict=True):
        summaries.append(_summary(row, series, math.log1p(threshold / 100)))
        files.setdefault(row["series"] // _SERIES_A_FILE, []).append(_json(_detail(row, series)))
    data = {
        "runs": _runs(history),
        "contexts": latest.drop_duplicates("context")[CONTEXT].to_dict("records"),
        "series": summaries,
        "seriesAFile": _SERIES_A_FILE,
        "skipped": list(skipped),
        "built": pd.Timestamp.now().value // 10**6,  # keeps a browser from pairing this page with older histories
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "page"), autoescape=True)
    try:
        if page.exists() and _MARK.encode() not in page.read_bytes():
            raise UsageError(f"{page} is not a dashboard, and would be overwritten; choose another --output")
        (output / "history").mkdir(parents=True, exist_ok=True)
        for stale in (output / "history").glob("series-*.js"):
            stale.unlink()
        for number, details in files.items():
            # Scripts, because a page opened from a file may not fetch.
            (output / f"history/series-{number}.js").write_text(f"histories[{number}]=[{','.join(details)}];", "utf-8")
        page.write_text(templates.get_template("index.html").render(title=title, data=data), "utf-8", "replace")
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or output}: {error.strerror}") from None


def _series(history: pd.DataFrame) -> Iterator[Columns]:
    names = ["run", "status", "impl", "median_ms", "ci_low_ms", "ci_high_ms", "step"]
    arrays = {name: history[name].to_numpy() for name in names}
    for places in history.groupby("series").indices.values():
        yield {name: values[places] for name, values in arrays.items()}


def _runs(history: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "label": row.label,
            "time": "" if pd.isna(row.timestamp) else f"{row.timestamp:%Y-%m-%d %H:%M}",
            "version": row.lib_version,
            "file": Path(row.file).name,
        }
        for row in history.drop_duplicates("run").sort_values("run").itertuples()
    ]


def _summary(row: dict[Any, Any], series: Columns, least: float) -> dict[str, Any]:
    return {
        **{name: row[name] for name in ("problem", "name", "layer", "context", "run", "status", "reason", "impl")},
        **dict(zip(("ms", "gflops"), _numbers(np.array([row["median_ms"], row["gflops"]])), strict=True)),
        "spark": _numbers(series["median_ms"][-_SPARK_RUNS:]),
        **_state(series, least),
    }


def _state(series: Columns, least: float) -> dict[str, Any]:
    """What is true of the series now, the run since which it has been, and the ratio of times if that is the news."""
    runs, statuses = series["run"], series["status"]
    if statuses[-1] not in PASSING:
        passes = np.flatnonzero(np.isin(statuses, PASSING))
        if statuses[-1] not in FAILING:
            return {"state": "stopped", "since": int(runs[passes[-1] + 1])} if len(passes) else {"state": "skipped"}
        others = np.flatnonzero(~np.isin(statuses, FAILING))
        return {"state": "failing", "since": int(runs[others[-1] + 1 if len(others) else 0])}
    steps = [Step(int(at), math.log(series["step"][at])) for at in np.flatnonzero(~np.isnan(series["step"]))]
    if not (step := lasting(steps, least)):
        return {"state": "steady"}
    is_confirmed = np.count_nonzero(~np.isnan(series["median_ms"][step.position :])) > 1
    state = "faster" if step.change < 0 else "slower" if is_confirmed else "suspect"
    return {"state": state, "since": int(runs[step.position]), "ratio": round(math.exp(step.change), 4)}


def _detail(row: dict[Any, Any], series: Columns) -> dict[str, Any]:
    return {
        "repro": repro_line(row),
        "runs": series["run"].tolist(),
        **{name: _numbers(series[name]) for name in ("median_ms", "ci_low_ms", "ci_high_ms")},
        **{name: _changes(series[name]) for name in ("status", "impl")},
        "steps": [[int(at), series["step"][at]] for at in np.flatnonzero(~np.isnan(series["step"]))],
    }


def _changes(values: Any) -> list[tuple[int, str]]:
    """Each new value with its position."""
    return [(int(at), values[at]) for at in np.flatnonzero(np.append(True, values[1:] != values[:-1]))]


def _numbers(values: Any) -> list[float | None]:
    """To five digits, which keeps the files small."""
    with np.errstate(all="ignore"):
        scale = 10 ** np.maximum(4 - np.floor(np.log10(values)), 0)
        rounded = np.round(values * scale) / scale
    return [value if math.isfinite(value) else None for value in rounded.tolist()]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
