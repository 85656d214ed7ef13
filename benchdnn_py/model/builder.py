"""Appends the drivers' problems to a graph. Layouts are left open: they are the library's to negotiate."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from benchdnn_py.core.plan import Dims
from benchdnn_py.drivers.binary import Binary
from benchdnn_py.drivers.eltwise import Eltwise
from benchdnn_py.drivers.matmul import Matmul
from benchdnn_py.drivers.reduction import Reduction
from benchdnn_py.model.graph import Graph, Node, View
from benchdnn_py.syntax.matrices import Matrices
from benchdnn_py.syntax.problem import Problem

COMMUTATIVE = ("add", "mul", "max", "min")


def padded(dims: Dims, rank: int) -> Dims:
    """`dims` with leading ones, as broadcasting reads them. A scalar is one element."""
    return (1,) * (max(rank, 1) - len(dims)) + dims


class Builder:
    """Each method adds nodes and gives the value of the last."""

    def __init__(self, graph: Graph, dt: str, *, training: bool = False) -> None:
        self.graph, self.dt, self.training = graph, dt, training
        self.forward = "FWD_D" if training else "FWD_I"
        self.nodes: list[Node] = []
        self._name = self._op = ""

    def begin(self, name: str, op: str) -> None:
        """The nodes that follow stand for this layer."""
        self.nodes, self._name, self._op = [], name, op

    def add(self, kernel: Problem | View, inputs: Mapping[str, str], outputs: Mapping[str, Dims]) -> list[str]:
        name = f"{self._name}:{len(self.nodes) + 1}" if self.nodes else self._name
        values = {arg: self.graph.new_value(f"{name}:{arg}", dims) for arg, dims in outputs.items()}
        self.nodes.append(Node(name, self._op, kernel, {arg: value for arg, value in inputs.items() if value}, values))
        return list(values.values())

    def reshaped(self, source: str, dims: Dims) -> str:
        return self.add(View(), {"src": source}, {"dst": dims})[0]

    def view(self, source: str, dims: Dims) -> str:
        """`source` itself if it has these dims."""
        return source if self.graph.dims(source) == dims else self.reshaped(source, dims)

    def transposed(self, source: str, permutation: Dims | None = None) -> str:
        """By default the last two axes change places."""
        dims = self.graph.dims(source)
        if permutation is None:
            permutation = (*range(len(dims) - 2), len(dims) - 1, len(dims) - 2)
        return self.add(View(permutation), {"src": source}, {"dst": tuple(dims[axis] for axis in permutation)})[0]

    def eltwise(self, alg: str, source: str, alpha: float = 0, beta: float = 0) -> str:
        dims = self.graph.dims(source)
        problem = Eltwise(
            shape=padded(dims, 1), dir=self.forward, dt=self.dt, alg=alg, alpha=as_f32(alpha), beta=as_f32(beta)
        )
        return self.add(problem, {"src": source}, {"dst": dims})[0]

    def binary(self, alg: str, left: str, right: str) -> str:
        graph = self.graph
        dims = np.broadcast_shapes(graph.dims(left), graph.dims(right))
        if alg == "sub" and left in graph.constants and dims == graph.dims(right) and (one := graph.scalar(left)):
            return self.eltwise("linear", right, -1, one)
        # Kernels broadcast only the second operand, and only a computed one can be overwritten.
        if alg in COMMUTATIVE:
            left, right = sorted((left, right), key=lambda value: (-graph.size(value), value in graph.constants))
        shapes = padded(graph.dims(left), len(dims)), padded(graph.dims(right), len(dims))
        types = self.dt, "f32" if right in graph.constants else self.dt
        problem = Binary(shape=shapes, alg=alg, sdt=types, ddt=self.dt)
        return self.add(problem, {"src": left, "src1": right}, {"dst": dims})[0]

    def scaled(self, source: str, factor: float) -> str:
        return source if factor == 1 else self.binary("mul", source, self.graph.new_constant(self._name, factor))

    def matmul(self, left: str, right: str, bias: str = "") -> str:
        """NumPy's matmul. A bias has one element a column."""
        src, wei = self.graph.dims(left), self.graph.dims(right)
        dims = (*np.broadcast_shapes(src[:-2], wei[:-2]), *src[-2:-1], *wei[1:][-1:])
        wei = wei if len(wei) > 1 else (*wei, 1)
        if len(wei) == 2:  # one tall product beats a batch of them
            src = (math.prod(src[:-1]), src[-1])
        rank = max(len(src), len(wei))
        shape = Matrices(padded(src, rank), padded(wei, rank))
        problem = Matmul(shape=shape, dt=(self.dt,) * 3, bia_dt="f32" if bias else "undef")
        return self.add(problem, {"src": left, "wei": right, "bia": bias}, {"dst": dims})[0]

    def reduced(self, alg: str, source: str, dims: Dims, axes: Sequence[int]) -> str:
        """`source`, read as `dims`, with `axes` reduced to size 1."""
        kept = tuple(1 if axis in axes else size for axis, size in enumerate(dims))
        if kept == dims:
            return self.view(source, dims)
        # Only the last axes have a fast kernel, so they go first and leave little for the reference one.
        tail = max((axis + 1 for axis, size in enumerate(kept) if size > 1), default=0)
        stages = list(dict.fromkeys((dims, (*dims[:tail], *kept[tail:]), kept)))
        for shape in pairwise(stages):
            sdt, ddt = (self.dt if each in (dims, kept) else "f32" for each in shape)
            source = self.add(Reduction(shape=shape, alg=alg, sdt=sdt, ddt=ddt), {"src": source}, {"dst": shape[1]})[0]
        return source


def as_f32(number: Any) -> float:
    """The shortest decimal that is the same f32, so that repro lines stay readable."""
    limit = float(np.finfo(np.float32).max)
    return float(str(np.float32(min(max(number, -limit), limit))))
