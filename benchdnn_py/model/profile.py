"""Where a network's time goes: the whole, each layer inside it, and each layer alone."""

from collections import deque
from collections.abc import Mapping
from functools import partial
from time import perf_counter_ns
from typing import NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.core.result import Timing
from benchdnn_py.model.budget import Pieces
from benchdnn_py.model.program import Layer, Program
from benchdnn_py.timing.sample import Timer

_ALONE_MS = 10
_KEPT_RUNS = 1000


class Profile(NamedTuple):
    whole: Timing
    inside: list[Timing]  # by layer, over all pieces of the batch
    alone_ms: list[float]


def profile(pieces: Pieces, inputs: Mapping[str, Array], timer: Timer) -> Profile:
    """The layers are timed in the very runs that time the whole, at one reading of the clock each."""
    program, count = pieces.program, pieces.count
    calls, clock = [layer.call for layer in program.layers], perf_counter_ns
    readings = deque[list[int]](maxlen=_KEPT_RUNS * count)

    def run() -> None:
        times = [clock()]
        for call in calls:
            call()
            times.append(clock())
        readings.append(times)

    first = pieces.split(inputs)[0]
    program.load(first)
    whole = timer.measure(run if count == 1 else partial(pieces.run, inputs, run))
    by_run = np.diff(readings).reshape(len(readings) // count, count, len(calls)).sum(1)[-whole.samples :] / 1e6
    program.load(first)
    alone_ms = [count * _alone_ms(program, layer, timer) for layer in program.layers]
    return Profile(whole, [timer.summarise(samples) for samples in by_run.T], alone_ms)


def _alone_ms(program: Program, layer: Layer, timer: Timer) -> float:
    """Repeated on the values that it has in the network, with caches hot. It leaves its result for the next layer."""
    saved = [(layer.reads[arg].bytes, layer.reads[arg].bytes.copy()) for arg in layer.step.overwritten]
    arrays = {value: program.arrays[value] for value in layer.node.reads if value in program.arrays}

    def restore() -> None:
        program.arrays |= arrays
        for target, contents in saved:
            target[...] = contents

    return timer.measure(layer.call, before=restore, limit_ms=_ALONE_MS).median_ms
