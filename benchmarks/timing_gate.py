"""How often the regression gate catches a slowdown or cries wolf, and how often stated intervals hold.

python benchmarks/timing_gate.py planted copy intervals
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

import benchdnn_py
from benchdnn_py.dnnl.library import bundled_path

# Every interpreter runs this as it starts. In a worker on slow.so, each execution then really lasts 5% longer.
SLOWDOWN = """
from time import perf_counter_ns as clock
from benchdnn_py.dnnl.library import Library

def bound_slowed(self, function, arguments, then=None, bound=Library.bound):
    if not self.path.endswith("slow.so"):
        return bound(self, function, arguments, then)
    start = 0

    def linger(status):
        extra = (clock() - start) * 0.05
        until = clock() + extra  # from now, or the lines above would eat into a short kernel's share
        while clock() < until:
            pass
        return then(status) if then else status

    def slowed(execute=bound(self, function, arguments, linger)):
        nonlocal start
        start = clock()
        return execute()

    return slowed

Library.bound = bound_slowed
"""


def problems(count):
    """Kernels from a few µs to a few ms, bound by compute and by memory."""
    rng, words = random.Random(0), []
    for index in range(count):
        scale = 2 ** (9 * index / count)
        side, rows = round(14 * scale**0.5), round(32 * scale) + index
        words += rng.choice([
            ["--conv", f"mb1ic32ih{side}iw{side + index}oc32kh3kw3ph1pw1"],
            ["--matmul", f"{rows}x256:256x128"],
            ["--softmax", f"{rows}x512"],
            ["--eltwise", "--alg=gelu_erf", f"{rows}x512"],
            ["--pool", f"mb1ic64ih{2 * side}iw{2 * side + index}kh3kw3sh2sw2"],
        ])  # fmt: skip
    return words


def gate(args, folder, name, count):
    """Each run's verdicts, for the library against a copy of that name."""
    libraries = [args.lib, shutil.copy(args.lib, folder / name)]
    tables, start = [], time.perf_counter()
    for run in range(args.runs):
        csv = args.keep and args.keep / f"{Path(name).stem}{run}.csv"
        rows = benchdnn_py.run(args.options, problems(count), mode="P", lib=libraries, csv=csv, progress=False)
        tables.append(benchdnn_py.compare(rows, by="lib"))
    verdicts = pd.concat(tables)
    print(f"{args.runs} runs of {count} problems, {(time.perf_counter() - start) / len(verdicts):.2f} s a problem")
    print(f"  {verdicts['verdict'].value_counts().to_dict()}, median ratio {verdicts['ratio'].median():.3f}")
    return tables, verdicts


def planted(args, folder):
    (folder / "sitecustomize.py").write_text(SLOWDOWN)
    sys.path.insert(0, str(folder))  # workers inherit it
    _, verdicts = gate(args, folder, "slow.so", args.problems or 10)
    sys.path.remove(str(folder))
    print(f"  a planted 5% was caught {(verdicts['verdict'] == 'slower').sum()} times in {len(verdicts)}")


def copy(args, folder):
    tables, verdicts = gate(args, folder, "copy.so", args.problems or 50)
    alarms, gains = (sum((table["verdict"] == each).any() for table in tables) for each in ("slower", "faster"))
    print(f"  {alarms} of {len(tables)} runs raised an alarm, and {gains} claimed a gain")
    print(f"  {((verdicts['ratio_low'] <= 1) & (verdicts['ratio_high'] >= 1)).mean():.1%} of the intervals hold 1")


def intervals(args, folder):
    """The truth is taken to be the median over all the other runs."""
    words = problems(args.problems or 10)
    runs = [benchdnn_py.run(args.options, words, mode="P", lib=args.lib, progress=False) for _ in range(args.runs)]
    rows = pd.concat(runs, ignore_index=True)
    truth = pd.Series([rows["median_ms"].drop(at)[rows["index"] == row].median() for at, row in rows["index"].items()])
    holds = (rows["ci_low_ms"] <= truth) & (truth <= rows["ci_high_ms"])
    errors = (rows["median_ms"] / truth - 1).abs()
    print(f"{holds.mean():.1%} of {len(rows)} intervals hold the median of the other runs; {rows['noisy'].sum()} noisy")
    print(f"  medians are off by {errors.median():.1%} typically, and by {errors.quantile(0.95):.1%} once in 20")


def main():
    suites = {"planted": planted, "copy": copy, "intervals": intervals}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=list(suites))
    parser.add_argument("--lib", type=Path, help="the wheel's by default")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--problems", type=int, help="in each run; 50 for copy, else 10")
    parser.add_argument("--options", default="", help="more for the command line, as in --options=--rounds=6")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for the results files of planted and copy")
    parser.add_argument("--neighbour", action="store_true", help="keep one core busy meanwhile")
    args = parser.parse_args()
    args.lib = args.lib or bundled_path()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if args.neighbour:
            spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10000))"
            neighbour = subprocess.Popen([sys.executable, "-c", spin])
            stack.callback(neighbour.kill)
            os.sched_setaffinity(neighbour.pid, [max(os.sched_getaffinity(0))])
        for suite in args.suites:
            suites[suite](args, folder)


if __name__ == "__main__":
    main()
