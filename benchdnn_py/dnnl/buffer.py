"""Memory that the library and NumPy both see."""

import math
from functools import lru_cache

import numpy as np

from benchdnn_py.core import parallel
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.plan import Array, Dims, Region, Tensor
from benchdnn_py.core.regions import regions
from benchdnn_py.dnnl.alignment import HUGE_PAGE, PAGE, aligned_bytes, rounded_up
from benchdnn_py.dnnl.arguments import argument_number
from benchdnn_py.dnnl.layout import Layout, describe, is_addressable, layout_of
from benchdnn_py.dnnl.library import Handle, Library
from benchdnn_py.reference.rounding import numpy_type

_GUARD = b"\x5a" * 256
_COPY_BLOCK = 1 << 18
_SHORT_RUN = 16


class Buffer:
    def __init__(self, library: Library, md: Handle, layout: Layout, within: Array | None = None) -> None:
        """`within` lends aligned bytes, which then have no guards."""
        self._library, self.md, self.layout = library, md, layout
        self._guards: tuple[memoryview, ...] = ()
        self.bytes = self.elements = self._guarded_bytes() if within is None else within[: layout.nbytes]
        self.memory = self._bind(library.ffi.from_buffer(self.bytes))

    def _guarded_bytes(self) -> Array:
        guard = len(_GUARD)
        storage = aligned_bytes(self.layout.nbytes, guard, HUGE_PAGE if self._library.may_time else PAGE)
        self._guards = storage.data[:guard], storage.data[-guard:]
        self._guards[0][:] = self._guards[1][:] = _GUARD
        return storage[guard:-guard]

    def _bind(self, pointer: Handle) -> Handle:
        return self._library.create("memory", "memory_create", self.md, self._library.engine, pointer)

    def refresh(self) -> None:
        """Called once the library has written."""

    def write(self, values: Array, dt: str | None = None, padding: float = 0) -> None:
        """Store `values`, perhaps as another type of the same size, and `padding` around them."""
        layout = self.layout
        if not values.size:
            return
        if not is_addressable(layout):
            plain = self._plain(dt or layout.dt)
            plain.write(values)
            return reorder(self._library, plain, self)
        view = self.view(dt)

        def store(part: Region) -> None:
            target, piece = view[_covering(layout, part)], values[part]
            if piece.size < target.size:
                inside, piece = piece, np.full([cut.stop - cut.start for cut in part], padding, view.dtype)
                piece[tuple(map(slice, inside.shape))] = inside
            _copy(target, piece.reshape(target.shape))

        if values.size <= _COPY_BLOCK and layout.padded == layout.dims:
            view[...] = values.reshape(view.shape)
        else:
            parallel.each(store, _whole_blocks(layout))

    def read(self, region: Region | None = None) -> Array:
        """The elements of `region`, which may reach into the padding. It is a view where the layout allows."""
        layout = self.layout
        region = region or tuple([slice(0, size) for size in layout.dims])
        if not layout.nbytes:
            return np.empty(layout.dims, numpy_type(layout.dt))
        if not is_addressable(layout):
            plain = self._plain(layout.dt)
            reorder(self._library, self, plain)
            return plain.read(region)
        if not layout.blocks:
            return self.view()[region]
        blocks = [layout.block(axis) for axis in range(len(region))]
        shape = [
            rounded_up(cut.stop, block) - cut.start // block * block for cut, block in zip(region, blocks, strict=True)
        ]
        trim = [
            slice(cut.start % block, cut.start % block + cut.stop - cut.start)
            for cut, block in zip(region, blocks, strict=True)
        ]
        return self.view()[_covering(layout, region)].reshape(shape)[tuple(trim)]

    def poison(self) -> None:
        """NaN in every floating-point type, and an unlikely integer."""
        byte = 0xA5 if is_integer(self.layout.dt) else 0xFF
        step = 16 * _COPY_BLOCK
        parallel.each(lambda start: self.bytes[start : start + step].fill(byte), range(0, len(self.bytes), step))

    @property
    def guards_hold(self) -> bool:
        return all(guard.tobytes() == _GUARD for guard in self._guards)

    @property
    def padding_is_zero(self) -> bool:
        layout = self.layout
        if layout.padded == layout.dims or not layout.nbytes or not is_addressable(layout):
            return True
        everything = [slice(0, size) for size in layout.padded]
        return not any(
            self.read((*everything[:axis], slice(size, padded), *everything[axis + 1 :])).any()
            for axis, (size, padded) in enumerate(zip(layout.dims, layout.padded, strict=True))
            if size != padded
        )

    def view(self, dt: str | None = None) -> Array:
        """Each axis as its outer index followed by its inner blocks."""
        kind = numpy_type(dt or self.layout.dt)
        shape, strides = _split(self.layout, kind.itemsize)
        return np.ndarray(shape, kind, self.elements.data, 0, strides)

    def _plain(self, dt: str) -> "Buffer":
        md = describe(self._library, Tensor("plain", self.layout.dims, dt, "abx"))
        return type(self)(self._library, md, layout_of(self._library, md))


def reorder(library: Library, source: Buffer, target: Buffer, attr: Handle = None) -> None:
    engine, attr = library.engine, attr or library.ffi.NULL
    pd = library.create("pd", "reorder_primitive_desc_create", source.md, engine, target.md, engine, attr)
    arguments = [(argument_number("src"), source.memory), (argument_number("dst"), target.memory)]
    library.call("primitive_execute", library.create("primitive", "primitive_create", pd), library.stream, 2, arguments)
    library.call("stream_wait", library.stream)
    target.refresh()


def _copy(target: Array, source: Array) -> None:
    """A short run that is contiguous in both, such as a block of channels, goes twice as fast as one wide element."""
    for axis, size in enumerate(target.shape):
        is_run = target.strides[axis] == source.strides[axis] == target.itemsize
        if is_run and 1 < size <= _SHORT_RUN and target.dtype == source.dtype:
            target, source = (each.swapaxes(axis, -1).view(f"V{size * each.itemsize}") for each in (target, source))
            break
    target[...] = source


def _covering(layout: Layout, region: Region) -> Region:
    """The index into a buffer's view of the blocks that `region` touches."""
    index: list[slice] = []
    for axis, cut in enumerate(region):
        block = layout.block(axis)
        index.append(slice(cut.start // block, -(-cut.stop // block)))
        index += [slice(None) for blocked, _ in layout.blocks if blocked == axis]
    return tuple(index)


def _whole_blocks(layout: Layout) -> list[Region]:
    """The padded tensor in parts that are contiguous in memory and split no block."""
    strides, blocks = layout.strides or (), [layout.block(axis) for axis in range(len(layout.dims))]
    outer = tuple(size // block for size, block in zip(layout.padded, blocks, strict=True))
    outermost = tuple(sorted(range(len(outer)), key=lambda axis: -strides[axis]))
    parts = regions(outer, outermost, max(1, _COPY_BLOCK // math.prod(blocks)))
    return [tuple(slice(cut.start * n, cut.stop * n) for cut, n in zip(part, blocks, strict=True)) for part in parts]


@lru_cache(maxsize=4096)
def _split(layout: Layout, itemsize: int) -> tuple[Dims, Dims]:
    shape, strides = [], []
    for axis, (size, stride) in enumerate(zip(layout.padded, layout.strides or (), strict=True)):
        shape.append(size // layout.block(axis))
        strides.append(stride * itemsize)
        for position, (blocked, block) in enumerate(layout.blocks):
            if blocked == axis:
                shape.append(block)
                strides.append(math.prod(inner for _, inner in layout.blocks[position + 1 :]) * itemsize)
    return tuple(shape), tuple(strides)
