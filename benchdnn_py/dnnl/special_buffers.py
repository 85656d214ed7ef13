"""Memory that NumPy cannot address directly: 4-bit elements, sparse matrices and host scalars."""

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array, Tensor
from benchdnn_py.dnnl.buffer import Buffer, reorder
from benchdnn_py.dnnl.layout import Layout, describe, is_addressable, layout_of
from benchdnn_py.dnnl.library import Handle, Library
from benchdnn_py.reference import sparse
from benchdnn_py.reference.rounding import numpy_type


class NibbleBuffer(Buffer):
    """NumPy works on a copy with a byte for each element. The library has two in a byte, the first in the low half."""

    def __init__(self, library: Library, md: Handle, layout: Layout) -> None:
        super().__init__(library, md, layout)
        self.elements = np.zeros(2 * layout.nbytes, np.uint8)

    def write(self, values: Array, dt: str | None = None, padding: float = 0) -> None:
        super().write(values, dt, padding)
        if is_addressable(self.layout):
            self.bytes[:] = self.elements[::2] & 15 | self.elements[1::2] << 4

    def poison(self) -> None:
        super().poison()
        self.refresh()

    def refresh(self) -> None:
        self.elements[::2], self.elements[1::2] = self.bytes & 15, self.bytes >> 4


class HostScalar(Buffer):
    def _bind(self, pointer: Handle) -> Handle:
        return self._library.create("memory", "memory_create_host_scalar", self.md, pointer)

    def write(self, values: Array, dt: str | None = None, padding: float = 0) -> None:
        value = values.ravel().astype(numpy_type(self.layout.dt)).view(np.uint8)
        self._library.call("memory_set_host_scalar_value", self.memory, self._library.ffi.from_buffer(value))


class SparseBuffer(Buffer):
    """The values of an input matrix, and two more arrays that say where they stand."""

    def _bind(self, pointer: Handle) -> Handle:
        library = self._library
        self._places = [np.zeros(library.c.dnnl_memory_desc_get_size_v2(self.md, at), np.uint8) for at in (1, 2)]
        pointers = [pointer, *map(library.ffi.from_buffer, self._places)]
        return library.create("memory", "memory_create_v2", self.md, library.engine, len(pointers), pointers)

    def write(self, values: Array, dt: str | None = None, padding: float = 0) -> None:
        library, layout = self._library, self.layout
        if layout.encoding == "packed":  # only the library knows this layout
            md = describe(library, Tensor("plain", layout.dims, layout.dt, "abx"))
            dense = Buffer(library, md, layout_of(library, md))
            dense.write(sparse.matrix(values, layout.dims).toarray())
            return reorder(library, dense, self)
        self.bytes.view(numpy_type(layout.dt))[:] = values
        columns, starts = sparse.pattern(layout.dims, len(values))
        first, second = (places.view(np.int32) for places in self._places)
        if layout.encoding == "csr":
            first[:], second[:] = columns, starts
        else:
            first[:], second[:] = np.arange(layout.dims[0], dtype=np.int32).repeat(np.diff(starts)), columns


def allocate(library: Library, md: Handle, layout: Layout) -> Buffer:
    if layout.encoding:
        return SparseBuffer(library, md, layout)
    is_nibbles = layout.dt in DTYPES and DTYPES[layout.dt].bits == 4
    return (HostScalar if layout.is_host_scalar else NibbleBuffer if is_nibbles else Buffer)(library, md, layout)
