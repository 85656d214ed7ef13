"""The graph driver."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.graph import file, options
from benchdnn_py.graph.options import ById
from benchdnn_py.graph.rewrite import Changes, Lowered, lowered
from benchdnn_py.model.options import locate
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import BOOL, MAX_NUMBER, integer

if TYPE_CHECKING:
    from benchdnn_py.core.result import Result
    from benchdnn_py.dnnl.library import Library
    from benchdnn_py.syntax.request import Job
    from benchdnn_py.timing.sample import Timer


class Cost(NamedTuple):
    """What stands for a plan where runs are scheduled."""

    work: float
    nbytes: int

    def validate(self) -> None:
        if self.nbytes >= 2**60:
            raise UsageError("its tensors would take more bytes than 64 bits can address")


@dataclass(frozen=True, kw_only=True)
class Graph(Problem):
    """A graph for oneDNN's Graph API, which partitions, fuses and compiles it. Every output is checked in full."""

    driver = "graph"
    descriptor = options.CASE
    examples = (
        "--mb=1 --case=inputs/graph/conv_block.json",
        "--in-shapes=0:2x5x64 --op-kind=1:ReLU --case=inputs/graph/mlp.json",
        "--op-attrs=2:strides:2x2*auto_pad:SAME_UPPER --case=inputs/graph/int8_conv.json",
        "--dt=bf16 --case=inputs/graph/attention.json",
    )

    shape: str
    in_shapes: ById = option(options.SHAPES, "", "new shapes or layouts of inputs; - is a scalar")
    op_attrs: ById = option(options.ATTRIBUTES, "", "new attributes of operators; a list is joined by x")
    expected_n_partitions: int = option(
        integer(0), "0", "fail unless the library makes so many partitions; 0 takes any"
    )
    op_kind: ById = option(options.KINDS, "", "other operators in place of the file's")
    tensor_property: ById = option(options.ROLES, "", "undef, variable, constant or host_scalar")
    dt: str | ById = option(options.TYPES, "undef", "the type of all floating-point data, or of single tensors")
    batch: int = option(integer(0, MAX_NUMBER), "0", "replaces the inputs' batch size, unless 0", name="mb")
    keep_layouts: bool = option(BOOL, "false", "tensors keep the file's order of axes in memory under --in-shapes")
    file_fpmath: bool = option(BOOL, "true", "take the file's fpmath mode; --attr-fpmath turns this off")

    def options(self, canonical: bool = False) -> Iterator[str]:
        """--attr-fpmath says by itself that the file's mode is overridden, so here even strict is written out."""
        yield from (word for word in super().options(canonical) if not word.startswith("--file-fpmath="))
        if not self.file_fpmath and self.attr.fpmath == NO_ATTR.fpmath:
            yield "--attr-fpmath=strict"

    def plan(self) -> Any:
        if self.attr._replace(fpmath=NO_ATTR.fpmath) != NO_ATTR:
            raise UsageError("of the --attr options a graph takes only --attr-fpmath; write the rest as operators")
        graph = self.lowered()
        tensors = graph.description.tensors.values()
        nbytes = sum(max(tensor.nbytes, 4 * math.prod(tensor.shape)) for tensor in tensors)
        return Cost(sum(3 * step.plan.work for each in graph.lowerings.values() for step in each.steps), nbytes)

    def notes(self, verbose: int) -> Iterator[str]:
        with suppress(Skip):
            for number, _ in self.in_shapes:
                if number not in self.lowered().description.inputs:
                    yield f"--in-shapes: {self.shape} has no input {number}, so that shape is not used"

    def run(self, library: Library, job: Job, memory_limit: int, timer: Timer) -> Result:
        from benchdnn_py.graph.running import run_graph  # it loads cffi, which only workers need

        return run_graph(library, self.lowered(), self.expected_n_partitions, job.settings, memory_limit, timer)

    def lowered(self) -> Lowered:
        path, fpmath = locate(self.shape), None if self.file_fpmath and self.attr == NO_ATTR else self.attr.fpmath
        edits = self.in_shapes, self.op_attrs, self.op_kind, self.tensor_property, self.dt
        return _lowered(
            path.absolute(), path.stat().st_mtime_ns, Changes(*edits, self.batch, fpmath, self.keep_layouts)
        )


@lru_cache(maxsize=8)
def _lowered(path: Path, modified_ns: int, changes: Changes) -> Lowered:
    return lowered(file.read(path), changes)
