"""Each kind of operator by itself, on the real library."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import assert_passes, jobs, result_of

from benchdnn_py.graph.engine import evaluate
from benchdnn_py.graph.operators import BINARY, OPERATORS
from benchdnn_py.reference.estimate import Estimate

X, LAST = (2, 6, 7, 5), (2, 7, 5, 6)
WINDOW = {"strides": [2, 1], "pads_begin": [1, 0], "pads_end": [1, 1]}
CONV = WINDOW | {"dilations": [1, 2], "groups": 2}
FIRST = {"data_format": "NCX"}
POOL = WINDOW | {"kernel": [3, 2]}
NORM = {"epsilon": 0.01}
PARAMETERS = {"Clamp": {"min": -1, "max": 2}, "Elu": {"alpha": 0.5}, "HardSigmoid": {"alpha": 0.25, "beta": 0.5}}
PARAMETERS |= {"LeakyReLU": {"alpha": 0.1}, "SoftPlus": {"beta": 2}}
SMOOTH = (
    "Abs",
    "Clamp",
    "Elu",
    "GELU",
    "HardSigmoid",
    "HardSwish",
    "Mish",
    "ReLU",
    "Sigmoid",
    "SoftPlus",
    "Sqrt",
    "Tanh",
)
FROM_DST = ("Clamp", "Elu", "ReLU", "Sigmoid", "Sqrt", "Tanh")
SCALES = {"qtype": "per_channel", "axis": 1, "scales": [0.5, 0.3], "zps": [0] * 6}

# The kind, the inputs' dims with any type at their end, and the attributes.
CASES = [
    *((kind, [X], PARAMETERS.get(kind, {})) for kind in (*SMOOTH, "Exp", "LeakyReLU", "Log", "Round", "Square")),
    *((f"{kind}Backward", [X, X], PARAMETERS.get(kind, {})) for kind in SMOOTH),
    *((f"{kind}Backward", [X, X], PARAMETERS.get(kind, {}) | {"use_dst": 0}) for kind in FROM_DST),
    *((kind, [X, (7, 1)], {}) for kind in BINARY if kind != "GreaterEqual"),
    *((f"Reduce{kind}", [X], {"axes": [1, -1]}) for kind in ("Max", "Min", "Sum", "Mean", "Prod", "L1", "L2")),
    *((kind, [X], {"axis": 2}) for kind in ("SoftMax", "LogSoftmax")),
    *((f"{kind}Backward", [X, X], {"axis": 1}) for kind in ("SoftMax", "LogSoftmax")),
    ("MatMul", [(3, 1, 9, 4), (2, 5, 9), (5,)], {"transpose_a": 1, "transpose_b": 1}),
    ("MatMul", [(9,), (2, 9, 20)], {}),
    ("MatMul", [(4, 5, 9), (9,)], {}),
    ("BiasAdd", [X, (6,)], FIRST),
    ("PReLU", [X, (6,)], FIRST),
    ("PReLU", [X, (5,)], FIRST | {"per_channel_broadcast": 0}),
    ("PReLUBackward", [LAST, (1, 1, 1, 6), LAST], {"outputs": 2}),
    ("Concat", [X, (2, 6, 1, 5), X], {"axis": -2}),
    ("SquaredDifference", [X, X], {}),
    ("Concat", [X, (2, 6, 0, 5), X], {"axis": 2}),
    ("ReLU", [(0, 3)], {}),
    ("Reorder", [X], {}),
    ("TypeCast", [X], {"dt": "bf16"}),
    ("Convolution", [LAST, (3, 2, 3, 8), (8,)], CONV),
    ("Convolution", [X, (8, 3, 3, 2)], CONV | FIRST | {"weights_format": "OIX", "auto_pad": "SAME_LOWER"}),
    ("ConvolutionBackwardData", [(2, 4, 4, 8), (3, 2, 6, 8)], CONV | {"dst_shape": LAST, "groups": 1}),
    ("ConvolutionBackwardWeights", [LAST, (2, 4, 4, 8)], CONV | {"weights_shape": (3, 2, 3, 8)}),
    ("ConvTranspose", [(2, 4, 4, 8), (3, 2, 3, 8), (6,)], CONV | {"output_padding": [1, 0]}),
    ("ConvTransposeBackwardData", [LAST, (3, 2, 3, 8)], CONV | {"dilations": [1, 1]}),
    ("ConvTransposeBackwardWeights", [(2, 4, 4, 8), LAST], CONV | {"weights_shape": (3, 2, 3, 8)}),
    ("MaxPool", [(2, 8, 5, 6)], POOL | {"rounding_type": "ceil"}),
    ("AvgPool", [X], POOL | FIRST | {"exclude_pad": 1}),
    ("AvgPool", [LAST], POOL | {"exclude_pad": 0}),
    ("MaxPoolBackward", [LAST, (2, 4, 5, 6)], POOL | {"dilations": [1, 1]}),
    ("AvgPoolBackward", [(2, 4, 5, 6)], POOL | {"exclude_pad": 1, "src_shape": LAST}),
    ("Interpolate", [LAST], {"mode": "linear", "scales": [2, 1.5]}),
    ("InterpolateBackward", [X, (2, 6, 9, 4)], FIRST | {"mode": "nearest", "sizes": [9, 4]}),
    ("BatchNormInference", [LAST, *[(6,)] * 4], NORM),
    ("BatchNormForwardTraining", [X, *[(6,)] * 4], NORM | FIRST | {"momentum": 0.9, "outputs": 5}),
    ("BatchNormTrainingBackward", [LAST, LAST, *[(6,)] * 3], NORM | {"outputs": 3}),
    ("LayerNorm", [X, (5,), (5,)], NORM | {"outputs": 3}),
    ("LayerNormBackward", [X, X, X[:3], X[:3], (5,), (5,)], NORM | {"outputs": 3}),
    ("Quantize", [X], SCALES | {"dt": "s8"}),
    ("Dequantize", [(*X, "u8")], {"scales": [0.3], "zps": [7]}),
    ("DynamicQuantize", [X, (1,), (1, "s32")], {"dt": "u8"}),
    ("DynamicDequantize", [(*X, "s8"), (6,)], {"qtype": "per_channel"}),
]
# oneDNN 3.2 has no kernel for one of these by itself.
FUSED_ONLY = [
    ("Reciprocal", [X], {}),
    ("BiasAddBackward", [LAST], {}),
    ("StaticReshape", [X], {"shape": [0, -1, 5], "special_zero": 1}),
    ("StaticTranspose", [X], {"order": [2, 0, -1, 1]}),
    ("Select", [(7, 1, "boolean"), X, (1,)], {}),
]
# oneDNN 3.2 runs none of these.
LATER = [
    ("Pow", [X], {"beta": 2}),
    ("GreaterEqual", [X, X], {"dt": "boolean"}),
    ("GenIndex", [X], {"axis": 2, "dt": "s32"}),
    ("RMSNorm", [X, (5,)], NORM),
    ("GroupNorm", [LAST, (6,), (6,)], NORM | {"groups": 3, "outputs": 3}),
    ("Dropout", [X, ("s64",), ("s64",), ()], {}),
    ("GELU", [X], {"mode": "gelu_tanh"}),
    ("SoftMax", [X], {"axis": -1, "outputs": 2}),
    ("DynamicDequantize", [(4, 8, "s8"), (4, 2)], {"qtype": "per_group", "group_shape": [1, 4]}),
]


def each_of(cases):
    return pytest.mark.parametrize(("kind", "shapes", "attributes"), cases, ids=[case[0] for case in cases])


def line_of(g, kind, shapes, attributes):
    typed = [dims if dims and isinstance(dims[-1], str) else (*dims, "f32") for dims in shapes]
    g.op(kind, *[g.input(*dims, dt=dt) for *dims, dt in typed], **attributes)
    return g.line()


def test_every_kind_has_a_case():
    assert {case[0] for case in CASES + FUSED_ONLY + LATER} == set(OPERATORS) - {"End"}


@each_of(CASES)
def test_agrees_with_the_library(g, kind, shapes, attributes):
    result = result_of(line_of(g, kind, shapes, attributes))
    assert result.status == "PASSED" or "lacks bf16" in result.reason, result


@each_of(FUSED_ONLY)
def test_a_partition_without_a_kernel_is_named(g, kind, shapes, attributes):
    result = result_of(line_of(g, kind, shapes, attributes))
    assert (result.status, result.reason) == ("UNIMPLEMENTED", f"oneDNN 3.2.0 has no kernel for op 0 ({kind})")


def test_operators_that_run_only_behind_others(g):
    moved = g.op("StaticTranspose", g.op("MatMul", g.input(2, 3, 8, 5), g.input(2, 3, 5, 4)), order=[0, 2, 1, 3])
    g.op("StaticReshape", moved, shape=[0, 8, -1], special_zero=1)
    g.op("Multiply", g.input(4, 9), g.op("Reciprocal", g.input(4, 9)))
    assert_passes(g.line())


@each_of(LATER)
def test_what_the_release_lacks_is_a_skip_that_names_it(g, kind, shapes, attributes):
    result = result_of(line_of(g, kind, shapes, attributes))
    assert result.status == "SKIPPED", result
    assert kind in result.reason or "s64" in result.reason


@each_of(CASES + FUSED_ONLY + LATER)
@np.errstate(all="ignore")
def test_inputs_anywhere_within_their_bounds_give_outputs_within_theirs(g, kind, shapes, attributes):
    lowering = jobs(line_of(g, kind, shapes, attributes))[0].problem.lowered().lowerings[0]
    random = np.random.default_rng(0)
    values = [random.uniform(0.2, 2, each.dims) * random.choice([1, 1, -1], each.dims) for each in lowering.inputs]
    for inexact in ({0}, {1}, range(6)):
        errors = [random.uniform(0, 0.02, x.shape) if at in inexact else 0.0 for at, x in enumerate(values)]
        bounded = evaluate(
            lowering,
            [Estimate(x, np.float32(e) if np.ndim(e) else float(e)) for x, e in zip(values, errors, strict=True)],
            "strict",
        )
        for signs in ([1], [-1], [1, -1]):
            moved = [Estimate(x + e * random.choice(signs, x.shape)) for x, e in zip(values, errors, strict=True)]
            for wide, point in zip(bounded, evaluate(lowering, moved, "strict"), strict=True):
                assert not (np.abs(point.value - wide.value) > (wide.error + point.error) * 1.001 + 1e-6).any()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_windows_of_any_geometry(g, data):
    def pair(low, high):
        return [data.draw(st.integers(low, high)) for _ in range(2)]

    kind, kernel = data.draw(st.sampled_from(["Convolution", "ConvTranspose", "MaxPool", "AvgPool"])), pair(2, 3)
    attributes = {"strides": pair(1, 2), "pads_begin": pair(0, 1), "pads_end": pair(0, 1)}
    attributes["auto_pad"] = data.draw(st.sampled_from(["None", "VALID", "SAME_UPPER", "SAME_LOWER"]))
    shapes = [(2, *pair(5, 9), 4)]
    if "Pool" in kind:
        attributes |= {"kernel": kernel} | ({"exclude_pad": data.draw(st.booleans())} if kind == "AvgPool" else {})
    else:
        shapes.append((*kernel, 4, 4))
        attributes["dilations"] = pair(1, 2)
    g = type(g)(g.path.with_name(f"{len(list(g.path.parent.iterdir()))}.json"))
    assert_passes(line_of(g, kind, shapes, attributes))
