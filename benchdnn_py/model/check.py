"""Runs a program layer by layer, and holds each against NumPy.

A layer's reference is given what the layers before it wrote, as it was when they wrote it. So errors do not add up and
need no allowance, while a reorder, a view or a reused buffer that spoils a value shows in the layer that reads it.
"""

from collections.abc import Callable, Mapping

import numpy as np

from benchdnn_py.check.compare import Tally
from benchdnn_py.check.verdict import check
from benchdnn_py.core.plan import Array, Region, Tensor
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.library import LibraryError
from benchdnn_py.model.builder import padded
from benchdnn_py.model.numpy_engine import call_reference, declared, evaluate_node
from benchdnn_py.model.program import Layer, Program
from benchdnn_py.reference.estimate import estimate
from benchdnn_py.reference.rounding import rounded


class _Written(dict[str, Array]):
    """The values so far. A view is worked out from the value that it shows."""

    def __init__(self, program: Program, inputs: Mapping[str, Array]) -> None:
        super().__init__({**program.graph.constants, **inputs})
        self._program = program

    def __missing__(self, value: str) -> Array:
        return evaluate_node(self._program.graph, self._program.schedule.views[value], self)[value]


class _Loaded:
    """A layer as an Executable. Its inputs are wherever the network left them."""

    forward = None

    def __init__(self, layer: Layer, execution: Execution) -> None:
        self.call: Callable[[], int] = execution.call
        self.damage, self._execution, self._layer = execution.damage, execution, layer

    def load(self, inputs: Mapping[str, Array]) -> None:
        pass

    def run(self) -> None:
        if self._layer.call():
            raise LibraryError("primitive_execute", f"layer {self._layer.node.name} did not run")

    def read(self, name: str, region: Region | None = None) -> Array:
        return self._execution.read(name, region)


def check_layers(program: Program, inputs: Mapping[str, Array]) -> list[Result]:
    """One verdict for each layer."""
    schedule, graph = program.schedule, program.graph
    program.load(inputs)
    written, results = _Written(program, inputs), []
    last_reader = {schedule.root(value): layer for layer in program.layers for value in layer.node.reads}
    kept = set(map(schedule.root, graph.outputs.values()))
    for layer in program.layers:
        node = layer.node
        values = {value: written[value] for value in node.reads}
        if layer.execution:
            given = {arg: values[value] for arg, value in node.inputs.items()}
            results.append(check(node.problem.plan(), _Loaded(layer, layer.execution), given))
        else:
            layer.call()
            results.append(_check_python(program, layer, values))
        for arg, value in node.outputs.items():
            if arg == "workspace":
                written[value] = np.empty(0)
            elif arg in layer.writes and node.op != "Reorder":
                written[value] = layer.writes[arg].read().astype(np.float32).reshape(graph.dims(value))
            elif value and arg not in layer.writes:
                written[value] = program.arrays[value]
        for root in set(map(schedule.root, node.reads)) - kept:
            if last_reader[root] is layer:
                del written[root]
    _check_outputs(program, written, results)
    return results


@np.errstate(all="ignore")
def _check_python(program: Program, layer: Layer, values: dict[str, Array]) -> Result:
    """A plug-in is held against its reference. A NumPy node is its own, so only its inputs can be at fault."""
    graph, node = program.graph, layer.node
    if not layer.writes:
        return Result("EXECUTED")
    if layer.step.runs_operator:
        for arg, buffer in layer.reads.items():
            value = node.inputs[arg]
            values[value] = rounded(values[value].astype(np.float32), buffer.layout.dt)
        expected = dict(zip(node.outputs.values(), call_reference(graph, node, values), strict=False))
    else:
        expected = evaluate_node(graph, node, values)
    tallies = []
    for arg, buffer in layer.writes.items():
        dims = padded(graph.dims(node.outputs[arg]), 1)
        tallies.append(Tally(Tensor("dst" if arg == "0" else f"dst{arg}", dims, buffer.layout.dt)))
        wanted = estimate(expected[node.outputs[arg]]).rearranged(lambda array, dims=dims: array.reshape(dims))  # type: ignore[misc]
        tallies[-1].add(buffer.read(), wanted, tuple(slice(0, size) for size in dims))
    result = Result("PASSED", errors=sum(t.errors for t in tallies), total=sum(t.tensor.size for t in tallies))
    if result.errors:
        result.status, result.reason = "FAILED", "wrong values"
        result.details = "\n".join(mismatch.text for tally in tallies for mismatch in tally.worst)
    elif not all(buffer.padding_is_zero for buffer in layer.writes.values()):
        result.status, result.reason = "FAILED", "the padding of an output is not zero"
    elif not layer.step.runs_operator:
        return Result("EXECUTED")
    return result


def _check_outputs(program: Program, written: Mapping[str, Array], results: list[Result]) -> None:
    """Outputs must still be, at the end, what was checked when they were written."""
    graph, found = program.graph, program.outputs()
    for name, value in graph.outputs.items():
        is_placed = value in program.schedule.results
        if is_placed and results and not np.array_equal(found[name], declared(graph, value, written[value]), True):
            results[-1].status, results[-1].reason = "FAILED", f"the output {name} changed after it was written"
