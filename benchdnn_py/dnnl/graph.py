"""The Graph API: partitions of a graph, compiled and bound to memory."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from graphlib import TopologicalSorter
from typing import NamedTuple

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Array, Tensor
from benchdnn_py.core.resources import CDEFS
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.graph_types import ATTRIBUTE_TYPES, Description, LogicalTensor, Op
from benchdnn_py.dnnl.layout import describe, layout_of
from benchdnn_py.dnnl.library import Handle, Library, LibraryError
from benchdnn_py.dnnl.special_buffers import allocate


class Partition(NamedTuple):
    handle: Handle
    ops: tuple[Op, ...]  # in the graph's order
    inputs: tuple[int, ...]  # tensors by id
    outputs: tuple[int, ...]
    is_supported: bool

    def __str__(self) -> str:
        return "+".join(op.kind for op in self.ops if op.kind != "End") or "End"


@cache
def _kinds(library: Library) -> dict[str, int]:
    """Declares the API. The kinds of operator are named in lower case, without underscores."""
    library.ffi.cdef((CDEFS / "graph" / "api.h").read_text())
    members = library.ffi.typeof("dnnl_graph_op_kind_t").relements
    kinds = {name.removeprefix("dnnl_graph_op_").replace("_", ""): number for name, number in members.items()}
    return kinds | {"batchnormtrainingbackward": kinds["batchnormbackward"]}


def _owned(library: Library, handle: Handle, kind: str) -> Handle:
    return library.ffi.gc(handle, getattr(library.c, f"dnnl_graph_{kind}_destroy"))


def _create(library: Library, c_type: str, function: str, *arguments: object) -> Handle:
    handle = library.create(c_type, f"graph_{function}", *arguments, owned=False)
    return _owned(library, handle, function.partition("_create")[0])


def _logical(library: Library, number: int, tensor: LogicalTensor, is_any: bool = False) -> Handle:
    const = library.const
    head = number, len(tensor.shape), tensor.shape, const(tensor.dt), const(f"graph_tensor_property_{tensor.role}")
    layout = const("graph_layout_type_any" if is_any else "graph_layout_type_strided")
    return library.ffi.new("logical_tensor *", (*head, layout, {"strides": () if is_any else tensor.strides}))


def _add_op(library: Library, graph: Handle, op: Op, description: Description) -> None:
    handle = _create(library, "graph_op", "op_create", op.id, _kinds(library)[op.kind.lower()], op.kind.encode())
    for name, value in op.attributes.items():
        kind = ATTRIBUTE_TYPES[name].removesuffix("[]").replace("string", "str")
        values = value.encode() if kind == "str" else value if isinstance(value, tuple) else (value,)
        if values:
            library.call(
                f"graph_op_set_attr_{kind}", handle, library.const(f"graph_op_attr_{name}"), values, len(values)
            )
    for side, numbers in (("input", op.inputs), ("output", op.outputs)):
        for number in numbers:
            library.call(f"graph_op_add_{side}", handle, _logical(library, number, description.tensors[number]))
    if status := library.c.dnnl_graph_add_op(graph, handle):
        raise LibraryError(f"adding {op}", library.name_of("status", status))


def partitions_of(library: Library, description: Description) -> list[Partition]:
    """Each after those that it reads from."""
    _kinds(library)
    if not hasattr(library.c, "dnnl_graph_add_op"):
        raise Skip("this build of oneDNN has no Graph API")
    ffi, const = library.ffi, library.const
    mode, _, for_integers = description.fpmath.partition(":")
    graph = _create(library, "graph", "graph_create_with_fpmath_mode", const("cpu"), const(f"fpmath_mode_{mode}"))
    if for_integers:
        _require(library, "graph_graph_set_fpmath_mode", "fpmath mode for integers")
        library.call("graph_graph_set_fpmath_mode", graph, const(f"fpmath_mode_{mode}"), True)
    if any(tensor.role == "host_scalar" for tensor in description.tensors.values()):
        _require(library, "graph_tensor_create_scalar", "host scalars")
    for op in description.ops:
        if not _has_kind(library, op.kind):
            raise Skip(f"the Graph API of oneDNN {library.version_text} has no {op.kind}")
        _add_op(library, graph, op, description)
    library.call("graph_graph_finalize", graph)
    library.call("graph_graph_filter", graph, const("graph_partition_policy_fusion"))

    def listed(owner: Handle, c_type: str, counter: str, getter: str) -> Handle:
        library.call(f"graph_{counter}", owner, count := ffi.new("size_t *"))
        items = ffi.new(f"{c_type}[]", count[0])
        library.call(f"graph_{getter}", owner, len(items), items)
        return items

    places, found = {op.id: place for place, op in enumerate(description.ops)}, []
    for handle in listed(graph, "partition", "graph_get_partition_num", "graph_get_partitions"):
        ops = sorted(map(places.__getitem__, listed(handle, "size_t", "partition_get_op_num", "partition_get_ops")))
        inputs, outputs = (
            listed(handle, "logical_tensor", f"partition_get_{side}_ports_num", f"partition_get_{side}_ports")
            for side in ("input", "output")
        )
        library.call("graph_partition_is_supported", handle, is_supported := ffi.new("uint8_t *"))
        ports = tuple(port.id for port in inputs), tuple(port.id for port in outputs)
        members = tuple(description.ops[place] for place in ops)
        found.append(Partition(_owned(library, handle, "partition"), members, *ports, bool(is_supported[0])))
    return _in_order([each for each in found if str(each) != "End"])


@cache
def _has_kind(library: Library, kind: str) -> bool:
    """A release refuses an operator without inputs if it knows the kind. On one that it does not, it aborts later."""
    graph = _create(library, "graph", "graph_create_with_fpmath_mode", library.const("cpu"), 0)
    op = _create(library, "graph_op", "op_create", 0, _kinds(library)[kind.lower()], b"")
    return bool(library.c.dnnl_graph_add_op(graph, op))


def _require(library: Library, function: str, feature: str) -> None:
    if not hasattr(library.c, f"dnnl_{function}"):
        raise Skip(f"the Graph API of oneDNN {library.version_text} has no {feature}")


def _in_order(partitions: list[Partition]) -> list[Partition]:
    writers = {tensor: place for place, each in enumerate(partitions) for tensor in each.outputs}
    needs = {place: {writers[t] for t in each.inputs if t in writers} for place, each in enumerate(partitions)}
    return [partitions[place] for place in TopologicalSorter(needs).static_order()]


class Program:
    """Compiled partitions. The library lays out the tensors in `free`, and only it can read those."""

    def __init__(
        self, library: Library, description: Description, partitions: Sequence[Partition], free: frozenset[int]
    ) -> None:
        self.partitions, self._library, self._tensors, self._free = partitions, library, description.tensors, free
        self._logical = {
            number: _logical(library, number, self._tensors[number], number in free)
            for each in partitions
            for number in (*each.inputs, *each.outputs)
        }
        self._compiled = [self._compile(each) for each in partitions]
        self.buffers: dict[int, Buffer] = {}
        self._bound: dict[int, Handle] = {}
        self._calls: list[Callable[[], int]] = []

    def _compile(self, partition: Partition) -> Handle:
        library = self._library
        compiled = _create(library, "compiled_partition", "compiled_partition_create", partition.handle)
        ins, outs = ([self._logical[number] for number in ports] for ports in (partition.inputs, partition.outputs))
        arguments = len(ins), ins, len(outs), outs, library.engine
        if status := library.c.dnnl_graph_partition_compile(partition.handle, compiled, *arguments):
            raise LibraryError(f"compiling {partition}", library.name_of("status", status))
        for number in self._free.intersection(partition.outputs):
            library.call("graph_compiled_partition_query_logical_tensor", compiled, number, self._logical[number])
        return compiled

    def load(self, inputs: Mapping[int, Array]) -> None:
        """Allocates every tensor and writes the graph's inputs. The rest is poisoned."""
        library, ffi = self._library, self._library.ffi
        for number, logical in self._logical.items():
            buffer = self.buffers[number] = self._allocate(number)
            if number in inputs:
                buffer.write(inputs[number].reshape(buffer.layout.dims))
            elif number not in self._free:
                buffer.poison()
            is_scalar = self._tensors[number].role == "host_scalar"
            function, place = ("tensor_create_scalar", ()) if is_scalar else ("tensor_create", (library.engine,))
            pointer = ffi.from_buffer(buffer.bytes)
            self._bound[number] = _create(library, "graph_tensor", function, logical, *place, pointer)
        for compiled, each in zip(self._compiled, self.partitions, strict=True):
            ins, outs = (
                ffi.new("graph_tensor[]", [self._bound[number] for number in ports])
                for ports in (each.inputs, each.outputs)
            )
            execute = library.c.dnnl_graph_compiled_partition_execute
            self._calls.append(partial(execute, compiled, library.stream, len(ins), ins, len(outs), outs))

    def _allocate(self, number: int) -> Buffer:
        library, tensor = self._library, self._tensors[number]
        held = Tensor("", tensor.shape or (1,), tensor.stored_dt, strides=tensor.strides or (1,))
        if number in self._free:
            size = library.ffi.new("size_t *")
            library.call("graph_logical_tensor_get_mem_size", self._logical[number], size)
            held = Tensor("", (size[0],), "u8", "a")
        md = describe(library, held)
        return allocate(library, md, layout_of(library, md))

    def call(self) -> int:
        """Every partition in turn. Gives the first status that is not success."""
        for call in self._calls:
            if status := call():
                return status
        return 0

    def run(self, place: int) -> None:
        """One partition."""
        if status := self._calls[place]():
            raise LibraryError(f"running {self.partitions[place]}", self._library.name_of("status", status))
        self._library.call("stream_wait", self._library.stream)
        for number in self.partitions[place].outputs:
            self.buffers[number].refresh()
