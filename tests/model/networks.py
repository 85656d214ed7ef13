"""Small models, written in ONNX's text format, and what onnxruntime makes of them."""

import zlib

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from support import result_of

from benchdnn_py.model.network import Network
from benchdnn_py.model.samples import sample_inputs


def weight(name, shape):
    """Seeded by name. Those called var... are positive, and products keep about the size of their input."""
    values = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape, np.float32)
    if name.startswith("var"):
        return np.abs(values) + np.float32(0.5)
    return values / np.float32(np.sqrt(np.prod(shape[1:]) if len(shape) > 2 else shape[0] if len(shape) == 2 else 1))


def save(folder, text, opset=17, **weights):
    """A weight is an array, or the shape of a random one. Output shapes need not be true: they are inferred."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "example": 1]> {text}')
    for name, each in weights.items():
        array = weight(name, each) if isinstance(each, tuple) else np.asarray(each)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.save(model, path := folder / f"{model.graph.name}.onnx")
    return path


def by_onnxruntime(path, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True))


def assert_close(found, expected, share=2e-5):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype), name
        np.testing.assert_allclose(found[name], array, 0, share * max(np.abs(array).max(initial=0), 1), err_msg=name)


def assert_agrees(path, batch=0, skip_passes=(), **sizes):
    """Both engines give what onnxruntime does, and the check finds no fault. Gives the check's result."""
    network = Network(path, skip_passes=skip_passes)
    inputs = sample_inputs(network.graph(batch, **sizes))
    expected = by_onnxruntime(path, inputs)
    for engine in ("numpy", "onednn", "onednn"):  # the second run meets what the first left in memory
        assert_close(network.run(inputs, engine), expected)
    dims = "+".join(f"{name}:{size}" for name, size in sizes.items())
    result = result_of(f"--model --mb={batch} --dims={dims} --skip-passes={'+'.join(skip_passes)} {path}")
    assert result.status in ("PASSED", "MISTRUSTED"), result.details or result.reason
    return result


def drivers_of(result):
    return [part.problem.split()[0] for part in result.parts if not part.problem.startswith("reorder")]


def resnet(folder):
    """A stem, a residual block, and an inverted one with squeeze and excitation. Channels fill no whole block."""
    text = """resnet (float[batch, 3, 20, 20] x) => (float[1] y) <float zero = {0}, float six = {6}> {
        stem = Conv <pads = [1, 1, 1, 1]> (x, w0)
        stem_norm = BatchNormalization (stem, scale0, shift0, mean0, var0)
        stem_relu = Relu (stem_norm)
        pool = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]> (stem_relu)
        first = Conv <pads = [1, 1, 1, 1]> (pool, w1)
        first_bias = Add (first, b1)
        first_relu = Relu (first_bias)
        second = Conv (first_relu, w2, b2)
        residual = Add (second, pool)
        block = Relu (residual)
        depthwise = Conv <group = 20, strides = [2, 2], pads = [1, 1, 1, 1]> (block, w3)
        clipped = Clip (depthwise, zero, six)
        squeezed = GlobalAveragePool (clipped)
        excited = Conv (squeezed, w4)
        gate = Sigmoid (excited)
        gated = Mul (clipped, gate)
        joined = Concat <axis = 1> (gated, clipped)
        average = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (joined)
        flat = Flatten (average)
        y = Gemm <transB = 1> (flat, w5, b5)
    }"""
    vectors = dict.fromkeys(("scale0", "shift0", "mean0", "var0", "b2"), (20,))
    filters = {"w0": (20, 3, 3, 3), "w1": (12, 20, 3, 3), "w2": (20, 12, 1, 1), "w3": (20, 1, 3, 3)}
    return save(folder, text, **vectors, **filters, b1=(12, 1, 1), w4=(20, 20, 1, 1), w5=(10, 160), b5=(10,))


def encoder(folder):
    """One transformer layer as old exporters write it: shapes computed in the graph, GELU and layer norm in pieces."""
    text = """encoder (int64[batch, length] ids, int64[batch, length] mask) => (float[1] y)
        <float one = {1}, float two = {2}, float half = {0.5}, float root = {1.4142135}, float eps = {1e-12},
         float floor = {-10000}, int64[2] heads = {4, 8}, int64[2] leading = {0, 1}> {
        x = Gather (table, ids)
        shape = Shape (x)
        outer = Gather (shape, leading)
        split = Concat <axis = 0> (outer, heads)
        mask4 = Unsqueeze <axes = [1, 2]> (mask)
        allowed = Cast <to = 1> (mask4)
        hidden = Sub (one, allowed)
        penalty = Mul (hidden, floor)
        q0 = MatMul (x, wq)  q1 = Add (bq, q0)  q2 = Reshape (q1, split)  q = Transpose <perm = [0, 2, 1, 3]> (q2)
        k0 = MatMul (x, wk)  k1 = Reshape (k0, split)  k = Transpose <perm = [0, 2, 3, 1]> (k1)
        v0 = MatMul (x, wv)  v1 = Reshape (v0, split)  v = Transpose <perm = [0, 2, 1, 3]> (v1)
        scores = MatMul (q, k)
        scaled = Div (scores, root)
        masked = Add (scaled, penalty)
        weights = Softmax <axis = 3> (masked)
        context = MatMul (weights, v)
        turned = Transpose <perm = [0, 2, 1, 3]> (context)
        merged = Reshape (turned, shape)
        up = MatMul (merged, w1)
        g0 = Div (up, root)  g1 = Erf (g0)  g2 = Add (g1, one)  g3 = Mul (up, g2)  gelu = Mul (g3, half)
        down = MatMul (gelu, w2)
        sum = Add (down, x)
        mean = ReduceMean <axes = [-1]> (sum)
        centred = Sub (sum, mean)
        squares = Pow (centred, two)
        variance = ReduceMean <axes = [-1]> (squares)
        n0 = Add (variance, eps)  n1 = Sqrt (n0)  n2 = Div (centred, n1)  n3 = Mul (n2, scale)  y = Add (n3, shift)
    }"""
    matrices = dict.fromkeys(("wq", "wk", "wv"), (32, 32)) | {"w1": (32, 48), "w2": (48, 32)}
    return save(folder, text, 11, table=8 * weight("table", (50, 32)), bq=(32,), scale=(32,), shift=(32,), **matrices)
