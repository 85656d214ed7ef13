"""Runs NumPy work on all cores.

NumPy releases the GIL in its loops, so threads that each take a cache-sized block beat a threaded BLAS: copies and
comparisons run in parallel too, and idle threads sleep where BLAS threads would spin.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Read at import: OMP_PROC_BIND later narrows the main thread to one core.
CPUS = frozenset(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
_thread = threading.local()


def _enter_pool() -> None:
    _thread.in_pool = True
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, CPUS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(CPUS), initializer=_enter_pool)


def each(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`function` of every item, in order. A nested call runs in its own thread."""
    if len(items) < 2 or hasattr(_thread, "in_pool"):
        return [function(item) for item in items]
    return list(_pool().map(function, items))
