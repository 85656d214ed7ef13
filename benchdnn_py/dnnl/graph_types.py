"""A graph of the Graph API as plain data."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Dims

PROPERTIES = ("undef", "variable", "constant", "host_scalar")
_ATTRIBUTES = {
    "f32": "alpha beta epsilon max min momentum",
    "f32[]": "scales",
    "s64": "axis begin_norm_axis groups",
    "s64[]": "axes dilations dst_shape group_shape kernel order output_padding pads_begin pads_end shape sizes"
    " src_shape strides weights_shape zps",
    "bool": "exclude_pad keep_dims keep_stats per_channel_broadcast special_zero transpose_a transpose_b use_affine"
    " use_dst",
    "string": "accumulation_mode auto_broadcast auto_pad coordinate_transformation_mode data_format mode qtype"
    " rounding_type weights_format",
}
ATTRIBUTE_TYPES = {name: kind for kind, names in _ATTRIBUTES.items() for name in names.split()}


class LogicalTensor(NamedTuple):
    dt: str
    dims: Dims | None  # None until they are inferred
    strides: Dims | None  # None for row-major
    role: str = "undef"  # its property
    is_any: bool = False  # the library may choose the layout

    @property
    def shape(self) -> Dims:
        assert self.dims is not None
        return self.dims

    @property
    def stored_dt(self) -> str:
        return "u8" if self.dt == "boolean" else self.dt

    @property
    def order(self) -> Dims:
        """The axes in memory, outermost first."""
        strides = self.strides or ()
        return tuple(sorted(range(len(strides)), key=lambda axis: -strides[axis]))

    @property
    def nbytes(self) -> int:
        span = 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides or (), strict=False))
        return max(span, math.prod(self.shape)) * DTYPES[self.stored_dt].bits // 8

    def dense(self, dims: Dims, order: Dims) -> "LogicalTensor":
        """With these dims and no gaps. An `order` of another rank stands for row-major."""
        strides, step = [0] * len(dims), 1
        for axis in reversed(order if len(order) == len(dims) else range(len(dims))):
            strides[axis], step = step, step * max(dims[axis], 1)
        return self._replace(dims=dims, strides=tuple(strides))


class Op(NamedTuple):
    id: int
    kind: str
    attributes: Mapping[str, Any]
    inputs: tuple[int, ...]  # tensors by id
    outputs: tuple[int, ...]

    def __str__(self) -> str:
        return f"op {self.id} ({self.kind})"


class Description(NamedTuple):
    ops: tuple[Op, ...]  # each after those that it reads from
    tensors: Mapping[int, LogicalTensor]
    fpmath: str  # as --attr-fpmath spells it

    @property
    def inputs(self) -> list[int]:
        written = {tensor for op in self.ops for tensor in op.outputs}
        return [tensor for tensor in self.tensors if tensor not in written]
