"""Results files with chosen contents, for the tests of what reads them."""

import csv
from datetime import datetime, timedelta, timezone

import numpy as np

from benchdnn_py.report.schema import COLUMNS, FORMAT_VERSION
from benchdnn_py.report.store import guarded

AWKWARD_NAME = '=1+1,"quoted";<script>window.ran=1</script>|*@name*'


def problem(number):
    return f"conv ic{number + 1}ih8oc8oh8kh1ph0"


def row(number=0, ms=1.0, **columns):
    """A timed row. `ms` is its median, or the median of each interleaved round."""
    values = {"format_version": FORMAT_VERSION, "index": number, "problem": problem(number), "driver": "conv"}
    values |= {"mode": "P", "status": "EXECUTED", "impl": "jit:avx2", "lib": "a.so", "isa": "avx2", "threads": 2}
    values |= {"cpu": "Some CPU", "host": "one"}
    if ms is not None:
        median = float(np.median(ms))
        values |= {"median_ms": median, "ci_low_ms": median * 0.997, "ci_high_ms": median * 1.003, "samples": 100}
    if np.ndim(ms):
        values |= {"round_medians_ms": " ".join(map(str, ms)), "turn": number}
    return values | columns


def write(path, rows, day=0):
    time = datetime(2025, 1, 1, tzinfo=timezone.utc) + timedelta(day)
    shared = {"run_id": path.stem, "timestamp": time.isoformat(), "label": f"build{day}"}
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for each in rows:
            writer.writerow({name: guarded(v) if isinstance(v, str) else v for name, v in (shared | each).items()})
    return path
