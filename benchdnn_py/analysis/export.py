"""A run in the formats that other people's dashboards read."""

import hashlib
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pandas as pd

from benchdnn_py.analysis.columns import FAILING, PASSING, SETTINGS, repro_line
from benchdnn_py.core.errors import UsageError

_LONGEST_NAME = 1000  # bytes; Bencher takes 1024
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def case_names(results: pd.DataFrame) -> list[str]:
    """Unique, and the same from run to run: no row number, and only the settings that were given or that vary."""
    varying = [name for name in ("mode", "lib") if results[name].nunique() > 1]
    seen: Counter[str] = Counter()
    names = []
    for row in results.to_dict("records"):
        given = [name for name in SETTINGS if _is_given(name, row)]
        words = [row["problem"].partition(" ")[2], row["name"], row["layer"]]
        name = " ".join([*filter(None, words), *(f"{column}={row[column]}" for column in varying + given)])
        if len(encoded := (name := _NOT_XML.sub("?", name)).encode()) > _LONGEST_NAME - 100:
            name = (
                f"{encoded[: _LONGEST_NAME - 100].decode(errors='ignore')} {hashlib.sha256(encoded).hexdigest()[:12]}"
            )
        name = unique = f"{row['problem'].partition(' ')[0]}/{name}"
        while unique in seen:
            seen[name] += 1
            unique = f"{name} #{seen[name]}"
        seen[unique] = 1
        names.append(unique)
    return names


def _is_given(name: str, row: dict[str, str]) -> bool:
    return f" {name}=" in f" {row['settings']}" if name in ("isa", "threads") else bool(row[name])


def google_benchmark(results: pd.DataFrame) -> str:
    """Throughput is left out of the standard counters: Conbench would track it in place of the time."""
    timed = results.assign(case=case_names(results))[results["median_ms"].between(0, float("inf"), "neither")]
    if timed.empty:
        raise UsageError("no problem in this run was timed; run with --mode=P, or export with --format=junit")
    first = timed.iloc[0]
    context = {"date": first["timestamp"].isoformat(), "host_name": first["host"], "executable": "benchdnn_py"}
    context |= {"caches": [], **first[["cpu", "lib_version", "lib_hash", "label"]]}  # Bencher requires `caches`
    benchmarks = [
        {
            **{"name": row["case"], "run_name": row["case"], "run_type": "iteration"},
            **{"repetitions": 1, "repetition_index": 0, "threads": row["threads"] or 1},
            **{"iterations": row["samples"] or 1, "time_unit": "ns", "label": row["impl"]},
            # Conbench reads cpu_time, and the others real_time.
            **dict.fromkeys(("real_time", "cpu_time"), round(row["median_ms"] * 1e6, 3)),
        }
        for row in timed.to_dict("records")
    ]
    return json.dumps({"context": context, "benchmarks": benchmarks}, indent=2)


def junit(results: pd.DataFrame) -> str:
    """A suite for each driver, directly under the root."""
    root = ElementTree.Element("testsuites", _counts(results), name="benchdnn_py")

    def add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag, {k: _NOT_XML.sub("?", v) for k, v in attributes.items()})
        element.text = _NOT_XML.sub("?", text)
        return element

    for driver, rows in results.assign(case=case_names(results)).groupby("driver", sort=False):
        suite = add(root, "testsuite", name=str(driver), **_counts(rows))
        for row in rows.to_dict("records"):
            seconds = f"{row['median_ms'] / 1e3 if row['median_ms'] > 0 else 0:.9f}"
            case = add(suite, "testcase", name=row["case"], classname=str(driver), time=seconds)
            message = row["reason"] or row["status"]
            if row["status"] in FAILING:
                add(case, "failure", repro_line(row), message=message, type=row["status"])
            elif row["status"] not in PASSING:
                add(case, "skipped", message=message)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode()


def _counts(rows: pd.DataFrame) -> dict[str, str]:
    failures, passes = (rows["status"].isin(statuses).sum() for statuses in (FAILING, PASSING))
    counts = {"tests": len(rows), "failures": failures, "errors": 0, "skipped": len(rows) - failures - passes}
    return {name: str(count) for name, count in counts.items()} | {"time": f"{rows['median_ms'].sum() / 1e3:.9f}"}
