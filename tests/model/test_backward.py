"""Gradients of whole networks, against differences of onnxruntime's forward pass."""

import numpy as np
import onnx
import pytest
from model.networks import assert_close, by_onnxruntime, resnet, save
from support import assert_passes, result_of

from benchdnn_py.model.network import Network
from benchdnn_py.model.samples import sample_inputs


def assert_gradients(path, names, skip_passes=()):
    network = Network(path, backward=True, skip_passes=skip_passes)
    inputs = sample_inputs(network.graph(2))
    found = network.run(inputs)
    assert_close(network.run(inputs, "numpy"), found, 1e-4)
    assert found.keys() == {"y", *(f"diff_{name}" for name in names)}
    assert result_of(f"--model --dir=BWD_DW --mb=2 {path}").status == "PASSED"
    model, seed = onnx.load(path), inputs.pop("diff_y")
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name in names]:
        inputs[tensor.name] = onnx.numpy_helper.to_array(tensor)
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        model.graph.initializer.remove(tensor)
    for name in names:
        gradient = found[f"diff_{name}"]
        assert gradient.shape == inputs[name].shape
        step = np.float32(1e-4) * np.sign(gradient) * np.random.default_rng(0).random(gradient.shape, np.float32)
        ahead, behind = (
            by_onnxruntime(model.SerializeToString(), inputs | {name: inputs[name] + sign * step})["y"]
            for sign in (1, -1)
        )
        assert np.vdot(ahead - behind, seed) / 2 == pytest.approx(np.vdot(gradient, step), rel=0.03), name


@pytest.mark.parametrize("skipped", [(), ("bias", "post-ops", "inplace")])
def test_a_residual_network(tmp_path, skipped):
    assert_gradients(
        resnet(tmp_path), ["x", "w0", "w1", "w2", "w3", "w4", "w5", "b1", "b2", "b5", "scale0", "shift0"], skipped
    )


@pytest.mark.parametrize(
    ("body", "weights"),
    [
        ("r = Relu (x) y = MaxPool <kernel_shape = [3, 3], strides = [2, 2]> (r)", {}),
        ("a = Conv (x, w) b = Tanh (a) y = Conv (b, w)", {"w": (4, 4, 1, 1)}),
        ("c = ConvTranspose <strides = [2, 2]> (x, w) y = PRelu (c, s)", {"w": (4, 3, 2, 2), "s": (3, 1, 1)}),
        ("d = Div (x, var) s = Sub (b, d) y = HardSwish (s)", {"var": (4, 1, 1), "b": (5,)}),
        ("t = Transpose <perm = [0, 2, 3, 1]> (x) m = MatMul (t, w) y = Softmax (m)", {"w": (4, 3)}),
        ("y = ReduceMean <axes = [1]> (x)", {}),
    ],
)
def test_operators(tmp_path, body, weights):
    path = save(tmp_path, f"one (float[batch, 4, 5, 5] x) => (float[1] y) {{ {body} }}", **weights)
    assert_gradients(path, ["x", *weights])


def test_bf16(tmp_path):
    assert_passes(f"--model --dir=BWD_DW --dt=bf16 --mb=2 {resnet(tmp_path)}", also=["SKIPPED"])


def test_every_node_without_a_gradient_is_named(tmp_path):
    path = save(tmp_path, "one (float[2, 4] x) => (float[1] y) { a = Sin (x) b = Relu (a) y = Cos (b) }")
    result = result_of(f"--model --dir=BWD_DW {path}")
    assert (result.status, result.reason) == ("SKIPPED", "there is no backward pass for Cos, Sin")


def test_the_fused_batch():
    assert_passes("--match=BWD_DW --batch=inputs/fused_all")
