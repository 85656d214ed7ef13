"""Finds operators that exporters write out in pieces, and puts them together again."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from benchdnn_py.model.graph import Graph, Node, positional
from benchdnn_py.model.lower import Lowerer, Unsupported, reduced_axes
from benchdnn_py.model.operator import Operator

# (operator, operand...) matches a node, a name any one value, and a number that constant.
Pattern = tuple[Any, ...] | str | float
Found = dict[str, Any]  # the values by name, and under "nodes" the nodes

_ONE_PLUS_ERF = (
    ("Add", ("Erf", ("Div", "x", math.sqrt(2))), 1.0),
    ("Add", ("Erf", ("Mul", "x", math.sqrt(0.5))), 1.0),
)
_CUBES = (("Pow", "x", 3.0), ("Mul", "x", ("Mul", "x", "x")))
_ONE_PLUS_TANH = tuple(
    ("Add", ("Tanh", ("Mul", ("Add", "x", ("Mul", cube, 0.044715)), math.sqrt(2 / math.pi))), 1.0) for cube in _CUBES
)
_CENTRED = ("Sub", "x", ("ReduceMean", "x"))
_NORMALISED = ("Div", _CENTRED, ("Sqrt", ("Add", ("ReduceMean", ("Pow", _CENTRED, 2.0)), "epsilon")))


def _halved_products(factors: tuple[Pattern, ...]) -> Iterator[Pattern]:
    for factor in factors:
        yield ("Mul", ("Mul", "x", factor), 0.5)
        yield ("Mul", ("Mul", "x", 0.5), factor)
        yield ("Mul", ("Mul", factor, 0.5), "x")


def _unary(op: str, **attributes: Any) -> Callable[[Graph, Node, Found], Node | None]:
    return lambda graph, node, found: node.but(op=op, inputs=positional([found["x"]]), attributes=attributes)


def _layer_norm(graph: Graph, node: Node, found: Found) -> Node | None:
    dims, epsilon = graph.dims(found["x"]), graph.scalar(found["epsilon"])
    means = [each for each in found["nodes"] if each.op == "ReduceMean"]
    if epsilon is None or any(graph.spec(found[name]).dims != dims[-1:] for name in ("scale", "shift")):
        return None
    if any(reduced_axes(graph, mean) != (len(dims) - 1,) or not mean.attributes.get("keepdims", 1) for mean in means):
        return None
    inputs = positional([found["x"], found["scale"], found["shift"]])
    return node.but(op="LayerNormalization", inputs=inputs, attributes={"epsilon": epsilon})


def _padded_conv(graph: Graph, node: Node, found: Found) -> Node | None:
    pad, rank = found["nodes"][-1], len(graph.dims(found["x"]))
    pads = pad.attributes.get("pads", graph.known.get(pad.input(1)))
    filler = graph.scalar(pad.input(2)) if pad.input(2) else pad.attributes.get("value", 0)
    if pads is None or filler != 0 or pad.input(3) or pad.attributes.get("mode", "constant") != "constant":
        return None
    if min(pads) < 0 or any([*pads[:2], *pads[rank : rank + 2]]) or "SAME" in node.attributes.get("auto_pad", ""):
        return None
    own = node.attributes.get("pads", [0] * 2 * (rank - 2))
    total = [int(a + b) for a, b in zip(own, [*pads[2:rank], *pads[rank + 2 :]], strict=True)]
    return node.but(inputs={**node.inputs, "0": found["x"]}, attributes={**node.attributes, "pads": total})


_RULES: list[tuple[Any, Callable[[Graph, Node, Found], Node | None]]] = [
    *((pattern, _unary("Gelu")) for pattern in _halved_products(_ONE_PLUS_ERF)),
    *((pattern, _unary("Gelu", approximate="tanh")) for pattern in _halved_products(_ONE_PLUS_TANH)),
    (("Mul", "x", ("Sigmoid", "x")), _unary("Swish")),
    (("Add", ("Mul", _NORMALISED, "scale"), "shift"), _layer_norm),
    (("Conv", ("Pad", "x")), _padded_conv),
]


def join_patterns(graph: Graph, lowerer: Lowerer) -> Iterator[str]:
    """The joined node is lowered at once, since ONNX cannot evaluate it. Its pieces are left for dead."""
    producers, nodes = graph.producers(), []
    for node in graph.nodes:
        if joined := _joined(graph, node, producers, lowerer):
            yield f"{node.name} ({joined[-1].op})"
        nodes += joined or [node]
    graph.nodes = nodes


def _joined(graph: Graph, node: Node, producers: dict[str, Node], lowerer: Lowerer) -> list[Node]:
    for pattern, build in _RULES:
        if pattern[0] != node.op:
            continue
        for found in _matches(graph, producers, pattern, node.result, {"nodes": ()}):
            is_same_rank = not graph.obstacle(found["x"]) and len(graph.dims(found["x"])) == len(
                graph.dims(node.result)
            )
            try:
                if is_same_rank and (whole := build(graph, node, found)):
                    return lowerer.lower(whole)
            except Unsupported:
                continue
    return []


def _matches(graph: Graph, producers: dict[str, Node], pattern: Pattern, value: str, found: Found) -> Iterator[Found]:
    if isinstance(pattern, str):
        if found.get(pattern, value) == value:
            yield found | {pattern: value}
    elif isinstance(pattern, float):
        if math.isclose(graph.scalar(value) or 0, pattern, rel_tol=1e-6):
            yield found
    elif (node := producers.get(value)) and node.op == pattern[0] and "0" in node.inputs:
        if isinstance(node.kernel, Operator) or graph.obstacle(value):
            return
        operands = [node.input(position) for position in range(len(pattern) - 1)]
        for order in (operands, operands[::-1])[: 1 + (node.op in ("Add", "Mul"))]:
            partial = [found | {"nodes": (*found["nodes"], node)}]
            for part, operand in zip(pattern[1:], order, strict=True):
                partial = [more for each in partial for more in _matches(graph, producers, part, operand, each)]
            yield from partial
