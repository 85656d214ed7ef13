"""Keeps intermediates within a memory budget, by taking the batch in equal pieces."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Array
from benchdnn_py.dnnl.library import Library
from benchdnn_py.model.graph import Graph, Source
from benchdnn_py.model.numpy_engine import evaluate
from benchdnn_py.model.pipeline import Variant, lowered
from benchdnn_py.model.program import Program
from benchdnn_py.model.samples import sample_inputs
from benchdnn_py.model.schedule import Policy, Schedule

_ORDER_OF_SUMS = 1e-4  # of the largest output: what another blocking of the same f32 sums may change


def within_budget(
    library: Library, source: Source, variant: Variant, graph: Graph, policy: Policy, budget: int | None
) -> tuple[Schedule, int]:
    """A schedule for the largest piece that fits, and the number of pieces. Raises Skip if none does."""
    schedule = Schedule(library, graph, policy)
    if budget is None or schedule.peak_bytes <= budget:
        return schedule, 1
    batch = _batch(graph)
    if batch > 1 and _has_independent_samples(source, variant):
        sizes = {size for low in range(1, math.isqrt(batch) + 1) if not batch % low for size in (low, batch // low)}
        for size in sorted(sizes - {batch}, reverse=True):
            schedule = Schedule(library, lowered(source, variant._replace(batch=size)).graph, policy)
            if schedule.peak_bytes <= budget:
                return schedule, batch // size
        cause = "even one sample at a time"
    else:
        cause = "and the batch cannot be taken in pieces"
    raise Skip(f"intermediates need {schedule.peak_bytes:,} bytes, over the budget of {budget:,}, {cause}")


def _batch(graph: Graph) -> int:
    """The first dimension that all inputs and outputs share, or 0."""
    first, *others = {(graph.spec(value).dims or (0,))[0] for value in (*graph.inputs, *graph.outputs.values())}
    return 0 if others else first


def _has_independent_samples(source: Source, variant: Variant) -> bool:
    """Whether two samples give together what they give apart. Trying it covers operators that we know nothing of."""
    try:
        one, two = (lowered(source, variant._replace(batch=size, dt="f32")).graph for size in (1, 2))
    except UsageError:  # the batch size is written into the model
        return False
    if (_batch(one), _batch(two)) != (1, 2):
        return False
    inputs = sample_inputs(two)
    apart = _joined([evaluate(one, piece) for piece in _split(inputs, 2)])
    for name, together in evaluate(two, inputs).items():
        if apart[name].shape != together.shape:
            return False
        expected, found = together.astype(np.float64), apart[name].astype(np.float64)
        if not np.allclose(found, expected, 0, _ORDER_OF_SUMS * np.abs(expected).max(initial=0)):
            return False
    return True


def _split(inputs: Mapping[str, Array], count: int) -> Iterator[dict[str, Array]]:
    parts = {name: np.split(array, count) if count > 1 else [array] for name, array in inputs.items()}
    return ({name: arrays[index] for name, arrays in parts.items()} for index in range(count))


def _joined(pieces: list[dict[str, Array]]) -> dict[str, Array]:
    return pieces[0] if len(pieces) == 1 else {name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]}


class Pieces:
    """A program that runs once for each piece of the batch."""

    def __init__(self, schedule: Schedule, count: int) -> None:
        self.program, self.count = Program(schedule), count

    def split(self, inputs: Mapping[str, Array]) -> list[dict[str, Array]]:
        return list(_split(inputs, self.count))

    def run(self, inputs: Mapping[str, Array], run_program: Callable[[], None] | None = None) -> dict[str, Array]:
        """The outputs are the caller's to keep."""
        outputs = []
        for piece in self.split(inputs):
            self.program.load(piece)
            (run_program or self.program.run)()
            outputs.append({name: each.copy() for name, each in self.program.outputs().items()})
        return _joined(outputs)
