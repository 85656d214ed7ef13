"""The columns of a results file, and the rows of one result. docs/results.md describes each."""

import time
from collections.abc import Iterator
from typing import Any

from benchdnn_py.core.result import Result
from benchdnn_py.syntax.request import Job

FORMAT_VERSION = 1
COLUMNS: dict[str, type] = {
    **{"format_version": int, "index": int, "problem": str, "name": str, "driver": str, "mode": str},
    **{"status": str, "reason": str, "impl": str, "ref_kernel": bool, "layouts": str, "note": str},
    **{"errors": int, "total": int},
    **{"min_ms": float, "median_ms": float, "mean_ms": float, "max_ms": float, "samples": int, "create_ms": float},
    **{"ci_low_ms": float, "ci_high_ms": float, "noisy": bool, "starved": bool, "stop_reason": str},
    **{"round_medians_ms": str, "turn": int, "cold_cache": str},
    **{"gflops": float, "gbps": float, "ops": float, "bytes": int, "logged_ms": float, "logged_calls": int},
    **{"layer": str, "share": float, "alone_ms": float, "peak_bytes": int},
    **{"lib": str, "lib_version": str, "lib_hash": str, "isa": str, "threads": int, "cpu": str, "host": str},
    **{"affinity": str, "governor": str, "omp_env": str, "settings": str},
    **{"label": str, "run_id": str, "timestamp": str, "raw_samples_ms": str},
}


def identity(job: Job) -> dict[str, Any]:
    """The columns that say what was asked for."""
    problem = job.problem
    return {
        **{"format_version": FORMAT_VERSION, "index": job.number, "problem": problem.key, "driver": problem.driver},
        **{"name": problem.name.strip('"'), "mode": job.settings.mode, "settings": job.conditions},
    }


def rows(job: Job, result: Result, run_id: str, label: str) -> Iterator[dict[str, Any]]:
    """A row for each part, then the problem's own. What was not measured is absent or None."""
    settings, shared = job.settings, identity(job)
    shared |= {
        "label": label,
        "run_id": run_id,
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime()),
        "cold_cache": str(settings.cold_cache) if settings.times else "",
    }
    if result.build:
        shared |= result.build._asdict()
    if result.timing and len(result.timing.round_medians_ms) > 1:
        shared["turn"] = job.turn
    for layer, key, outcome, columns in result.parts:
        place = {"problem": key, "driver": key.partition(" ")[0], "layer": layer}
        yield shared | place | _measured(outcome) | dict(columns)
    logged = {"logged_ms": settings.logged_ms, "logged_calls": settings.logged_calls}
    yield shared | logged | _measured(result) | dict(result.columns or ())


def _measured(result: Result) -> dict[str, Any]:
    moved = result.read_bytes + result.written_bytes
    values: dict[str, Any] = {
        **{"status": result.status, "reason": result.reason, "impl": result.impl, "layouts": result.layouts},
        **{"ref_kernel": result.is_reference_kernel if result.impl else None, "note": result.note},
        **{"errors": result.errors, "total": result.total, "create_ms": result.create_ms},
        **{"ops": result.flops or None, "bytes": moved or None},
    }
    if timing := result.timing:
        values |= timing._asdict()
        for column in ("round_medians_ms", "raw_samples_ms"):
            values[column] = " ".join([f"{ms:.7g}" for ms in values[column]])
        values["gflops"] = result.flops / timing.median_ms / 1e6 or None
        values["gbps"] = moved / timing.median_ms / 1e6 or None
    return values
