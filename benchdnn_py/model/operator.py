"""Nodes whose code is Python: functions on the NumPy side, and the operators that plug-ins add."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from benchdnn_py.core.plan import Array, Dims


class Spec(NamedTuple):
    """The shape and type of a value. What only a run can tell is None."""

    dims: Dims | None = None
    dtype: np.dtype[Any] | None = None

    @staticmethod
    def of(array: Array) -> "Spec":
        return Spec(array.shape, array.dtype)

    @property
    def nbytes(self) -> int:
        return 0 if self.dims is None or self.dtype is None else math.prod(self.dims) * self.dtype.itemsize


class Function:
    """Plain arrays in and out. An omitted optional input is None."""

    constant: bool = True  # the outputs depend on the inputs alone, so constant inputs are folded

    def infer(self, inputs: Sequence[Spec], known: Sequence[Array | None]) -> Sequence[Spec]:
        """The outputs' specs. `known` has the inputs that are the same in every run."""
        return inputs[:1]

    def reference(self, *inputs: Any) -> Sequence[Any]:
        """An array for each output, which is then exact, or an Estimate, which carries its tolerance."""
        raise NotImplementedError


class Operator(Function):
    """A function with code of its own, which runs on the network's memory and is checked against `reference`."""

    # In order of preference. One of each holds for all inputs and outputs of the first input's rank; others are abx.
    layouts: ClassVar[tuple[str, ...]] = ("abx",)
    types: ClassVar[tuple[str, ...]] = ("f32",)
    inplace: ClassVar[bool] = False  # the first output may be the memory of the first input

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self.attributes = attributes

    def run(self, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        """Axes come in logical order whatever the layout. A blocked axis is two: aBx8b gives (N, C/8, 8, H, W)."""
        raise NotImplementedError
