"""The time to a first result, and the rate and memory of listing.

python benchmarks/overheads.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

from checking import measure

OURS = [sys.executable, "-m", "benchdnn_py", "--no-csv"]
LISTS = "--dir=FWD_B,FWD_I,BWD_D,BWD_W,BWD_WB --dt=f32,bf16 --stag=any,axb --mb=1,2,4,8,16"  # 100 of each descriptor

with tempfile.TemporaryDirectory() as folder:
    seconds = statistics.median(measure([*OURS, "--conv", "ic16ih7oc16kh3"], folder)[0] for _ in range(9))
    print(f"one small problem, from start to exit: {seconds:.2f} s")
    for options, descriptors, problems in ((LISTS, 1000, 10**5), (LISTS, 10_000, 10**6), ("", 10**5, 10**5)):
        shapes = "".join(f"ic{1 + index % 500}ih14oc{1 + index // 500}kh3ph1\n" for index in range(descriptors))
        Path(folder, "batch").write_text(f"{options}\n{shapes}")
        seconds, mib, _ = measure([*OURS, "--mode=L", "--conv", "--batch=batch"], folder)
        print(f"listing {problems:,} from {descriptors:,} shapes: {problems / seconds:,.0f} a second, {mib:.0f} MiB")
