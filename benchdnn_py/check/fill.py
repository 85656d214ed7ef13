"""Reproducible inputs. A tensor's values depend only on its name, dims, type and fill."""

import math
import zlib
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Fill, Plan, Tensor
from benchdnn_py.reference.rounding import rounded

# Both are prime, so that no slip by a whole number of rows, channels or images lands on the same values.
_PERIOD = 65521
_IMAGE_SHIFT = 1021
_DENSE_UP_TO = 1 << 20


def generate(plan: Plan, given: Mapping[str, Array] | None = None) -> dict[str, Array]:
    """What each input stores, as f32 arrays by name. Arrays in `given` replace generated ones."""
    given = given or {}
    inputs: dict[str, Array] = {}
    extras = operands(plan)
    derived = [tensor for tensor in extras if callable(tensor.fill)]
    for tensor in (*(tensor for tensor in extras if not callable(tensor.fill)), *plan.reads, *plan.recalls, *derived):
        if tensor.name in given:
            inputs[tensor.name] = _stored(given[tensor.name], tensor)
        elif isinstance(tensor.fill, Fill):
            inputs[tensor.name] = _drawn(tensor, tensor.fill)
            shift = next((extra for extra in extras if extra.name == f"zero_points:{tensor.name}"), None)
            if shift and not tensor.raw:
                values = viewed(inputs[tensor.name], tensor) + viewed(inputs[shift.name], shift)
                inputs[tensor.name] = _stored(values, tensor)
        elif tensor.fill:
            inputs[tensor.name] = _stored(tensor.fill(inputs), tensor)
    for output, source in plan.inplace.items():
        if output in inputs:  # a sum post-op adds what the shared memory holds
            inputs[output] = inputs[source]
    return inputs


def viewed(values: Array, tensor: Tensor) -> Array:
    """`values` in the shape that references see."""
    values = values.reshape(tensor.shape) if tensor.shape else values
    for axis, group in enumerate(tensor.groups or ()):
        values = values.repeat(group, axis) if group > 1 else values
    return values


def _stored(values: Array | int, tensor: Tensor) -> Array:
    if isinstance(values, int):  # a seed, which f32 would round
        return np.full(tensor.dims, values)
    return rounded(np.asarray(values, np.float32), tensor.dt).reshape(tensor.dims)


def _drawn(tensor: Tensor, fill: Fill) -> Array:
    order = tensor.order or range(len(tensor.dims))
    dims, size = [tensor.dims[axis] for axis in order], tensor.size
    # The images of a large batch overlap in memory, each a little further along the sequence.
    images = next((extent for extent in dims if extent > 1), 1)
    may_overlap = tensor.raw or (len(dims) > 2 and not tensor.name.endswith("wei"))
    overlaps = may_overlap and size > max(_DENSE_UP_TO, images * _IMAGE_SHIFT)
    length = size // images + (images - 1) * _IMAGE_SHIFT if overlaps else size
    pool = _pool(tensor.name, fill, tensor.dt, min(_PERIOD, 4 ** math.ceil(math.log(length + 256, 4))))
    sequence = pool[:length] if length <= len(pool) else np.tile(pool, -(-length // _PERIOD))[:length]
    if overlaps:
        steps = _IMAGE_SHIFT * sequence.itemsize, sequence.itemsize
        sequence = as_strided(sequence, (images, size // images), steps, writeable=False)
    values = sequence.reshape(dims)
    return values.transpose([order.index(axis) for axis in range(len(dims))]) if tensor.order else values


@lru_cache(maxsize=512)
def _pool(name: str, fill: Fill, dt: str, length: int) -> Array:
    levels = np.array(fill.levels, np.float32)
    if len(levels) > 1:
        levels = levels[levels > 0 if DTYPES[dt].lowest >= 0 else levels != 0]
    draws = np.random.default_rng(zlib.crc32(name.encode())).random((length, 2))
    values = levels[(draws[:, 0] * len(levels)).astype(np.intp)] * np.float32(fill.step)
    if len(levels) > 1:  # a tensor of one element must not turn a whole unsigned output to zero
        values[0], draws[0, 1] = values[np.argmax(values > 0)], 0
    pool = rounded(np.where(draws[:, 1] < fill.density, values, np.float32(0)), dt)
    pool.flags.writeable = False
    return pool
