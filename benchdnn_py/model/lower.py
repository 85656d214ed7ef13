"""ONNX operators as problems of the drivers."""

import math
from collections.abc import Callable

from benchdnn_py.core.plan import Dims
from benchdnn_py.core.window import Axis, Window
from benchdnn_py.drivers.bnorm import Bnorm
from benchdnn_py.drivers.concat import Concat
from benchdnn_py.drivers.conv import Conv
from benchdnn_py.drivers.deconv import Deconv
from benchdnn_py.drivers.lnorm import Lnorm
from benchdnn_py.drivers.pool import Pool
from benchdnn_py.drivers.prelu import Prelu
from benchdnn_py.drivers.softmax import Softmax
from benchdnn_py.model.builder import Builder, as_f32, padded
from benchdnn_py.model.graph import Graph, LayerError, Node
from benchdnn_py.model.operator import Function, Operator
from benchdnn_py.model.simplify import RESHAPES, permutation
from benchdnn_py.syntax.activations import BnormShape
from benchdnn_py.syntax.windows import WindowShape

_BINARY = {"Add": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "Max": "max", "Min": "min", "Sum": "add"}
_REDUCTIONS = {"ReduceSum": "sum", "ReduceMean": "mean", "ReduceMax": "max", "ReduceMin": "min"}
# The algorithm, and its alpha and beta where the node has no attribute of that name.
_ELTWISE: dict[str, tuple[str, dict[str, float]]] = {
    **{op: (op.lower(), {}) for op in ("Relu", "Tanh", "Abs", "Sqrt", "Exp", "Log", "Mish", "Round")},
    "Sigmoid": ("logistic", {}),
    "Neg": ("linear", {"alpha": -1}),
    "Reciprocal": ("pow", {"alpha": 1, "beta": -1}),
    "Softplus": ("soft_relu", {"alpha": 1}),
    "LeakyRelu": ("relu", {"alpha": 0.01}),
    "Elu": ("elu", {"alpha": 1}),
    "Swish": ("swish", {"alpha": 1}),
    "HardSigmoid": ("hardsigmoid", {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": ("hardswish", {"alpha": 1 / 6, "beta": 0.5}),
}


class Unsupported(Exception):
    """Why a node is no problem of any driver."""


class Lowerer(Builder):
    def __init__(self, graph: Graph, dt: str, opset: int, *, training: bool) -> None:
        super().__init__(graph, dt, training=training)
        self.opset = opset

    def lower(self, node: Node) -> list[Node]:
        """Raises Unsupported."""
        graph = self.graph
        if node.op not in _RULES:
            raise Unsupported("oneDNN has no primitive for it")
        data = node.reads[:1] if node.op in (*RESHAPES, *_REDUCTIONS, "Pow", "Clip") else node.reads
        if obstacle := next(filter(None, map(graph.obstacle, (*data, node.result))), ""):
            raise Unsupported(obstacle)
        self.begin(node.name, node.op)
        try:
            result = _RULES[node.op](self, node)
        except (ValueError, ZeroDivisionError) as error:  # shape inference does not see every misfit
            raise LayerError(node, error) from error
        if graph.size(result) != graph.size(node.result):
            raise Unsupported(f"oneDNN would give {graph.dims(result)} for its {graph.dims(node.result)}")
        if not self.nodes:
            self.reshaped(result, graph.dims(node.result))
        last = self.nodes[-1]
        return [*self.nodes[:-1], last.but(outputs={**last.outputs, "dst": node.result})]


def lower_graph(graph: Graph, lowerer: Lowerer) -> None:
    """What cannot be lowered stays on the NumPy side, with the reason."""
    nodes, uses = [], graph.uses()
    for node in graph.nodes:
        try:
            if not isinstance(node.kernel, Function) or isinstance(node.kernel, Operator):
                nodes.append(node)
            elif node.op in _RULES and any(uses[value] for value in node.writes[1:]):
                raise Unsupported("its optional outputs are used")
            else:
                nodes += lowerer.lower(node)
        except Unsupported as reason:
            nodes.append(node.but(reason=str(reason)))
    graph.nodes = nodes


def _window(graph: Graph, node: Node, kernel: Dims) -> Window:
    inputs, outputs, get = graph.dims(node.input(0))[2:], graph.dims(node.result)[2:], node.attributes.get
    if not 1 <= len(inputs) <= 3:
        raise Unsupported(f"oneDNN has no windows of {len(inputs)} dimensions")
    ones, mode = [1] * len(inputs), get("auto_pad", "NOTSET")
    gaps = [dilation - 1 for dilation in get("dilations", ones)]
    window = tuple(map(Axis, inputs, outputs, kernel, get("strides", ones), get("pads", [0] * len(inputs)), gaps))
    if not mode.startswith("SAME"):
        return window
    totals = [max(0, axis.pad + axis.far_pad) for axis in window]
    return tuple(a._replace(pad=(t + (mode == "SAME_LOWER")) // 2) for a, t in zip(window, totals, strict=True))


def _conv(b: Lowerer, node: Node) -> str:
    graph, groups, weights = b.graph, node.attributes.get("group", 1), node.input(1)
    src, wei, dst = map(graph.dims, (node.input(0), weights, node.result))
    driver: type[Conv | Deconv] = Conv
    expected = (dst[1], src[1] // groups)
    if node.op == "ConvTranspose":
        if "output_shape" in node.attributes or node.attributes.get("auto_pad", "").startswith("SAME"):
            raise Unsupported("its padding is implicit")
        driver, expected = Deconv, (src[1], dst[1] // groups)
    if wei[:2] != expected or src[1] % groups or dst[1] % groups:
        raise ValueError(f"weights of {wei} do not fit {src[1]} channels in {groups} groups")
    shape = WindowShape(src[0], src[1], dst[1], _window(graph, node, wei[2:]), groups if groups > 1 else None)
    if driver is Deconv:  # ONNX puts the input channels first
        by_group = b.view(weights, (groups, wei[0] // groups, *wei[1:]))
        weights = b.transposed(by_group, (0, 2, 1, *range(3, len(wei) + 1)))
    problem = driver(shape=shape, dir=b.forward, dt=(b.dt,) * 3, bia_dt="f32" if node.input(2) else "undef")
    return b.add(problem, {"src": node.input(0), "wei": weights, "bia": node.input(2)}, {"dst": dst})[0]


def _pooled(b: Lowerer, source: str, alg: str, window: Window) -> str:
    mb, channels = b.graph.dims(source)[:2]
    shape = WindowShape(mb, channels, channels, window)
    outputs = {"dst": shape.dst_dims} | ({"workspace": (0,)} if b.training and alg == "max" else {})
    return b.add(Pool(shape=shape, dir=b.forward, dt=(b.dt, b.dt), alg=alg), {"src": source}, outputs)[0]


def _pool(b: Lowerer, node: Node) -> str:
    window = _window(b.graph, node, node.attributes["kernel_shape"])
    if any(max(axis.pad, axis.far_pad) >= axis.extent or axis.dilation >= axis.input for axis in window):
        raise Unsupported("a window can lie wholly in the padding")
    alg, pads = "max" if node.op == "MaxPool" else "avg_np", node.attributes.get("pads", [0] * 2 * len(window))
    is_same = node.attributes.get("auto_pad", "").startswith("SAME")
    if node.attributes.get("count_include_pad") and (is_same or any(pads) or any(axis.dilation for axis in window)):
        alg = "avg_p"
        if not is_same and any(axis.far_pad > pad for axis, pad in zip(window, pads[len(window) :], strict=True)):
            raise Unsupported("its last window reaches past the padding, and oneDNN would count what lies there")
    return _pooled(b, node.input(0), alg, window)


def _global_pool(b: Lowerer, node: Node) -> str:
    sizes = b.graph.dims(node.input(0))[2:]
    if not 1 <= len(sizes) <= 3:
        raise Unsupported(f"oneDNN has no windows of {len(sizes)} dimensions")
    alg = "max" if node.op == "GlobalMaxPool" else "avg_np"
    return _pooled(b, node.input(0), alg, tuple(Axis(size, 1, size) for size in sizes))


def reduced_axes(graph: Graph, node: Node) -> Dims | None:
    """In ascending order. None if only a run can tell."""
    rank = len(graph.dims(node.input(0)))
    axes = graph.known.get(node.input(1)) if node.input(1) else node.attributes.get("axes", [])
    if axes is None:
        return None
    if not len(axes):
        return () if node.attributes.get("noop_with_empty_axes") else tuple(range(rank))
    return tuple(sorted({int(axis) % rank for axis in axes}))


def _reduce(b: Lowerer, node: Node) -> str:
    dims, axes = b.graph.dims(node.input(0)), reduced_axes(b.graph, node)
    if axes is None:
        raise Unsupported("its axes are not known before the run")
    if node.op == "ReduceMean" and len(dims) in (4, 5) and axes == tuple(range(2, len(dims))):
        return _global_pool(b, node)  # which has fast kernels for the layouts of convolutions
    return b.reduced(_REDUCTIONS[node.op], node.input(0), dims, axes)


def _gemm(b: Lowerer, node: Node) -> str:
    get, term = node.attributes.get, node.input(2)
    if any(len(b.graph.dims(value)) != 2 for value in node.reads[:2]):
        raise Unsupported("its factors are not matrices")
    left, right = (b.transposed(node.input(i)) if get(f"trans{'AB'[i]}") else node.input(i) for i in (0, 1))
    alpha, beta = get("alpha", 1.0), get("beta", 1.0)
    if term and alpha == beta == 1 and padded(b.graph.dims(term), 2) == (1, b.graph.dims(node.result)[1]):
        return b.matmul(left, right, term)
    product = b.scaled(b.matmul(left, right), alpha)
    return b.binary("add", product, b.scaled(term, beta)) if term and beta else product


def _binary(b: Lowerer, node: Node) -> str:
    result, *others = node.reads
    for other in others:
        result = b.binary(_BINARY[node.op], result, other)
    return result


def _eltwise(b: Lowerer, node: Node) -> str:
    alg, defaults = _ELTWISE[node.op]
    return b.eltwise(alg, node.input(0), **{name: node.attributes.get(name, each) for name, each in defaults.items()})


def _scalar(graph: Graph, value: str, default: float = 0) -> float:
    number = graph.scalar(value) if value else default
    if number is None or math.isnan(number):
        raise Unsupported("a parameter is not one number known before the run")
    return number


def _clip(b: Lowerer, node: Node) -> str:
    low = _scalar(b.graph, node.input(1), node.attributes.get("min", -math.inf))
    high = _scalar(b.graph, node.input(2), node.attributes.get("max", math.inf))
    return b.eltwise("clip", node.input(0), min(low, high), high)


def _power(b: Lowerer, node: Node) -> str:
    exponent = _scalar(b.graph, node.input(1))
    return b.eltwise("square", node.input(0)) if exponent == 2 else b.eltwise("pow", node.input(0), 1, exponent)


def _gelu(b: Lowerer, node: Node) -> str:
    return b.eltwise("gelu_tanh" if node.attributes.get("approximate") == "tanh" else "gelu_erf", node.input(0))


def _prelu(b: Lowerer, node: Node) -> str:
    dims = padded(b.graph.dims(node.input(0)), 1)
    problem = Prelu(shape=(dims, padded(b.graph.dims(node.input(1)), len(dims))), dir=b.forward, sdt=(b.dt, "f32"))
    return b.add(problem, {"src": node.input(0), "wei": node.input(1)}, {"dst": dims})[0]


def _softmax(b: Lowerer, node: Node) -> str:
    dims = b.graph.dims(node.result)
    axis = node.attributes.get("axis", 1 if b.opset < 13 else -1) % len(dims)
    shape = (*dims[:axis], math.prod(dims[axis:])) if b.opset < 13 else dims  # it took all later axes as one
    problem = Softmax(shape=shape, dir=b.forward, sdt=b.dt, ddt=b.dt, alg=node.op.upper(), axis=axis)
    return b.add(problem, {"src": node.input(0)}, {"dst": dims})[0]


def _batch_norm(b: Lowerer, node: Node) -> str:
    dims = b.graph.dims(node.result)
    if node.attributes.get("training_mode") or not 2 <= len(dims) <= 5:
        raise Unsupported("it updates its statistics, or its rank is not 2 to 5")
    if any(b.graph.dims(value) != dims[1:2] for value in node.reads[1:]):
        raise Unsupported("its parameters are not one for each channel")
    shape = BnormShape(dims, as_f32(node.attributes.get("epsilon", 1e-5)))
    inputs = dict(zip(("src", "scale", "shift", "mean", "variance"), node.reads, strict=True))
    return b.add(Bnorm(shape=shape, dir=b.forward, dt=b.dt, flags="GCH"), inputs, {"dst": dims})[0]


def _layer_norm(b: Lowerer, node: Node) -> str:
    dims = b.graph.dims(node.result)
    normalised = dims[node.attributes.get("axis", -1) :]
    if any(padded(b.graph.dims(value), len(dims)) != padded(normalised, len(dims)) for value in node.reads[1:]):
        raise Unsupported("its scale or bias is broadcast")
    shape = (math.prod(dims) // math.prod(normalised), math.prod(normalised))
    eps, flags = as_f32(node.attributes.get("epsilon", 1e-5)), "CH" if node.input(2) else "C"
    problem = Lnorm(shape=shape, dir="FWD_I", dt=(b.dt, b.dt), flags=flags, eps=eps)
    return b.add(problem, {"src": node.input(0), "scale": node.input(1), "shift": node.input(2)}, {"dst": dims})[0]


def _concat(b: Lowerer, node: Node) -> str:
    dims, shapes = b.graph.dims(node.result), tuple(map(b.graph.dims, node.reads))
    if len(shapes) == 1:
        return node.input(0)
    problem = Concat(shape=shapes, sdt=b.dt, ddt=b.dt, dtag="any", axis=node.attributes["axis"] % len(dims))
    return b.add(problem, {f"msrc{index}": value for index, value in enumerate(node.reads)}, {"dst": dims})[0]


_RULES: dict[str, Callable[[Lowerer, Node], str]] = {
    **dict.fromkeys(("Conv", "ConvTranspose"), _conv),
    **dict.fromkeys(("MaxPool", "AveragePool"), _pool),
    **dict.fromkeys(("GlobalMaxPool", "GlobalAveragePool"), _global_pool),
    **dict.fromkeys(("Softmax", "LogSoftmax"), _softmax),
    **dict.fromkeys(_BINARY, _binary),
    **dict.fromkeys(_ELTWISE, _eltwise),
    **dict.fromkeys(_REDUCTIONS, _reduce),
    **dict.fromkeys((*RESHAPES, "Identity"), lambda b, node: node.input(0)),
    "Transpose": lambda b, node: b.transposed(node.input(0), permutation(b.graph, node)),
    "MatMul": lambda b, node: b.matmul(*node.reads),
    "Gemm": _gemm,
    "Clip": _clip,
    "Pow": _power,
    "Gelu": _gelu,
    "PRelu": _prelu,
    "BatchNormalization": _batch_norm,
    "LayerNormalization": _layer_norm,
    "Concat": _concat,
}
