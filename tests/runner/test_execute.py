import numpy as np
import pytest
from support import jobs, result_of

from benchdnn_py.dnnl.execution import Execution

CONV = "ic8ih6oc8kh3"


@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ("--impl=ref", "ref"),
        ("--skip-impl=ref --impl=ref", "ref"),
        ("--global-impl=gemm --impl=ref --reset", "gemm"),
        ("--global-skip-impl=jit,brg,gemm --impl=jit", "ref"),
    ],
)
def test_the_filter_picks_the_kernel(options, kernel):
    result = result_of(f"--conv {options} {CONV}")
    assert result.status == "PASSED"
    assert kernel in result.impl


def test_reset_clears_what_belongs_to_a_problem():
    (job,) = jobs(f"--conv --impl=ref --logged-ms=1 --logged-calls=2 --reset {CONV}")
    assert vars(job.settings) == vars(jobs(f"--conv {CONV}")[0].settings)


def test_a_reference_kernel_fails_on_request():
    assert result_of(f"--check-ref-impl=true --conv {CONV}").status == "PASSED"
    assert "is a reference kernel" in result_of(f"--check-ref-impl=true --conv --impl=ref {CONV}").reason


def test_bitwise_mode_sees_a_change_in_the_order_of_a_sum(monkeypatch):
    line = "--mode=B --matmul --stag=ab --wtag=ab --dtag=ab 16x64:64x16"
    assert result_of(line).status == "PASSED"
    directions = iter([1, -1])

    def add_up(self):
        terms = self.read("src")[:, :, None] * self.read("wei")
        self.read("dst")[...] = np.cumsum(terms[:, :: next(directions)], axis=1)[:, -1]

    monkeypatch.setattr(Execution, "run", add_up)
    result = result_of(line)
    assert (result.status, result.reason) == ("FAILED", "two runs differ in dst")


def test_a_call_that_the_library_rejects_is_not_timed(monkeypatch):
    build = Execution.__init__

    def rejected(self, primitive):
        build(self, primitive)
        self.bind = self.bind_idle

    monkeypatch.setattr(Execution, "__init__", rejected)
    result = result_of(f"--mode=F --conv {CONV}")
    assert (result.status, result.reason, result.timing) == ("FAILED", "primitive_execute: invalid arguments", None)
