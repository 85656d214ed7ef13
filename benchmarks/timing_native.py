"""Holds benchdnn_py's timings against native benchdnn's, on the same library. Give it the machine to itself.

python benchmarks/timing_native.py NATIVE accuracy duration
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import benchdnn_py
from benchdnn_py.core.resources import BATCHES

SHORTEST_MS = 0.002
NEAR_MS = 0.0005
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
    native_limit = f"--max-ms-per-prb={args.native_ms}"
    native = [args.native, native_limit]
    # A minimum falls with the time spent looking for it. The last two tell that apart from an error of ours.
    rivals = {
        "Ours": ours,
        "Ours, for as long": [*ours, "--precision=0", native_limit],
        "Native, for a tenth": [args.native, f"--max-ms-per-prb={args.native_ms // 10}"],
    }
    print(f"| Kernel | Native, µs | {' | '.join(rivals)} |\n| --- {'| --: ' * (1 + len(rivals))}|")
    shares, far_off = {name: [] for name in rivals}, {name: [] for name in rivals}
    for kernel in KERNELS:
        # Neighbouring runs share the machine's spells, so each is held against the native run of its own turn.
        turns = [
            (minimum_ms(native, kernel), {name: minimum_ms(command, kernel) for name, command in rivals.items()})
            for _ in range(args.repeats)
        ]
        level, cells = statistics.median(theirs for theirs, _ in turns), []
        for name in rivals:
            excess = statistics.median(minima[name] - theirs for theirs, minima in turns)
            cells.append(f"{excess * 1e3:+.2f} µs" if 0.1 * level < NEAR_MS else f"{excess / level:+.1%}")
            if level >= SHORTEST_MS:
                shares[name].append(abs(excess / level))
                if abs(excess) > max(0.1 * level, NEAR_MS):
                    far_off[name].append(kernel)
        print(f"| `{kernel}` | {level * 1e3:,.2f} | {' | '.join(cells)} |", flush=True)
    for name in rivals:
        print(f"\n{name}: median difference {statistics.median(shares[name]):.1%} on {len(shares[name])} from 2 µs up")
        print(f"  off by more than both 10% and 0.5 µs: {', '.join(far_off[name]) or 'none'}")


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
    parser.add_argument("--repeats", type=int, default=9, help="alternating runs of each kernel")
    parser.add_argument("--native-ms", type=int, default=3000, help="native's time for each of those")
    parser.add_argument("--run-native", action="store_true", help="wait for native's conv_all instead of its floor")
    args = parser.parse_args()
    for suite in args.suites:
        {"accuracy": accuracy, "duration": duration}[suite](args)


if __name__ == "__main__":
    main()
