"""Compares timings and statuses, between runs or between the variants within one."""

import math
import statistics
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import scipy  # its submodules load at first use, and stats takes 0.7 s

from benchdnn_py.analysis import matching, ratios
from benchdnn_py.analysis.columns import CASE, ENVIRONMENT, FAILING, MACHINE, PASSING, SETTINGS
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array

THRESHOLD, DRIFT = 3.0, 5.0  # per cent
REGRESSIONS = ["failed", "missing", "slower"]
UNDECIDED = ["noisy", "unmeasured"]
NEEDED = [
    *(*CASE, *MACHINE, *SETTINGS, *ENVIRONMENT, "name", "driver", "mode", "lib", "status", "reason", "impl", "ops"),
    *(
        "median_ms",
        "ci_low_ms",
        "ci_high_ms",
        "starved",
        "round_medians_ms",
        "turn",
        "run_id",
        "index",
        "timestamp",
        "file",
    ),
]
_ESTIMATES = ["ratio", "ratio_low", "ratio_high", "p_adjusted"]


def compare(
    old: pd.DataFrame,
    new: pd.DataFrame | None,
    *,
    by: str | None,
    threshold: float,
    drift: float,
    any_host: bool,
    allow_unlike: bool,
) -> pd.DataFrame:
    """A row for each problem and each variant but the first. docs/regressions.md describes the columns."""
    for name, percent in (("threshold", threshold), ("drift", drift)):
        if not 0 <= percent < math.inf:
            raise UsageError(f"--{name}={percent}: expected a percentage of 0 or more")
    if by:
        rows = matching.by_column(pd.concat([old, new]), by := by.lower().replace("-", "_"))
    elif new is None:
        raise UsageError("give a second run to compare with, or a column that varies, as in --by=lib")
    else:
        rows = matching.by_runs(old, new)
    rows = rows[[*NEEDED, "side", "case", "setup"]].fillna({"starved": False})
    if not allow_unlike:
        unlike_by_design = [*MACHINE, *SETTINGS, *ENVIRONMENT] if by in MACHINE else [by or ""]
        matching.refuse_unlike(rows, unlike_by_design + ["host"] * any_host)
    (baseline, before), *others = _sides(rows).items()
    if by and not any(before.keys() & after.keys() for _, after in others):
        raise UsageError(f"--by={by}: no problem of {baseline} has a counterpart that differs in {by} alone")
    table = pd.concat([_pairs(before, after, drift / 100).assign(variant=side) for side, after in others])
    table = table.sort_values("case", kind="stable", ignore_index=True).assign(baseline=baseline)
    is_timed = table["verdict"] == ""
    judged = ratios.judge(table[is_timed], threshold / 100)
    table[_ESTIMATES] = judged[_ESTIMATES]
    table.loc[is_timed, "verdict"] = judged["verdict"]
    winners = {case: _winner(group) for case, group in _grouped(judged.join(table[["case", "variant"]]), "case")}
    table["winner"] = [baseline if (found := winners.get(case, "")) is None else found for case in table["case"]]
    first = ["problem", "name", "layer", "setup", "baseline", "variant", "verdict", *_ESTIMATES, "winner"]
    return table[first + [name for name in table if name not in (*first, "case", *ratios.Effect._fields)]]


def _grouped(table: pd.DataFrame, *columns: str) -> Any:
    """Rows as tuples, grouped in order of appearance. A DataFrame for each group would cost far more."""
    groups = defaultdict(list)
    for row in table.itertuples(index=False):
        key = tuple(getattr(row, name) for name in columns)
        groups[key if len(key) > 1 else key[0]].append(row)
    return groups.items()


def _sides(rows: pd.DataFrame) -> dict[str, dict[int, "_Sample"]]:
    sides: dict[str, dict[int, _Sample]] = defaultdict(dict)
    for (side, case), group in _grouped(rows.sort_index(), "side", "case"):
        sides[side][case] = _Sample(group)
    return sides


class _Sample:
    """All rows of one case on one side: a batch may repeat a problem, and a side may be several runs."""

    def __init__(self, rows: list[Any]) -> None:
        latest = max(rows, key=lambda row: row.timestamp.value).run_id
        self.row = max(
            (row for row in rows if row.run_id == latest),
            key=lambda row: (row.status in FAILING, row.median_ms > 0, row.status in PASSING),
        )
        self.timed = [row for row in rows if 0 < row.median_ms < math.inf]
        self.is_starved = all(row.starved for row in self.timed)
        self.runs: dict[str, list[float]] = defaultdict(list)
        for row in self.timed:
            self.runs[row.run_id].append(math.log(row.median_ms))

    def level(self) -> tuple[float, int, float, float]:
        """The fields of ratios.Level."""
        means = [sum(times) / len(times) for times in self.runs.values()]
        own = statistics.fmean(
            ratios.own_variance(row.median_ms, row.ci_low_ms, row.ci_high_ms, len(row.round_medians_ms.split()) or 1)
            for row in self.timed
        )
        return statistics.median(means), len(means), statistics.variance(means) if len(means) > 1 else 0.0, own

    def rounds(self) -> dict[tuple[str, Any], Array]:
        return {(row.run_id, row.turn): _log_rounds(row) for row in self.timed if not pd.isna(row.turn)}


def _log_rounds(row: Any) -> Array:
    try:
        return np.array([math.log(float(word.replace(",", "."))) for word in row.round_medians_ms.split()])
    except ValueError:
        raise UsageError(
            f"{row.file}: {row.problem}: round_medians_ms {row.round_medians_ms[:80]!r} is not a list of times"
        ) from None


def _differences(before: _Sample, after: _Sample) -> Array:
    """The log ratio in each round that timed both. Repeats of a problem in one run share processes, so count once."""
    old, new = before.rounds(), after.rounds()
    runs: dict[str, list[Array]] = defaultdict(list)
    for turn in old:
        if turn in new and len(old[turn]) == len(new[turn]):
            runs[turn[0]].append(new[turn] - old[turn])
    return np.array([sum(each) / len(each) for turns in runs.values() for each in zip(*turns, strict=False)])


def _pairs(old: dict[int, _Sample], new: dict[int, _Sample], drift: float) -> pd.DataFrame:
    records, apart = [], defaultdict(list)
    for case in old | new:
        before, after = old.get(case), new.get(case)
        if not (before and after) and (old.get(case) or new[case]).row.layer:
            continue  # a model may be fused otherwise; its own row says whether it still runs
        record = {"case": case, **_described(before, after), **dict.fromkeys(ratios.Effect._fields, math.nan)}
        records.append(record)
        if record["verdict"] or not (before and after):
            continue
        if len(differences := _differences(before, after)) >= ratios.FEWEST_ROUNDS:
            record |= ratios.interleaved(differences)._asdict() | {"rounds": len(differences)}
        else:
            apart[before.runs.keys().isdisjoint(after.runs)].append(record)
    for is_across_runs, group in apart.items():
        levels = (ratios.Level(*np.transpose([side[each["case"]].level() for each in group])) for side in (old, new))
        effect = ratios.separate(next(levels), next(levels), math.log1p(drift) if is_across_runs else None)
        for record, fields in zip(group, np.transpose(np.broadcast_arrays(*effect)), strict=True):
            record |= zip(effect._fields, fields, strict=True)
            # Waiting for a core can slow a timing by any amount, and only interleaving shares that out.
            if (new if record["value"] > 0 else old)[record["case"]].is_starved:
                record["error"] = max(record["error"], abs(record["value"]))
    return pd.DataFrame(records)


def _described(before: _Sample | None, after: _Sample | None) -> dict[str, Any]:
    known = before or after
    assert known
    record = {name: getattr(known.row, name) for name in ("problem", "name", "layer", "setup")}
    for prefix, sample in (("old", before), ("new", after)):
        record[f"{prefix}_ms"] = math.exp(sample.level()[0]) if sample and sample.timed else math.nan
        record |= {f"{prefix}_{name}": getattr(sample.row, name) if sample else "" for name in ("status", "impl")}
    kernels = record["old_impl"], record["new_impl"]
    return record | {
        "kernel_changed": all(kernels) and kernels[0] != kernels[1],
        "reason": after.row.reason if after else "",
        "rounds": 0,
        "verdict": _verdict_without_times(before, after),
    }


def _verdict_without_times(before: _Sample | None, after: _Sample | None) -> str:
    """Empty if the times decide."""
    if before is None:
        return "added"
    status = after.row.status if after else ""
    if before.row.status not in PASSING:
        return "not run" if status not in PASSING else "fixed" if before.row.status in FAILING else "added"
    if after is None or status not in PASSING:
        return "failed" if status in FAILING else "missing"
    if not before.timed:
        return "passed"
    return "" if after.timed else "unmeasured"


def _winner(variants: list[Any]) -> str | None:
    """The variant that is surely the fastest, None if that is the baseline, and empty for a tie."""
    if all(each.verdict == "slower" for each in variants):
        return None
    best = min(variants, key=lambda each: each.ratio)
    is_clear = all(best.ratio_high < each.ratio_low for each in variants if each is not best)
    return best.variant if best.verdict == "faster" and is_clear else ""


def geometric_means(table: pd.DataFrame) -> "pd.Series[float]":
    """Each variant's, over the problems that were timed on the most variants. A model's layers do not count again."""
    timed = table[table["ratio"].notna() & (table["layer"] == "")]
    counts = timed.groupby(["problem", "setup"])["variant"].transform("nunique")
    return timed[counts == counts.max()].groupby("variant", sort=False)["ratio"].agg(scipy.stats.gmean)
