"""Both engines against onnxruntime."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model.networks import assert_agrees, assert_close, by_onnxruntime, drivers_of, encoder, resnet, save
from support import result_of

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.drivers.eltwise import Eltwise
from benchdnn_py.model.graph import Graph, Node, View
from benchdnn_py.model.network import Network
from benchdnn_py.model.numpy_engine import evaluate
from benchdnn_py.model.operator import Spec
from benchdnn_py.model.options import PASS_NAMES
from benchdnn_py.model.samples import sample_inputs


def test_a_convolutional_network_runs_wholly_on_the_library(tmp_path):
    result = assert_agrees(resnet(tmp_path), 2)
    assert result.status == "PASSED"
    assert drivers_of(result) == [
        "conv",
        "pool",
        "conv",
        "conv",
        "conv",
        "pool",
        "conv",
        "binary",
        "concat",
        "pool",
        "matmul",
    ]


def test_an_encoder_leaves_only_integers_to_numpy(tmp_path):
    result = assert_agrees(encoder(tmp_path), 2, length=7)
    on_numpy = {part.problem: part.result.note for part in result.parts if part.result.impl == "numpy"}
    assert on_numpy == {
        "model Gather": "oneDNN has no primitive for it",
        "model Unsqueeze": "it works on int64",
        "model Cast": "oneDNN has no primitive for it",
    }
    assert [drivers_of(result).count(name) for name in ("matmul", "softmax", "lnorm", "eltwise")] == [
        7,
        1,
        1,
        1,
    ]  # 1 - mask


def test_a_mask_hides_tokens(tmp_path):
    inputs = {"ids": np.array([[3, 1, 4, 1, 5]]), "mask": np.array([[1, 1, 1, 0, 0]])}
    assert_close(Network(path := encoder(tmp_path)).run(inputs), by_onnxruntime(path, inputs))


@pytest.mark.parametrize("skipped", PASS_NAMES)
def test_no_pass_is_needed_for_the_right_result(tmp_path, skipped):
    assert_agrees(resnet(tmp_path), 1, (skipped,))
    assert_agrees(encoder(tmp_path), 2, (skipped,), length=3)


def test_new_sizes_need_no_new_import(tmp_path):
    path = resnet(tmp_path)
    network, images = Network(path), np.random.default_rng(0).random((3, 3, 20, 20), np.float32)
    expected = by_onnxruntime(path, {"x": images})["y"]
    path.unlink()
    results = [network.run({"x": images[:count]}) for count in (1, 3, 2, 1)]
    for result in results:
        assert_close(result, {"y": expected[: len(result["y"])]})


def test_bf16_is_checked_and_stays_near_f32(tmp_path):
    for path, sizes in ((resnet(tmp_path), {}), (encoder(tmp_path), {"length": 5})):
        network = Network(path, dt="bf16")
        inputs = sample_inputs(network.graph(**sizes))
        expected = by_onnxruntime(path, inputs)
        assert_close(network.run(inputs, "numpy"), expected, 0.05)
        assert not np.allclose(network.run(inputs, "numpy")["y"], expected["y"], 0, 1e-4)
        try:
            assert_close(network.run(inputs), expected, 0.05)
        except Skip as skip:
            pytest.skip(str(skip))
        assert result_of(f"--model --dt=bf16 --dims={'length:5' * len(sizes)} {path}").status == "PASSED"


@pytest.mark.parametrize(
    ("body", "weights", "drivers"),
    [
        ('y = Conv <auto_pad = "SAME_LOWER", strides = [2, 1]> (x, w)', {"w": (5, 6, 4, 2)}, "conv"),
        ('y = Conv <auto_pad = "SAME_UPPER", group = 2> (x, w)', {"w": (4, 3, 2, 4)}, "conv"),
        ("y = Conv <dilations = [2, 1], pads = [0, 1, 2, 0]> (x, w)", {"w": (5, 6, 3, 2)}, "conv"),
        ("p = Pad (x, pads) y = Conv (p, w)", {"w": (5, 6, 3, 3), "pads": [0, 0, 1, 0, 0, 0, 0, 2]}, "conv"),
        ("y = ConvTranspose <strides = [2, 2], pads = [1, 0, 0, 1], group = 2> (x, w)", {"w": (6, 2, 3, 3)}, "deconv"),
        ("y = MaxPool <kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1> (x)", {}, "pool"),
        ("y = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1> (x)", {}, "pool"),
        ("y = ReduceMean <axes = [2, 3], keepdims = 0> (x)", {}, "pool"),
        ("y = ReduceSum (x, axes)", {"axes": [0, 2, 3]}, "reduction reduction"),
        ("f = Flatten <axis = 3> (x) y = Gemm <transA = 1, alpha = 0.5, beta = 2.0> (f, w, c)",
         {"w": (96, 4), "c": (7, 1)}, "matmul binary"),
        ("y = MatMul (x, w)", {"w": (7,)}, "matmul"),
        ("y = MatMul (w, x)", {"w": (6, 3, 8)}, "matmul"),
        ("y = Sub (c, x)", {"c": (6, 1, 1)}, "binary"),
        ("s = Sigmoid (x) y = Mul (s, x)", {}, "eltwise"),
        ("y = PRelu (x, slope)", {"slope": (6, 1, 1)}, "prelu"),
        ("t = Transpose <perm = [0, 2, 3, 1]> (x) y = PRelu (t, slope)", {"slope": (8, 1, 1)}, "prelu"),
        ("y = LayerNormalization <axis = 2, epsilon = 0.1> (x, scale)", {"scale": (8, 7)}, "lnorm"),
        ("y = LogSoftmax <axis = 1> (x)", {}, "softmax"),
        ("r = Relu (x) y = MaxPool <kernel_shape = [2, 2]> (r)", {}, "pool"),
        ("n = BatchNormalization (x, a, b, c, var) y = Relu (n)", dict.fromkeys(("a", "b", "c", "var"), (6,)), "bnorm"),
        ("r = Relu (x) i = NonZero (r) f = Cast <to = 1> (i) y = Sqrt (f)", {}, "eltwise model model model"),
        ("r = Relu (x) y = If (yes) <then_branch = a () => (float[2,6,8,7] t) { t = Neg (r) }, "
         "else_branch = b () => (float[2,6,8,7] e) { e = Abs (r) }>", {"yes": True}, "eltwise model"),
    ],
)  # fmt: skip
def test_operators(tmp_path, body, weights, drivers):
    path = save(tmp_path, f"one (float[2, 6, 8, 7] x) => (float[1] y) {{ {body} }}", **weights)
    assert drivers_of(assert_agrees(path)) == drivers.split()


def test_softmax_before_opset_13_takes_all_later_axes(tmp_path):
    assert_agrees(save(tmp_path, "old (float[2, 3, 4] x) => (float[1] y) { y = Softmax <axis = 1> (x) }", 11))


_STEPS = (
    "{out} = Conv <pads = [1, 1, 1, 1]> ({a}, w3, b)",
    "{out} = Conv ({a}, w1)",
    "{out}c = Conv ({a}, w1) {out} = Add ({b}, {out}c)",
    "{out} = MatMul ({a}, m)",
    "{out}m = MatMul ({a}, m) {out} = Add ({out}m, {b})",
    "{out} = Add ({a}, {b})",
    "{out} = Sub ({a}, {b})",
    "{out} = Max ({a}, {b})",
    "{out} = Mul ({a}, c)",
    "{out} = Add ({a}, b)",
    "{out} = Relu ({a})",
    "{out} = Tanh ({a})",
    "{out} = Sin ({a})",
    "{out} = Identity ({a})",
    "{out} = Softmax <axis = 2> ({a})",
    "{out} = BatchNormalization ({a}, b, b, b, var)",
    "{out} = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> ({a})",
    "{out} = Transpose <perm = [0, 2, 3, 1]> ({a})",
    "{out} = Transpose <perm = [0, 3, 1, 2]> ({a})",
    "{out}f = Flatten <axis = 2> ({a}) {out}t = Transpose ({out}f) {out}s = Shape (x) {out} = Reshape ({out}t, {out}s)",
)
_BACK = st.integers(1, 3)


@settings(max_examples=settings().max_examples * 2)
@given(
    steps=st.lists(st.tuples(st.sampled_from(_STEPS), _BACK, _BACK), min_size=3, max_size=12),
    also=st.integers(0, 11),
    batch=st.integers(1, 2),
)
def test_random_graphs_share_no_memory_that_is_still_needed(tmp_path_factory, steps, also, batch):
    values, lines = ["x", "x", "x"], []
    for text, first, second in steps:
        lines.append(text.format(out=f"v{len(values)}", a=values[-first], b=values[-second]))
        values.append(f"v{len(values)}")
    outputs = ", ".join(f"float[1] {name}" for name in sorted({values[-1], values[3 + also % len(steps)]}))
    text = f"random (float[batch, 9, 9, 9] x) => ({outputs}) {{ {' '.join(lines)} }}"
    weights = {"w3": (9, 9, 3, 3), "w1": (9, 9, 1, 1), "m": (9, 9), "b": (9,), "var": (9,), "c": (9, 1, 1)}
    assert_agrees(save(tmp_path_factory.mktemp("random"), text, **weights), batch)


def test_the_numpy_engine_needs_no_file():
    relu = Node("relu", "Relu", Eltwise(shape=(6,)), {"src": "x"}, {"dst": "r"})
    turn = Node("turn", "Transpose", View((1, 0)), {"src": "r"}, {"dst": "t"})
    specs = {name: Spec(dims, np.dtype("float32")) for name, dims in {"x": (2, 3), "r": (2, 3), "t": (3, 2)}.items()}
    found = evaluate(Graph([relu, turn], ["x"], {"y": "t"}, specs), {"x": np.float32([[1, -2, 3], [-4, 5, 6]])})
    assert found["y"].tolist() == [[1, 0], [0, 5], [3, 6]]


def test_half_precision_files_keep_their_type_at_the_ends(tmp_path):
    path = save(tmp_path, "half (float16[2, 5] x) => (float16[1] y) { y = Relu (x) }")
    x = np.float16([[1.5, -2, 3, 4, 5]] * 2)
    assert onnx.load(path).graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
    assert_close(Network(path).run({"x": x}), {"y": np.maximum(x, 0)})


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "input x is missing"),
        ({"x": np.zeros((1, 3, 20))}, "must have 4 dimensions"),
        ({"x": np.zeros((1, 3, 20, 21))}, r"must have the shape \(1, 3, 20, 20\)"),
        ({"x": np.zeros((1, 3, 20, 20)), "z": 1}, "the inputs are x"),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, inputs, message):
    with pytest.raises(UsageError, match=message):
        Network(resnet(tmp_path)).run(inputs)
