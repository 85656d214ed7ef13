"""Holds benchdnn_py's timings against native benchdnn's, on the same library. Give it the machine to itself.

python benchmarks/timing_native.py NATIVE accuracy duration
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import time
from pathlib import Path

import benchdnn_py
from benchdnn_py.core.resources import BATCHES

SHORTEST_MS = 0.002
KERNELS = (
    "--eltwise --alg=relu 16x256",
    "--eltwise --alg=relu 32x512",
    "--eltwise --alg=relu 64x512",
    "--conv ic8ih6oc16kh3",
    "--softmax 8x512",
    "--conv ic16ih8oc16kh3",
    "--softmax 32x512",
    "--matmul 64x128:128x128",
    "--binary 64x2048:64x2048",
    "--lnorm 128x768",
    "--conv mb1ic32ih20oc32kh3ph1",
    "--eltwise --alg=gelu_erf 200x512",
    "--pool mb1ic32ih28kh3sh2",
    "--conv mb1ic64ih28oc64kh3ph1",
    "--reorder --stag=abx --dtag=axb 8x64x56x56",
    "--ip mb64ic1024oc1024",
    "--softmax 4096x1024",
    "--conv --dt=u8:s8:u8 mb8ic128ih28oc128kh3ph1",
    "--matmul 512x1024:1024x1024",
    "--conv --dir=BWD_D mb16ic128ih28oc128kh3ph1",
    "--ip --dir=BWD_W mb1024ic2048oc2048",
    "--conv mb20ic256ih28oc256kh3ph1",
)


def minimum_ms(command, kernel):
    line = [*command, "--mode=P", *kernel.split()]
    line.insert(len(command) + 2, "--perf-template=min,%-time%")
    output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    return next(float(text[4:]) for text in output.splitlines() if text.startswith("min,"))


def accuracy(args):
    ours = [sys.executable, "-m", "benchdnn_py", "--no-csv", *([f"--lib={args.lib}"] if args.lib else [])]
    native = [args.native, f"--max-ms-per-prb={args.native_ms}"]
    print(f"| Kernel | Native µs | Ours less native's, µs | Share | Native's own change |\n{'| --- ' * 5}|")
    differences, far_off = [], []
    for kernel in KERNELS:
        # Neighbouring runs share the machine's spells, so each of ours is held against the native run before it.
        pairs = [(minimum_ms(native, kernel), minimum_ms(ours, kernel)) for _ in range(args.repeats)]
        level = statistics.median(theirs for theirs, _ in pairs)
        excess = statistics.median(mine - theirs for theirs, mine in pairs)
        change = statistics.median(abs(later[0] - earlier[0]) for earlier, later in itertools.pairwise(pairs))
        if level >= SHORTEST_MS:
            differences.append(abs(excess / level))
            if abs(excess) > max(0.1 * level, 0.0005):
                far_off.append(kernel)
        cells = f"{level * 1e3:,.2f} | {excess * 1e3:+,.2f} | {excess / level:+.1%} | {change / level:.1%}"
        print(f"| `{kernel}` | {cells} |", flush=True)
    print(f"\n{len(differences)} kernels from 2 µs up: median difference {statistics.median(differences):.1%}")
    print(f"off by more than both 10% and 0.5 µs: {', '.join(far_off) or 'none'}")


def duration(args):
    start = time.perf_counter()
    rows = benchdnn_py.run("--mode=P --conv --batch=conv_all", lib=args.lib, progress=False)
    ours = time.perf_counter() - start
    # Native times each problem for 3 s and at least 5 runs. Its filling and creation come on top.
    native = (5 * rows["min_ms"]).clip(lower=3000).sum() / 1e3
    if args.run_native:
        start = time.perf_counter()
        line = [args.native, "--mode=P", "--conv", "--batch=conv_all"]
        subprocess.run(line, cwd=BATCHES / "conv", stdout=subprocess.DEVNULL, check=True)
        native = time.perf_counter() - start
    known = "took" if args.run_native else "takes at least"
    print(
        f"conv_all, {len(rows)} problems: {ours:.1f} s; native {known} {native:.0f} s, {native / ours:.1f} times that"
    )
    print(f"stopped on {rows['stop_reason'].value_counts().to_dict()}; {rows['noisy'].sum()} noisy")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("native", type=lambda path: Path(path).resolve(), help="a benchdnn binary")
    parser.add_argument("suites", nargs="+", choices=["accuracy", "duration"])
    parser.add_argument("--lib", type=Path, help="the library that it links against; the wheel's by default")
    parser.add_argument("--repeats", type=int, default=9, help="alternating runs of each kernel; at least 2")
    parser.add_argument("--native-ms", type=int, default=3000, help="native's time for each of those")
    parser.add_argument("--run-native", action="store_true", help="wait for native's conv_all instead of its floor")
    args = parser.parse_args()
    for suite in args.suites:
        {"accuracy": accuracy, "duration": duration}[suite](args)


if __name__ == "__main__":
    main()
