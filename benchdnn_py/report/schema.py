"""The columns of a results file, and one row of them. docs/results.md describes each."""

import platform
import re
from datetime import datetime, timezone
from functools import cache
from pathlib import Path
from typing import Any

from benchdnn_py.core.result import Result
from benchdnn_py.syntax.request import Job

FORMAT_VERSION = 1
COLUMNS: dict[str, type] = {
    **{"format_version": int, "index": int, "problem": str, "name": str, "driver": str, "mode": str},
    **{"status": str, "reason": str, "impl": str, "ref_kernel": bool, "layouts": str, "note": str},
    **{"errors": int, "total": int},
    **{"min_ms": float, "median_ms": float, "mean_ms": float, "max_ms": float, "samples": int, "create_ms": float},
    **{"gflops": float, "gbps": float, "ops": float, "bytes": int},
    **{"lib": str, "lib_version": str, "isa": str, "threads": int, "cpu": str, "host": str},
    **{"label": str, "timestamp": str},
}


def row(job: Job, result: Result, label: str) -> dict[str, Any]:
    """What was not measured is absent."""
    problem, moved = job.problem, result.read_bytes + result.written_bytes
    values = {
        **{"format_version": FORMAT_VERSION, "index": job.number, "problem": problem.key},
        **{"name": problem.name.strip('"'), "driver": problem.driver, "mode": job.settings.mode},
        **{"status": result.status, "reason": result.reason, "impl": result.impl, "layouts": result.layouts},
        **{"ref_kernel": result.is_reference_kernel if result.impl else None, "note": result.note},
        **{"errors": result.errors, "total": result.total, "create_ms": result.create_ms},
        **{"ops": result.flops or None, "bytes": moved or None, "cpu": _cpu_name(), "host": platform.node()},
        **{"label": label, "timestamp": datetime.now(timezone.utc).isoformat(timespec="seconds")},
    }
    if result.build:
        values |= result.build._asdict()
    if timing := result.timing:
        values |= timing._asdict()
        values |= {
            "gflops": result.flops / timing.median_ms / 1e6 or None,
            "gbps": moved / timing.median_ms / 1e6 or None,
        }
    return values


@cache
def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return found[1] if found else platform.processor()
