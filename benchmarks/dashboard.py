"""How long the dashboard takes to build and to open, on made-up runs.

python benchmarks/dashboard.py [--runs=365] [--problems=1000]
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchdnn_py.report.schema import COLUMNS, FORMAT_VERSION


def write_runs(folder, runs, problems):
    """Heavy-tailed noise of about 1%, and a 20% step somewhere in a tenth of the series."""
    random = np.random.default_rng(0)
    base = random.lognormal(0, 2, problems)
    step_at = np.where(random.random(problems) < 0.1, random.integers(0, runs, problems), runs)
    rows = pd.DataFrame({"problem": [f"conv mb1ic{number + 1}ih28oc64oh28kh3ph1" for number in range(problems)]})
    rows = rows.assign(format_version=FORMAT_VERSION, index=range(problems), driver="conv", mode="P", status="EXECUTED")
    rows = rows.assign(impl="brgconv:avx512_core", layouts="src:acdb wei:Acdb64a dst:acdb", threads=2, samples=100)
    rows = rows.assign(lib="/opt/onednn/lib/libdnnl.so.3", lib_version="3.2.0", isa="avx2", cpu="A CPU", host="ci")
    for run in range(runs):
        ms = (base * np.exp(0.01 * random.standard_t(3, problems)) * np.where(run >= step_at, 1.2, 1)).round(7)
        start = datetime(2025, 1, 1, tzinfo=timezone.utc) + timedelta(run)
        times = dict.fromkeys(("min_ms", "median_ms", "mean_ms", "max_ms", "round_medians_ms", "create_ms"), ms)
        times |= {"ci_low_ms": (ms * 0.99).round(7), "ci_high_ms": (ms * 1.01).round(7), "gflops": (base / ms).round(7)}
        stamps = [(start + timedelta(seconds=number // 3)).isoformat() for number in range(problems)]
        day = rows.assign(**times, run_id=f"run{run}", label=f"build{run}", timestamp=stamps)
        day.reindex(columns=list(COLUMNS)).to_csv(folder / f"{run:05}.csv", index=False)


def seconds_to_open(page_path):
    """Until the table and the first history are drawn."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(page_path.as_uri())
        page.wait_for_selector("#chart svg")
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=365)
    parser.add_argument("--problems", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_runs(Path(scratch), options.runs, options.problems)
        site, start = Path(scratch, "site"), time.perf_counter()
        subprocess.run([sys.executable, "-m", "benchdnn_py", "dashboard", scratch, f"--output={site}"], check=True)
        built, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        size = sum(file.stat().st_size for file in site.rglob("*.*"))
        print(f"built in {built:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MiB)")
        print(f"opened in {seconds_to_open(site / 'index.html'):.2f} s; the site is {size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
