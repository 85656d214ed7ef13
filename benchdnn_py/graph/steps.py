"""What an operator lowers to: Problems of other drivers, joined by views of their tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array, Dims, Plan, Tensor
from benchdnn_py.dnnl.graph_types import LogicalTensor, Op
from benchdnn_py.drivers.binary import Binary
from benchdnn_py.syntax.descriptors import show_dims
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import choice

Move = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Value:
    """An operator's input, a step's output, a constant, or a view of one of those."""

    dims: Dims
    source: Value | None = None
    move: Move | None = None  # from the source's elements to its own
    undo: Move | None = None  # and back, where that is possible
    constant: Callable[[], Any] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.dims)

    def reshaped(self, dims: Dims) -> Value:
        if math.prod(dims) != self.size or min(dims, default=0) < 0:
            raise UsageError(f"{shown(self.dims)} does not fit the shape {shown(dims)}")
        return (
            self if dims == self.dims else Value(dims, self, lambda a: a.reshape(dims), lambda a: a.reshape(self.dims))
        )

    def transposed(self, order: Dims) -> Value:
        dims = tuple(self.dims[axis] for axis in order)
        return Value(dims, self, lambda a: a.transpose(order), lambda a: a.transpose(np.argsort(order)))

    def untransposed(self, order: Dims) -> Value:
        return self.transposed(tuple(map(order.index, range(len(order)))))

    def padded(self, rank: int) -> Value:
        """With leading ones up to `rank`."""
        return self.reshaped((1,) * (rank - len(self.dims)) + self.dims)

    def along(self, axis: int, rank: int) -> Value:
        """As a vector that broadcasts along `axis`."""
        return self.reshaped(tuple(self.size if each == axis else 1 for each in range(rank)))

    def broadcast(self, dims: Dims) -> Value:
        if common_dims(self.dims, dims) != dims:
            raise UsageError(f"{shown(self.dims)} does not broadcast to {shown(dims)}")
        return self if dims == self.dims else Value(dims, self, lambda a: np.broadcast_to(a, dims))


def constant(*numbers: float) -> Value:
    return Value((len(numbers),), constant=lambda: numbers)


def shown(dims: Dims) -> str:
    return show_dims(dims) or "a scalar"


def common_dims(left: Dims, right: Dims) -> Dims:
    """By NumPy's rule of broadcasting."""
    rank = max(len(left), len(right))
    pairs = list(zip((1,) * (rank - len(left)) + left, (1,) * (rank - len(right)) + right, strict=True))
    if any(a != b and 1 not in (a, b) for a, b in pairs):
        raise UsageError(f"{shown(left)} and {shown(right)} do not broadcast")
    return tuple(b if a == 1 else a for a, b in pairs)


class Step(NamedTuple):
    problem: Any  # a Problem, whose fields depend on its driver
    plan: Plan
    inputs: dict[str, Value]  # by the plan's tensor names, and with their dims
    outputs: dict[str, Value]


class Lowering:
    """One operator's attributes and inputs, and the steps that it has been lowered to."""

    def __init__(self, op: Op, inputs: list[LogicalTensor], outputs: list[LogicalTensor]) -> None:
        self.op, self.written = op, outputs
        self.attributes = dict(op.attributes)  # a lowering brings those that follow from shapes up to date
        self.inputs = [Value(tensor.shape) for tensor in inputs]
        self.outputs: list[Value] = []
        self.steps: list[Step] = []

    @property
    def telling(self) -> float:
        """The share of an output that should be informative. Parameters can make it constant."""
        if self.op.kind == "GenIndex" and self.inputs[0].dims[self.get("axis")] == 1:
            return 0
        return min((step.plan.writes[0].telling for step in self.steps), default=Tensor._field_defaults["telling"])

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute. With no default it is required."""
        if (value := self.attributes.get(name, default)) is None:
            raise UsageError(f"the attribute {name} is missing")
        return value

    def word(self, name: str, default: str, *others: str) -> str:
        try:
            word = choice(default, *others).parse(self.get(name, default))
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None
        if name in self.attributes:
            self.attributes[name] = word  # the library minds the letter case
        return word

    def vector(self, name: str, length: int, default: int | None = None, lowest: float = -math.inf) -> Dims:
        values: Dims = self.get(name) if default is None else self.get(name, ()) or (default,) * length
        if len(values) < length or min(values[:length], default=lowest) < lowest:
            least = f" of at least {lowest}" if lowest > -math.inf else ""
            raise UsageError(f"{name} needs {length} numbers{least}, not {show_dims(values) or 'none'}")
        return values[:length]

    def axis(self, name: str, rank: int, default: int | None = None) -> int:
        return self.axes(name, rank, (self.get(name, default),))[0]

    def axes(self, name: str, rank: int, numbers: Dims) -> Dims:
        if not all(-rank <= number < rank for number in numbers) or len({n % rank for n in numbers}) < len(numbers):
            raise UsageError(f"{name} {show_dims(numbers)} does not fit a tensor of {rank} dimensions")
        return tuple(number % rank for number in numbers)

    def data_order(self, value: Value, ranks: range) -> Dims:
        """The axes of `value` in the order batch, channels, space."""
        if (rank := len(value.dims)) not in ranks:
            raise UsageError(f"it takes {ranks[0]} to {ranks[-1]} dimensions, not {shown(value.dims)}")
        is_last = self.word("data_format", "NXC", "NCX") == "NXC"
        return (0, rank - 1, *range(1, rank - 1)) if is_last and rank > 1 else tuple(range(rank))

    def run(self, problem: Problem, **inputs: Value) -> list[Value]:
        """The outputs of one more step, in the order of its plan's."""
        plan = problem.plan()
        fitted = {}
        for tensor in (*plan.reads, *plan.recalls):
            given = inputs[tensor.name]
            if [size for size in given.dims if size != 1] != [size for size in tensor.dims if size != 1]:
                raise UsageError(f"its {tensor.name} would be {shown(tensor.dims)}, but is {shown(given.dims)}")
            fitted[tensor.name] = given.reshaped(tensor.dims)
        self.steps.append(Step(problem, plan, fitted, {tensor.name: Value(tensor.dims) for tensor in plan.writes}))
        return list(self.steps[-1].outputs.values())

    def binary(self, alg: str, left: Value, right: Value, **condition: Value) -> Value:
        dims = common_dims(left.dims, right.dims)
        left, right = (each.padded(max(len(dims), 1)) for each in (left, right))
        return self.run(Binary(shape=(left.dims, right.dims), alg=alg), src=left, src1=right, **condition)[0].reshaped(
            dims
        )
