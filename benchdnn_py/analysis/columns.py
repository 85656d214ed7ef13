"""What the columns of results mean to those who compare them, and each problem's options as columns."""

import shlex
from collections.abc import Mapping
from typing import Any

import pandas as pd

from benchdnn_py.core.errors import UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.report.schema import COLUMNS
from benchdnn_py.syntax.attributes import ATTRIBUTES
from benchdnn_py.syntax.expand import read_problem
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.settings import ISAS

CASE = ["problem", "layer"]  # what was run
SETTINGS = ["isa", "threads", "cold_cache", "dispatch"]  # how it was asked to run
MACHINE = ["cpu", "host"]
ENVIRONMENT = ["affinity", "governor", "omp_env"]
FAILING = ["FAILED", "INVALID_ARGUMENTS", "UNIMPLEMENTED"]
PASSING = ["PASSED", "EXECUTED", "MISTRUSTED", "INITIALIZED"]


def with_options(results: pd.DataFrame) -> pd.DataFrame:
    """`results` and a column for each option and size of its problems."""
    options = options_frame(results["problem"])
    return results.join(options[options.columns.difference(results.columns, sort=False)])


def options_frame(problems: "pd.Series[str]") -> pd.DataFrame:
    """A row for each of `problems`. It is empty for one that no longer parses, such as a removed plug-in's."""
    codes, distinct = pd.factorize(problems)
    table = pd.DataFrame([_parsed(text) for text in distinct], dtype=object).convert_dtypes()
    table = table.rename(columns=lambda name: f"option_{name}" if name in COLUMNS else name)
    return table.reindex(codes).set_axis(problems.index)


def _parsed(text: str) -> dict[str, Any]:
    words = text.split()
    if words[0] not in DRIVERS:
        return {}
    try:
        problem = read_problem(DRIVERS, words)
    except (UsageError, ValueError, StopIteration):
        return {}
    owned = [(entry, getattr(problem, entry.field)) for entry in options_of(type(problem)).values()]
    columns = {
        entry.name.replace("-", "_"): value if isinstance(value, int | float) else entry.show(value).partition("=")[2]
        for entry, value in (*owned, *zip(ATTRIBUTES, problem.attr, strict=True))
    }
    sizes = problem.descriptor.columns(problem.shape)
    return columns | {name: size if isinstance(size, int | float) else str(size) for name, size in sizes.items()}


def repro_line(row: Mapping[Any, Any]) -> str:
    """A shell command that runs a row's problem again, under its settings."""
    settings = {"mode": row["mode"], "lib": row["lib"], "isa": row["isa"] if row["isa"] in ISAS else ""}
    settings |= {"threads": "" if pd.isna(row["threads"]) else row["threads"], "cold-cache": row["cold_cache"]}
    words = [f"--{name}={value}" for name, value in settings.items() if value != ""]
    words += [f"--{word}" for word in row["dispatch"].split()]
    return shlex.join(["python", "-m", "benchdnn_py", *words, *f"--{row['problem']}".split()])
