"""Applies the command line's changes to a graph, infers every shape from the inputs, and lowers each operator."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.tags import LETTERS
from benchdnn_py.dnnl.graph_types import Description, LogicalTensor, Op
from benchdnn_py.graph.operators import BINARY, OPERATORS
from benchdnn_py.graph.options import ById, Shape
from benchdnn_py.graph.steps import Lowering, Value, shown
from benchdnn_py.syntax.descriptors import MAX_RANK

Tensors = dict[int, LogicalTensor]
CONVERTING = ("TypeCast", "Quantize", "Dequantize", "DynamicQuantize", "DynamicDequantize")
_REARRANGING = ("Reorder", "StaticReshape", "StaticTranspose")
_FIXED_BATCH = (
    "ConvolutionBackwardData",
    "ConvolutionBackwardWeights",
    "ConvTransposeBackwardWeights",
    "AvgPoolBackward",
)
# Releases that lack such an attribute behave as its default does.
_DEFAULTS = {("accumulation_mode", "strict"), ("mode", "gelu_erf"), ("mode", "none")}


class Changes(NamedTuple):
    shapes: ById
    attributes: ById
    kinds: ById
    roles: ById
    dt: str | ById
    batch: int
    fpmath: str | None
    keeps_layouts: bool


class Lowered(NamedTuple):
    description: Description  # with every shape and stride known
    lowerings: Mapping[int, Lowering]  # by the operator's id


def lowered(file: Description, changes: Changes) -> Lowered:
    ops, tensors = {op.id: op for op in file.ops}, dict(file.tensors)
    for number, pairs in _known(changes.attributes, ops, "--op-attrs", "operator"):
        ops[number] = ops[number]._replace(attributes={**ops[number].attributes, **dict(pairs)})
    for number, kind in _known(changes.kinds, ops, "--op-kind", "operator"):
        ops[number] = ops[number]._replace(kind=kind)
    for number, role in _known(changes.roles, tensors, "--tensor-property", "tensor"):
        tensors[number] = tensors[number]._replace(role=role)
    types = changes.dt if isinstance(changes.dt, tuple) else _floating_types(file, changes.dt)
    for number, dt in _known(types, tensors, "--dt", "tensor"):
        tensors[number] = tensors[number]._replace(dt=dt)
    shapes = _new_shapes(file, changes.shapes)
    for number in file.inputs:
        tensors[number] = _input(number, tensors[number], shapes.get(number), changes.keeps_layouts)
    for op in ops.values():
        if op.attributes.get("qtype") == "per_group" and len(op.inputs) > 1:
            ops[op.id] = _regrouped(op, tensors, "group_shape" in dict(dict(changes.attributes).get(op.id, ())), shapes)
    changed = Description(tuple(ops.values()), tensors, changes.fpmath or file.fpmath)
    follows_inputs = bool(shapes) and not changes.keeps_layouts
    result = _inferred(changed, follows_inputs)
    if not changes.batch:
        return result
    if not (batched := _batched_inputs(result.description)):
        raise UsageError("--mb: no input of this graph has a batch size that can change alone; use --in-shapes")
    for number in batched:
        tensors[number] = tensors[number].dense((changes.batch, *tensors[number].shape[1:]), tensors[number].order)
    return _inferred(changed, follows_inputs)


def _known(pairs: ById, known: Mapping[int, Any], option: str, noun: str) -> ById:
    for number, _ in pairs:
        if number not in known:
            raise UsageError(f"{option}: the graph has no {noun} {number}; its {noun}s are {_some(known)}")
    return pairs


def _new_shapes(graph: Description, pairs: ById) -> dict[int, Shape]:
    """benchdnn's own batches give shapes to tensors that no operator reads, so those are no error."""
    read = {number for op in graph.ops for number in op.inputs}
    shapes = _known(
        tuple(pair for pair in pairs if pair[0] in read), dict.fromkeys(graph.inputs), "--in-shapes", "input"
    )
    if pairs and not shapes:
        raise Skip(f"--in-shapes names no input of the graph; they are {_some(graph.inputs)}")
    return dict(shapes)


def _some(numbers: Collection[int]) -> str:
    return ", ".join(map(str, sorted(numbers)[:20])) + ", ..." * (len(numbers) > 20)


def _floating_types(graph: Description, dt: str) -> ById:
    """Every floating-point tensor with the type `dt`, but for statistics, scales and probabilities."""
    if dt == "undef":
        return ()
    kept: set[int] = set()
    for op in graph.ops:
        if op.kind in CONVERTING:
            raise UsageError(f"--dt={dt}: {op} converts between types; name each tensor, as in --dt=0:{dt}+1:{dt}")
        if ("Norm" in op.kind and op.kind != "RMSNorm") or op.kind in ("SoftMax", "Dropout"):
            kept.update(op.inputs[1 + op.kind.endswith("Backward") :], op.outputs[1:])
    floating = (number for number, tensor in graph.tensors.items() if not DTYPES[tensor.stored_dt].is_integer)
    return tuple((number, dt) for number in floating if number not in kept)


def _input(number: int, tensor: LogicalTensor, shape: Shape | None, keeps_layout: bool) -> LogicalTensor:
    dims = tensor.dims if shape is None or shape.dims is None else shape.dims
    if dims is None:
        raise UsageError(f"the shape of input {number} is unknown; give it with --in-shapes={number}:DIMS")
    if shape is None:
        return tensor if tensor.strides is not None else tensor.dense(dims, ())
    if (layout := shape.tag or shape.strides) and len(layout) != len(dims):
        raise UsageError(f"--in-shapes: the layout in {number}:{shape} does not fit {len(dims)} dimensions")
    if shape.strides:
        return tensor._replace(dims=dims, strides=shape.strides)
    return tensor.dense(dims, tuple(map(LETTERS.index, shape.tag)) or tensor.order * keeps_layout)


def _regrouped(op: Op, tensors: Tensors, has_new_groups: bool, new_shapes: Mapping[int, Shape]) -> Op:
    """Groups and the shape of their scales determine each other, so whichever was not changed follows."""
    src, scales = (tensors[number].dims or () for number in op.inputs[:2])
    divisors = op.attributes["group_shape"] if has_new_groups else scales
    if has_new_groups == any(number in new_shapes for number in op.inputs) or len(divisors) != len(src):
        return op
    quotients = tuple(size // max(divisor, 1) for size, divisor in zip(src, divisors, strict=True))
    if not has_new_groups:
        return op._replace(attributes={**op.attributes, "group_shape": quotients})
    for number in op.inputs[1:]:
        tensors[number] = tensors[number].dense(quotients, tensors[number].order)
    return op


def _inferred(graph: Description, follows_inputs: bool) -> Lowered:
    """With `follows_inputs`, an output is laid out like its operator's first input, and otherwise as in the file."""
    tensors, ops, lowerings = dict(graph.tensors), [], {}
    for op in graph.ops:
        lowering = Lowering(op, *([tensors[number] for number in side] for side in (op.inputs, op.outputs)))
        try:
            _lower(lowering)
        except UsageError as error:
            raise UsageError(f"{op}: {error}") from None
        for number, value in zip(op.outputs, lowering.outputs, strict=True):
            tensor = tensors[number]
            if follows_inputs:
                tensors[number] = tensor.dense(value.dims, tensors[op.inputs[0]].order * (op.kind not in _REARRANGING))
            elif tensor.dims != value.dims or tensor.strides is None:
                tensors[number] = tensor.dense(value.dims, tensor.order)
        stated = {name: value for name, value in lowering.attributes.items() if (name, value) not in _DEFAULTS}
        ops.append(op._replace(attributes=stated))
        lowerings[op.id] = lowering
    return Lowered(Description(tuple(ops), tensors, graph.fpmath), lowerings)


def _lower(lowering: Lowering) -> None:
    op = lowering.op
    lower, counts = OPERATORS[op.kind]
    if len(op.inputs) not in counts:
        allowed = f"{counts[0]} to {counts[-1]}" if isinstance(counts, range) else " or ".join(map(str, counts))
        raise UsageError(f"the number of its inputs must be {allowed}, not {len(op.inputs)}")
    if not op.outputs and op.kind != "End":
        raise UsageError("it has no output")
    found = lower(lowering)
    results = [found] if isinstance(found, Value) else found
    if len(op.outputs) > len(results):
        raise UsageError(f"it has {len(op.outputs)} outputs, and these inputs give {len(results)}")
    if len(results[0].dims) > MAX_RANK or any(each.size >= 2**60 for each in results):
        raise UsageError(f"its result of {shown(results[0].dims)} is beyond what oneDNN can address")
    lowering.outputs = results[: len(op.outputs)]


def _batched_inputs(graph: Description) -> list[int]:
    """Those whose first axis is the batch, for every operator that they reach."""
    is_batched: dict[int, bool] = defaultdict(lambda: True)
    for op in reversed(graph.ops):
        reaches = all(is_batched[number] for number in op.outputs[:1])
        for number, holds in zip(op.inputs, _holds_batch(op, graph.tensors), strict=True):
            is_batched[number] &= holds and reaches
    return [number for number in graph.inputs if is_batched[number] and graph.tensors[number].shape]


def _holds_batch(op: Op, tensors: Mapping[int, LogicalTensor]) -> Iterator[bool]:
    shapes = [tensors[number].shape for number in op.inputs]
    widest = max(shapes, key=lambda dims: (len(dims), dims[:1]))
    for position, dims in enumerate(shapes):
        is_like_widest = len(dims) == len(widest) and dims[:1] == widest[:1]
        if op.kind in _FIXED_BATCH:
            yield False
        elif op.kind in (*BINARY, "Select", "Concat", "SquaredDifference", "PReLU", "PReLUBackward"):
            yield is_like_widest and (dims[:1] != (1,) or dims == widest or op.kind == "Concat")
        elif op.kind in ("MatMul", "DynamicDequantize"):
            yield not position or (is_like_widest and len(dims) > 2)
        elif op.kind.endswith("Backward"):
            yield position < (4 if op.kind == "LayerNormBackward" else 2)
        else:
            yield not position
