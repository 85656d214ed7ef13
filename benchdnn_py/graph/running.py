"""Takes one graph through the library: partitions, compiles, checks and times it."""

import math
import time
from collections.abc import Iterator, Sequence

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Call, Plan, Tensor
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.features import missing_type, require_features
from benchdnn_py.dnnl.graph import Partition, Program, partitions_of
from benchdnn_py.dnnl.graph_types import Description
from benchdnn_py.dnnl.library import Library, LibraryError
from benchdnn_py.graph.check import check
from benchdnn_py.graph.inputs import sample_inputs
from benchdnn_py.graph.rewrite import CONVERTING, Lowered
from benchdnn_py.syntax.settings import Settings
from benchdnn_py.timing.sample import Timer

_NO_KERNEL = "Pow"  # the API defines it, and no CPU backend runs it
_NAMED_PARTITIONS = 4


def run_graph(
    library: Library, graph: Lowered, expected_count: int, settings: Settings, memory_limit: int, timer: Timer
) -> Result:
    description, start = graph.description, time.perf_counter()
    require_features(library, _types(description))
    # Any CPU converts types. Compiling more than that for a type that it lacks can abort the process.
    if any(op.kind not in CONVERTING for op in description.ops):
        _require_types(library, description)
    _require_memory(description, settings, memory_limit)
    try:
        partitions = partitions_of(library, description)
        if unsupported := [each for each in partitions if not each.is_supported]:
            _skip_known_gap(library, description, unsupported)
            return Result("UNIMPLEMENTED", f"oneDNN {library.version_text} has no kernel for {unsupported[0].ops[0]}")
        if expected_count not in (0, len(partitions)):
            _skip_known_gap(library, description, [])
            return Result("FAILED", f"{len(partitions)} partitions, not {expected_count}: {_named(partitions)}")
        # Only the library can read a layout of its own choice, so the check has a program without them.
        free = _negotiable(description, partitions) if settings.times else frozenset()
        program = Program(library, description, partitions, free)
        create_ms = (time.perf_counter() - start) * 1e3
        checked = Program(library, description, partitions, frozenset()) if free and settings.checks else program
    except LibraryError as error:
        _skip_known_gap(library, description, [])
        reason = f"oneDNN {library.version_text} refuses the graph; {error}"
        if error.status == "unimplemented":
            return Result("UNIMPLEMENTED", reason)
        return Result("INVALID_ARGUMENTS" if error.status.startswith("invalid") else "FAILED", reason)
    result = Result("INITIALIZED") if settings.mode == "I" else _exercise(graph, program, checked, settings, timer)
    result.impl, result.create_ms = _named(partitions), create_ms
    result.flops = sum(step.plan.flops for each in graph.lowerings.values() for step in each.steps)
    result.read_bytes = sum(description.tensors[number].nbytes for each in partitions for number in set(each.inputs))
    result.written_bytes = sum(description.tensors[number].nbytes for each in partitions for number in each.outputs)
    return result


def _exercise(graph: Lowered, program: Program, checked: Program, settings: Settings, timer: Timer) -> Result:
    inputs = sample_inputs(graph)
    checked.load(inputs)
    result = check(graph, checked, inputs) if settings.checks else Result("EXECUTED")
    if result.status != "FAILED" and settings.mode != "C":
        if program is not checked:
            program.load(inputs)
        for place in range(len(program.partitions)):
            program.run(place)
        if settings.times:
            result.timing = timer.measure(program.call)
    for number, buffer in (*checked.buffers.items(), *program.buffers.items()):
        if not buffer.guards_hold:
            result.status, result.reason = "FAILED", f"wrote outside the memory of tensor{number}"
            result.spoils_worker = True
    return result


def _named(partitions: Sequence[Partition]) -> str:
    more = len(partitions) - _NAMED_PARTITIONS
    return "|".join([*map(str, partitions[:_NAMED_PARTITIONS]), *[f"{more}_more"] * (more > 0)])


def _negotiable(description: Description, partitions: Sequence[Partition]) -> frozenset[int]:
    """Tensors that only pass between partitions, and outputs whose layout the file leaves open."""
    read = {number for each in partitions for number in each.inputs}
    read -= {op.inputs[0] for op in description.ops if op.kind == "End"}
    written = (number for each in partitions for number in each.outputs)
    return frozenset(number for number in written if number in read or description.tensors[number].is_any)


def _types(description: Description) -> Plan:
    """A plan with a tensor of each of the graph's types, to ask about them."""
    tensors = tuple(Tensor(dt, (1,), dt) for dt in sorted({each.stored_dt for each in description.tensors.values()}))
    return Plan(Call("", ()), tensors, (), lambda block: None)


def _require_types(library: Library, description: Description) -> None:
    if reason := missing_type(library, _types(description)):
        raise Skip(reason)


def _skip_known_gap(library: Library, description: Description, unsupported: Sequence[Partition]) -> None:
    """Raises Skip if a refusal has a known cause."""
    _require_types(library, description)
    for op in (op for each in unsupported for op in each.ops):
        if op.kind == _NO_KERNEL:
            raise Skip(f"oneDNN has no CPU kernel for {op.kind}")
    if library.version < (3, 13) and (features := list(dict.fromkeys(_newer_features(description)))):
        raise Skip(f"oneDNN {library.version_text} refuses the graph; later releases added {', '.join(features)}")


def _newer_features(description: Description) -> Iterator[str]:
    """What the Graph API has gained between 3.2 and 3.13."""
    for op in description.ops:
        if op.kind == "SoftMax" and len(op.outputs) > 1:
            yield "the statistics of SoftMax"
        for name in op.attributes:
            if name in ("group_shape", "accumulation_mode") or (name == "mode" and "Interpolate" not in op.kind):
                yield f"{op.kind}'s {name}"


def _require_memory(description: Description, settings: Settings, limit: int) -> None:
    """Every tensor is counted as the library holds it. NumPy holds the inputs, and a few tensors with their bounds."""
    tensors = description.tensors
    sizes = {number: 4 * math.prod(tensor.shape) for number, tensor in tensors.items()}
    needed = sum(tensor.nbytes for tensor in tensors.values()) + sum(sizes[number] for number in description.inputs)
    if settings.checks:
        needed += 3 * max(sum(sizes[number] for number in (*op.inputs, *op.outputs)) for op in description.ops)
    if needed > limit and settings.mode != "I":
        raise Skip(f"needs {needed / 2**20:,.0f} MiB of memory, and the limit is {limit / 2**20:,.0f} MiB")
