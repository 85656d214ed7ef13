"""The geometry of sliding windows, shared by convolution, deconvolution and pooling."""

import math
from functools import lru_cache
from typing import NamedTuple


class Axis(NamedTuple):
    """One spatial axis. Output position o reads input positions o * stride - pad + tap * (dilation + 1)."""

    input: int
    output: int
    kernel: int
    stride: int = 1
    pad: int = 0
    dilation: int = 0

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * (self.dilation + 1) + 1

    @property
    def far_pad(self) -> int:
        return (self.output - 1) * self.stride - self.input + self.extent - self.pad

    def tap(self, index: int) -> tuple[slice, slice]:
        """The outputs for which kernel tap `index` falls inside the input, and the inputs that it falls on."""
        offset = index * (self.dilation + 1) - self.pad
        first = max(0, -(offset // self.stride))
        count = max(0, min(self.output, (self.input - 1 - offset) // self.stride + 1) - first)
        start = first * self.stride + offset
        return slice(first, first + count), slice(start, start + count * self.stride, self.stride)

    def for_outputs(self, part: slice) -> "Axis":
        """The axis that produces only `part` of the output."""
        return self._replace(output=part.stop - part.start, pad=self.pad - part.start * self.stride)

    def for_inputs(self, part: slice) -> tuple["Axis", slice]:
        """The axis between `part` of the input and the outputs that read it, and those outputs."""
        first = min(self.output, max(0, -((self.extent - 1 - self.pad - part.start) // self.stride)))
        outputs = slice(first, max(first, min(self.output, (part.stop - 1 + self.pad) // self.stride + 1)))
        return self._replace(input=part.stop - part.start, pad=self.pad + part.start).for_outputs(outputs), outputs


Window = tuple[Axis, ...]


@lru_cache(maxsize=1024)
def taps_inside(window: Window) -> int:
    """Pairs of output position and tap that miss the padding; benchdnn counts only these as operations."""
    return math.prod(sum(len(range(axis.output)[axis.tap(k)[0]]) for k in range(axis.kernel)) for axis in window)
