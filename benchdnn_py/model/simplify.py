"""Passes that need no knowledge of oneDNN. Each changes the graph and says what it changed."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.model.graph import Graph, LayerError, Node, View
from benchdnn_py.model.numpy_engine import declared, evaluate_node
from benchdnn_py.model.operator import Function, Operator, Spec

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
_SMALL_BYTES = 8192  # shapes and indices, from which other shapes follow
_MOST_GROWTH = 256 << 20  # bytes that folding one node may add


def infer_shapes(graph: Graph) -> Iterator[str]:
    """Also works out the small values that follow from shapes, whether or not they are folded."""
    for node in graph.nodes:
        if not isinstance(node.kernel, Function) or all(value in graph.known for value in node.writes):
            continue
        before = [graph.spec(value) for value in node.writes]
        if any(spec.dims is None for spec in before):
            graph.specs |= _inferred(graph, node, node.kernel)
        specs = [graph.spec(value) for value in node.writes]
        if all(spec.dims is not None and spec.nbytes <= _SMALL_BYTES for spec in specs):
            graph.known |= _evaluated(graph, node, _shape_only(graph, node) or graph.known)
        if specs != before:
            yield node.name


def _inferred(graph: Graph, node: Node, function: Function) -> dict[str, Spec]:
    values = node.inputs.values()
    try:
        specs = function.infer([graph.spec(value) for value in values], [graph.known.get(value) for value in values])
        found = {value: Spec(*spec) for value, spec in zip(node.outputs.values(), specs, strict=False) if value}
        if node.op == "Reshape" and found:
            source, result = graph.spec(node.input(0)), found[node.result]
            if None not in (source.dims, result.dims) and source.nbytes != result.nbytes:
                raise ValueError(f"cannot reshape {source.dims} to {result.dims}")
    except Exception as error:
        raise LayerError(node, error) from error
    return found


def _shape_only(graph: Graph, node: Node) -> dict[str, Array]:
    """A stand-in for the input of a node that reads only its shape."""
    dims, dtype = graph.spec(node.input(0))
    if node.op not in ("Shape", "Size") or dims is None:
        return {}
    return {node.input(0): np.broadcast_to(np.zeros((), dtype), dims)}


def _evaluated(graph: Graph, node: Node, values: Mapping[str, Array]) -> dict[str, Array]:
    """The node's outputs, if `values` settle them."""
    if not getattr(node.kernel, "constant", True) or not all(value in values for value in node.reads):
        return {}
    if isinstance(node.kernel, View):  # which stays a view, and costs no copy
        return evaluate_node(graph, node, values)
    outputs = evaluate_node(graph, node, values)
    if any(isinstance(each, list) or each is None for each in outputs.values()):  # a sequence, an empty optional
        return {}
    return {value: np.asarray(declared(graph, value, each)) for value, each in outputs.items()}


def fold_constants(graph: Graph) -> Iterator[str]:
    kept = []
    for node in graph.nodes:
        outputs = {value: graph.known[value] for value in node.writes if value in graph.known}
        growth = sum(graph.spec(v).nbytes for v in node.writes) - sum(graph.spec(v).nbytes for v in node.reads)
        if not outputs and growth <= _MOST_GROWTH:
            outputs = _evaluated(graph, node, graph.constants)
        for value, array in outputs.items():
            graph.define(value, array)
        if outputs:
            yield node.name
        else:
            kept.append(node)
    graph.nodes = kept


def remove_dead(graph: Graph) -> Iterator[str]:
    needed, kept = set(graph.outputs.values()), []
    for node in reversed(graph.nodes):
        if needed.isdisjoint(node.writes):
            yield node.name
        else:
            needed.update(node.reads)
            kept.append(node)
    graph.nodes = kept[::-1]
    for value in graph.constants.keys() - needed:
        del graph.constants[value], graph.known[value]


def remove_identities(graph: Graph) -> Iterator[str]:
    """Nodes that give back their input, or undo the node before them."""
    same: dict[str, str] = {}
    producers: dict[str, Node] = {}
    kept, uses = [], graph.uses()
    for node in graph.nodes:
        if not same.keys().isdisjoint(node.reads):
            node = node.but(inputs={arg: same.get(value, value) for arg, value in node.inputs.items()})
        is_single = not isinstance(node.kernel, Operator) and not any(uses[value] for value in node.writes[1:])
        if is_single and (original := _original(graph, node, producers.get(node.input(0)))):
            same[node.result] = original
            yield node.name
        else:
            kept.append(node)
            producers[node.result] = node
    graph.nodes, graph.outputs = kept, {name: same.get(value, value) for name, value in graph.outputs.items()}


def _original(graph: Graph, node: Node, before: Node | None) -> str:
    """The earlier value that the node's result equals, or nothing."""
    source, result = node.input(0), graph.spec(node.result)
    if node.op == "Identity" or (node.op == "Dropout" and (not node.input(2) or graph.scalar(node.input(2)) == 0)):
        return source
    if not source or result.dims is None or result.dtype is None:
        return ""
    if node.op in (*RESHAPES, "Cast", "CastLike", "Expand") and graph.spec(source) == result:
        return source
    if node.op == "Transpose" and permutation(graph, node) == tuple(range(len(result.dims))):
        return source
    if before is None or graph.spec(before.input(0)) != result:
        return ""
    if node.op == before.op == "Cast":
        middle = graph.spec(source).dtype
        is_lossless = middle is not None and middle.kind == result.dtype.kind and np.can_cast(result.dtype, middle)
        return before.input(0) if is_lossless else ""
    if node.op == before.op == "Transpose":
        undone = tuple(np.argsort(permutation(graph, before))) == permutation(graph, node)
        return before.input(0) if undone else ""
    return before.input(0) if node.op in RESHAPES and before.op in RESHAPES else ""


def permutation(graph: Graph, transpose: Node) -> tuple[int, ...]:
    return tuple(transpose.attributes.get("perm", reversed(range(len(graph.dims(transpose.result))))))
