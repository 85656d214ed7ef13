"""What became of one problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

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
    ci_low_ms: float | None = None  # the median's 95% interval
    ci_high_ms: float | None = None
    noisy: bool = False
    starved: bool = False  # a thread had to wait for its core; such a timing is noisy too
    stop_reason: str = ""
    round_medians_ms: tuple[float, ...] = ()  # one for each process that timed it
    raw_samples_ms: tuple[float, ...] = ()


class Build(NamedTuple):
    """The library and the machine, as one worker sees them."""

    lib: str
    lib_version: str
    isa: str
    threads: int
    lib_hash: str = ""
    cpu: str = ""
    host: str = ""
    affinity: str = ""
    governor: str = ""
    omp_env: str = ""


class Part(NamedTuple):
    """One layer of a whole model. It has its own row, ahead of the whole's."""

    name: str
    problem: str  # the key of the problem that it runs
    result: "Result"
    columns: Mapping[str, Any]  # such as share and alone_ms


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
    describe_ms: float | None = None  # the share of create_ms that went to choosing the kernel
    reference_s: float = 0
    timing: Timing | None = None
    build: Build | None = None
    parts: Sequence[Part] = ()
    columns: Mapping[str, Any] | None = None  # a whole model's own, such as peak_bytes
    spoils_worker: bool = False  # as by writing outside a buffer: the process is not to be used again

    @property
    def is_reference_kernel(self) -> bool:
        return self.impl.startswith("ref") or ":ref" in self.impl
