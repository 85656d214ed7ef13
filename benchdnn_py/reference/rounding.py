"""Conversion to oneDNN's data types."""

from functools import cache
from typing import Any

import numpy as np

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.plan import Array

S32_CEILING = 2147483520.0  # the largest f32 that fits s32


@cache
def numpy_type(dt: str) -> np.dtype[Any]:
    name = DTYPES[dt].numpy_name
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, name))


def rounded(values: Array, dt: str, *, down: bool = False) -> Array:
    """The f32 values that `dt` stores for `values`: nearest with ties to even, and integers saturate."""
    if dt in ("f32", "f64"):
        return values
    kind = DTYPES[dt]
    if kind.is_integer:
        whole = np.floor(values) if down else np.rint(values)
        return whole.clip(kind.lowest, min(kind.highest, S32_CEILING))
    if kind.bits == 4:  # it has no infinity
        values = values.clip(kind.lowest, kind.highest)
    return values.astype(numpy_type(dt)).astype(np.float32)
