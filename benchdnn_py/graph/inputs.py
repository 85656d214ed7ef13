"""Reproducible inputs for a graph."""

import math
from collections.abc import Mapping

import numpy as np

from benchdnn_py.check.fill import generate
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.plan import Array, Call, Fill, Plan, Tensor
from benchdnn_py.dnnl.graph_types import Op
from benchdnn_py.graph.engine import PRODUCTS, terms_of
from benchdnn_py.graph.operators import DROPOUT
from benchdnn_py.graph.rewrite import Lowered
from benchdnn_py.graph.steps import Lowering, Value
from benchdnn_py.reference.rounding import rounded

_DATA = Fill.within(16, 1 / 8)
_FINE = Fill.within(2047, 2.0**-9)  # a conversion rounds most of these
_POSITIVE = Fill((0.5, 0.75, 1, 1.25, 1.5, 2))
_FACTORS = Fill((*_POSITIVE.levels, -0.5, -0.75, -1, -1.5))
_PASSING = ("Dequantize", "DynamicDequantize", "Quantize", "TypeCast", "Reorder", "StaticReshape", "StaticTranspose")
_NEED_POSITIVE = {("Divide", 1), ("BatchNormInference", 4), ("BatchNormTrainingBackward", 3), ("LayerNormBackward", 3)}
_NEED_POSITIVE |= {(kind, 0) for kind in ("Log", "Pow", "Reciprocal", "Sqrt", "SqrtBackward")}
_LONG_SUMS = ("reduction", "bnorm", "lnorm", "gnorm")  # their own inputs keep those sums exact
Reader = tuple[Op, int]  # and the position among its inputs


def sample_inputs(graph: Lowered) -> dict[int, Array]:
    """A lone operator gets its driver's inputs, which seek out its edges. Otherwise tensors stay near 1 in size."""
    description = graph.description
    readers: dict[int, Reader] = {}
    for op in reversed(description.ops):
        readers |= {number: (op, position) for position, number in enumerate(op.inputs) if op.kind != "End"}
    inputs: dict[int, Array] = {}
    for each in graph.lowerings.values():
        is_long_sum = any(step.problem.driver in _LONG_SUMS for step in each.steps[:1])
        if len(description.ops) == 1 or (is_long_sum and each.op.inputs[0] in description.inputs):
            inputs |= _drivers_inputs(each)
    return {
        number: rounded(inputs[number], description.tensors[number].stored_dt)
        if number in inputs
        else _drawn(graph, number, readers)
        for number in description.inputs
        if number in readers
    }


@np.errstate(all="ignore")
def _drivers_inputs(lowering: Lowering) -> dict[int, Array]:
    op, found = lowering.op, {}
    if op.kind.startswith("Dynamic") or op.kind == "Select" or not all(each.size for each in lowering.inputs):
        return {}
    numbers = dict(zip(lowering.inputs, op.inputs, strict=True))
    for step in reversed(lowering.steps):
        wanted = {name: value for name, value in step.inputs.items() if _root(value) in numbers}
        for name, array in generate(step.plan).items() if wanted else ():
            if value := wanted.get(name):
                while value.source and value.undo:
                    array, value = value.undo(array), value.source
                found[numbers[value]] = array
    return found


def _root(value: Value) -> Value:
    return _root(value.source) if value.source and value.undo else value


def _drawn(graph: Lowered, number: int, readers: Mapping[int, Reader]) -> Array:
    tensor, (op, position) = graph.description.tensors[number], readers[number]
    fill, centre = _fill(graph, readers, number), 0
    if tensor.dt == "boolean":
        fill = Fill((1,), density=0.75)
    elif op.kind == "Dropout" and position:
        fill = Fill(((DROPOUT.seed, DROPOUT.offset, DROPOUT.probability)[position - 1],))
    elif op.kind.startswith("Dynamic") and position:
        step = fill.step if op.kind == "DynamicDequantize" else 1 / 16
        fill = Fill((0.5, 1, 2), step) if position == 1 else Fill.within(2, 2)
    elif is_integer(tensor.dt):
        fill, centre = _integers(fill, op, tensor.dt)
    drawn = Tensor(f"tensor{number}", tensor.shape or (1,), "f32" if centre else tensor.stored_dt, fill=fill)
    values = generate(Plan(Call("", ()), (drawn,), (drawn,), lambda block: None))[drawn.name].reshape(tensor.shape)
    return rounded(values + np.float32(centre), tensor.dt) if centre else values


def _integers(real: Fill, op: Op, dt: str) -> tuple[Fill, int]:
    """Levels that dequantize to about the size of `real`, and the zero point that they lie around.

    They are even and small, because kernels without VNNI halve signed weights, and add products in 16 bits.
    """
    if op.kind != "Dequantize":
        return Fill.within(min(8, int(DTYPES[dt].highest)), 2 if DTYPES[dt].bits == 8 else 1), 0
    scale = float(np.median(np.abs(op.attributes["scales"] or 1))) or 1
    limit = max(1, round(min(max(real.levels) * real.step / scale / 2, 24)))
    # Without zeros, sums of products of one size would all be multiples of twice that.
    return Fill.within(limit, 2, 0.75 if limit == 1 else 1), int(np.median(op.attributes.get("zps") or 0)) // 2 * 2


def _fill(graph: Lowered, readers: Mapping[int, Reader], number: int) -> Fill:
    """What suits the first operator to compute with the tensor. For scales, the tensor that they scale."""
    op, position = readers[number]
    while op.kind in _PASSING:
        if op.outputs[0] not in readers:
            return _FINE if op.kind in ("TypeCast", "Reorder") else _DATA
        op, position = readers[op.outputs[0]]
    steps = graph.lowerings[op.id].steps
    if position == 1 and steps and steps[0].problem.driver in PRODUCTS:
        terms = terms_of(steps[0].plan)
        return Fill.within(8, 2.0 ** -round(math.log2(5 * math.sqrt(max(terms, 1)))))
    if (op.kind, position) in _NEED_POSITIVE or (
        op.kind == "Multiply" and graph.lowerings[op.id].inputs[position].size == 1
    ):
        return _POSITIVE
    return _FACTORS if op.kind in ("Multiply", "ReduceProd") else _DATA
