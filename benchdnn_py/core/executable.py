"""What the checker and the timer need of a prepared primitive."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Protocol

from benchdnn_py.core.plan import Array, Region


class Executable(Protocol):
    call: Callable[[], int]  # one run with nothing else around it, for the timed loop

    @property
    def forward(self) -> Executable | None:
        """The plan's forward pass, if it has to run first."""

    def load(self, inputs: Mapping[str, Array]) -> None:
        """Store every input, and poison the outputs that are not also inputs."""

    def run(self) -> None: ...

    def read(self, name: str, region: Region | None = None) -> Array: ...

    def damage(self) -> str:
        """What the run did to padding or to the bytes around the buffers, or nothing."""
