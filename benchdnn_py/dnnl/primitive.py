"""A plan as a primitive of the library, with the layouts that it chose and no memory yet."""

import time
from typing import Any, NamedTuple

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.operands import operands, outputs
from benchdnn_py.core.plan import ENGINE, ZERO_PAD, Const, Plan, Tensor
from benchdnn_py.core.tags import ANY
from benchdnn_py.dnnl.arguments import argument_number
from benchdnn_py.dnnl.attributes import create_attributes
from benchdnn_py.dnnl.features import require_features
from benchdnn_py.dnnl.layout import Layout, describe, layout_of, tag_of
from benchdnn_py.dnnl.library import Handle, Library, LibraryError
from benchdnn_py.dnnl.lowering import lower


class Slot(NamedTuple):
    """The memory that one argument needs."""

    md: Handle
    layout: Layout


@memoised
def _declared_slot(library: Library, md: Handle) -> Slot:
    """The cache keeps `md` alive, so no other descriptor can take its address."""
    return Slot(md, layout_of(library, md))


class Descriptor:
    """The library's choice of kernel. Raises LibraryError if it has none."""

    def __init__(
        self, library: Library, plan: Plan, skip_impl: tuple[str, ...] = (), only_impl: tuple[str, ...] = ()
    ) -> None:
        require_features(library, plan)
        self.library, self.lowering = library, lower(plan)
        self.plan = plan = self.lowering.plan
        self.hint: Descriptor | None = None
        self._alive: list[Handle] = []  # a C array does not keep its elements
        self.pd: Handle = None
        self.impl = ""
        if plan.call is ZERO_PAD:
            return
        arguments = [self._argument(each) for each in plan.call.args]
        if not any(each is ENGINE for each in plan.call.args):
            arguments.insert(0, library.engine)
        name, revision, _ = plan.call.function.partition("_v2")
        function = f"{name}_primitive_desc_create{revision}"
        self.pd = library.create("pd", function, *arguments, self._attributes())
        self.impl = self._impl()
        while any(part in self.impl for part in skip_impl) or not any(part in self.impl for part in only_impl or ("",)):
            if library.c.dnnl_primitive_desc_next_impl(self.pd):
                raise Skip(f"{'--impl' if only_impl else '--skip-impl'} leaves no kernel; the last was {self.impl}")
            self.impl = self._impl()

    def _attributes(self) -> Handle:
        library = self.library
        handle = create_attributes(library, self.plan)
        for setter in self.plan.setters:
            if not hasattr(library.c, setter.function):
                raise Skip(f"this build of oneDNN does not export {setter.function}")
            if status := getattr(library.c, setter.function)(handle, *setter.args):
                raise LibraryError(setter.function, library.name_of("status", status))
        return handle

    def _argument(self, value: Any) -> Any:
        library = self.library
        if isinstance(value, Tensor):
            self._alive.append(describe(library, value, at_creation=True))
            return self._alive[-1]
        if isinstance(value, Const):
            return library.engine if value is ENGINE else library.const(value.name)
        if isinstance(value, Plan):
            self.hint = Descriptor(library, value)
            return self.hint.pd
        if isinstance(value, list):
            return [self._argument(each) for each in value]
        return library.ffi.NULL if value is None else value

    def _impl(self) -> str:
        text = self.library.ffi.new("char **")
        self.library.call("primitive_desc_query", self.pd, self.library.const("query_impl_info_str"), 0, text)
        return self.library.ffi.string(text[0]).decode()

    def slot(self, tensor: Tensor | str) -> Slot:
        """A tensor's own layout, or the library's where it was left open."""
        library = self.library
        if isinstance(tensor, Tensor) and (tensor.tag != ANY or tensor.strides or tensor.runtime_mask):
            return _declared_slot(library, describe(library, tensor))
        number = argument_number(tensor if isinstance(tensor, str) else tensor.name)
        md = library.c.dnnl_primitive_desc_query_md(self.pd, library.const("query_exec_arg_md"), number)
        return Slot(md, layout_of(library, md))

    @property
    def private_bytes(self) -> int:
        """The scratchpad that the library allocates for itself."""
        if not self.pd:
            return 0
        size = self.library.ffi.new("int64_t *")
        self.library.call("primitive_desc_query", self.pd, self.library.const("query_memory_consumption_s64"), 0, size)
        return size[0]


class Primitive:
    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor, plan = descriptor, descriptor.plan
        self.inputs = (*plan.reads, *operands(plan))
        self.outputs = outputs(plan)
        self.slots = {tensor.name: descriptor.slot(tensor) for tensor in (*self.inputs, *self.outputs)}
        for name in (*plan.unspecified, "workspace", *["scratchpad"] * (plan.attr.scratchpad == "user")):
            if descriptor.pd and (slot := descriptor.slot(name)).layout.dims:
                self.slots[name] = slot
        self.handle: Handle = None
        self.create_ms = 0.0

    def create(self) -> None:
        """Generates the kernel and allocates its scratchpad, so it waits until the memory is known to suffice."""
        start = time.perf_counter()
        if self.descriptor.pd:
            self.handle = self.descriptor.library.create("primitive", "primitive_create", self.descriptor.pd)
        self.create_ms = (time.perf_counter() - start) * 1e3

    @property
    def nbytes(self) -> int:
        return sum(slot.layout.nbytes for slot in self.slots.values()) + self.descriptor.private_bytes

    @property
    def traffic(self) -> tuple[int, int]:
        """The bytes that one run reads, and those that it writes."""
        plan = self.descriptor.plan
        written = sum(tensor.nbytes for tensor in plan.writes)
        if plan.call is ZERO_PAD:
            return 0, self.slots["dst"].layout.nbytes - written
        return sum(tensor.nbytes for tensor in self.inputs), written

    @property
    def layouts(self) -> str:
        return " ".join(f"{name}:{tag_of(self.slots[name].layout)}" for name in self.descriptor.plan.tensors)
