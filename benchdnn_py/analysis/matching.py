"""Which rows of results are the same work, and so may be compared."""

from collections.abc import Sequence

import pandas as pd

from benchdnn_py.analysis.columns import ENVIRONMENT, MACHINE, SETTINGS, options_frame
from benchdnn_py.core.errors import UsageError, advice


def by_runs(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The rows of both, each with its `side`, the number of its `case`, and the `setup` that sets it apart."""
    old_rows, new_rows = (pd.MultiIndex.from_frame(each[["run_id", "index"]]) for each in (old, new))
    if (is_on_both := old_rows.isin(new_rows)).any():
        # A folder of past runs may hold the new one too. A run and a copy of it count as two runs.
        past = old[~old["run_id"].isin(old["run_id"][is_on_both])]
        old = past if len(past) else old.assign(run_id=old["run_id"] + " (old)")
    rows = pd.concat([old.assign(side="old"), new.assign(side="new")], ignore_index=True)
    return _numbered(rows, _work(rows), "")


def by_column(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """As by_runs, with a side for each value of the column `by`."""
    rows = (results[results["layer"] == ""] if by == "driver" else results).reset_index(drop=True)
    work = _work(rows)
    options = options_frame(work["problem"])
    table = rows.join(options[options.columns.difference(rows.columns, sort=False)])
    if by not in table:
        raise UsageError(f"--by={by}: there is no such column; {advice(by, table.columns)}")
    if by in options:  # problems of a driver without that option take no part
        rows, work, options, table = (each[options[by].notna()].copy() for each in (rows, work, options, table))
    rows["side"] = table[by].astype("string").fillna("").replace("", "(none)")
    if rows["side"].nunique() < 2:
        varying = [
            name for name in ("lib", *SETTINGS, "driver", "label", *options) if table[name].nunique(dropna=False) > 1
        ]
        hint = f"these vary: {', '.join(varying)}" if varying else f"run with a list, as in --{by}=A,B"
        raise UsageError(f"--by={by}: every row has {rows['side'].iloc[0]}; {hint}")
    if by == "driver":
        identity = _same_maths(rows, options)
    elif by in options:
        identity = options.drop(columns=by).assign(driver=work["problem"].str.split().str[0], layer=work["layer"])
    else:
        identity = work
    return _numbered(rows, identity, by)


def _work(rows: pd.DataFrame) -> pd.DataFrame:
    """A layer goes by its model's problem and its name: its own problem holds layouts that the library chose."""
    wholes = rows["problem"].where(rows["layer"] == "")
    models = wholes.groupby([rows["run_id"], rows["index"]]).transform("last")
    return pd.DataFrame({"problem": wholes.fillna(models).fillna(rows["problem"]), "layer": rows["layer"]})


def _same_maths(rows: pd.DataFrame, options: pd.DataFrame) -> pd.DataFrame:
    """Drivers spell shapes differently, so a shared name joins their problems, or else the count of operations."""
    is_shared = (rows["name"] != "") & (rows.groupby("name")["driver"].transform("nunique") > 1)
    identity = pd.DataFrame({"name": rows["name"].where(is_shared, ""), "ops": rows["ops"].mask(is_shared)})
    identity["uncounted"] = rows["problem"].where(~is_shared & rows["ops"].isna(), "")
    variants = rows.groupby([identity[name] for name in identity] + [rows["driver"]], dropna=False).ngroup()
    for name in options.columns[options.notna().all()]:
        if options[name].groupby(variants).nunique().max() > 1:
            identity[name] = options[name]
    counts = rows.groupby([identity[name] for name in identity] + [rows["driver"]], dropna=False)["problem"]
    if len(clashing := rows["problem"][counts.transform("nunique") > 1]):
        raise UsageError(
            f"--by=driver: {clashing.iloc[0]} has the name or operation count of another problem of its driver;"
            " give problems that do the same maths one name of their own"
        )
    return identity


def _numbered(rows: pd.DataFrame, identity: pd.DataFrame, by: str) -> pd.DataFrame:
    """A setting joins the identity only if some run has a problem under several of its values."""
    work = identity.groupby(list(identity), dropna=False, sort=False).ngroup()
    within = rows.groupby([work, rows["side"], rows["run_id"]])
    listed = [name for name in ("lib", *SETTINGS) if name != by and within[name].nunique().max() > 1]
    across = rows.groupby([work, rows["side"]])
    listed += [name for name in SETTINGS if name not in (by, *listed) and across[name].nunique().max() > 1]
    rows["case"] = rows.groupby([work, *listed], dropna=False, sort=False).ngroup()
    rows["setup"] = ""
    for name in listed:
        rows["setup"] += f"{name}=" + rows[name].astype("string").fillna("") + " "
    rows["setup"] = rows["setup"].str.strip()
    return rows


def refuse_unlike(rows: pd.DataFrame, ignored: Sequence[str]) -> None:
    """Raise UsageError if one case was timed on unlike machines, or under unlike settings in different runs."""
    timed = rows[rows["median_ms"].notna()]
    cases = timed.groupby("case")
    spans_runs = cases["run_id"].transform("nunique") > 1
    differences = []
    for name in (*MACHINE, *SETTINGS, *ENVIRONMENT):
        differs = (cases[name].transform("nunique") > 1) & (spans_runs | (name in MACHINE))
        if name not in ignored and differs.any():
            values = timed[name][timed["case"] == timed["case"][differs].iloc[0]].unique()
            differences.append((name, " and ".join(repr(str(value)) for value in values[:2])))
    if differences:
        is_only_host = [name for name, _ in differences] == ["host"]
        raise UsageError(
            f"the timings come from unlike machines or settings ({'; '.join(map(' '.join, differences))}); "
            + ("if the hosts are identical, add --any-host" if is_only_host else "add --allow-unlike to go on")
        )
