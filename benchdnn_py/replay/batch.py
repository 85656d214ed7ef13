"""A log's executions as problems: equal ones merged, the heaviest first."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.replay.log import Line, Log, Usage
from benchdnn_py.replay.primitives import words
from benchdnn_py.replay.record import Record
from benchdnn_py.syntax.dialect import NEWEST
from benchdnn_py.syntax.expand import read_problem
from benchdnn_py.syntax.problem import Problem


@dataclass(slots=True)
class Entry(Usage):
    kernels: set[str] = field(default_factory=set)


class Batch:
    def __init__(self, log: Log) -> None:
        self._header = list(log.header)
        self.entries: dict[Problem, Entry] = defaultdict(Entry)
        self.left_out: dict[str, Usage] = defaultdict(Usage)  # by reason
        self.approximated: dict[str, Usage] = defaultdict(Usage)
        self.logged, self.replayed = Usage(), Usage()
        for line, usage in log.lines():
            self.logged.add(usage)
            self._add(line, usage)

    def _add(self, line: Line, usage: Usage) -> None:
        kind = _printable(line.head.split(",")[-4])
        try:
            record = Record(line)
            problem = _problem(record)
        except (Skip, UsageError) as error:
            return self.left_out[f"{kind}: {_printable(str(error).removeprefix('command line: '))}"].add(usage)
        except ValueError:  # a number or a list of the wrong form
            return self.left_out[f"{kind}: the line is garbled"].add(usage)
        self.replayed.add(usage)
        self.entries[problem].add(usage)
        self.entries[problem].kernels.add(re.sub(r"[^\w:+.-]", "_", record.impl[:80] or kind, flags=re.ASCII))
        for note in record.notes:
            self.approximated[f"{kind}: {note}"].add(usage)

    def share(self, usage: Usage) -> str:
        return f"{usage.total_ms / (self.logged.total_ms or 1):.1%}"

    def lines(self) -> Iterator[str]:
        yield from (f"# {fact}" for fact in self._header)
        yield f"# {self.replayed.calls} calls, {self.replayed.total_ms:.6g} ms. A name is the kernel in the log."
        yield "--dialect={}.{}".format(*NEWEST)
        for problem, entry in sorted(self.entries.items(), key=lambda item: -item[1].total_ms):
            logged = f"--logged-calls={entry.calls} --logged-ms={entry.total_ms / entry.calls:.6g}"
            name = f"_nlogged:{'/'.join(sorted(entry.kernels))}"
            yield f"--{problem.driver} {logged} {problem.text()}{name}  # {self.share(entry)}"


def _problem(record: Record) -> Problem:
    """It goes through the parser, so the batch holds only what reads back and fits its driver."""
    *options, descriptor = words(record)
    if not re.fullmatch(r"[0-9a-z][\w:.+-]*", descriptor):
        raise Skip("the line is garbled")
    problem = read_problem(DRIVERS, [*options, descriptor])
    problem.plan().validate()
    return problem


def _printable(text: str) -> str:
    return re.sub(r"[^ -~]", "?", text[:300])
