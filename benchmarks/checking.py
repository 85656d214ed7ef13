"""How much sooner benchdnn_py checks problems than native benchdnn, on the same library.

python benchmarks/checking.py NATIVE --lib=LIBDNNL mid large
"""

import argparse
import random
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from problems import DRIVERS, draw

from benchdnn_py.core.resources import BATCHES

CONV = {
    "conv_all": "--batch=conv_all",
    "conv_backward": "--mb=8 --dir=BWD_D,BWD_WB --batch=conv_resnet_50",
    "conv_int8": "--mb=8 --dt=u8:s8:u8 --attr-scales=wei:per_oc --attr-post-ops=relu --batch=conv_resnet_50",
    "conv_depthwise": "--batch=conv_depthwise",
    "conv_3d": "--dir=FWD_B,BWD_D mb2ic32id32oc32kd3pd1 mb1ic16id48oc32kd3sd2",
}
COUNTS = {"tiny": 2000, "mid": 200, "large": 10}
API = "import sys, benchdnn_py; print('failed:%d' % (benchdnn_py.run(sys.argv[1:]).status == 'FAILED').sum())"
# As in a notebook, which has pandas already. Starting and ending the process do not count.
WARM_API = f"import pandas, time; start = time.time(); {API}; print('ms:%d' % ((time.time() - start) * 1e3))"
ENTRIES = {None: ["-m", "benchdnn_py"], "fresh": ["-c", API], "warm": ["-c", WARM_API]}


def measure(command, folder):
    """Seconds, the peak MiB of the process and its children with shared pages counted once, and its totals."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak, ended = time.perf_counter(), 0, threading.Event()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        threading.Thread(target=lambda: (process.wait(), ended.set())).start()
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                # They map the same files. Asking for the exact shares would slow them down.
                usage = [each.memory_info() for each in (root, *root.children())]
                peak = max(peak, sum(each.rss - each.shared for each in usage) + max(each.shared for each in usage))
        seconds = time.perf_counter() - start
        output.seek(0)
        counts = {name: int(count) for name, count in re.findall(r"\b(failed|listed|ms):(\d+)", output.read())}
    return counts["ms"] / 1e3 if "ms" in counts else seconds, peak / 2**20, counts


def cases(suite, args, folder):
    if suite in CONV:
        yield suite, ["--conv", *CONV[suite].split()], BATCHES / "conv"
        return
    if suite not in COUNTS:
        batch = Path(suite).resolve(strict=True)
        yield batch.name, [f"--{batch.parent.name}", f"--batch={batch.name}"], batch.parent
        return
    for driver in args.drivers.split(","):
        rng = random.Random(f"{args.seed} {driver} {suite}")
        count = max(1, round(COUNTS[suite] * args.scale))
        (folder / driver).write_text("".join(f"--reset {draw(driver, suite, rng)}\n" for _ in range(count)))
        yield f"{driver}, {count} {suite}", [f"--{driver}", f"--batch={folder / driver}"], folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("native", type=Path, help="a benchdnn binary")
    parser.add_argument("suites", nargs="+", help=f"{', '.join([*CONV, *COUNTS])}, or a path DRIVER/BATCH")
    parser.add_argument("--lib", type=Path, help="the library that it links against; the wheel's by default")
    parser.add_argument("--drivers", default=",".join(DRIVERS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of random problems")
    parser.add_argument("--seed", default=secrets.token_hex(2), help="fresh by default")
    parser.add_argument("--dialect", help="native's release, for a batch whose meaning has changed since")
    parser.add_argument("--api", choices=["fresh", "warm"], help="go through the Python API, in such a process")
    args = parser.parse_args()
    ours = [sys.executable, *ENTRIES[args.api], "--no-csv"]
    ours += [f"--lib={args.lib.resolve()}"] if args.lib else []
    ours += [f"--dialect={args.dialect}"] if args.dialect else []

    print(f"seed {args.seed}\n\n| Work | Native s | Ours s | Ratio | Native MiB | Ours MiB | Failed |\n{'| --- ' * 7}|")
    for suite in args.suites:
        ratios = []
        with tempfile.TemporaryDirectory() as scratch:
            for name, arguments, folder in cases(suite, args, Path(scratch)):
                native, mine = (measure([*head, *arguments], folder) for head in ([args.native.resolve()], ours))
                ratios.append(native[0] / mine[0])
                cells = f"{native[0]:.2f} | {mine[0]:.2f} | {ratios[-1]:.2f} | {native[1]:.0f} | {mine[1]:.0f}"
                failed = ", ".join(str(side[2].get("failed", "crash")) for side in (native, mine))
                print(f"| {name} | {cells} | {failed} |", flush=True)
        if len(ratios) > 1:
            print(f"| geometric mean, {suite} | | | {statistics.geometric_mean(ratios):.2f} | | | |")


if __name__ == "__main__":
    main()
