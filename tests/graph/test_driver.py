"""Whole graphs: the options, the check of fused partitions, and the command."""

import csv

import numpy as np
import pytest
from support import assert_passes, cli, jobs, library, result_of

from benchdnn_py.core.errors import UsageError
from benchdnn_py.dnnl.graph import Program
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.runner.execute import execute

BUNDLED = [f"--graph --case=inputs/graph/{name}.json" for name in ("conv_block", "int8_conv", "mlp", "attention")]
CONV, MLP = "--case=inputs/graph/conv_block.json", "--case=inputs/graph/mlp.json"


def described(line):
    (job,) = jobs(line)
    return job.problem.lowered().description


def after_each_partition(monkeypatch, action):
    run = Program.run

    def run_and_act(program, place):
        run(program, place)
        action(program, place)

    monkeypatch.setattr(Program, "run", run_and_act)


@pytest.mark.parametrize("example", DRIVERS["graph"].examples)
def test_examples_pass(example):
    result = result_of(f"--graph {example}")
    assert result.status == "PASSED" or "lacks bf16" in result.reason, result


def test_the_bundled_batch_lists():
    assert len(jobs("--graph --batch=inputs/graph_all")) == 15


@pytest.mark.parametrize("line", BUNDLED)
@pytest.mark.parametrize("spoiled", [0, -1])
def test_one_element_off_by_two_percent_fails(monkeypatch, line, spoiled):
    def spoil(program, place):
        if program.partitions[place] is program.partitions[spoiled]:
            buffer = program.buffers[program.partitions[place].outputs[0]]
            values = buffer.read().astype(np.float32)
            values.flat[np.argmax(values * (values < 255))] *= 0.98
            buffer.write(values)

    after_each_partition(monkeypatch, spoil)
    result = result_of(line)
    assert (result.status, result.errors) == ("FAILED", 1)
    assert result.details.startswith("tensor")


@pytest.mark.parametrize("line", BUNDLED)
def test_a_partition_that_writes_nothing_fails(monkeypatch, line):
    monkeypatch.setattr(Program, "run", lambda program, place: None)
    assert result_of(line).status == "FAILED"


def test_a_write_past_a_tensor_fails(monkeypatch):
    def overrun(program, place):
        program.buffers[0]._guards[1][0] = 0

    after_each_partition(monkeypatch, overrun)
    result = result_of(f"--graph {MLP}")
    assert (result.status, result.reason) == ("FAILED", "wrote outside the memory of tensor0")


def test_an_output_that_is_all_saturated_is_mistrusted(g):
    g.op("Quantize", g.op("Exp", g.op("Abs", g.input(8, 8))), dt="u8", scales=[1e-4], zps=[0])
    assert result_of(g.line()).status == "MISTRUSTED"


def test_a_long_sum_before_a_post_op(g):
    g.op("Add", g.op("ReduceL2", g.input(1, 512, 56, 56), axes=[1, 2, 3], keep_dims=1), g.input(1, 1, 1, 1))
    assert_passes(g.line())


def test_a_tensor_marked_by_end_is_checked_too(g):
    product = g.op("MatMul", g.input(8, 16), g.input(16, 4))
    g.op("End", product, outputs=0)
    g.op("ReLU", product)
    result = result_of(g.line())
    assert (result.status, result.total) == ("PASSED", 64)


def test_mb_changes_data_but_not_weights_or_what_is_broadcast():
    tensors = described("--graph --mb=3 --case=inputs/graph/attention.json").tensors
    assert [tensors[number].dims[0] for number in (0, 1, 2, 4, 6, 9)] == [3, 3, 3, 1, 1, 3]
    assert described(f"--graph --mb=3 {CONV}").tensors[1].dims == (1, 1, 128, 32)


@pytest.mark.parametrize(
    ("options", "strides"),
    [
        ("", (1, 4)),
        ("--in-shapes=0:3x5", (5, 1)),
        ("--dialect=3.2 --in-shapes=0:3x5", (1, 3)),
        ("--in-shapes=0:3x5*ba", (1, 3)),
        ("--in-shapes=0:*16x1", (16, 1)),
        ("--in-shapes=0:-", ()),
    ],
)
def test_layouts_under_in_shapes(g, options, strides):
    g.op("Square", g.input(4, 6, stride=[1, 4]))
    assert described(g.line(options)).tensors[0].strides == strides
    assert_passes(g.line(options))


def test_dt_leaves_a_normalization_its_f32_vectors():
    types = {number: tensor.dt for number, tensor in described(f"--graph --dt=bf16 {MLP}").tensors.items()}
    assert [number for number in types if types[number] != "bf16"] == [8, 9]


def test_fpmath_of_the_file_holds_until_the_option_is_given(g):
    g.op("ReLU", g.input(4))
    lines = [g.line(options) for options in ("", "--attr-fpmath=strict", "--attr-fpmath=f16")]
    g.path.write_text(g.path.read_text().replace("{", '{"fpmath_mode": "bf16",', 1))
    assert [described(line).fpmath for line in lines] == ["bf16", "strict", "f16"]


def test_expected_partitions():
    assert result_of(f"--graph --expected-n-partitions=3 {CONV}").status == "PASSED"
    result = result_of(f"--graph --dialect=3.13 {CONV}")
    assert result.status == "FAILED"
    assert result.reason.startswith("3 partitions, not 1: Convolution+ReLU|")


@pytest.mark.parametrize("canonical", ["false", "true"])
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--dialect=3.2 --mb=2 --attr-fpmath=strict",
        "--dt=1:bf16+0:bf16 --tensor-property=1:variable --attr-fpmath=bf16:true",
        "--in-shapes=0:2x3x64*bac+2:*1 --op-attrs=4:epsilon:1e-3*keep_stats:false --op-kind=1:tanh",
    ],
)
def test_repro_line_reads_back(options, canonical):
    (job,) = jobs(f"--canonical={canonical} --graph {options} {MLP}")
    assert [again.problem for again in jobs(job.repro)] == [job.problem]


def test_slips_that_benchdnn_reads():
    (job,) = jobs(f"--graph --in-shapes=0:0:2x3x64+2*a:256--op-attrs=4:sizes:1x2 {MLP}")
    assert job.repro == f"--graph --in-shapes=0:2x3x64+2:256 --op-attrs=4:sizes:1x2 {MLP}"
    assert "sizes:1x2 " in jobs(f"--graph --op-attrs=4:sizes:1.5x2 {MLP}")[0].repro


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--in-shapes=3:2x2", "no input 3; its inputs are 0, 1, 2, 5, 8, 9"),
        ("--in-shapes=0:2x3x63", r"op 0 \(MatMul\): rows of 63 elements cannot multiply columns of 64"),
        ("--in-shapes=0:2x3x64*ab", "does not fit 3 dimensions"),
        ("--in-shapes=0:2+0:3", "given twice"),
        ("--op-attrs=9:axis:1", "no operator 9"),
        ("--op-attrs=4:epsilom:1", "did you mean epsilon"),
        ("--op-kind=1:Add", "inputs must be 2, not 1"),
        ("--dt=s8", "not a known value"),
        ("--attr-post-ops=relu", "only --attr-fpmath"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(UsageError, match=message):
        jobs(f"--graph {options} {MLP}")


def test_shapes_for_no_input_are_never_passed_over_in_silence():
    assert "names no input" in result_of(f"--graph --in-shapes=77:2x2 {MLP}").reason
    assert "no input 77" in next(jobs(f"--graph --in-shapes=0:1x2x64+77:2x2 {MLP}")[0].problem.notes(0))


def test_a_graph_past_the_memory_limit_is_skipped():
    assert "MiB of memory" in execute(library(), jobs(f"--graph --mb=1000000 {CONV}")[0], 1 << 30).reason


def test_a_batch_finds_its_cases_beside_and_above_itself(g, tmp_path):
    g.op("ReLU", g.input(4))
    g.line()
    (tmp_path / "harness").mkdir()
    (tmp_path / "near").write_text("--case=graph.json")
    (tmp_path / "harness" / "below").write_text("--case=graph.json")
    found = jobs(f"--graph --batch={tmp_path}/near --batch={tmp_path}/harness/below")
    assert [job.problem.shape for job in found] == [str(g.path)] * 2


def test_the_command_checks_and_times(tmp_path):
    done = cli(f"--mode=CP --fix-times-per-prb=3 --csv=out.csv --graph {CONV}", tmp_path)
    assert done.returncode == 0, done.stderr
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["status"], row["problem"], row["impl"].count("|")) == ("PASSED", f"graph {CONV}", 2)
    assert float(row["median_ms"]) > 0
