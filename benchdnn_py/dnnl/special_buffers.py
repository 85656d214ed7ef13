"""Memory that NumPy cannot address directly: 4-bit elements, and scalars that the library keeps itself."""

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array
from benchdnn_py.dnnl.buffer import Buffer
from benchdnn_py.dnnl.layout import Layout, is_addressable
from benchdnn_py.dnnl.library import Handle, Library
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


def allocate(library: Library, md: Handle, layout: Layout) -> Buffer:
    is_nibbles = layout.dt in DTYPES and DTYPES[layout.dt].bits == 4
    return (HostScalar if layout.is_host_scalar else NibbleBuffer if is_nibbles else Buffer)(library, md, layout)
