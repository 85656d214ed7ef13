import re

import pytest
from support import jobs, library

from benchdnn_py.runner.execute import execute
from benchdnn_py.runner.memory import default_limit

MIB = 1 << 20


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/jobs/night\n",
            "sys/fs/cgroup/jobs/night/memory.max": "max\n",
            "sys/fs/cgroup/jobs/memory.max": 300 * MIB,
            "sys/fs/cgroup/jobs/memory.current": 250 * MIB,
            "sys/fs/cgroup/jobs/memory.stat": f"anon 7\ninactive_file {50 * MIB}\n",
        },
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/docker/seen-only-by-the-host\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 150 * MIB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 50 * MIB,
        },
    ],
    ids=["version 2", "version 1 in a container"],
)
def test_a_cgroup_bounds_the_default_limit(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    assert default_limit(tmp_path) == 90 * MIB


@pytest.mark.parametrize(
    ("line", "least_mib"),
    [
        ("--eltwise 1024x1024x1024x1024", 8 << 20),
        ("--eltwise 1024x1024x4", 48),
        ("--mode=P --cold-cache=all+tlb:64M --eltwise 8", 64),
    ],
)
def test_a_problem_past_the_limit_is_skipped_with_both_figures(line, least_mib):
    result = execute(library(), jobs(line)[0], 40 * MIB)
    needed = re.fullmatch(r"needs ([\d,.]+) MiB of memory, and the limit is 40.0 MiB", result.reason)
    assert result.status == "SKIPPED"
    assert float(needed[1].replace(",", "")) >= least_mib
