"""The example package, installed beside a broken one."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from model.networks import save
from support import cli, jobs

from benchdnn_py.core import plugins

EXAMPLE = Path(__file__).parents[2] / "docs" / "example_plugin"
FAULTY_ENTRIES = """
[benchdnn_py.drivers]
crashes = no_such_module:Driver
stranger = json:JSONDecoder
[benchdnn_py.operators]
example.Missing = no_such_module:Operator
Relu = no_such_module:Operator
example.Wrong = faulty:Wrong
example.Raises = faulty:Raises
"""
FAULTY_CODE = """
from benchdnn_py_example.softsign import Softsign

class Wrong(Softsign):
    def run(self, inputs, outputs):
        super().run(inputs, outputs)
        outputs[0].flat[3] *= 1.001

class Raises(Softsign):
    def run(self, inputs, outputs):
        raise RuntimeError("out of order")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    (info := site / "faulty-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(FAULTY_ENTRIES)
    (site / "faulty.py").write_text(FAULTY_CODE)
    path = os.pathsep.join(filter(None, (str(site), os.environ.get("PYTHONPATH"))))
    return lambda line, cwd: cli(line, cwd, env=os.environ | {"PYTHONPATH": path})


def model_with(folder, op):
    body = f"a = Conv (x, w) k = example.Softsign (w) s = {op} <softness = 2.0> (a) y = Conv (s, k)"
    return save(folder, f"{op.partition('.')[2]} (float[2, 32, 5, 5] x) => (float[1] y) {{ {body} }}", w=(32, 32, 1, 1))


def test_a_driver_and_an_operator_work_like_built_in_ones(run, tmp_path):
    model = model_with(tmp_path, "example.Softsign")
    done = run(f"--mode=CP --max-ms-per-prb=5 --csv=out.csv --square --tag=axb 2x19x5 --model {model}", tmp_path)
    assert done.returncode == 0, done.stderr
    square, *layers, whole = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (square["problem"], square["status"], whole["status"]) == ("square --tag=axb 2x19x5", "PASSED", "PASSED")
    # The one on constants is folded, and the other takes its neighbours' layout and their memory.
    assert [row["layer"] for row in layers] == ["a:reorder", "a", "s", "y", "y:output:reorder"]
    assert (layers[2]["impl"], layers[2]["status"], layers[2]["note"]) == ("plug-in", "PASSED", "in place")
    assert float(layers[2]["median_ms"]) > 0


def test_broken_operators_are_named_and_stop_nothing_else(run, tmp_path):
    models = [model_with(tmp_path, f"example.{op}") for op in ("Missing", "Wrong", "Raises")]
    relu = save(tmp_path, "relu (float[40] x) => (float[1] y) { y = Relu (x) }")
    done = run(["--no-csv", "--model", *map(str, models), str(relu)], tmp_path)
    missing, wrong, raises, built_in = done.stdout.splitlines()[:4]
    assert missing.startswith(
        "0:SKIPPED (nothing can run example.Missing (the plug-in example.Missing of the package faulty"
    )
    assert wrong.startswith("1:FAILED")
    assert "the first layer that diverges is s (example.Wrong)" in done.stderr
    assert raises.startswith("2:FAILED (layer s (example.Raises): RuntimeError: out of order)")
    assert built_in.startswith("3:PASSED")
    assert "the plug-in Relu of the package faulty" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("name", "cause"), [("crashes", "ModuleNotFoundError"), ("stranger", "not a subclass")])
def test_a_broken_driver_is_named(run, tmp_path, name, cause):
    done = run(f"--{name} 8", tmp_path)
    assert done.returncode == 2
    assert f"the plug-in {name} of the package faulty" in done.stderr
    assert cause in done.stderr


def test_help_lists_plug_ins(run, tmp_path):
    assert " square" in run("--help", tmp_path).stdout


def test_an_ordinary_run_looks_for_none(monkeypatch):
    monkeypatch.setattr(plugins, "offered", None)
    assert len(jobs("--no-csv --canonical --conv --reset ic8ih4oc8kh1 --eltwise --inplace --alg=tanh 4x4")) == 2
