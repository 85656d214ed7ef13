"""What each pass changes, and what it must leave alone."""

import numpy as np
import pytest
from model.networks import assert_agrees, assert_close, drivers_of, resnet, save
from support import result_of

from benchdnn_py.core.errors import Skip
from benchdnn_py.model.arena import Storage, lay_out
from benchdnn_py.model.network import Network


def ops_of(folder, body, skip_passes=(), outputs="float[1] y", **weights):
    path = save(folder, f"one (float[2, 4, 4, 4] x) => ({outputs}) {{ {body} }}", **weights)
    assert_agrees(path, skip_passes=skip_passes)
    return [node.op for node in Network(path, skip_passes=skip_passes).graph().nodes]


NORM = {"w": (4, 4, 1, 1), "a": (4,), "var": (4,)}


@pytest.mark.parametrize(
    ("name", "body", "weights", "with_it", "without"),
    [
        ("constants", "n = Sin (c) y = Add (x, n)", {"c": (4,)}, "Add", "Sin Add"),
        ("dead", "unused = Sin (x) y = Relu (x)", {}, "Relu", "Sin Relu"),
        ("identities", "i = Identity (x) d = Dropout (i) y = Relu (d)", {}, "Relu", "Identity Dropout Relu"),
        ("identities", "d = Cast <to = 11> (x) f = Cast <to = 1> (d) y = Relu (f)", {}, "Relu", "Cast Cast Relu"),
        ("identities", "a = Transpose <perm = [0, 2, 3, 1]> (x) b = Transpose <perm = [0, 3, 1, 2]> (a) y = Relu (b)",
         {}, "Relu", "Transpose Transpose Relu"),
        ("patterns", "s = Sigmoid (x) y = Mul (x, s)", {}, "Swish", "Sigmoid+Mul"),
        ("bnorm", "c = Conv (x, w) y = BatchNormalization (c, a, a, a, var)", NORM,
         "Conv+BatchNormalization", "Conv BatchNormalization"),
        ("post-ops", "c = Conv (x, w) s = Add (c, x) y = Tanh (s)", NORM, "Conv+Add+Tanh", "Conv Add Tanh"),
    ],
)  # fmt: skip
def test_a_pass_and_its_switch(tmp_path, name, body, weights, with_it, without):
    assert ops_of(tmp_path, body, **weights) == with_it.split()
    assert ops_of(tmp_path, body, (name,), **weights) == without.split()


def test_a_bias_becomes_the_convolutions_own(tmp_path):
    path = save(
        tmp_path, "one (float[2,4,4,4] x) => (float[1] y) { c = Conv (x, w) y = Add (c, b) }", **NORM, b=(4, 1, 1)
    )
    assert "bia" in Network(path).graph().nodes[0].inputs
    assert "post_op0:src1" in Network(path, skip_passes=("bias",)).graph().nodes[0].inputs


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        ("h = Cast <to = 10> (x) y = Cast <to = 1> (h)", "Cast Cast"),  # it rounds
        ("t = Transpose <perm = [0, 2, 3, 1]> (x) y = Transpose <perm = [0, 2, 3, 1]> (t)", "Transpose Transpose"),
        ("c = Conv (x, w) y = Sub (x, c)", "Conv Sub"),
        ("c = Conv (x, w) y = Add (c, a)", "Conv Add"),  # along the last axis, so it is no bias
        ("c = Conv (x, w) r = Relu (c) y = BatchNormalization (r, a, a, a, var)", "Conv+Relu BatchNormalization"),
        ("c = Conv (x, w) r = Relu (c) y = Mul (r, c)", "Conv Relu+Mul"),
    ],
)
def test_what_only_looks_removable_stays(tmp_path, body, ops):
    path = save(tmp_path, f"one (float[2, 4, 4, 4] x) => (float[1] y) {{ {body} }}", **NORM)
    assert [node.op for node in Network(path).graph().nodes] == ops.split()
    assert_agrees(path)


def test_an_output_is_not_fused_away(tmp_path):
    assert ops_of(tmp_path, "c = Conv (x, w) y = Relu (c)", (), "float[1] c, float[1] y", **NORM) == ["Conv", "Relu"]


def test_unseeded_random_numbers_are_not_folded(tmp_path):
    path = save(tmp_path, "one (float[4] x) => (float[1] y) { r = RandomUniform <shape = [4]> () y = Add (x, r) }")
    assert [node.op for node in Network(path).graph().nodes] == ["RandomUniform", "Add"]


def test_neighbours_agree_on_layouts(tmp_path):
    body = "a = Conv (x, w) b = Softplus (a) c = Conv (b, w) y = Conv (c, w)"
    path = save(tmp_path, f"chain (float[2, 32, 6, 6] x) => (float[1] y) {{ {body} }}", w=(32, 32, 1, 1))
    names = [part.name for part in result_of(f"--model --skip-passes=post-ops {path}").parts]
    assert names == ["a:reorder", "a", "b", "c", "y", "y:output:reorder"]
    naive = result_of(f"--model --skip-passes=post-ops+layouts {path}").parts
    assert sum(part.problem.startswith("reorder") for part in naive) == 6
    assert len({part.name for part in naive}) == len(naive)


def test_the_last_use_works_in_place(tmp_path):
    path = resnet(tmp_path)
    problems, copying = (
        " ".join(p.problem for p in result_of(f"--model {s} {path}").parts) for s in ("", "--skip-passes=inplace")
    )
    assert "post-ops=sum+relu" in problems
    assert "sum" not in copying
    assert "--inplace=true" in " ".join(p.problem for p in result_of(f"--model --skip-passes=fusion {path}").parts)


def peak_of(line):
    return result_of(line).columns["peak_bytes"]


def test_buffers_are_reused(tmp_path):
    body = " ".join(f"v{index + 1} = Softmax (v{index})" for index in range(6))
    path = save(tmp_path, f"chain (float[16, 64] v0) => (float[1] v6) {{ {body} }}")
    peaks = [peak_of(f"--model --skip-passes={skipped} {path}") for skipped in ("none", "inplace", "inplace+reuse")]
    assert peaks == [4096, 2 * 4096, 6 * 4096]


def test_storages_that_are_live_together_never_overlap():
    random = np.random.default_rng(0)
    storages = [Storage(int(random.integers(1, 999)), first, first + int(random.integers(9))) for first in range(200)]
    size = lay_out(storages)
    for one in storages:
        live = [other for other in storages if other is not one and other.first <= one.first <= other.last]
        assert all(one.offset + one.nbytes <= o.offset or o.offset + o.nbytes <= one.offset for o in live)
    assert max(each.end for each in storages) == size < sum(each.nbytes for each in storages) / 10


def test_a_budget_takes_the_batch_in_pieces(tmp_path):
    path = resnet(tmp_path)
    budget = peak_of(f"--model --mb=2 {path}") + 100
    result = result_of(f"--model --mode=CP --fix-times-per-prb=2 --mb=6 --memory-budget={budget} {path}")
    assert (result.status, result.note) == ("PASSED", "the batch runs in 3 pieces to keep the memory budget")
    assert result.columns["peak_bytes"] <= budget < peak_of(f"--model --mb=6 {path}")
    assert result.flops == result_of(f"--model --mb=6 {path}").flops
    inputs = {"x": np.random.default_rng(0).random((6, 3, 20, 20), np.float32)}
    assert_close(Network(path, memory_budget=budget).run(inputs), Network(path).run(inputs))
    assert "even one sample at a time" in result_of(f"--model --mb=6 --memory-budget=1K {path}").reason


def test_samples_that_depend_on_each_other_are_not_parted(tmp_path):
    path = save(tmp_path, "across (float[batch, 256] x) => (float[1] y) { y = Softmax <axis = 0> (x) }")
    with pytest.raises(Skip, match="cannot be taken in pieces"):
        Network(path, memory_budget=2048).run({"x": np.zeros((4, 256), np.float32)})


@pytest.mark.parametrize(
    ("name", "fused", "unfused"),
    [
        ("conv_bias", "conv", "conv binary"),
        ("conv_batch_norm", "conv", "conv bnorm eltwise"),
        ("batch_norm_relu", "bnorm", "bnorm eltwise"),
        ("relu_max_pool", "pool", "eltwise pool"),
        ("max_pool_relu", "pool", "pool eltwise"),
        ("average_pool_relu", "pool", "pool eltwise"),
        ("bias_add_multiply", "binary", "binary binary"),
        ("nesterov", "binary binary", "binary " * 6),
    ],
)
def test_the_bundled_models_fuse(name, fused, unfused):
    for skipped, drivers in (("none", fused), ("fusion", unfused)):
        result = result_of(f"--model --mb=1 --skip-passes={skipped} inputs/fused/{name}.onnxtxt")
        assert (result.status, drivers_of(result)) == ("PASSED", drivers.split())
