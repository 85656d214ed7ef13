"""Pictures of results. Each function returns a matplotlib Figure, which a notebook shows and savefig() writes."""

import io
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from benchdnn_py.analysis.columns import FAILING, SETTINGS
from benchdnn_py.api import ceilings
from benchdnn_py.core.errors import UsageError, advice

_STYLE: Any = {
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True, "axes.grid": True},
    **{"grid.color": "#e2e6ec", "legend.frameon": False, "font.size": 9},
    "text.parse_math": False,  # a name with dollar signs stays text
}
_VERDICTS = {"faster": "#16794c", "slower": "#c5283d", "unchanged": "#5d6878", "noisy": "#d1a512"}
_MOST_BARS, _MOST_LINES = 60, 10
_Arguments = ParamSpec("_Arguments")


class _Picture(Figure):
    """Shows itself in a notebook without pyplot, which would show it twice and keep it for ever."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def _styled(function: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    return wraps(function)(matplotlib.rc_context(_STYLE)(function))


@_styled
def bars(results: pd.DataFrame, by: str | Sequence[str] | None = None) -> Figure:
    """Median times with their intervals, fastest first, labelled by the columns `by` or by whatever varies."""
    timed = _timed(results)
    rows = timed.assign(text=_labels(timed, by)).sort_values("median_ms").head(_MOST_BARS)
    figure, axes = _canvas(1 + 0.26 * len(rows))
    times = rows["median_ms"]
    reach = [(times - rows["ci_low_ms"]).clip(lower=0).fillna(0), (rows["ci_high_ms"] - times).clip(lower=0).fillna(0)]
    drawn = axes.barh(range(len(rows)), times, xerr=reach, color="#6c9be0", ecolor="#1b2330", capsize=2)
    axes.bar_label(drawn, [f"{ms:.3g} ms, {ms / times.min():.2f}x" for ms in times], padding=4)
    axes.set(xlabel="median time (ms), with its 95% interval", title=_of(len(rows), len(timed), "fastest"))
    axes.margins(x=0.22)
    _name_rows(axes, rows["text"])
    return figure


@_styled
def speedups(comparison: pd.DataFrame, by: str | Sequence[str] | None = None) -> Figure:
    """The output of compare() as speed-ups with intervals, coloured by verdict and labelled as in bars()."""
    timed = _timed(comparison, "ratio")
    rows = timed.iloc[np.argsort(-np.abs(np.log(timed["ratio"].to_numpy())))[:_MOST_BARS]].sort_values("ratio")
    figure, axes = _canvas(1.4 + 0.26 * len(rows))
    gain = 1 / rows["ratio"]
    reach = [gain - 1 / rows["ratio_high"], 1 / rows["ratio_low"] - gain]
    colours = rows["verdict"].map(_VERDICTS)
    axes.barh(range(len(rows)), gain - 1, left=1, xerr=reach, color=colours, ecolor="#1b2330", capsize=2)
    axes.axvline(1, color="#1b2330", linewidth=0.8)
    axes.set(xscale="log", xlabel=f"speed-up over {rows['baseline'].iloc[0]}")
    axes.set_title(_of(len(rows), len(timed), "largest changes"))
    axes.use_sticky_edges = False
    _plain_numbers(axes.xaxis)
    _name_rows(axes, _labels(rows, by))
    shown = [Patch(color=_VERDICTS[each], label=each) for each in rows["verdict"].unique()]
    figure.legend(handles=shown, loc="outside upper right", ncols=len(shown))
    return figure


@_styled
def scaling(results: pd.DataFrame) -> Figure:
    """Each problem's speed-up over its fewest threads, from a run with a list of threads."""
    rows = _timed(results)
    if rows["threads"].nunique() < 2:
        raise UsageError("every row has the same thread count; run with a list, as in threads=[1, 2, 4]")
    figure, axes = _canvas(4.5)
    lines = list(rows.groupby(_labels(rows.drop(columns="threads"), None), sort=False))
    for text, line in lines[:_MOST_LINES]:
        times = line.groupby("threads")["median_ms"].median()
        axes.plot(times.index.to_numpy(int), times.iloc[0] / times, marker="o", label=text)
    counts = np.unique(rows["threads"].to_numpy(int))
    axes.plot(counts, counts / counts[0], linestyle="--", color="#5d6878", label="ideal")
    axes.set(xlabel="threads", ylabel="speed-up", xticks=counts, title=_of(_MOST_LINES, len(lines), "first"))
    axes.legend()
    return figure


@_styled
def history(series: pd.DataFrame) -> Figure:
    """Rows of history() over the runs, with intervals, steps, kernel changes and failures. Ten series at most."""
    _require(series, ["series", "run", "step"])
    _timed(series)
    latest = series.drop_duplicates("series", keep="last")
    figure, axes = _canvas(4.5)
    for number, text in list(zip(latest["series"], _labels(latest, None), strict=True))[:_MOST_LINES]:
        rows = series[series["series"] == number]
        colour = axes.plot(rows["run"], rows["median_ms"], marker=".", label=text)[0].get_color()
        axes.fill_between(rows["run"], rows["ci_low_ms"], rows["ci_high_ms"], color=colour, alpha=0.2, linewidth=0)
        changes, failures = rows[rows["kernel_changed"]], rows[rows["status"].isin(FAILING)]
        axes.scatter(changes["run"], changes["median_ms"], marker="D", facecolor="none", edgecolor=colour, s=60)
        axes.plot(failures["run"], [0.02] * len(failures), "x", color=colour, transform=axes.get_xaxis_transform())
        for run, ms, step in rows.dropna(subset="step")[["run", "median_ms", "step"]].to_numpy():
            axes.annotate(f"{step - 1:+.0%}", (run, ms), (0, 7), textcoords="offset points", color=colour, ha="center")
    names = dict(zip(series["run"], series["label"].replace("", None).fillna(_days(series)), strict=True))
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter(lambda run, _: names.get(run, ""))
    axes.set(ylabel="median time (ms)", title=_of(_MOST_LINES, len(latest), "first"))
    axes.legend()
    return figure


@_styled
def roofline(results: pd.DataFrame, peaks: ceilings.Peaks | None = None) -> Figure:
    """Speed against operations per byte, under `peaks`, or else under this machine's, which takes a few seconds.

    The slope is main memory's, so a problem that fits in the caches can lie above it.
    """
    rows = _timed(_timed(results, "gflops"), "bytes")
    types = rows.get("dt", pd.Series(index=rows.index, dtype=str)).fillna("f32").str.split(":").str[0]
    if peaks is None:
        peaks = ceilings.peaks(types.unique(), threads=int(rows["threads"].max()))
    figure, axes = _canvas(4.5)
    intensity = rows["ops"] / rows["bytes"].astype(float)
    ridges = [peak / peaks.gbps for peak in peaks.gflops.values()]
    left, right = min([intensity.min(), *ridges]) / 2, max([intensity.max(), *ridges]) * 2
    for dt, group in rows.groupby(types, sort=False):
        colour = axes.plot(intensity[group.index], group["gflops"], "o", alpha=0.75, label=dt)[0].get_color()
        if peak := peaks.gflops.get(str(dt)):
            roof = [left, peak / peaks.gbps, right], [left * peaks.gbps, peak, peak]
            axes.plot(*roof, color=colour, label=f"{dt} peak: {peak:,.0f} GFLOP/s, {peaks.gbps:,.0f} GB/s")
    axes.set(xscale="log", yscale="log", xlabel="operations per byte", ylabel="GFLOP/s")
    _plain_numbers(axes.xaxis)
    _plain_numbers(axes.yaxis)
    axes.legend()
    return figure


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = _Picture(figsize=(9, height), layout="constrained")
    return figure, figure.add_subplot()


def _require(table: pd.DataFrame, columns: Sequence[str]) -> None:
    for name in columns:
        if name not in table:
            raise UsageError(f"the DataFrame has no column {name!r}; {advice(name, table.columns)}")


def _timed(table: pd.DataFrame, column: str = "median_ms") -> pd.DataFrame:
    _require(table, [column])
    if table[column].isna().all():
        raise UsageError(f'there is nothing to draw: no row has {column}; run with mode="P"')
    return table.dropna(subset=column).reset_index(drop=True)


def _labels(rows: pd.DataFrame, by: str | Sequence[str] | None) -> "pd.Series[str]":
    """The columns `by`, or the words of the problems that are not common to all, and the settings that vary."""
    if by:
        _require(rows, columns := [by] if isinstance(by, str) else list(by))
        return rows[columns].astype("string").fillna("").agg(" ".join, axis=1)
    words = rows["problem"].str.split()
    if rows["name"].groupby(rows["problem"]).first().replace("", None).nunique() == rows["problem"].nunique():
        words = words.str[:0]  # their names tell them apart
    common = set.intersection(*map(set, words))
    texts = words.map(lambda own: " ".join(word.removeprefix("--") for word in own if word not in common)).astype(str)
    for name in ("name", "layer", "variant", "setup", "lib", "host", *SETTINGS):
        if name in rows and rows[name].nunique() > 1:
            texts += (" threads=" if name == "threads" else " ") + rows[name].astype("string").fillna("")
    return texts.str.split().str.join(" ").replace("", None).fillna(rows["problem"])


def _days(series: pd.DataFrame) -> "pd.Series[str]":
    return series["timestamp"].dt.strftime("%Y-%m-%d")


def _name_rows(axes: Axes, texts: "pd.Series[str]") -> None:
    axes.set_yticks(range(len(texts)), [text if len(text) <= 70 else f"{text[:34]}…{text[-35:]}" for text in texts])
    axes.set_ylim(len(texts) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)


def _plain_numbers(axis: Any) -> None:
    """For a logarithmic axis, whose own labels are powers of ten in TeX."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        MaxNLocator(7) if high < 4 * low else LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,))
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _of(shown: int, total: int, which: str) -> str:
    return f"the {shown} {which} of {total}" if shown < total else ""
