"""Runs a graph partition by partition, and holds every element that each writes against NumPy.

A partition's reference is given what the partitions before it wrote, so errors add up only within one.
"""

import time
from collections import Counter
from collections.abc import Mapping

import numpy as np

from benchdnn_py.check.compare import Tally
from benchdnn_py.core import parallel
from benchdnn_py.core.plan import Array, Region, Tensor
from benchdnn_py.core.regions import regions
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.graph import Partition, Program
from benchdnn_py.graph.engine import evaluate, stored
from benchdnn_py.graph.rewrite import Lowered
from benchdnn_py.reference.estimate import Estimate

_BLOCK = 1 << 16


@np.errstate(all="ignore")
def check(graph: Lowered, program: Program, inputs: Mapping[int, Array]) -> Result:
    """`program` has been loaded with `inputs`."""
    tensors, result = graph.description.tensors, Result("PASSED", errors=0, total=0)
    assert result.total is not None
    for place, partition in enumerate(program.partitions):
        given = {
            number: inputs[number] if number in inputs else program.buffers[number].read().astype(np.float32)
            for number in partition.inputs
        }
        program.run(place)
        start = time.perf_counter()
        expected = _expected(graph, partition, {n: Estimate(x.reshape(tensors[n].shape)) for n, x in given.items()})
        tallies = [
            _compare(number, program.buffers[number], expected[number], graph.lowerings[op.id].telling)
            for op in partition.ops
            for number in op.outputs
            if number in expected
        ]
        result.reference_s += time.perf_counter() - start
        result.total += sum(tally.tensor.size for tally in tallies)
        if wrong := [tally for tally in tallies if tally.errors]:
            result.status, result.errors = "FAILED", sum(tally.errors for tally in wrong)
            result.reason = f"wrong values in {', '.join(tally.tensor.name for tally in wrong)} of {partition}"
            result.details = "\n".join(mismatch.text for tally in wrong for mismatch in tally.worst)
            break
        if all(x.size for x in given.values()) and (vague := [t.tensor.name for t in tallies if not t.is_informative]):
            result.status = "MISTRUSTED"
            result.reason = f"over 99% of {vague[0]} is zero, saturated or within its bound of 0, so a fault could hide"
    return result


def _expected(graph: Lowered, partition: Partition, known: dict[int, Estimate]) -> dict[int, Estimate]:
    """The partition's outputs, before they are rounded to their types."""
    uses = Counter(number for op in partition.ops for number in op.inputs)
    outputs = {}
    for op in partition.ops:
        results = evaluate(graph.lowerings[op.id], [known[number] for number in op.inputs], graph.description.fpmath)
        uses.subtract(op.inputs)
        for number in set(op.inputs):
            if not uses[number]:
                del known[number]
        for number, values in zip(op.outputs, results, strict=True):
            if number in partition.outputs:
                outputs[number] = values
            if uses[number]:
                known[number] = stored(values, graph.description.tensors[number].stored_dt)
    return outputs


def _compare(number: int, buffer: Buffer, expected: Estimate, telling: float) -> Tally:
    dims, strides = buffer.layout.dims, buffer.layout.strides or ()
    tally = Tally(Tensor(f"tensor{number}", dims, buffer.layout.dt, telling=telling))
    wanted = expected.rearranged(np.atleast_1d)

    @np.errstate(all="ignore")
    def compare_block(region: Region) -> None:
        tally.add(buffer.read(region), wanted[region], region)

    if tally.tensor.size:
        parallel.each(compare_block, regions(dims, tuple(np.argsort(strides)[::-1]), _BLOCK))
    return tally
