"""The state that each timed run starts from: values that have not drifted, and caches as cold as was asked."""

import dataclasses
import itertools
import time
from collections.abc import Sequence

import numpy as np

from benchdnn_py.check.verdict import load
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.plan import Array, Fill, Plan
from benchdnn_py.dnnl.alignment import PAGE, aligned_bytes, alignment, rounded_up
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Primitive
from benchdnn_py.syntax.settings import ColdCache
from benchdnn_py.timing.machine import cache_bytes
from benchdnn_py.timing.stopwatch import Call

_TIMES_THE_CACHES = 3
_MOST_RUNS_UNRESTORED = 1024
_PROBE_SECONDS = 0.01


def extra_bytes(primitive: Primitive, cold_cache: ColdCache) -> int:
    """The memory that `preparation` takes, at most."""
    saved = sum(primitive.slots[name].layout.nbytes for name in _fed_back(primitive))
    cold = [primitive.slots[name].layout.nbytes for name in cold_arguments(primitive, cold_cache)]
    return saved + _copies(cold, cold_cache) * sum(map(_stride, cold))


def cold_arguments(primitive: Primitive, cold_cache: ColdCache) -> list[str]:
    return [
        name
        for name, slot in primitive.slots.items()
        if slot.layout.nbytes and not slot.layout.is_host_scalar and name != "scratchpad"
        if cold_cache.arguments == "all" or (cold_cache.arguments == "wei" and name.startswith("wei"))
    ]


def load_ordinary(plan: Plan, execution: Execution) -> None:
    """The checker's inputs, with zero in place of the NaN, infinities and denormals that some hold on purpose."""
    reads = tuple(tensor._replace(fill=tensor.timing_fill or tensor.fill) for tensor in plan.reads)
    plan = dataclasses.replace(plan, reads=reads)
    inputs, replaced = load(plan, execution), {}
    for tensor in plan.reads:
        if not (isinstance(tensor.fill, Fill) and isinstance(tensor.fill.levels, range)):
            values = inputs[tensor.name]
            if (is_odd := ~np.isfinite(values) | _is_denormal(np.abs(values))).any():
                replaced[tensor.name] = np.where(is_odd, np.float32(0), values)
    if replaced:
        execution.load(inputs | replaced)


def preparation(primitive: Primitive, execution: Execution, cold_cache: ColdCache) -> Call | None:
    """What to call before each timed run of an execution that is loaded and has not run since."""
    saved = {execution.buffers[name]: execution.buffers[name].bytes.copy() for name in _fed_back(primitive)}
    cold = list(dict.fromkeys(execution.buffers[name] for name in cold_arguments(primitive, cold_cache)))
    if not saved and not cold:
        return None
    period = _runs_before_drift(execution, list(saved)) if saved else 1
    copies = _copies([len(buffer.bytes) for buffer in cold], cold_cache)
    # In a random order, so that no prefetcher runs ahead into the next copy.
    order = np.random.default_rng(0).permutation(copies)
    pools = {buffer: _pool(buffer, order) for buffer in cold}
    library, runs, rows = primitive.descriptor.library, itertools.count(), order.tolist()
    starts = [(buffer.memory, library.ffi.from_buffer(pool), pool.shape[1]) for buffer, pool in pools.items()]

    def prepare() -> None:
        run = next(runs)
        for buffer, values in saved.items():
            if buffer not in pools:
                if run % period == 0:
                    buffer.bytes[:] = values
            elif run % (period * copies) == 0:
                pools[buffer][order, : len(values)] = values
        for memory, start, stride in starts:
            library.call("memory_set_data_handle", memory, start + stride * rows[run % copies])

    return prepare


def _fed_back(primitive: Primitive) -> list[str]:
    """Floating-point outputs that the next run reads, being in place or under a sum post-op."""
    read = {tensor.name for tensor in primitive.inputs} | set(primitive.descriptor.plan.inplace)
    return [each.name for each in primitive.outputs if each.name in read and each.size and not is_integer(each.dt)]


def _runs_before_drift(execution: Execution, buffers: Sequence[Buffer]) -> int:
    """How many runs in a row were seen to make no value infinite, NaN or denormal, and to wipe none out."""
    deadline = time.perf_counter() + _PROBE_SECONDS
    execution.run()
    runs, zeros = 1, None
    while True:
        sizes = [np.abs(buffer.read().astype(np.float32, copy=False)) for buffer in buffers]
        counts = [size.size - np.count_nonzero(size) for size in sizes]
        zeros = zeros or counts  # a value that shrinks fast passes through the denormals between two looks
        if sum(counts) > sum(zeros) or not all(map(_is_normal, sizes)):
            return max(runs // 2, 1)
        if runs == _MOST_RUNS_UNRESTORED or time.perf_counter() > deadline:
            return runs
        for _ in range(runs):
            execution.run()
        runs *= 2


def _is_normal(sizes: Array) -> bool:
    return bool(np.isfinite(sizes).all() and not _is_denormal(sizes).any())


def _is_denormal(sizes: Array) -> Array:
    """Kernels compute in f32, so its denormals are the slow ones."""
    return (sizes > 0) & (sizes < np.finfo(np.float32).tiny)


def _copies(sizes: Sequence[int], cold_cache: ColdCache) -> int:
    pool_bytes = _TIMES_THE_CACHES * cache_bytes() + cold_cache.tlb_bytes
    return -(-pool_bytes // sum(rounded_up(size, PAGE) for size in sizes)) if sizes else 1


def _stride(nbytes: int) -> int:
    return rounded_up(nbytes, alignment(nbytes))


def _pool(buffer: Buffer, order: Array) -> Array:
    """A copy of the buffer in each row, written in the order of use so that the first have left the caches."""
    pool = aligned_bytes(len(order) * _stride(len(buffer.bytes))).reshape(len(order), -1)
    pool[order, : len(buffer.bytes)] = buffer.bytes
    return pool
