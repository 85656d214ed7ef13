"""Reads the JSON that oneDNN writes when it dumps a graph."""

import json
import math
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import UsageError
from benchdnn_py.dnnl.graph_types import ATTRIBUTE_TYPES, PROPERTIES, Description, LogicalTensor, Op
from benchdnn_py.graph.options import ATTRIBUTE, FPMATH, KIND, TYPE
from benchdnn_py.syntax.descriptors import MAX_RANK
from benchdnn_py.syntax.values import BOOL, MAX_NUMBER, choice

MAX_FILE_BYTES = 64 << 20
_NAMES = {list: "a list", dict: "an object", str: "text", int: "a whole number"}
_PROPERTY, _LAYOUT = choice(*PROPERTIES), choice("strided", "any", "undef", "opaque")


def read(path: Path) -> Description:
    """Raises UsageError, with the place and the cause."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        data = path.read_bytes()
        content = json.loads(data)
    except OSError as error:
        raise UsageError(f"cannot read the file: {error.strerror}") from None
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it ends early; is it truncated?" if is_cut else error.msg.lower()
        raise UsageError(f"not JSON at line {error.lineno}, column {error.colno}: {cause}") from None
    except UnicodeDecodeError:
        raise UsageError("not JSON: it is not UTF-8 text") from None
    except (ValueError, RecursionError):
        raise UsageError("not a graph: the JSON is nested too deeply, or a number is too long") from None
    if not isinstance(content, dict) or not isinstance(content.get("graph"), list) or not content["graph"]:
        raise UsageError('not a oneDNN graph: it needs a list of operators under "graph"')
    tensors: dict[int, LogicalTensor] = {}
    ops = []
    for place, entry in enumerate(content["graph"], 1):
        try:
            ops.append(_op(entry, tensors))
        except UsageError as error:
            raise UsageError(f"operator {place} of {len(content['graph'])}: {error}") from None
    fpmath = FPMATH.parse(_member(content, "fpmath_mode", str, "strict"))
    for_integers = BOOL.parse(str(content.get("fpmath_mode_apply_to_int", "false")))
    return Description(_in_order(ops), tensors, fpmath + ":true" * for_integers)


def _member(owner: Any, name: str, kind: type, default: Any = None) -> Any:
    if not isinstance(owner, dict):
        raise UsageError(f'expected an object with "{name}"')
    if not isinstance(value := owner.get(name, default), kind):
        raise UsageError(f'"{name}" must be {_NAMES[kind]}' if name in owner else f'"{name}" is missing')
    return value


def _id(owner: Any) -> int:
    if not 0 <= (number := _member(owner, "id", int)) < 2**64:
        raise UsageError(f"the id {number} is out of range")
    return number


def _op(entry: Any, tensors: dict[int, LogicalTensor]) -> Op:
    number, kind = _id(entry), KIND.parse(_member(entry, "kind", str))
    attributes = {}
    for written, attribute in _member(entry, "attrs", dict, {}).items():
        name = ATTRIBUTE.parse(written)
        attributes[name] = _attribute(name, attribute.get("value") if isinstance(attribute, dict) else None)
    inputs, outputs = (
        tuple(_tensor(each, tensors) for each in _member(entry, side, list)) for side in ("inputs", "outputs")
    )
    return Op(number, kind, attributes, inputs, outputs)


def _attribute(name: str, value: Any) -> Any:
    kind = ATTRIBUTE_TYPES[name]
    items = value if isinstance(value, list) else [value]
    if isinstance(value, list) != kind.endswith("[]") or not all(_fits(kind.removesuffix("[]"), x) for x in items):
        raise UsageError(f'the attribute {name} needs a "value" of type {kind}')
    items = [float(each) if kind.startswith("f32") else bool(each) if kind == "bool" else each for each in items]
    return tuple(items) if isinstance(value, list) else items[0]


def _fits(kind: str, value: Any) -> bool:
    if kind == "string":
        return isinstance(value, str) and value.isascii() and value.isprintable()
    if kind == "f32":
        return isinstance(value, int | float) and (
            abs(value) <= 1.0001 * DTYPES["f32"].highest or abs(value) == math.inf
        )
    return isinstance(value, int) and abs(value) <= MAX_NUMBER


def _tensor(entry: Any, tensors: dict[int, LogicalTensor]) -> int:
    """Where a tensor is written out more than once, the first with a known shape holds."""
    number = _id(entry)
    try:
        dims, strides = _sizes(entry, "shape", None), _sizes(entry, "stride", [-1])
        layout = _LAYOUT.parse(_member(entry, "layout_type", str, "strided"))
        if layout != "strided" or dims is None:
            strides = None
        elif strides is not None and len(strides) != len(dims):
            raise UsageError(f"it has {len(dims)} dimensions but {len(strides)} strides")
        role = _PROPERTY.parse(_member(entry, "property_type", str, "undef"))
        tensor = LogicalTensor(TYPE.parse(_member(entry, "dtype", str)), dims, strides, role, layout == "any")
    except UsageError as error:
        raise UsageError(f"tensor {number}: {error}") from None
    if number not in tensors or tensors[number].dims is None:
        tensors[number] = tensor
    return number


def _sizes(entry: Any, name: str, default: list[int] | None) -> tuple[int, ...] | None:
    """None if any is unknown, which a negative number says."""
    sizes = _member(entry, name, list, default)
    if len(sizes) > MAX_RANK or not all(isinstance(size, int) and size < 2**60 for size in sizes):
        raise UsageError(f'"{name}" must be up to {MAX_RANK} whole numbers below 2^60')
    return None if min(sizes, default=0) < 0 else tuple(map(int, sizes))


def _in_order(ops: list[Op]) -> tuple[Op, ...]:
    by_id: dict[int, Op] = {}
    writers: dict[int, int] = {}
    for op in ops:
        if by_id.setdefault(op.id, op) is not op:
            raise UsageError(f"two operators have the id {op.id}")
        for tensor in op.outputs:
            if tensor in writers:
                raise UsageError(f"tensor {tensor} is written twice")
            writers[tensor] = op.id
    needs = {op.id: [writers[tensor] for tensor in op.inputs if tensor in writers] for op in ops}
    try:
        return tuple(by_id[number] for number in TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise UsageError(f"the operators {', '.join(map(str, error.args[1][1:9]))} form a cycle") from None
