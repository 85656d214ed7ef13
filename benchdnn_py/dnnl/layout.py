"""Memory descriptors, and where they put each element."""

import math
from functools import lru_cache
from typing import NamedTuple

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Dims, Sparse, Tensor
from benchdnn_py.core.tags import ANY, HOST_SCALAR, LETTERS, for_rank
from benchdnn_py.dnnl.library import Handle, Library

RUNTIME = -(2**63)


class Layout(NamedTuple):
    dims: Dims
    dt: str
    nbytes: int
    padded: Dims = ()
    strides: Dims | None = None  # of the outer blocks; None if the library does not disclose the layout
    blocks: tuple[tuple[int, int], ...] = ()  # axis and size, outermost first
    is_host_scalar: bool = False
    encoding: str = ""  # of a sparse matrix, whose nbytes count only its values

    def block(self, axis: int) -> int:
        return math.prod([size for blocked, size in self.blocks if blocked == axis])


@lru_cache(maxsize=4096)
def is_addressable(layout: Layout) -> bool:
    """False where only the library can write the tensor, as when it appends compensation to weights."""
    if layout.strides is None:
        return False
    spans = [stride * layout.padded[axis] // layout.block(axis) for axis, stride in enumerate(layout.strides)]
    return layout.nbytes <= -(-max(*spans, math.prod(layout.padded)) * DTYPES[layout.dt].bits // 8)


@lru_cache(maxsize=4096)
def tag_of(layout: Layout) -> str:
    if (strides := layout.strides) is None:
        return layout.encoding or "opaque"
    outer = sorted(range(len(strides)), key=lambda a: (-strides[a], -(layout.padded[a] // layout.block(a) > 1), a))
    letters = "".join(LETTERS[axis].upper() if layout.block(axis) > 1 else LETTERS[axis] for axis in outer)
    return letters + "".join(f"{size}{LETTERS[axis]}" for axis, size in layout.blocks)


def describe(library: Library, tensor: Tensor, *, at_creation: bool = False) -> Handle:
    """The descriptor of `tensor`. Its runtime dimensions are unknown at the primitive's creation."""
    if tensor.sparse:
        return _sparse_descriptor(library, tensor.sparse, tensor.dt, tensor.size)
    dims, tag, strides = tensor.dims, tensor.tag, tensor.strides
    if tensor.runtime_mask and at_creation:
        dims = tuple(RUNTIME if tensor.runtime_mask >> axis & 1 else size for axis, size in enumerate(dims))
    elif tensor.runtime_mask and tag == ANY:
        tag = "abx"
    return _descriptor(library, dims, tensor.dt, tag, strides)


@lru_cache(maxsize=4096)
def _descriptor(library: Library, dims: Dims, dt: str, tag: str, strides: Dims | None) -> Handle:
    head = (len(dims), dims, library.const(dt))
    if tag == HOST_SCALAR:
        return library.create("md", "memory_desc_create_host_scalar", library.const(dt))
    if strides or tag == "undef":
        return library.create("md", "memory_desc_create_with_strides", *head, strides or library.ffi.NULL)
    if tag == ANY:
        return library.create("md", "memory_desc_create_with_tag", *head, library.const("format_tag_any"))
    return library.create("md", "memory_desc_create_with_string_tag", *head, for_rank(tag, len(dims)).encode())


def _sparse_descriptor(library: Library, sparse: Sparse, dt: str, count: int) -> Handle:
    function = f"memory_desc_create_with_{sparse.encoding}_encoding"
    if not hasattr(library.c, f"dnnl_{function}"):
        raise Skip("this build of oneDNN has no sparse memory; up to 3.8 it needs ONEDNN_EXPERIMENTAL_SPARSE")
    index_types = [library.const("s32")] * {"csr": 2, "coo": 1, "packed": 0}[sparse.encoding]
    return library.create("md", function, len(sparse.dims), sparse.dims, library.const(dt), count, *index_types)


def layout_of(library: Library, md: Handle) -> Layout:
    ffi, query, const = library.ffi, library.c.dnnl_memory_desc_query, library.const
    number, pointer = ffi.new("int *"), ffi.new("int64_t **")

    def scalar(what: str) -> int:
        query(md, const(what), number)
        return number[0]

    def vector(what: str, count: int) -> Dims:
        query(md, const(what), pointer)
        return tuple(ffi.unpack(pointer[0], count))

    rank = scalar("query_ndims_s32")
    head = (
        vector("query_dims", rank),
        _type_name(library, scalar("query_data_type")),
        library.c.dnnl_memory_desc_get_size(md),
    )
    if (kind := scalar("query_format_kind")) == const("format_kind_sparse"):
        library.call("memory_desc_query_v2", md, const("query_sparse_encoding"), 0, number)
        return Layout(*head, encoding=library.name_of("sparse_encoding", number[0]))
    if kind != const("blocked"):
        return Layout(*head, is_host_scalar=kind == const("format_kind_host_scalar"))
    count = scalar("query_inner_nblks_s32")
    blocks = zip(vector("query_inner_idxs", count), vector("query_inner_blks", count), strict=True) if count else ()
    return Layout(*head, vector("query_padded_dims", rank), vector("query_strides", rank), tuple(blocks))


@lru_cache(maxsize=64)
def _type_name(library: Library, value: int) -> str:
    return library.name_of("data_type", value)
