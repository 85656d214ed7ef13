"""Reads an ONNX file into a graph whose nodes all run on the NumPy side. Only this module imports onnx."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchdnn_py.core import plugins
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Array
from benchdnn_py.model.graph import Graph, Node, Source, positional
from benchdnn_py.model.operator import Function, Operator, Spec

try:
    import onnx
    import onnx.inliner
    import onnx.parser
except ImportError:
    raise UsageError("reading a model needs the onnx package: pip install 'benchdnn_py[onnx]'") from None

OLDEST_OPSET = 7  # before it, broadcasting had other rules
_MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit
_INFERRED_FROM = 1024  # elements; shapes never follow from the values of a larger tensor


def read(path: Path) -> Source:
    """Raises UsageError if the file is not a whole ONNX model."""
    model = _parse(path)
    opsets = {"" if each.domain == "ai.onnx" else each.domain: each.version for each in model.opset_import}
    if not (model.graph.output and opsets):
        raise UsageError("it is not an ONNX model, or it is truncated: it has no outputs or no operator set")
    if opsets.get("", OLDEST_OPSET) < OLDEST_OPSET:
        raise UsageError(f"operator set {opsets['']} is older than {OLDEST_OPSET}; onnx.version_converter updates it")
    try:
        # It refuses absolute locations, links, and any that leave the folder.
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, ValueError, RuntimeError, onnx.checker.ValidationError) as error:
        raise UsageError(f"cannot read its external data, which must be in the model's folder: {error}") from None
    graph = Graph([], [], {each.name: each.name for each in model.graph.output})
    for tensor in model.graph.initializer:
        graph.define(tensor.name, _array(tensor))
    inputs = {each.name: _declared(each) for each in model.graph.input if each.name not in graph.constants}
    graph.inputs = list(inputs)
    source = Source(graph, inputs, opsets.get("", OLDEST_OPSET), {}, [])
    _add_nodes(source, model.graph.node, opsets)
    return source


def _parse(path: Path) -> Any:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise UsageError("it is over ONNX's limit of 2 GiB; larger models keep their weights as external data")
        if path.suffix.lower() == ".onnxtxt":
            model = onnx.parser.parse_model(path.read_text("utf-8-sig"))
        else:
            model = onnx.load_model_from_string(path.read_bytes())
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}") from None
    except (UsageError, MemoryError):
        raise
    except Exception as error:  # protobuf, the text parser and the inliner share no class of error
        raise UsageError(f"it is not an ONNX model, or it is truncated: {_one_line(error)}") from None


def _one_line(error: Exception) -> str:
    cause = error.args[0].decode(errors="replace") if error.args and isinstance(error.args[0], bytes) else str(error)
    return " ".join(cause.split())[:400]


def _array(tensor: Any) -> Array:
    try:
        return onnx.numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError) as error:
        raise UsageError(f"the data of the tensor {tensor.name!r} is damaged: {_one_line(error)}") from None


def _declared(info: Any) -> tuple[tuple[int | str, ...], np.dtype[Any]]:
    tensor = info.type.tensor_type
    if tensor.elem_type not in onnx.helper.get_all_tensor_dtypes() or not tensor.HasField("shape"):
        raise UsageError(f"the input {info.name!r} is not a tensor of a stated type and rank")
    dims = tuple(
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or f"{info.name}.{axis}"
        for axis, dim in enumerate(tensor.shape.dim)
    )
    return dims, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)


def _word(text: str | bytes) -> str:
    """A name from the file as one word of a batch or a shell."""
    return re.sub(r"[^A-Za-z0-9_./]", "_", str(text))[-200:].strip("/")


def _add_nodes(source: Source, protos: Sequence[Any], opsets: Mapping[str, int]) -> None:
    graph, names = source.graph, Counter[str]()
    written = {"", *graph.inputs, *graph.constants}
    for proto in protos:
        proto.domain = "" if proto.domain == "ai.onnx" else proto.domain
        op = _word(f"{proto.domain}.{proto.op_type}" if proto.domain else proto.op_type)
        name = _word(proto.name or next(iter(proto.output), "")) or op
        names[name] += 1
        name += f"~{names[name]}" if names[name] > 1 else ""
        reads = [*proto.input, *dict.fromkeys(_captured(proto))]
        if unwritten := [value for value in reads if value not in written]:
            raise UsageError(f"the node {name} reads {unwritten[0]!r}, which nothing before it writes")
        if not any(proto.output) or written.intersection(filter(None, proto.output)):
            raise UsageError(f"the node {name} writes nothing, or a value that is already written")
        written.update(proto.output)
        attributes = {each.name: _attribute(each, name) for each in proto.attribute}
        if op == "Constant" and isinstance(attributes.get("value"), np.ndarray):
            graph.define(proto.output[0], attributes["value"])
            continue
        kernel = _plug_in(source, op, attributes) or _OnnxFunction(proto, reads, opsets)
        if isinstance(kernel, _OnnxFunction) and kernel.schema is None:
            source.missing.setdefault(op, "ONNX does not define it and no plug-in offers it")
        elif isinstance(kernel, _OnnxFunction):
            source.missing.pop(op, None)
        graph.nodes.append(Node(name, op, kernel, positional(reads), positional(proto.output), attributes))
    if unwritten := [value for value in graph.outputs if not value or value not in written]:
        raise UsageError(f"nothing writes the output {unwritten[0]!r}")


def _plug_in(source: Source, op: str, attributes: Mapping[str, Any]) -> Operator | None:
    if op not in plugins.offered(plugins.OPERATOR_GROUP):
        return None
    try:
        operator = plugins.load(plugins.OPERATOR_GROUP, op, Operator)
        try:
            return operator(attributes)
        except Exception as error:
            raise plugins.broken(plugins.OPERATOR_GROUP, op, f"{type(error).__name__}: {error}") from None
    except UsageError as error:
        source.missing[op] = _one_line(error)
        if source.missing[op] not in source.warnings:
            source.warnings.append(source.missing[op])
        return None


def _attribute(proto: Any, node: str) -> Any:
    try:
        value = onnx.helper.get_attribute_value(proto)
    except ValueError:
        raise UsageError(f"the attribute {proto.name!r} of the node {node} is damaged") from None
    if isinstance(value, onnx.TensorProto):
        return _array(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _captured(proto: Any) -> Iterator[str]:
    """The outer values that the bodies of an If, a Loop or a Scan read."""
    for body in (attribute.g for attribute in proto.attribute if attribute.HasField("g")):
        own = {"", *(each.name for each in (*body.input, *body.initializer))}
        for node in body.node:
            yield from (value for value in (*node.input, *_captured(node)) if value not in own)
            own.update(node.output)
        yield from (each.name for each in body.output if each.name not in own)


def _type_proto(spec: Spec) -> Any:
    if spec.dtype is None:
        return onnx.TypeProto()
    return onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(spec.dtype), spec.dims)


def _spec(proto: Any) -> Spec:
    tensor = proto.tensor_type
    if not tensor.elem_type:
        return Spec()
    dims = tuple(dim.dim_value for dim in tensor.shape.dim)
    if any(size < 0 for size in dims):
        raise ValueError(f"an output would have the shape {dims}")
    is_static = tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
    return Spec(dims if is_static else None, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))


class _OnnxFunction(Function):
    """One node, as the onnx package infers and evaluates it."""

    def __init__(self, proto: Any, reads: Sequence[str], opsets: Mapping[str, int]) -> None:
        self._proto, self._reads, self._opsets = onnx.NodeProto(), reads, dict(opsets)
        self._proto.CopyFrom(proto)  # or it would keep the whole file in memory
        self._evaluator: Any = None
        self.schema: Any
        try:
            self.schema = onnx.defs.get_schema(proto.op_type, opsets.get(proto.domain, 0), proto.domain)
        except (onnx.defs.SchemaError, TypeError):
            self.schema = None
        is_drawn = self.schema is not None and "seed" in self.schema.attributes and proto.op_type != "Dropout"
        self.constant = self.schema is not None and (not is_drawn or any(a.name == "seed" for a in proto.attribute))
        self.constant &= proto.op_type != "Loop"  # it may never end, and only workers have a time-out

    def infer(self, inputs: Sequence[Spec], known: Sequence[Array | None]) -> Sequence[Spec]:
        specs = {name: spec for name, spec in zip(self._reads, inputs, strict=True) if name}
        if self.schema is None or any(spec.dtype is None for spec in specs.values()):
            return []
        data = {
            name: onnx.numpy_helper.from_array(array)
            for name, array in zip(self._reads, known, strict=True)
            if array is not None and array.size <= _INFERRED_FROM
        }
        types = {name: _type_proto(spec) for name, spec in specs.items()}
        opsets = [onnx.helper.make_opsetid(*each) for each in self._opsets.items()]
        found = onnx.shape_inference.infer_node_outputs(self.schema, self._proto, types, data, opset_imports=opsets)
        return [_spec(found[name]) if name in found else Spec() for name in self._proto.output]

    def reference(self, *inputs: Any) -> Sequence[Any]:
        feeds = {name: array for name, array in zip(self._reads, inputs, strict=True) if name}
        if self._evaluator is None:
            from onnx.reference import ReferenceEvaluator

            # Operators that ONNX defines through others need the types of their inputs.
            types = {n: Spec(None, a.dtype) if isinstance(a, np.ndarray) else Spec() for n, a in feeds.items()}
            typed = [onnx.helper.make_value_info(name, _type_proto(spec)) for name, spec in types.items()]
            outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in self._proto.output if name]
            graph = onnx.helper.make_graph([self._proto], "node", typed, outputs)
            self._evaluator = ReferenceEvaluator(graph, opsets=self._opsets)
        found = iter(self._evaluator.run(None, feeds))
        return [next(found) if name else None for name in self._proto.output]
