"""Appends the backward pass to a lowered graph."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.model.builder import Builder
from benchdnn_py.model.graph import Graph, Node, View, positional
from benchdnn_py.model.operator import Function, Spec

Gradients = dict[str, str]  # by argument
Rule = Callable[[Builder, Node, str, set[str]], Gradients]  # given the result's gradient and the arguments wanted

_LEARNED = ("wei", "bia", "scale", "shift")
# These read the result, so the forward pass need not keep the argument and can fuse them.
_FROM_RESULT = {"relu": "relu_dst", "clip": "clip_v2_dst", "logistic": "logistic_dst", "tanh": "tanh_dst"}


def differentiate(graph: Graph, builder: Builder) -> None:
    """Each output Y gains an input diff_Y, and each input or weight X an output diff_X. Raises Skip if it cannot."""
    sources = [*(value for value in graph.inputs if not graph.obstacle(value)), *_weights(graph)]
    varying = set(sources)
    for node in graph.nodes:
        if not varying.isdisjoint(node.reads):
            varying.update(value for value in node.writes if _is_real(graph.spec(value)))
    terms: dict[str, list[str]] = {}
    for name, value in graph.outputs.items():
        if value in varying and not graph.obstacle(value):
            graph.inputs.append(graph.new_value(f"diff_{name}", graph.dims(value)))
            terms.setdefault(value, []).append(graph.inputs[-1])
    if not terms:
        raise Skip("no output has a gradient: none is floating-point with a shape known before the run")
    lacking = []
    for node in graph.nodes[::-1]:
        if terms.keys().isdisjoint(node.writes):
            continue
        rule = _view if isinstance(node.kernel, View) else _RULES.get(node.driver)
        wanted = {arg for arg, value in node.inputs.items() if value in varying}
        builder.begin(f"{node.name}:grad", node.op)
        found = rule and rule(builder, node, _total(builder, terms.pop(node.result)), wanted)
        if not found:
            lacking.append(node.op)
            terms |= {node.inputs[arg]: [node.inputs[arg]] for arg in wanted}  # to go on and name them all
            continue
        for arg in sorted(wanted & found.keys()):
            value = node.inputs[arg]
            terms.setdefault(value, []).append(builder.view(found[arg], graph.dims(value)))
        graph.nodes += builder.nodes
    if lacking:
        raise Skip(f"there is no backward pass for {', '.join(sorted(set(lacking)))}")
    for value in sources:
        if value in terms:
            builder.begin(f"sum{len(graph.outputs)}:grad", "Add")
            graph.outputs[f"diff_{value}"] = _total(builder, terms[value])
            graph.nodes += builder.nodes


def _is_real(spec: Spec) -> bool:
    return spec.dtype is None or spec.dtype.kind not in "iub"


def _weights(graph: Graph) -> Iterator[str]:
    """The constants that training changes. A lone number in a formula is not one."""
    found: dict[str, None] = {}
    for node in graph.nodes:
        for arg, value in node.inputs.items():
            is_operand = node.driver in ("binary", "matmul", "concat") or isinstance(node.kernel, View)
            if value in graph.constants and (arg in _LEARNED or (is_operand and graph.size(value) > 1)):
                found[value] = None
    return iter(found)


def _total(b: Builder, terms: list[str]) -> str:
    total = terms[0]
    for term in terms[1:]:
        total = b.binary("add", total, term)
    return total


def _backward(b: Builder, node: Node, inputs: dict[str, str], args: Sequence[str], **options: Any) -> Gradients:
    """The node's own problem in another direction, which writes the gradients of `args`."""
    outputs = {f"diff_{arg}": b.graph.dims(node.inputs[arg]) for arg in args}
    return dict(zip(args, b.add(dataclasses.replace(node.problem, **options), inputs, outputs), strict=True))


def _view(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    assert isinstance(node.kernel, View)
    order = node.kernel.permutation
    return {"src": b.transposed(gradient, tuple(map(order.index, range(len(order))))) if order else gradient}


def _conv(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    found, args = {}, [arg for arg in ("wei", "bia") if arg in node.inputs]
    if wanted.intersection(args):
        direction, types = "BWD_WB" if "bia" in args else "BWD_W", (b.dt, "f32", b.dt)
        inputs = {"src": node.inputs["src"], "diff_dst": gradient}
        found = _backward(b, node, inputs, args, dir=direction, dt=types, bia_dt="undef")
    if "src" in wanted:
        found |= _backward(
            b, node, {"diff_dst": gradient, "wei": node.inputs["wei"]}, ["src"], dir="BWD_D", bia_dt="undef"
        )
    return found


def _matmul(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    shape, found = node.problem.shape, {}
    gradient = b.view(gradient, shape.dst)
    if "bia" in wanted:
        found["bia"] = _unbroadcast(b, gradient, (1, shape.dst[-1]))
    if "wei" in wanted:
        product = b.matmul(b.transposed(b.view(node.inputs["src"], shape.src)), gradient)
        found["wei"] = _unbroadcast(b, product, shape.wei)
    if "src" in wanted:
        product = b.matmul(gradient, b.transposed(b.view(node.inputs["wei"], shape.wei)))
        found["src"] = _unbroadcast(b, product, shape.src)
    return found


def _unbroadcast(b: Builder, gradient: str, dims: Dims) -> str:
    """Sums over the axes along which an operand of `dims` was repeated."""
    return b.reduced("sum", gradient, b.graph.dims(gradient), [axis for axis, size in enumerate(dims) if size == 1])


def _binary(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    alg, shapes = node.problem.alg, dict(zip(("src", "src1"), node.problem.shape, strict=True))
    if alg in ("max", "min"):
        return {}
    gradient, found = b.view(gradient, np.broadcast_shapes(*shapes.values())), {}
    if alg == "div":
        gradient = b.binary("div", gradient, node.inputs["src1"])
    for arg in sorted(wanted):
        term = gradient
        if alg == "mul":
            term = b.binary("mul", gradient, node.inputs["src1" if arg == "src" else "src"])
        elif alg == "div" and arg == "src1":
            term = b.binary("mul", gradient, node.result)
        found[arg] = b.scaled(_unbroadcast(b, term, shapes[arg]), -1 if alg in ("sub", "div") and arg == "src1" else 1)
    return found


def _eltwise(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    alg = node.problem.alg
    if alg == "round":
        return {}
    if alg in _FROM_RESULT and (alg != "relu" or node.problem.alpha >= 0):
        alg, data = _FROM_RESULT[alg], {"dst": node.result}
    else:
        data = {"src": node.inputs["src"]}
    return _backward(b, node, {"diff_dst": gradient, **data}, ["src"], dir="BWD_D", alg=alg)


def _pool(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    # The library finds each maximum in the workspace, and NumPy in the source.
    kept = {"src": node.inputs["src"], "workspace": node.outputs["workspace"]} if node.problem.alg == "max" else {}
    return _backward(b, node, {"diff_dst": gradient, **kept}, ["src"], dir="BWD_D")


def _bnorm(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    inputs = {arg: value for arg, value in node.inputs.items() if arg != "shift"}
    return _backward(b, node, {"diff_dst": gradient, **inputs}, ["src", "scale", "shift"], dir="BWD_DW")


def _prelu(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    return _backward(b, node, {"diff_dst": gradient, **node.inputs}, ["src", "wei"], dir="BWD_DW")


def _softmax(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    return _backward(b, node, {"diff_dst": gradient, "dst": node.result}, ["src"], dir="BWD_D")


def _reduction(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    (dims, kept), alg = node.problem.shape, node.problem.alg
    if alg not in ("sum", "mean"):
        return {}
    share = np.prod(kept) / np.prod(dims) if alg == "mean" else 1
    shares = b.graph.new_constant(node.name, np.broadcast_to(np.float32(share), dims))
    return {"src": b.binary("mul", shares, b.view(gradient, kept))}


class _Split(Function):
    def __init__(self, axis: int, sizes: Sequence[int]) -> None:
        self._axis, self._ends = axis, np.cumsum(sizes)[:-1]

    def reference(self, *inputs: Array) -> Sequence[Array]:
        return np.split(inputs[0], self._ends, self._axis)


def _concat(b: Builder, node: Node, gradient: str, wanted: set[str]) -> Gradients:
    shapes, axis, name = node.problem.shape, node.problem.axis, f"{node.name}:split"
    parts = [b.graph.new_value(name, dims) for dims in shapes]
    split = _Split(axis, [dims[axis] for dims in shapes])
    reason = "oneDNN has no primitive for it"
    b.nodes.append(Node(name, "Split", split, positional([gradient]), positional(parts), reason=reason))
    return dict(zip(node.inputs, parts, strict=True))


_RULES: dict[str, Rule] = {
    "conv": _conv,
    "deconv": _conv,
    "matmul": _matmul,
    "binary": _binary,
    "eltwise": _eltwise,
    "pool": _pool,
    "bnorm": _bnorm,
    "prelu": _prelu,
    "softmax": _softmax,
    "reduction": _reduction,
    "concat": _concat,
}
