"""The model driver."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.result import Result
from benchdnn_py.drivers.common import direction
from benchdnn_py.model import options, report
from benchdnn_py.model.budget import Pieces, within_budget
from benchdnn_py.model.check import check_layers
from benchdnn_py.model.graph import Graph, LayerError, Node, Source
from benchdnn_py.model.pipeline import Lowered, Variant, lowered
from benchdnn_py.model.profile import profile
from benchdnn_py.model.samples import sample_inputs
from benchdnn_py.model.schedule import Policy, Schedule
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.settings import SIZE, Settings
from benchdnn_py.syntax.values import MAX_NUMBER, choice, integer

if TYPE_CHECKING:
    from benchdnn_py.dnnl.library import Library
    from benchdnn_py.syntax.request import Job
    from benchdnn_py.timing.sample import Timer


class Cost(NamedTuple):
    """What stands for a plan where runs are scheduled."""

    work: float
    nbytes: int

    def validate(self) -> None:
        if self.nbytes >= 2**60:
            raise UsageError(f"its tensors would take {self.nbytes:.3g} bytes, more than 64 bits can address")


@dataclass(frozen=True, kw_only=True)
class Model(Problem):
    """A whole network from an ONNX file: optimised, checked layer by layer, and timed with a row for each layer."""

    driver = "model"
    descriptor = options.FILE
    examples = (
        "--mb=2 inputs/fused/conv_bias.onnxtxt",
        "--dir=BWD_DW --skip-passes=fusion --layer-threads=pool:1 inputs/fused/relu_max_pool.onnxtxt",
    )

    shape: str
    dir: str = direction("FWD_I", "BWD_DW")
    dt: str = option(options.DT, "f32", "type of the activations and weights; inputs and outputs keep the file's")
    batch: int = option(integer(0, MAX_NUMBER), "0", "the inputs' first dimension; 0 keeps it, or is 1", name="mb")
    dims: tuple[tuple[str, int], ...] = option(
        options.numbers_by_name("NAME:SIZE[+...]"), "", "sizes of dynamic dimensions"
    )
    backend: str = option(choice(*options.ENGINES), "onednn", "the engine that runs the graph")
    skip_passes: tuple[str, ...] = option(options.PASSES, "none", options.PASSES_HELP)
    layer_threads: tuple[tuple[str, int], ...] = option(
        options.numbers_by_name("LAYERS:THREADS[+...]", 4096),
        "",
        "threads for the layers whose name, operator or driver matches; * is any text, and the last match holds",
    )
    memory_budget: int | None = option(
        SIZE,
        None,
        "the most for intermediates; a batch over it is taken in pieces",
    )

    def plan(self) -> Any:
        if self.attr != NO_ATTR:
            raise UsageError("a model takes no --attr options; its layers get theirs from fusion")
        graph = self._lowered().graph
        for pattern, _ in self.layer_threads:
            if not any(_matches(node, pattern) for node in graph.nodes):
                raise UsageError(f"--layer-threads: no layer matches {pattern!r}; --mode=L lists them")
        nbytes = sum(graph.spec(value).nbytes for value in graph.uses())
        return Cost(sum(node.problem.plan().work for node in graph.nodes if node.driver) + 20 * nbytes, nbytes)

    def notes(self, verbose: int) -> Iterator[str]:
        """What is known before anything runs."""
        yield from self._source().warnings
        try:
            graph, changes = self._lowered()
        except Skip:
            return
        if verbose:
            yield from report.pass_changes(changes, verbose)
        yield from report.conversions(graph, verbose)

    def listing(self) -> Iterator[str]:
        """The model as a batch file."""
        yield "# " + " ".join(self.key.split())
        try:
            yield from report.batch_lines(self._lowered().graph)
        except Skip as skip:
            yield f"# {skip}"

    def run(self, library: Library, job: Job, memory_limit: int, timer: Timer) -> Result:
        graph, start = self._lowered().graph, time.perf_counter()
        threads = self.ctx_exe or job.target.threads or library.default_threads
        is_numpy = self.backend == "numpy"
        policy = Policy(self.dt, self.skip_passes, threads, self._threads_of, job.settings.impl_filter, is_numpy)
        try:
            schedule, count = within_budget(library, self._source(), self._variant, graph, policy, self.memory_budget)
            _require_memory(graph, schedule, job.settings, memory_limit)
            pieces = Pieces(schedule, count)
            create_ms = (time.perf_counter() - start) * 1e3
            result = _exercise(graph, pieces, job.settings, timer)
        except LayerError as error:
            return Result("FAILED", str(error))
        result.impl, result.create_ms, result.columns = self.backend, create_ms, {"peak_bytes": schedule.peak_bytes}
        notes = [f"the batch runs in {count} pieces to keep the memory budget"] * (count > 1)
        if on_numpy := sum(part.result.impl == "numpy" for part in result.parts):
            notes.append(f"{on_numpy} of {len(result.parts)} layers run on NumPy")
        result.note = "; ".join(notes)
        return result

    @property
    def _variant(self) -> Variant:
        return Variant(self.batch, self.dims, self.dt, self.dir == "BWD_DW", self.skip_passes)

    def _source(self) -> Source:
        return _imported(*_identity(self.shape))

    def _lowered(self) -> Lowered:
        return _lowered(_identity(self.shape), self._variant)

    def _threads_of(self, node: Node) -> int:
        return next((count for pattern, count in reversed(self.layer_threads) if _matches(node, pattern)), 0)


def _matches(node: Node, pattern: str) -> bool:
    names = node.name, node.op.partition("+")[0], node.driver
    return any(fnmatchcase(name.lower(), pattern.lower().lstrip("/")) for name in names)


def _identity(name: str) -> tuple[Path, int, int]:
    path = options.locate(name)
    status = path.stat()
    return path.absolute(), status.st_mtime_ns, status.st_size


@lru_cache(maxsize=2)
def _imported(path: Path, *stamp: int) -> Source:
    from benchdnn_py.model import onnx_file

    return onnx_file.read(path)


@lru_cache(maxsize=4)
def _lowered(identity: tuple[Path, int, int], variant: Variant) -> Lowered:
    return lowered(_imported(*identity), variant)


def _require_memory(graph: Graph, schedule: Schedule, settings: Settings, limit: int) -> None:
    """Inputs, outputs and weights are held twice, plain and placed. A check also copies what is live."""
    held = sum(graph.spec(value).nbytes for value in {*graph.inputs, *graph.outputs.values(), *graph.constants})
    needed = 2 * held + schedule.peak_bytes * (3 if settings.checks else 1)
    if needed > limit:
        raise Skip(f"needs {needed / 2**20:,.0f} MiB of memory, and the limit is {limit / 2**20:,.0f} MiB")


def _exercise(graph: Graph, pieces: Pieces, settings: Settings, timer: Timer) -> Result:
    steps, result = pieces.program.schedule.steps, Result("INITIALIZED" if settings.mode == "I" else "EXECUTED")
    layers, times = [dataclasses.replace(result) for _ in steps], None
    if settings.mode != "I":
        inputs = sample_inputs(graph)
        if settings.checks:
            by_piece = [check_layers(pieces.program, piece) for piece in pieces.split(inputs)]
            layers = [report.worst(verdicts) for verdicts in zip(*by_piece, strict=True)]
            result = report.whole_verdict(steps, layers)
        else:
            pieces.run(inputs)
        if settings.times and result.status != "FAILED":
            times = profile(pieces, inputs, timer)
            result.timing = times.whole
    result.parts = list(report.parts(steps, layers, pieces.count, times))
    result.flops = sum(layer.flops for layer in layers)
    result.read_bytes = sum(layer.read_bytes for layer in layers)
    result.written_bytes = sum(layer.written_bytes for layer in layers)
    return result
