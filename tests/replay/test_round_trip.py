"""A problem's own verbose line must lead to a problem that prints the same line."""

import ctypes
import io
import os
import re
import subprocess
import sys

import pytest
from support import assert_passes, cli, jobs, library

from benchdnn_py.check.verdict import load
from benchdnn_py.core.errors import Skip
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.library import LibraryError
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.replay.batch import Batch
from benchdnn_py.replay.log import Log

SILENT = ("zeropad", "brgemm", "sdpa", "model", "graph")  # they run no single primitive on CPU
EXAMPLES = [f"--{name} {example}" for name in DRIVERS if name not in SILENT for example in DRIVERS[name].examples]
APPLICATION = """
import torch
from torch import nn
net = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.GELU(), nn.ConvTranspose2d(16, 8, 2, 2))
for step in range(3):
    print("step", step, end=" ", flush=True)
    net(torch.randn(4, 3, 12, 12)).sum().backward()
with torch.no_grad():
    nn.LSTM(16, 24)(torch.randn(5, 3, 16))
"""


def logged(problem, capfd):
    plan, set_verbose = problem.plan(), ctypes.CDLL(library().path).dnnl_set_verbose
    execution = Execution(Primitive(Descriptor(library(), plan)))
    load(plan, execution)
    set_verbose(1)
    try:
        execution.call()
    finally:
        set_verbose(0)
    log = Log()
    log.read(io.BytesIO(capfd.readouterr().out.encode()))
    return log


def executions(log):
    """Without what says who chose a layout, and the values that only set ranges."""
    return [re.sub(r"(?<=:)a(?=p?:)|rnn_data_qparams[^,]*", "", ",".join(line)) for line, _ in log.lines()]


@pytest.mark.parametrize("line", EXAMPLES)
def test_replay_prints_the_same_line(line, capfd):
    (job,) = jobs(line)
    try:
        log = logged(job.problem, capfd)
    except (Skip, LibraryError) as refusal:
        pytest.skip(str(refusal))
    batch = Batch(log)
    if "--encoding" in line or "--runtime" in line:
        assert re.search("sparse|runtime sizes", "".join(batch.left_out))
        return
    (again,) = jobs(" ".join(each.partition("#")[0] for each in batch.lines()))
    assert again.problem.driver == job.problem.driver
    if "--trivial-strides=false" in line:
        assert again.problem.shape == job.problem.shape
    else:
        assert executions(logged(again.problem, capfd)) == executions(log)


def test_a_log_from_pytorch_replays_and_shows_its_times(tmp_path):
    pytest.importorskip("torch")
    environment = os.environ | {"ONEDNN_VERBOSE": "2", "ONEDNN_VERBOSE_TIMESTAMP": "1"}
    log = subprocess.run([sys.executable, "-c", APPLICATION], env=environment, capture_output=True, text=True).stdout
    imported = cli("import-log -", tmp_path, input=log)
    assert "left out" not in imported.stderr
    (tmp_path / "batch").write_text(imported.stdout)
    replayed = jobs(f"--batch={tmp_path}/batch")
    assert {"conv", "deconv", "eltwise", "reorder", "rnn"} <= {job.problem.driver for job in replayed}
    assert sum(job.settings.logged_calls for job in replayed) == log.count(",primitive,exec,cpu,")
    assert {job.settings.logged_calls for job in replayed if job.problem.driver == "conv"} == {3}
    assert_passes(f"--batch={tmp_path}/batch")
    timed = cli("--no-csv --mode=P --fix-times-per-prb=2 --match=--conv --batch=batch", tmp_path)
    assert "ms in the log" in timed.stderr
