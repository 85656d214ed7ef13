"""A schedule bound to memory, with its weights packed: ready to run any number of times."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.layout import Layout
from benchdnn_py.dnnl.library import LibraryError
from benchdnn_py.dnnl.primitive import Primitive, Slot
from benchdnn_py.model.arena import allocate
from benchdnn_py.model.graph import LayerError
from benchdnn_py.model.numpy_engine import declared, evaluate_node
from benchdnn_py.model.operator import Operator
from benchdnn_py.model.placement import Placed
from benchdnn_py.model.schedule import Schedule, Step


class Layer:
    """A step and its memory. `call` gives a status of the library, or nothing."""

    def __init__(self, step: Step, reads: dict[str, Buffer], writes: dict[str, Buffer]) -> None:
        self.step, self.node, self.reads, self.writes = step, step.node, reads, writes
        self.execution: Execution | None = None
        self.call: Callable[[], int | None]


class Program:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.graph, self._library = schedule, schedule.graph, schedule.library
        arena = allocate(schedule.arena_bytes)
        self._bytes = {storage: arena[storage.offset :] for storage in schedule.intermediates}
        self._bytes |= {placed.storage: allocate(placed.storage.nbytes) for placed in schedule.given.values()}
        self._packed: dict[tuple[str, Layout], Buffer] = {}
        self._given = {value: self._buffer(placed) for value, placed in schedule.given.items()}
        self._results = {value: self._buffer(placed) for value, placed in schedule.results.items()}
        self.arrays: dict[str, Array] = {}  # the values on the NumPy side
        self._kept = {*self.graph.inputs, *self.graph.outputs.values()}
        self._last_reader = {value: step for step in schedule.steps for value in step.node.reads}
        self.layers = [self._layer(step) for step in schedule.steps]
        self._library.set_threads(schedule.policy.threads)
        self._calls = [layer.call for layer in self.layers]
        self._store(self.graph.constants)

    def load(self, inputs: Mapping[str, Array]) -> None:
        self.arrays = dict(inputs)
        self._store(inputs)

    def run(self) -> None:
        for call in self._calls:
            if status := call():
                raise LibraryError("primitive_execute", self._library.name_of("status", status))

    def outputs(self) -> dict[str, Array]:
        """Views of the program's memory, good until it runs again."""
        values = ChainMap(self._read(self._results), self.arrays, self.graph.constants)
        return {name: declared(self.graph, value, values[value]) for name, value in self.graph.outputs.items()}

    def _store(self, values: Mapping[str, Array]) -> None:
        for value in self._given.keys() & values.keys():
            self._given[value].write(values[value].reshape(self._given[value].layout.dims))

    def _read(self, buffers: Mapping[str, Buffer]) -> dict[str, Array]:
        return {value: buffer.view().reshape(self.graph.dims(value)) for value, buffer in buffers.items()}

    def _buffer(self, placed: Placed) -> Buffer:
        return Buffer(self._library, *placed.slot, within=self._bytes[placed.storage])

    def _layer(self, step: Step) -> Layer:
        reads, writes = ({arg: self._buffer(p) for arg, p in side.items()} for side in (step.reads, step.writes))
        layer = Layer(step, reads, writes)
        if step.primitive:
            layer.execution = self._execution(layer, step.primitive)
            layer.call = layer.execution.call
        else:
            layer.call = self._operator_call(layer) if step.runs_operator else self._numpy_call(layer)
        if step.threads != self.schedule.policy.threads:
            layer.call = partial(self._with_threads, layer.call, step.threads)
        return layer

    def _execution(self, layer: Layer, primitive: Primitive) -> Execution:
        constants = {
            arg: self._pack(value, primitive.slots[arg])
            for arg, value in layer.node.inputs.items()
            if arg in primitive.slots and arg not in layer.reads
        }
        self._library.set_threads(layer.step.threads)
        primitive.descriptor.plan.forward = None  # the network has its own forward pass
        return Execution(primitive, constants | layer.reads | layer.writes)

    def _pack(self, value: str, slot: Slot) -> Buffer:
        key = value, slot.layout
        if key not in self._packed:
            self._packed[key] = Buffer(self._library, *slot)
            self._packed[key].write(self.graph.constants[value].reshape(slot.layout.dims))
        return self._packed[key]

    def _with_threads(self, call: Callable[[], int | None], threads: int) -> int | None:
        self._library.set_threads(threads)
        try:
            return call()
        finally:
            self._library.set_threads(self.schedule.policy.threads)

    def _numpy_call(self, layer: Layer) -> Callable[[], None]:
        node, graph = layer.node, self.graph
        inputs = self._read({node.inputs[arg]: buffer for arg, buffer in layer.reads.items()})
        outputs = self._read({node.outputs[arg]: buffer for arg, buffer in layer.writes.items()})
        is_all_placed = len(outputs) == len(node.writes)

        def call() -> None:
            # What stays on the NumPy side may be a view of an input, whose memory is soon reused.
            own = inputs if is_all_placed else {value: array.copy() for value, array in inputs.items()}
            for value, array in evaluate_node(graph, node, ChainMap(own, self.arrays, graph.constants)).items():
                if value in outputs:
                    outputs[value][...] = array
                else:
                    self.arrays[value] = array
            self._release(layer)

        return call

    def _operator_call(self, layer: Layer) -> Callable[[], None]:
        node, operator = layer.node, layer.node.kernel
        assert isinstance(operator, Operator)
        views: dict[str, Any] = {arg: buffer.view() for arg, buffer in layer.reads.items()}
        outputs = [layer.writes[arg].view() if value else np.empty(0) for arg, value in node.outputs.items()]

        def call() -> None:
            arrays = ChainMap(self.arrays, self.graph.constants)
            try:
                operator.run([views.get(arg, arrays.get(value)) for arg, value in node.inputs.items()], outputs)
            except Exception as error:
                raise LayerError(node, error) from error
            self._release(layer)

        return call

    def _release(self, layer: Layer) -> None:
        for value in layer.node.reads:
            if self._last_reader[value] is layer.step and value not in self._kept:
                self.arrays.pop(value, None)
