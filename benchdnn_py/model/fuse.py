"""Passes that merge a problem into the one before it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchdnn_py.core import attr
from benchdnn_py.core.plan import Dims
from benchdnn_py.model.builder import COMMUTATIVE, as_f32
from benchdnn_py.model.graph import Graph, Node

Merge = Callable[[Graph, Node, Node, str], Node | None]  # the head, the node after it, and the argument between them

_MOST_POST_OPS = 32
_TAKES_ELTWISE = ("conv", "deconv", "matmul", "binary", "pool")
_TAKES_BINARY = ("conv", "deconv", "matmul", "binary", "eltwise")
_FILTERS = ("conv", "deconv")


def fold_batch_norms(graph: Graph) -> Iterator[str]:
    return _merge_pairs(graph, _with_batch_norm)


def fuse_biases(graph: Graph) -> Iterator[str]:
    return _merge_pairs(graph, _with_bias)


def fuse_post_ops(graph: Graph) -> Iterator[str]:
    return _merge_pairs(graph, _with_post_op)


def pool_before_relu(graph: Graph) -> Iterator[str]:
    """A maximum commutes with ReLU, which then has fewer elements to see, and can be the pooling's post-op."""
    producers, uses = graph.producers(), graph.uses()
    swapped: dict[Node, list[Node]] = {}
    for node in graph.nodes:
        pool: Any = node.kernel
        if node.driver != "pool" or pool.alg != "max" or pool.attr.post_ops or "src" not in node.inputs:
            continue
        first = producers.get(node.inputs["src"])
        if "dst" not in node.outputs or not first or uses[first.result] > 1 or not _is_plain_relu(first):
            continue
        before = producers.get(first.inputs["src"])
        if before and uses[before.result] == 1 and before.driver in (*_TAKES_ELTWISE, "bnorm"):
            continue  # it costs nothing where it is
        dims = graph.dims(node.result)
        pooled = graph.new_value(f"{node.name}:dst", dims)
        relu = first.with_options(shape=dims).but(inputs={"src": pooled}, outputs={"dst": node.result})
        swapped |= {first: [], node: [node.but(inputs=first.inputs, outputs={**node.outputs, "dst": pooled}), relu]}
        yield f"{first.name} after {node.name}"
    graph.nodes = [each for node in graph.nodes for each in swapped.get(node, [node])]


def _is_plain_relu(node: Node) -> bool:
    relu: Any = node.kernel
    return node.driver == "eltwise" and (relu.alg, relu.alpha, relu.attr.post_ops) == ("relu", 0, ())


def _merge_pairs(graph: Graph, merge: Merge) -> Iterator[str]:
    """The merged node stands where the second did, so that all its operands are ready."""
    uses, nodes = graph.uses(), list[Node | None]()
    heads: dict[str, int] = {}  # a forward result that is read once -> the position of its node
    for node in graph.nodes:
        candidates = [(heads[node.inputs[arg]], arg) for arg in ("src", "src1") if node.inputs.get(arg) in heads]
        is_mergeable = node.driver and "dst" in node.outputs and not node.problem.attr.post_ops
        for position, arg in sorted(candidates, reverse=True) if is_mergeable else ():
            head = nodes[position]
            assert head
            if graph.size(head.result) == graph.size(node.result) and (merged := merge(graph, head, node, arg)):
                yield f"{node.name} into {head.name}"
                nodes[position] = None
                node = merged.but(op=f"{head.op}+{node.op}", outputs={**head.outputs, "dst": node.result})
                break
        if node.driver and "dst" in node.outputs and uses[node.result] == 1:
            heads[node.result] = len(nodes)
        nodes.append(node)
    graph.nodes = [node for node in nodes if node]


def _with_batch_norm(graph: Graph, head: Node, node: Node, arg: str) -> Node | None:
    if node.driver != "bnorm" or head.driver != "conv" or head.problem.attr.post_ops:
        return None
    parameters = {arg: value for each in (head, node) for arg, value in each.inputs.items() if arg != "src"}
    if not all(value in graph.constants for value in parameters.values()):
        return None
    arrays = {arg: graph.constants[value].astype(np.float32, copy=False) for arg, value in parameters.items()}
    factor = arrays["scale"] / np.sqrt(arrays["variance"] + np.float32(node.problem.shape.eps))
    weights = arrays["wei"].reshape(len(factor), -1) * factor[:, None]
    bias = (np.ravel(arrays.get("bia", 0)) - arrays["mean"]) * factor + arrays["shift"]
    folded = {
        "wei": graph.new_constant(f"{head.name}:wei", weights.reshape(arrays["wei"].shape)),
        "bia": graph.new_constant(f"{head.name}:bia", bias),
    }
    return head.with_options(bia_dt="f32").but(inputs={**head.inputs, **folded})


def _with_bias(graph: Graph, head: Node, node: Node, arg: str) -> Node | None:
    takes_bias = head.driver in _FILTERS or (head.driver == "matmul" and len(head.problem.shape.wei) == 2)
    if not takes_bias or "bia" in head.inputs or head.problem.attr.post_ops:
        return None
    operand = _operand(head, node, arg)
    if not operand or operand[:2] != ("add", "per_oc") or operand[2] not in graph.constants:
        return None
    return head.with_options(bia_dt="f32").but(inputs={**head.inputs, "bia": operand[2]})


def _with_post_op(graph: Graph, head: Node, node: Node, arg: str) -> Node | None:
    problem: Any = node.kernel
    earlier, inputs = head.problem.attr.post_ops, dict(head.inputs)
    op: attr.PostOp
    if head.driver == "bnorm":  # its one post-op, and only where no workspace is needed for it
        if earlier or not _is_plain_relu(node) or problem.dir != "FWD_I":
            return None
        op = attr.Eltwise("relu")
    elif node.driver == "eltwise" and head.driver in _TAKES_ELTWISE:
        op = attr.Eltwise(problem.alg, problem.alpha, problem.beta)
    elif head.driver in _TAKES_BINARY and (operand := _operand(head, node, arg)):
        alg, policy, value = operand
        linear = _as_linear(alg, graph.scalar(value)) if head.driver in _TAKES_ELTWISE else None
        op = linear or attr.Binary(alg, "f32" if value in graph.constants else problem.ddt, policy)
        inputs |= {} if linear else {f"post_op{len(earlier)}:src1": value}
    else:
        return None
    if len(earlier) == _MOST_POST_OPS:
        return None
    return head.with_options(attr=head.problem.attr._replace(post_ops=(*earlier, op))).but(inputs=inputs)


def _as_linear(alg: str, number: float | None) -> attr.Eltwise | None:
    if number is None or not 2**-100 < abs(number) < 2**100:
        return None
    line = {"add": (1, number), "sub": (1, -number), "mul": (number, 0), "div": (1 / number, 0)}.get(alg)
    return line and attr.Eltwise("linear", *map(as_f32, line))


def _operand(head: Node, node: Node, arg: str) -> tuple[str, str, str] | None:
    """The operation, policy and value of a binary node's other operand, if fast kernels take it as a post-op."""
    binary: Any = node.kernel
    if node.driver != "binary" or (arg == "src1" and binary.alg not in COMMUTATIVE):
        return None
    (own, other), value = binary.shape[:: 1 if arg == "src" else -1], node.inputs["src1" if arg == "src" else "src"]
    is_per_channel = _is_along_channels(own, other, head.problem.plan().writes[0].dims)
    policy = "per_oc" if is_per_channel else "common" if math.prod(other) == 1 else "per_tensor" if own == other else ""
    return (binary.alg, policy, value) if policy else None


def _is_along_channels(whole: Dims, operand: Dims, dst: Dims) -> bool:
    """Whether `operand` varies along the one axis of `whole` that is the second when `whole` is read as `dst`."""
    axes = [axis for axis, size in enumerate(operand) if size > 1]
    if len(axes) != 1 or len(dst) < 2:
        return False
    return (whole[axes[0]], math.prod(whole[axes[0] + 1 :])) == (dst[1], math.prod(dst[2:]))
