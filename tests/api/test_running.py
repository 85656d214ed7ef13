import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import library, plan_of

import benchdnn_py
from benchdnn_py import UsageError
from benchdnn_py.check.given import with_rounded_sums
from benchdnn_py.check.verdict import check
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive

SHAPES = ["ic8ih6oc8kh1", "ic8ih6oc8kh3nwide"]


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape)


def test_keywords_give_a_typed_frame_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = benchdnn_py.run("conv", SHAPES, dt=["f32", "u8:s8:u8"], attr_post_ops="relu", mode="F", rounds=1)
    assert results["dt"].tolist() == ["f32:f32:f32", "u8:s8:u8"] * 2
    assert results["kh"].tolist() == [1, 1, 3, 3]
    assert results["name"].tolist() == ["", "", "wide", "wide"]
    assert set(results["attr_post_ops"]) == {"relu"}
    assert (results["median_ms"] > 0).all()
    assert [results[name].dtype for name in ("threads", "kh", "noisy")] == ["Int64", "Int64", "boolean"]
    assert not list(tmp_path.iterdir())


def test_a_command_line_gives_what_its_file_loads_as(tmp_path):
    (tmp_path / "my batch").write_text(SHAPES[0])
    results = benchdnn_py.run("--conv --dir=BWD_D", batch=tmp_path / "my batch", csv=tmp_path / "run.csv")
    assert results[["status", "dir"]].to_numpy().tolist() == [["PASSED", "BWD_D"]]
    pd.testing.assert_frame_equal(results.drop(columns="details"), benchdnn_py.load(tmp_path))


def test_bad_input_raises():
    with pytest.raises(UsageError, match="did you mean --dir"):
        benchdnn_py.run("conv", SHAPES, dirs="BWD_D")


def test_a_lost_worker_is_a_row():
    results = benchdnn_py.run("conv mb64ic256ih56oc256kh3", timeout=0.001)
    assert results["status"].tolist() == ["FAILED"]
    assert "timed out" in results["reason"][0]


def test_import_is_light_and_the_library_stays_out_of_the_callers_process():
    script = """
import sys, pathlib, benchdnn_py
assert not {"numpy", "pandas"} & set(sys.modules)
assert benchdnn_py.run("conv ic1ih1oc1kh1")["status"][0] == "PASSED"
assert benchdnn_py.verify("matmul 1x1:1x1", arrays={"src": [[3]]}).status == "PASSED"
assert "scipy.stats" not in sys.modules
assert callable(benchdnn_py.run) and "libdnnl" not in pathlib.Path("/proc/self/maps").read_text()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_verify_runs_on_the_given_arrays():
    arrays = {"src": normal(16, 300), "wei": normal(300, 24)}
    assert benchdnn_py.verify("matmul", "16x300:300x24", arrays=arrays).status == "PASSED"
    assert benchdnn_py.verify("matmul", "16x300:300x24", arrays={"src": np.zeros((16, 300))}).status == "MISTRUSTED"


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({"weights": normal(3, 4)}, {}, "no input 'weights'"),
        ({"wei": normal(4, 3)}, {}, r"shape \(4, 3\), and this problem needs \(3, 4\)"),
        ({"wei": "text"}, {}, "not an array of numbers"),
        ({}, {"dt": ["f32", "bf16"]}, "one problem"),
        ({}, {"mode": "P"}, "cannot take --mode=P"),
    ],
)
def test_verify_refuses(arrays, options, message):
    with pytest.raises(UsageError, match=message):
        benchdnn_py.verify("matmul 2x3:3x4", arrays=arrays, **options)


@pytest.mark.parametrize(
    "line",
    [
        "--conv --attr-post-ops=relu ic32ih7oc16kh3ph1",
        "--conv --dir=BWD_WB ic8ih9oc8kh3",
        "--deconv --dir=BWD_D ic8ih5oc8kh3",
        "--ip ic200oc9",
        "--pool --dir=BWD_D ic8ih9kh3",
    ],
)
def test_sums_of_real_data_may_round_but_not_err(line):
    plan = plan_of(line)
    given = {tensor.name: normal(*tensor.dims) for tensor in plan.reads}
    primitive = Primitive(Descriptor(library(), plan))
    primitive.create()
    execution = Execution(primitive)
    assert check(plan, execution, given).status == "PASSED"
    load = execution.load
    execution.load = lambda inputs: load({name: values * np.float32(1.001) for name, values in inputs.items()})
    assert check(plan, execution, given).status == "FAILED"


def test_integer_sums_stay_exact():
    plan = plan_of("--matmul --dt=u8:s8:s32 4x8:8x4")
    assert with_rounded_sums(plan) is plan
