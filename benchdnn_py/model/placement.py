"""Where a value lies in memory, and how the same bytes read under other dims."""

from typing import NamedTuple

from benchdnn_py.core.plan import Dims, Tensor
from benchdnn_py.dnnl.layout import Layout, describe, layout_of, tag_of
from benchdnn_py.dnnl.library import Handle, Library, LibraryError
from benchdnn_py.dnnl.primitive import Slot
from benchdnn_py.model.arena import Storage


class Placed(NamedTuple):
    storage: Storage
    slot: Slot

    @property
    def tag(self) -> str:
        return tag_of(self.slot.layout)

    def simplest_tag(self, library: Library) -> str:
        """Axes of size 1 let several tags mean the same memory, and kernels know row-major best."""
        layout = self.slot.layout
        return "abx" if is_same_memory(layout, slot_of(library, layout.dims, layout.dt).layout) else self.tag

    def reshaped(self, library: Library, dims: Dims) -> "Placed | None":
        """None if the elements would have to move."""
        layout = self.slot.layout
        if layout.dims == dims:
            return self
        if self.simplest_tag(library) == "abx":
            return Placed(self.storage, slot_of(library, dims, layout.dt))
        try:
            found = self._described(library, library.create("md", "memory_desc_reshape", self.slot.md, len(dims), dims))
        except LibraryError:
            return None
        # Kernels are asked for by tag, so one must stand for it.
        return found if is_same_memory(found.slot.layout, slot_of(library, dims, layout.dt, found.tag).layout) else None

    def transposed(self, library: Library, permutation: Dims) -> "Placed":
        destinations = [permutation.index(axis) for axis in range(len(permutation))]
        return self._described(library, library.create("md", "memory_desc_permute_axes", self.slot.md, destinations))

    def _described(self, library: Library, md: Handle) -> "Placed":
        return Placed(self.storage, Slot(md, layout_of(library, md)))


def slot_of(library: Library, dims: Dims, dt: str, tag: str = "abx") -> Slot:
    md = describe(library, Tensor("src", dims, dt, tag))
    return Slot(md, layout_of(library, md))


def is_same_memory(one: Layout, other: Layout) -> bool:
    """Whether each element is in the same bytes. The stride of an axis of size 1 means nothing."""
    if one.strides is None or other.strides is None or one._replace(strides=()) != other._replace(strides=()):
        return False
    return all(
        one.strides[axis] == stride or one.padded[axis] == one.block(axis) for axis, stride in enumerate(other.strides)
    )
