"""Evaluates a graph with the drivers' references. Plain arrays go in and come out, and oneDNN has no part in it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchdnn_py.check.expected import Expected
from benchdnn_py.check.fill import generate
from benchdnn_py.core import parallel
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array, Plan, Region
from benchdnn_py.model.graph import Graph, LayerError, Node, View
from benchdnn_py.model.operator import Function
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.reference.rounding import rounded


def evaluate(graph: Graph, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The graph's outputs by name."""
    values, uses = graph.constants | fitted(graph, inputs), graph.uses()
    for node in graph.nodes:
        values |= evaluate_node(graph, node, values)
        for value in node.reads:
            uses[value] -= 1
            if not uses[value]:
                del values[value]
    return {name: declared(graph, value, values[value]) for name, value in graph.outputs.items()}


def fitted(graph: Graph, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """`inputs` in the graph's types. Raises UsageError if they are not the graph's."""
    if set(inputs) != set(graph.inputs):
        raise UsageError(f"the inputs are {', '.join(graph.inputs)}; got {', '.join(inputs) or 'none'}")
    arrays = {}
    for name, given in inputs.items():
        array, (dims, dtype) = np.asarray(given), graph.spec(name)
        if array.shape != dims:
            raise UsageError(f"the input {name} must have the shape {dims}, not {array.shape}")
        if array.dtype.kind == "f" and dtype is not None and dtype.kind in "iub":
            raise UsageError(f"the input {name} must be {dtype.name}, not {array.dtype.name}")
        arrays[name] = array.astype(dtype, copy=False)
    return arrays


def declared(graph: Graph, value: str, array: Any) -> Any:
    """`array` in the type that the graph gives `value`. Problems compute every floating-point type as f32."""
    dtype = graph.spec(value).dtype
    return array if dtype is None else np.asarray(array, dtype, order="C")


def evaluate_node(graph: Graph, node: Node, values: Mapping[str, Array]) -> dict[str, Array]:
    """What one node writes, by value."""
    kernel = node.kernel
    if isinstance(kernel, View):
        source = values[node.inputs["src"]]
        seen = source.transpose(kernel.permutation) if kernel.permutation else source
        return {node.result: seen.reshape(graph.dims(node.result))}
    if isinstance(kernel, Function):
        found = zip(node.outputs.values(), call_reference(graph, node, values), strict=False)
        return {value: each.value if isinstance(each, Estimate) else each for value, each in found if value}
    outputs = evaluate_plan(
        kernel.plan(), {arg: values[value] for arg, value in node.inputs.items() if value in values}
    )
    return {
        value: outputs[arg].reshape(graph.dims(value)) if arg in outputs else np.empty(0)  # NumPy needs no workspace
        for arg, value in node.outputs.items()
    }


@np.errstate(all="ignore")
def call_reference(graph: Graph, node: Node, values: Mapping[str, Array]) -> list[Any]:
    """The arrays or Estimates that a Function gives. Raises LayerError if it fails or breaks its own word."""
    assert isinstance(node.kernel, Function)
    inputs = [declared(graph, value, values[value]) if value else None for value in node.inputs.values()]
    try:
        outputs = list(node.kernel.reference(*inputs))
        for position, value in enumerate(node.outputs.values()):
            if value and (dims := graph.spec(value).dims) is not None:
                output = outputs[position]
                if (shape := np.shape(output.value if isinstance(output, Estimate) else output)) != dims:
                    raise ValueError(f"it gave the shape {shape} where {dims} was inferred")
    except MemoryError:
        raise
    except Exception as error:
        raise LayerError(node, error) from error
    return outputs


def evaluate_plan(plan: Plan, given: Mapping[str, Array]) -> dict[str, Array]:
    """What a primitive stores for these inputs: f32 arrays by tensor name, rounded to the tensor's type."""
    expected = Expected(plan, generate(plan, given))
    outputs = {}
    for tensor in plan.writes:
        dims = tensor.shape or tensor.dims
        order = tensor.order if tensor.order and not tensor.shape else tuple(range(len(dims)))
        outputs[tensor.name] = np.zeros([dims[axis] for axis in order], np.float32).transpose(np.argsort(order))

    @np.errstate(all="ignore")
    def compute(region: Region) -> dict[str, Array]:
        block = expected.block(region)
        for tensor in plan.writes:
            if not tensor.whole:
                outputs[tensor.name][expected.part(tensor, region)] = block[tensor.name].value
        return {tensor.name: block[tensor.name].value for tensor in plan.writes if tensor.whole}

    for terms in parallel.each(compute, expected.regions):
        for name, term in terms.items():
            outputs[name] += term
    return {tensor.name: rounded(outputs[tensor.name], tensor.dt).reshape(tensor.dims) for tensor in plan.writes}
