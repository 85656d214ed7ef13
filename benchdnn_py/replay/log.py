"""Finds oneDNN's lines among an application's output and adds up the equal ones, in one pass."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

_CHUNK = 1 << 22
_LONGEST_LINE = 1 << 20
# Some releases print numbers in the application's locale, so a comma between two digits may be no separator.
_PATTERN = rb"""
    _verbose,((?<=mkldnn_verbose,))?
    (?:v\d+,)? (?:\d+(?:[.,]\d+)?,)? (?:primitive,)?   # format version, timestamp, component
    (?:
        exec,
        (?:
            ((?:[cg]puF,)? F,F,F,F),                   # engine (from 1.0), kind, kernel, direction, tensors
            (?(1)|(F(?:(?<=\d),\dF){0,64}),)           # attributes (from 1.1)
            (F(?:(?<=\d),\dF){0,2}?),                  # auxiliary
            (F(?:(?<=beta\d),\d+)?),                   # sizes
            (\d+\.\d+(?:e[-+]\d\d)? | \d+(?:,\d+)?(?:e[-+]\d\d)?(?![x:,]?\d))
        )?
        | (graph|ukernel),exec,
        | info,(?:cpu,)?((?:oneDNN|DNNL|Intel|runtime:|isa:)[\w .,:()/+-]{0,200})
    )"""
_LINE = re.compile(_PATTERN.replace(b"F", rb"[^,\n]*"), re.VERBOSE)


class Line(NamedTuple):
    """One execution without its time. Decimal commas have become points."""

    head: str  # [engine,]kind,kernel,direction,tensors
    attributes: str
    auxiliary: str
    sizes: str


@dataclass(slots=True)
class Usage:
    calls: int = 0
    total_ms: float = 0

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.total_ms += other.total_ms


class Log:
    """Its memory grows with the distinct lines, not with their number."""

    def __init__(self) -> None:
        self._usage: dict[tuple[bytes, ...], Usage] = defaultdict(Usage)
        self.header: dict[str, None] = {}  # what the library said of itself
        self.garbled = self.other_interfaces = 0

    def read(self, file: BinaryIO) -> None:
        while chunk := file.read(_CHUNK) + file.readline(_LONGEST_LINE):
            for _, head, attributes, auxiliary, sizes, ms, interface, info in _LINE.findall(chunk):
                if ms:
                    usage = self._usage[head, attributes, auxiliary, sizes]
                    usage.calls += 1
                    usage.total_ms += float(ms.replace(b",", b"."))
                elif info:
                    self.header[info.decode().strip()] = None
                elif interface:
                    self.other_interfaces += 1
                else:
                    self.garbled += 1

    def lines(self) -> list[tuple[Line, Usage]]:
        found = []
        for key, usage in self._usage.items():
            head, *rest = [field.decode(errors="replace") for field in key]
            found.append((Line(head, *[field.replace(",", ".") for field in rest]), usage))
        return found
