"""What the operating system says of this machine. Where it says nothing, the answer is empty."""

import os
import platform
import re
import resource
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from benchdnn_py.core.parallel import CPUS

_CPU_FOLDER = Path("/sys/devices/system/cpu")
_USUAL_CACHE_BYTES = 64 << 20


def read_text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


@cache
def cpu_name() -> str:
    with suppress(OSError), open("/proc/cpuinfo") as lines:
        for line in lines:  # reading it all takes long on a large machine
            if found := re.match(r"model name\s*: (.*)", line):
                return found[1]
    return platform.processor()


def affinity(cpus: Iterable[int] = CPUS) -> str:
    """As in 'cpu0-3 cpu8'. A spreadsheet would take a bare 1-3 for a date."""
    runs = [[cpu for _, cpu in run] for _, run in groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0])]
    return " ".join(f"cpu{run[0]}-{run[-1]}" if len(run) > 1 else f"cpu{run[0]}" for run in runs)


def governor() -> str:
    return " ".join(sorted({read_text(_CPU_FOLDER / f"cpu{cpu}/cpufreq/scaling_governor") for cpu in CPUS})).strip()


@cache
def cache_bytes() -> int:
    """All the caches of the cores that this process may use."""
    sizes = {
        (folder.name, read_text(folder / "shared_cpu_list")): int(read_text(folder / "size").removesuffix("K") or 0)
        for cpu in CPUS
        for folder in _CPU_FOLDER.glob(f"cpu{cpu}/cache/index*")
    }
    return sum(sizes.values()) << 10 or _USUAL_CACHE_BYTES


def page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def core_waits_ns() -> dict[str, int]:
    """How long each thread of this process has been ready to run while its core ran something else."""
    waits = {}
    with suppress(OSError):
        for thread in os.listdir("/proc/self/task"):
            with open(f"/proc/self/task/{thread}/schedstat", "rb", buffering=0) as file:
                waits[thread] = int(file.read().split()[1])
    return waits
