"""A primitive bound to memory."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import ZERO_PAD, Array, Region
from benchdnn_py.dnnl.arguments import argument_number
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.library import LibraryError
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.dnnl.special_buffers import allocate


class Execution:
    """The library's Executable. Arguments in `shared` use those buffers, and the rest get their own."""

    def __init__(self, primitive: Primitive, shared: Mapping[str, Buffer] | None = None) -> None:
        descriptor = primitive.descriptor
        self._primitive, self._library, self._plan = primitive, descriptor.library, descriptor.plan
        library, plan = self._library, self._plan
        if primitive.handle is None:
            primitive.create()
        self.buffers = dict(shared or {})
        self._forward: Primitive | None = None
        if plan.forward and ("workspace" in primitive.slots or any(tensor.fill is None for tensor in plan.reads)):
            self._forward = Primitive(descriptor.hint or Descriptor(library, plan.forward))
            if "workspace" in primitive.slots:
                self.buffers["workspace"] = allocate(library, *self._forward.slots["workspace"])
        for name, slot in primitive.slots.items():
            if name not in self.buffers and name not in plan.inplace:
                self.buffers[name] = allocate(library, *slot)
        for output, source in plan.inplace.items():
            if not library.c.dnnl_memory_desc_equal(primitive.slots[output].md, primitive.slots[source].md):
                raise Skip(f"{output} cannot share the memory of {source}: their layouts or types differ")
            self.buffers[output] = self.buffers[source]
        pairs = [(argument_number(name), buffer.memory) for name, buffer in self.buffers.items()]
        arguments = library.stream, len(pairs), library.ffi.new("dnnl_exec_arg_t[]", pairs)
        if plan.call is ZERO_PAD:
            self.bind = partial(library.bound, "impl_zero_pad", (self.buffers["dst"].memory, library.stream))
        else:
            self.bind = partial(library.bound, "primitive_execute", (primitive.handle, *arguments))
        # For the cost of calling from Python: the library returns at once on a null primitive.
        self.bind_idle = partial(library.bound, "primitive_execute", (library.ffi.NULL, *arguments))
        self.call = self.bind()

    @property
    def forward(self) -> Execution | None:
        """A new one each time, so that all its memory but the workspace goes once it has run."""
        workspace = {name: buffer for name, buffer in self.buffers.items() if name == "workspace"}
        return Execution(self._forward, workspace) if self._forward else None

    def load(self, inputs: Mapping[str, Array]) -> None:
        inputs = self._primitive.descriptor.lowering.translate(inputs)
        if self._plan.call is ZERO_PAD:
            return self.buffers["src"].write(inputs["src"], padding=1)
        for tensor in self._primitive.outputs:
            if tensor.name not in inputs and tensor.name not in self._plan.inplace:
                self.buffers[tensor.name].poison()
        for tensor in self._primitive.inputs:
            if tensor.name not in self._plan.inplace:
                self.buffers[tensor.name].write(inputs[tensor.name], tensor.dt)

    def run(self) -> None:
        if status := self.call():
            raise LibraryError("primitive_execute", self._library.name_of("status", status))
        self._library.call("stream_wait", self._library.stream)
        for tensor in self._primitive.outputs:
            self.buffers[tensor.name].refresh()

    def read(self, name: str, region: Region | None = None) -> Array:
        return self.buffers[name].read(region)

    def damage(self) -> str:
        for name, buffer in self.buffers.items():
            if not buffer.guards_hold:
                return f"wrote outside the memory of {name}"
        for tensor in self._primitive.outputs:
            if not self.buffers[tensor.name].padding_is_zero:
                return f"the padding of {tensor.name} is not zero"
        return ""
