"""The time to a first result, and the rate and memory of listing.

python benchmarks/overheads.py [DRIVER/BATCH...]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from checking import measure

OURS = [sys.executable, "-m", "benchdnn_py", "--no-csv"]
LISTS = "--dir=FWD_B,FWD_I,BWD_D,BWD_W,BWD_WB --dt=f32,bf16 --stag=any,axb --mb=1,2,4,8,16"  # 100 of each descriptor


def listing(name, driver, batch):
    command = [*OURS, "--mode=L", f"--{driver}", f"--batch={batch.name}"]
    seconds, mib, summary = measure(command, batch.parent)
    print(f"listing {summary['listed']:,} of {name}: {summary['listed'] / seconds:,.0f} a second, {mib:.0f} MiB")


with tempfile.TemporaryDirectory() as folder:
    seconds = statistics.median(measure([*OURS, "--conv", "ic16ih7oc16kh3"], folder)[0] for _ in range(9))
    print(f"one small problem, from start to exit: {seconds:.2f} s")
    for options, descriptors in ((LISTS, 1000), (LISTS, 10_000), ("", 10**5)):
        shapes = "".join(f"ic{1 + index % 500}ih14oc{1 + index // 500}kh3ph1\n" for index in range(descriptors))
        Path(folder, "batch").write_text(f"{options}\n{shapes}")
        listing(f"{descriptors:,} shapes", "conv", Path(folder, "batch"))
for path in map(Path, sys.argv[1:]):
    listing(path.name, path.parent.name, path)
