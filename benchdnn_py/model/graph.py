"""A network as plain data, whichever file it came from."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.model.operator import Function, Spec
from benchdnn_py.syntax.descriptors import MAX_RANK
from benchdnn_py.syntax.problem import Problem

F32 = np.dtype(np.float32)
_FLOATS = ("float32", "float16", "bfloat16")


class LayerError(Exception):
    """Python code of a node failed."""

    def __init__(self, node: Node, error: Exception) -> None:
        super().__init__(f"layer {node.name} ({node.op}): {type(error).__name__}: {' '.join(str(error).split())}")


class View(NamedTuple):
    """The same elements under other dims: with the axes permuted, or else read in row-major order."""

    permutation: Dims | None = None


@dataclass(frozen=True, eq=False)
class Node:
    """Arguments map to the names of values.

    A Problem's arguments are the tensors of its plan, and a value with other dims is reshaped to fit. A View's are
    src and dst. A Function's are in order, with an empty name for one that is omitted.
    """

    name: str
    op: str
    kernel: Problem | View | Function
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    reason: str = ""  # why it is not a Problem

    @property
    def reads(self) -> list[str]:
        return [value for value in self.inputs.values() if value]

    @property
    def writes(self) -> list[str]:
        return [value for value in self.outputs.values() if value]

    @property
    def result(self) -> str:
        return next(iter(self.outputs.values()))

    @property
    def driver(self) -> str:
        """Empty unless the kernel is a Problem."""
        return self.kernel.driver if isinstance(self.kernel, Problem) else ""

    @property
    def problem(self) -> Any:
        """The kernel of a node that has a driver. Which fields it has depends on that driver."""
        assert self.driver
        return self.kernel

    def with_options(self, **changes: Any) -> Node:
        return self.but(kernel=dataclasses.replace(self.problem, **changes))

    def input(self, position: int) -> str:
        return self.inputs.get(str(position), "")

    def but(self, **changes: Any) -> Node:
        return dataclasses.replace(self, **changes)


def positional(values: Iterable[str]) -> dict[str, str]:
    return {str(position): value for position, value in enumerate(values)}


@dataclass
class Graph:
    nodes: list[Node]  # each after those that it reads from
    inputs: list[str]
    outputs: dict[str, str]  # the name that users see -> the value
    specs: dict[str, Spec] = field(default_factory=dict)
    constants: dict[str, Array] = field(default_factory=dict)
    known: dict[str, Array] = field(default_factory=dict)  # the constants, and small values that follow from shapes

    def copy(self) -> Graph:
        return Graph(*(getattr(self, each.name).copy() for each in dataclasses.fields(self)))

    def spec(self, value: str) -> Spec:
        return self.specs.get(value, Spec())

    def dims(self, value: str) -> Dims:
        dims = self.specs[value].dims
        assert dims is not None
        return dims

    def size(self, value: str) -> int:
        return math.prod(self.dims(value))

    def obstacle(self, value: str) -> str:
        """What keeps a value out of the library's memory, or nothing."""
        dims, dtype = self.spec(value)
        if dims is None or dtype is None:
            return "a shape is not known before the run"
        if dtype.name not in _FLOATS:
            return f"it works on {dtype.name}"
        if 0 in dims:
            return "a tensor is empty"
        return f"a tensor has over {MAX_RANK} dimensions" if len(dims) > MAX_RANK else ""

    def define(self, value: str, array: Array) -> str:
        """Makes `value` a constant."""
        self.constants[value] = self.known[value] = array
        self.specs[value] = Spec.of(array)
        return value

    def new_value(self, stem: str, dims: Dims) -> str:
        name = stem
        while name in self.specs:
            name = f"{stem}.{len(self.specs)}" if name == stem else name + "'"
        self.specs[name] = Spec(dims, F32)
        return name

    def new_constant(self, stem: str, values: Any) -> str:
        array = np.asarray(values, F32)
        return self.define(self.new_value(stem, array.shape), array)

    def scalar(self, value: str) -> float | None:
        """The number that a value always is, if it is one."""
        array = self.known.get(value)
        return None if array is None or array.size != 1 else float(array.reshape(()))

    def producers(self) -> dict[str, Node]:
        return {value: node for node in self.nodes for value in node.writes}

    def uses(self) -> Counter[str]:
        return Counter([*self.outputs.values(), *(value for node in self.nodes for value in node.reads)])


class Source(NamedTuple):
    """A file as imported. The graph's inputs have no specs yet."""

    graph: Graph
    inputs: dict[str, tuple[tuple[int | str, ...], np.dtype[Any]]]  # a dynamic dimension is its name
    opset: int
    missing: dict[str, str]  # operator -> why nothing can run it
    warnings: list[str]
