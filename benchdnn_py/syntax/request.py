"""A whole command line, validated before anything runs."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.syntax.batch import Source, Token, is_include
from benchdnn_py.syntax.dialect import Dialect, infer_dialect, parse_dialect
from benchdnn_py.syntax.eras import era_of
from benchdnn_py.syntax.expand import Drivers, Group, Reader, parse_option, split_option
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.settings import RunOptions, Settings, Target, basic_regex

MAX_PROBLEMS = 100_000_000
_BEFORE_DRIVER = ("mode", "max-ms-per-prb", "fix-times-per-prb")
_AFTER_DRIVER = ("canonical", "skip-impl", "cpu-isa-hints", "attr-same-pd-check")


class Job(NamedTuple):
    """One problem on one target: one status line, and one row of results."""

    number: int
    problem: Problem
    settings: Settings
    target: Target

    @property
    def repro(self) -> str:
        problem, settings = self.problem, self.settings
        head = _repro_head(problem.driver, settings, self.target)
        return f"{head} {problem.text(settings.canonical)}{problem.name_suffix}"


@lru_cache(maxsize=256)
def _repro_head(driver: str, settings: Settings, target: Target) -> str:
    def shown(owner: Any, names: Any) -> list[str]:
        entries = [options_of(type(owner))[name] for name in names]
        values = [(entry, getattr(owner, entry.field)) for entry in entries]
        return [entry.show(value) for entry, value in values if value != entry.default]

    # A listing's lines are there to be run.
    before = [word for word in shown(settings, _BEFORE_DRIVER) if word != "--mode=L"]
    where = map(shlex.quote, shown(target, options_of(Target)))
    return " ".join([*before, *where, f"--{driver}", *shown(settings, _AFTER_DRIVER)])


class Request:
    """Raises UsageError for any fault in the command line or its batches."""

    def __init__(self, arguments: Sequence[str], drivers: Drivers) -> None:
        self._source, self._drivers = Source(arguments), drivers
        self.options = _run_options(self._source.arguments)
        self._dialect = _stated_dialect(self._source.arguments) or infer_dialect(token.text for token in self._source)
        self.size = 0
        self.targets: dict[Target, Settings] = {}  # those that execute, each with the first settings it runs under
        self._validate()

    def jobs(self) -> Iterator[Job]:
        """Lazily, in batch order. A shard keeps the numbers of the whole run, and a problem's targets together."""
        shard, shards = self.options.shard or (1, 1)
        number = turn = 0
        for group in self._groups():
            for problem in _matching(group):
                if turn % shards == shard - 1:
                    for offset, target in enumerate(group.targets):
                        yield Job(number + offset, problem, group.settings, target)
                number, turn = number + len(group.targets), turn + 1

    def _groups(self) -> Iterator[Group]:
        return Reader(self._drivers, self._dialect).groups(self._source)

    def _validate(self) -> None:
        written, filtered = 0, bool(self.options.shard)
        for group in self._groups():
            written += group.size
            if written > MAX_PROBLEMS:
                raise group.token.error(f"the lists multiply to more than the limit of {MAX_PROBLEMS:,} problems")
            _check_fit(group)
            filtered = filtered or bool(group.settings.match or era_of(group.driver.driver).variants)
            if group.settings.mode != "L":
                for target in group.targets:
                    self.targets.setdefault(target, group.settings)
        if not written:
            raise UsageError("there is nothing to run; give a problem or a --batch, or see --help")
        _refuse_trailing_options(self._source.arguments, self._drivers)
        self.size = sum(1 for _ in self.jobs()) if filtered else written
        if not self.size and not self.options.shard:
            raise UsageError(f"--match keeps none of the {written} problems; it is a POSIX basic regular expression")


def _matching(group: Group) -> Iterator[Problem]:
    if not group.settings.match:
        return group.problems()
    search = basic_regex(group.settings.match).search
    return (p for p in group.problems() if search(Job(0, p, group.settings, group.targets[0]).repro))


def _check_fit(group: Group) -> None:
    try:
        for problem in group.representatives():
            with contextlib.suppress(Skip):
                problem.plan().validate()
    except UsageError as error:
        raise group.token.error(error) from None


def _run_options(arguments: Sequence[str]) -> RunOptions:
    values = {}
    for word in arguments:
        name, value = split_option(word)
        if word.startswith("--") and (entry := options_of(RunOptions).get(name)):
            try:
                values[entry.field] = parse_option(entry, value)[0]
            except UsageError as error:
                raise Token(word).error(error) from None
    options = RunOptions(**values)
    if options.csv and options.no_csv:
        raise UsageError("--csv and --no-csv contradict each other; give one")
    if options.resume and not options.csv:
        raise UsageError("--resume needs the --csv=PATH of the run to continue")
    return options


def _stated_dialect(arguments: Sequence[str]) -> Dialect | None:
    for word in arguments:
        if word.lower().startswith("--dialect="):
            try:
                return parse_dialect(word.partition("=")[2])
            except UsageError as error:
                raise Token(word).error(error) from None
    return None


def _refuse_trailing_options(arguments: Sequence[str], drivers: Drivers) -> None:
    def holds_problems(word: str) -> bool:
        return is_include(word) or not (word.startswith("-") or word.lower() in drivers)

    end = max(index for index, word in enumerate(arguments) if holds_problems(word)) + 1
    run_wide = [word for word in arguments[end:] if split_option(word)[0] in (*options_of(RunOptions), "dialect")]
    stray = [word for word in arguments[end:] if word not in run_wide]
    if stray:
        start = end
        while start and holds_problems(arguments[start - 1]):
            start -= 1
        corrected = shlex.join([*arguments[:start], *stray, *arguments[start:end], *run_wide])
        raise Token(" ".join(stray)).error(
            f"an option after the last problem applies to nothing; write: python -m benchdnn_py {corrected}"
        )
