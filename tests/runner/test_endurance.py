"""Set ENDURANCE_PROBLEMS=100000 for the full length."""

import os
import subprocess

from runner.faulty import rows_of, start

PROBLEMS = int(os.environ.get("ENDURANCE_PROBLEMS", 6000))
VARIANTS = "--alg=relu,abs --attr-post-ops=,add:f32 --tag=abx,axb,aBx8b,aBx16b --ctx-exe=1"
SIZE = 16  # the problems that they make of one shape


def test_a_long_run_with_crashes_loses_no_row_and_holds_flat_memory(tmp_path):
    """The crashes come early, so that a worker lives long enough for a leak to show."""
    lines = PROBLEMS // SIZE
    crashing = range(5, lines // 10, 25)
    with (tmp_path / "batch").open("w") as batch:
        for line in range(lines):
            print(f"--reset {VARIANTS} 2x{line % 50 + 1}x{line % (lines // 4) // 50 + 1}", file=batch)
            if line in crashing:
                print(f"--reset --fault={'abort' if line % 2 else 'segfault'} 8", file=batch)
    process = start("--csv=out.csv --jobs=1 --faulty --batch=batch", tmp_path, stderr=subprocess.DEVNULL)
    resident = []
    for number, _ in enumerate(process.stdout):
        if number in (PROBLEMS * 5 // 10, PROBLEMS * 8 // 10):
            resident.append({each.pid: each.memory_info().rss for each in (process, *process.children())})
    process.wait()

    rows = rows_of(tmp_path / "out.csv")
    assert [int(row["index"]) for row in rows] == list(range(lines * SIZE + len(crashing)))
    assert [row["status"] == "FAILED" for row in rows] == ["--fault" in row["problem"] for row in rows]
    earlier, later = resident
    print(len(crashing), "crashes; resident MiB:", [(earlier[pid] >> 20, later[pid] >> 20) for pid in later])
    assert all(later[pid] - earlier[pid] < 4 << 20 for pid in later)
