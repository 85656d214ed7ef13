"""What became of one problem."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Status = Literal[
    "PASSED", "FAILED", "SKIPPED", "MISTRUSTED", "UNIMPLEMENTED", "INVALID_ARGUMENTS",
    "LISTED", "INITIALIZED", "EXECUTED",
]  # fmt: skip


class Timing(NamedTuple):
    min_ms: float
    median_ms: float
    mean_ms: float
    max_ms: float
    samples: int


class Build(NamedTuple):
    """The library as one worker sees it."""

    lib: str
    lib_version: str
    isa: str
    threads: int


@dataclass(slots=True)
class Result:
    status: Status
    reason: str = ""
    impl: str = ""
    layouts: str = ""
    note: str = ""  # how the work given to the library differs from the problem as written
    details: str = ""  # the worst elements of a failure
    errors: int | None = None
    total: int | None = None
    flops: float = 0
    read_bytes: int = 0
    written_bytes: int = 0
    create_ms: float | None = None
    reference_s: float = 0
    timing: Timing | None = None
    build: Build | None = None

    @property
    def is_reference_kernel(self) -> bool:
        return self.impl.startswith("ref") or ":ref" in self.impl
