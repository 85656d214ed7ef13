"""A model file, ready to run on either engine with plain arrays in and out."""

from collections.abc import Iterator, Mapping
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from benchdnn_py.core.errors import UsageError, advice
from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.dnnl.library import Library
from benchdnn_py.model import numpy_engine, onnx_file
from benchdnn_py.model.budget import Pieces, within_budget
from benchdnn_py.model.graph import Graph
from benchdnn_py.model.options import DT, ENGINES, PASS
from benchdnn_py.model.pipeline import Variant, lowered
from benchdnn_py.model.schedule import Policy


@cache
def _library() -> Library:
    return Library()


class Network:
    """An ONNX model in this process, on the wheel's library. Each shape of input is compiled once, when first seen."""

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        dt: str = "f32",
        backward: bool = False,
        skip_passes: tuple[str, ...] = (),
        memory_budget: int | None = None,
    ) -> None:
        try:
            self._source = onnx_file.read(Path(path))
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        self._variant = Variant(dt=DT.parse(dt), training=backward, skipped=tuple(map(PASS.parse, skip_passes)))
        self._budget = memory_budget
        self._graphs: dict[Variant, Graph] = {}
        self._programs: dict[Variant, Pieces] = {}

    def graph(self, batch: int = 0, **sizes: int) -> Graph:
        """After the passes. Raises Skip if nothing can run some node."""
        return self._graph(self._variant._replace(batch=batch, sizes=tuple(sizes.items())))

    def run(self, inputs: Mapping[str, Array], engine: str = "onednn") -> dict[str, Array]:
        """The outputs by name. The sizes of dynamic dimensions are those of `inputs`."""
        if engine not in ENGINES:
            raise UsageError(f"there is no engine {engine!r}; {advice(engine, ENGINES)}")
        graph = self._graph(self._variant_for(inputs))
        if engine == "numpy":
            return numpy_engine.evaluate(graph, inputs)
        arrays = numpy_engine.fitted(graph, inputs)
        return self.compiled(arrays).run(arrays)

    def compiled(self, inputs: Mapping[str, Array]) -> Pieces:
        """What runs inputs of these shapes on oneDNN."""
        variant = self._variant_for(inputs)
        if variant not in self._programs:
            library, graph = _library(), self._graph(variant)
            policy = Policy(variant.dt, variant.skipped, library.default_threads)
            self._programs[variant] = Pieces(
                *within_budget(library, self._source, variant, graph, policy, self._budget)
            )
        return self._programs[variant]

    def _variant_for(self, inputs: Mapping[str, Array]) -> Variant:
        return self._variant._replace(sizes=tuple(sorted(dict(self._sizes(inputs)).items())))

    def _graph(self, variant: Variant) -> Graph:
        if variant not in self._graphs:
            self._graphs[variant] = lowered(self._source, variant).graph
        return self._graphs[variant]

    def _sizes(self, inputs: Mapping[str, Array]) -> Iterator[tuple[str, int]]:
        for name, (dims, _) in self._source.inputs.items():
            if name not in inputs:
                raise UsageError(f"the input {name} is missing")
            shape: Dims = np.shape(inputs[name])
            if len(shape) != len(dims):
                raise UsageError(f"the input {name} must have {len(dims)} dimensions, not {len(shape)}")
            yield from ((dim, size) for dim, size in zip(dims, shape, strict=True) if isinstance(dim, str))
