"""How much memory there is, and how much a problem needs."""

import resource
from collections.abc import Iterator
from pathlib import Path

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.parallel import CPUS
from benchdnn_py.core.plan import Plan
from benchdnn_py.timing.machine import read_text

_USABLE = 0.9  # the rest is for the interpreters
_BLOCK_BYTES = 32 << 20
# The folder under the mount, the files of the limit and the use, and the name of the cache that can be dropped.
_VERSION_2 = ("", "memory.max", "memory.current", "inactive_file")
_VERSION_1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def default_limit(root: Path = Path("/")) -> int:
    import psutil

    limits = [psutil.virtual_memory().available, *_free_in_cgroups(root)]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    return int(_USABLE * min(limits))


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """Every group above this process limits it too."""
    for line in read_text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, use_file, cache = _VERSION_1 if controllers else _VERSION_2
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            if (limit := read_text(folder / limit_file)).isdigit():
                statistics = dict(entry.split() for entry in read_text(folder / "memory.stat").splitlines())
                yield max(0, int(limit) - int(read_text(folder / use_file) or 0) + int(statistics.get(cache, 0)))


def input_bytes(plan: Plan) -> int:
    """The f32 values that the inputs are filled from, and the temporaries of those that are computed."""
    return 4 * sum(tensor.size * (3 if callable(tensor.fill) else 1) for tensor in plan.reads)


def reference_bytes(plan: Plan) -> int:
    """What it keeps, and its outputs with their temporaries: all at once, or a block on each core."""
    whole = 16 * sum(tensor.size for tensor in plan.writes)
    return plan.kept_bytes + (min(whole, len(CPUS) * _BLOCK_BYTES) if plan.split else whole)


def require(needed: int, limit: int) -> None:
    if needed > limit:
        raise Skip(f"needs {needed / 2**20:,.1f} MiB of memory, and the limit is {limit / 2**20:,.1f} MiB")
