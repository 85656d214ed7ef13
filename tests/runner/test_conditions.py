import numpy as np
import pytest
from support import jobs, library

from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.runner import conditions
from benchdnn_py.timing.machine import cache_bytes


def prepared(line):
    (job,) = jobs(line)
    plan = job.problem.plan()
    primitive = Primitive(Descriptor(library(), plan))
    execution = Execution(primitive)
    conditions.load_ordinary(plan, execution)
    return execution, conditions.preparation(primitive, execution, job.settings.cold_cache)


def is_ordinary(values):
    sizes = np.abs(values.astype(np.float32))
    return np.isfinite(sizes).all() and not ((sizes > 0) & (sizes < 2.0**-126)).any()


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("--eltwise --inplace=true --alg=linear --alpha=0.5 999", "src"),
        ("--eltwise --inplace=true --alg=square 999", "src"),
        ("--eltwise --inplace=true --alg=log 999", "src"),
        ("--eltwise --dir=BWD_D --alg=exp_dst 9999", "dst"),
        ("--conv --attr-post-ops=sum:2 ic4ih4oc4kh1", "dst"),
    ],
)
def test_no_timed_run_reads_nan_or_denormals(line, name):
    execution, before = prepared(line)
    for _ in range(300):
        if before:
            before()
        assert is_ordinary(execution.read(name))
        assert execution.read(name).any()
        execution.run()


@pytest.mark.parametrize("alg", ["gelu_erf", "exp", "logistic_dst", "mish", "log"])
def test_a_timed_activation_stays_far_from_underflow(alg):
    execution, _ = prepared(f"--eltwise --dir=BWD_D --alg={alg} 9999")
    execution.run()
    sizes = np.abs(execution.read("diff_src"))
    assert sizes.all()
    assert 2.0**-30 < sizes.min() < sizes.max() < 2.0**30


def test_values_that_hold_still_are_seldom_restored(monkeypatch):
    monkeypatch.setattr(conditions, "_PROBE_SECONDS", 60)
    execution, before = prepared("--eltwise --inplace=true --alg=abs 999")
    before()
    execution.run()
    before()
    assert (execution.read("src") >= 0).all()


@pytest.mark.parametrize(("mode", "cold"), [("wei", {"wei"}), ("all", {"src", "wei", "dst"})])
def test_cold_arguments_come_round_only_after_the_caches_are_filled(monkeypatch, mode, cold):
    execution, before = prepared(f"--cold-cache={mode} --matmul 128x128:128x128")
    names = {buffer.memory: name for name, buffer in execution.buffers.items()}
    seen, call = {}, library().call

    def spy(function, memory, pointer):
        seen.setdefault(names[memory], []).append(pointer)
        call(function, memory, pointer)

    monkeypatch.setattr(library(), "call", spy)
    runs = 2 * cache_bytes() // (len(cold) * 128 * 128 * 4)
    for _ in range(runs):
        before()
    assert {name: len(set(pointers)) for name, pointers in seen.items()} == dict.fromkeys(cold, runs)
    assert library().ffi.buffer(seen["wei"][-1], 128 * 128 * 4)[:] == execution.buffers["wei"].bytes.tobytes()
    assert execution.call() == 0


def test_large_buffers_are_aligned_as_benchdnns_are():
    execution, _ = prepared("--eltwise --alg=relu 512x1024")
    assert [buffer.bytes.ctypes.data % (2 << 20) for buffer in execution.buffers.values()] == [0, 0]
