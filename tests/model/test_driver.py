"""--model as users meet it: its report, its check, its options and its errors."""

import csv

import numpy as np
import onnx
import pytest
from model.networks import encoder, resnet, save
from support import assert_passes, cli, jobs, library, result_of

from benchdnn_py.core.errors import UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.model import program, schedule


def test_a_row_for_each_layer_and_one_for_the_whole(tmp_path):
    done = cli(f"--mode=CP --max-ms-per-prb=20 --csv=out.csv -v --model --mb=2 {resnet(tmp_path).name}", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "pass bnorm changed 1: stem_norm into stem" in done.stderr
    assert "on oneDNN: 5 conv, 3 pool" in done.stderr
    *layers, whole = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (whole["problem"], whole["status"], whole["layer"]) == ("model --mb=2 resnet.onnx", "PASSED", "")
    assert int(whole["peak_bytes"]) >= 2 * 20 * 20 * 20 * 4
    assert sum(float(row["share"]) for row in layers) == pytest.approx(1, 1e-3)
    assert sum(float(row["min_ms"]) for row in layers) <= float(whole["min_ms"])
    for row in layers:
        assert float(row["alone_ms"]) > 0
        assert "" not in (row["layer"], row["layouts"])
        alone = result_of(f"--{row['problem']}")
        assert (alone.status, alone.impl) == ("PASSED", row["impl"]), row["problem"]


def test_a_listing_is_a_batch_that_runs(tmp_path):
    done = cli(f"--mode=L --model --dims=length:5 {encoder(tmp_path)} --dims= {resnet(tmp_path)}", tmp_path)
    assert "# x: Gather, on NumPy: oneDNN has no primitive for it" in done.stdout
    assert "1 Gather on NumPy: oneDNN has no primitive for it (x)" in done.stderr
    (tmp_path / "layers").write_text(done.stdout)
    assert [job.problem.name for job in jobs(f"--batch={tmp_path / 'layers'}")][-2:] == ["average", "y:2"]
    assert_passes(f"--batch={tmp_path / 'layers'}")


def test_names_from_the_file_cannot_add_to_a_listing(tmp_path):
    model = onnx.load(path := save(tmp_path, "one (float[4] x) => (float[1] y) { y = Relu (x) }"))
    model.graph.node[0].name = "a b\n--batch=other #"
    onnx.save(model, path)
    assert list(jobs(f"--model {path}")[0].problem.listing())[1:] == [
        "--eltwise --reset --dir=FWD_I 4_na_b___batch_other__"
    ]


@pytest.mark.parametrize("example", DRIVERS["model"].examples)
def test_examples_pass_and_read_back(example):
    (job,) = jobs(f"--model {example}")
    assert [again.problem for again in jobs(f"--canonical=true {job.repro}")] == [job.problem]
    assert_passes(job.repro)


def spoil(monkeypatch, name, change):
    """Has the layer of that name call `change` on its output once it has run."""
    build = program.Program._layer

    def spoiled(self, step):
        layer = build(self, step)
        if step.node.name == name:
            call = layer.call
            layer.call = lambda: call() or change(next(iter(layer.writes.values())))
        return layer

    monkeypatch.setattr(program.Program, "_layer", spoiled)


def nudge(buffer):
    values = buffer.read().copy()
    values.flat[np.abs(values).argmax()] *= 1.001
    buffer.write(values)


@pytest.mark.parametrize("name", ["stem", "pool", "second", "gated", "joined", "y:2"])
def test_a_check_names_the_first_layer_that_diverges(tmp_path, monkeypatch, name):
    spoil(monkeypatch, name, nudge)
    result = result_of(f"--model {resnet(tmp_path)}")
    assert (result.status, result.errors) == ("FAILED", 1)
    assert result.reason.startswith(f"the first layer that diverges is {name} (")
    assert [part.name for part in result.parts if part.result.status == "FAILED"] == [name]


def test_a_check_sees_memory_that_is_overwritten_too_early(tmp_path, monkeypatch):
    path = save(tmp_path, "one (float[64] x) => (float[1] y) { a = Tanh (x) b = Exp (a) y = Sub (a, b) }")
    monkeypatch.setattr(schedule.Schedule, "_may_overwrite", lambda self, node, arg: node.name == "b")
    assert "diverges is y" in result_of(f"--model {path}").reason


def test_a_model_with_nothing_to_check_is_not_called_passed(tmp_path):
    assert result_of(f"--model --backend=numpy {resnet(tmp_path)}").status == "MISTRUSTED"


def test_timing_a_layer_alone_leaves_its_inputs_as_they_were(tmp_path):
    result = result_of(f"--mode=P --fix-times-per-prb=3 --model --backend=numpy --dims=length:4 {encoder(tmp_path)}")
    assert result.status == "EXECUTED"
    assert {(part.result.impl, part.result.timing.samples) for part in result.parts} == {("numpy", 3)}


def test_a_layer_runs_on_its_own_threads(tmp_path, monkeypatch):
    seen, execution = {}, program.Program._execution

    def watched(self, layer, primitive):
        found = execution(self, layer, primitive)
        call = found.call
        found.call = lambda: seen.update({layer.node.name: library().c.omp_get_max_threads()}) or call()
        return found

    monkeypatch.setattr(program.Program, "_execution", watched)
    result = result_of(f"--threads=2 --model --layer-threads=pool:1+s*d:3 {resnet(tmp_path)}")
    assert result.status == "PASSED"
    assert [seen[name] for name in ("stem", "pool", "first", "second", "squeezed", "average")] == [2, 1, 2, 3, 3, 1]
    assert {part.name: part.columns["threads"] for part in result.parts} == seen


def test_all_unknown_operators_are_named_before_anything_runs(tmp_path):
    path = save(tmp_path, "one (float[4] x) => (float[1] y) { a = example.Foo (x) y = example.Bar (a) }")
    result = result_of(f"--model {path}")
    assert result.status == "SKIPPED"
    assert "example.Foo" in result.reason
    assert "example.Bar" in result.reason


def test_a_model_past_the_memory_limit_is_skipped(tmp_path):
    assert "MiB of memory" in result_of(f"--model --mb=1000000 {resnet(tmp_path)}").reason


def test_a_batch_finds_a_model_beside_it(tmp_path):
    (tmp_path / "nightly").write_text(f"--model {resnet(tmp_path).name}")
    assert_passes(f"--batch={tmp_path / 'nightly'}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "as in --dims=length:8"),
        ("--dims=lenght:4", "did you mean length"),
        ("--dims=length", "does not fit NAME:SIZE"),
        ("--dims=length:0", "out of range"),
        ("--dims=length:4 --skip-passes=postops", "did you mean post-ops"),
        ("--dims=length:4 --layer-threads=conv:1", "no layer matches 'conv'"),
        ("--dims=length:4 --attr-post-ops=relu", "takes no --attr"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        jobs(f"--model {options} {encoder(tmp_path)}")


def test_a_batch_size_that_the_model_cannot_take(tmp_path):
    path = save(tmp_path, "one (float[1, 6] x) => (float[1] y) { y = Reshape (x, to) }", to=[2, 3])
    with pytest.raises(UsageError, match=r"layer y \(Reshape\)"):
        jobs(f"--model --mb=2 {path}")


def test_every_truncation_is_refused(tmp_path):
    path = save(tmp_path, "one (float[1, 2] x) => (float[1] y) { y = MatMul (x, w) }", w=(2, 2))
    model = onnx.load(path)
    del model.opset_import[1:]
    whole = model.SerializeToString()
    for length in range(len(whole)):
        (cut := tmp_path / f"{length}.onnx").write_bytes(whole[:length])
        with pytest.raises(UsageError, match="not an ONNX model, or it is truncated"):
            jobs(f"--model {cut}")


@pytest.mark.parametrize("content", [b"version https://git-lfs.github.com/spec/v1\n", b"PK\3\4" + bytes(99), None])
def test_a_file_that_is_no_model_exits_with_2(tmp_path, content):
    if content:
        (tmp_path / "m.onnx").write_bytes(content)
    done = cli("--model m.onnx", tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert ("m.onnx: it is not an ONNX model" if content else "m.onnx: no such file") in done.stderr


@pytest.mark.parametrize("location", ["weights", "absent", "short", "../outside", "link", "ABSOLUTE"])
def test_external_data_is_read_only_from_the_models_folder(tmp_path, location):
    (folder := tmp_path / "model").mkdir()
    model = onnx.load(save(folder, "one (float[3, 2] x) => (float[1] y) { y = MatMul (x, w) }", w=(2, 8)))
    (tensor,) = model.graph.initializer
    for file, length in ((folder / "weights", 64), (folder / "short", 60), (tmp_path / "outside", 64)):
        file.write_bytes(tensor.raw_data[:length])
    (folder / "link").symlink_to(tmp_path / "outside")
    onnx.external_data_helper.set_external_data(tensor, location.replace("ABSOLUTE", str(tmp_path / "outside")))
    tensor.ClearField("raw_data")
    (path := folder / "external.onnx").write_bytes(model.SerializeToString())
    if location == "weights":
        assert_passes(f"--model {path}")
    else:
        with pytest.raises(UsageError, match="is damaged" if location == "short" else "cannot read its external data"):
            jobs(f"--model {path}")


@pytest.mark.parametrize("name", ["relu_max_pool", "batch_norm_relu"])
def test_no_layer_settles_for_a_scalar_kernel(tmp_path, name):
    cli(f"--csv=out.csv --isa=avx2 --model inputs/fused/{name}.onnxtxt", tmp_path)
    with (tmp_path / "out.csv").open() as file:
        (impl,) = [row["impl"] for row in csv.DictReader(file) if row["driver"] in ("pool", "bnorm")]
    assert "jit" in impl


@pytest.mark.parametrize(("rows", "is_by_columns"), [(4, False), (64, True)])
def test_the_gemm_kernel_gets_constant_weights_by_columns_if_there_are_many_rows(tmp_path, rows, is_by_columns):
    path = save(tmp_path, f"one (float[{rows}, 24] x) => (float[1] y) {{ y = MatMul (x, w) }}", w=(24, 40))
    cli(f"--csv=out.csv --isa=avx2 --model {path}", tmp_path)
    with (tmp_path / "out.csv").open() as file:
        (row,) = [row for row in csv.DictReader(file) if row["driver"] == "matmul"]
    assert (row["status"], row["impl"], "--wtag=ba" in row["problem"]) == ("PASSED", "gemm:jit:f32", is_by_columns)
