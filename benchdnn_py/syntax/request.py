"""A whole command line, validated before anything runs."""

import contextlib
import itertools
import shlex
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.spool import Spool
from benchdnn_py.syntax.batch import Source, Token, is_include
from benchdnn_py.syntax.dialect import Dialect, infer_dialect, parse_dialect
from benchdnn_py.syntax.expand import Drivers, Reader, is_case, parse_option, split_option
from benchdnn_py.syntax.group import Group
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.settings import RunOptions, Settings, Target, basic_regex

MAX_PROBLEMS = 100_000_000
_BEFORE_DRIVER = ("mode", "max-ms-per-prb", "fix-times-per-prb")
_AFTER_DRIVER = (
    *("canonical", "cold-cache", "skip-impl", "impl", "global-skip-impl", "global-impl", "cpu-isa-hints"),
    *("attr-same-pd-check", "check-ref-impl"),
)
_UNREPEATED = ("precision", "rounds", "raw-samples", "allow-unimpl", "start")  # they shape a row but no repro line
_MOST_OUTLINES = 25_000
_MOST_INTERLEAVED = 8  # problems of one descriptor


class Job(NamedTuple):
    """One problem on one target: one status line, and one row of results."""

    number: int
    problem: Problem
    settings: Settings
    target: Target
    turn: int = 0  # the number of the first job that it is run together with
    given: Mapping[str, Any] | None = None  # the caller's own arrays, by tensor name

    @property
    def is_run(self) -> bool:
        return self.settings.mode != "L" and self.number >= self.settings.start

    @property
    def threads(self) -> int | None:
        """That it runs on, unless they are left to the library."""
        return self.problem.ctx_exe or self.target.threads

    @property
    def repro(self) -> str:
        problem, settings = self.problem, self.settings
        head = _repro_head(problem.driver, settings, self.target)
        return f"{head} {problem.text(settings.canonical)}{problem.name_suffix}"

    @property
    def conditions(self) -> str:
        """The settings that bear on its result, other than the mode and the library."""
        return _conditions(self.settings, self.target)


def _shown(owner: Any, names: Iterable[str]) -> list[str]:
    entries = [options_of(type(owner))[name] for name in names]
    return [entry.show(value) for entry in entries if (value := getattr(owner, entry.field)) != entry.default]


@lru_cache(maxsize=256)
def _conditions(settings: Settings, target: Target) -> str:
    names = [name for name in (*_BEFORE_DRIVER, *_AFTER_DRIVER, *_UNREPEATED) if name not in ("mode", "canonical")]
    return " ".join(word.removeprefix("--") for word in _shown(settings, names) + _shown(target, ("isa", "threads")))


@lru_cache(maxsize=256)
def _repro_head(driver: str, settings: Settings, target: Target) -> str:
    # A listing's lines are there to be run.
    before = [word for word in _shown(settings, _BEFORE_DRIVER) if word != "--mode=L"]
    where = map(shlex.quote, _shown(target, options_of(Target)))
    return " ".join([*before, *where, f"--{driver}", *_shown(settings, _AFTER_DRIVER)])


class Request:
    """Raises UsageError for any fault in the command line or its batches."""

    def __init__(self, arguments: Sequence[str], drivers: Drivers) -> None:
        self._source, self._drivers = Source(_with_self_check(arguments, drivers)), drivers
        self.options = _run_options(self._source.arguments)
        self._dialect = _stated_dialect(self._source.arguments) or infer_dialect(token.text for token in self._source)
        self.size = 0
        self._groups: Spool[Group] = Spool()
        self.openers: dict[tuple[str | None, str | None], Job] = {}  # the first job on each library and ISA
        self._validate()

    def jobs(self) -> Iterator[Job]:
        """Lazily, in batch order. A shard keeps the numbers of the whole run, and the jobs of a turn together."""
        shard, shards = self.options.shard or (1, 1)
        number = turns = 0
        for group in self._groups:
            settings, targets = group.scope.settings, group.scope.targets
            for problems in _turns(group):
                first, turns = number, turns + 1
                for problem in problems:
                    for target in targets:
                        if turns % shards == shard % shards:
                            yield Job(number, problem, settings, target, first)
                        number += 1

    def _validate(self) -> None:
        written = 0
        fitting: set[Hashable] = set()
        for token, group in Reader(self._drivers, self._dialect).groups(self._source):
            scope, settings = group.scope, group.scope.settings
            written += scope.size * settings.repeats_per_prb
            if written > MAX_PROBLEMS:
                raise token.error(f"the lists multiply to more than the limit of {MAX_PROBLEMS:,} problems")
            if (outline := group.outline) not in fitting and _check_fit(token, group):
                if len(fitting) >= _MOST_OUTLINES:
                    fitting.clear()
                fitting.add(outline)
            self._groups.append(group)
            if not self.options.shard:  # a shard's share is counted below
                count = scope.size if scope.size_is_exact else sum(1 for _ in _matching(group)) * len(scope.targets)
                self.size += count * settings.repeats_per_prb
            if settings.mode != "L":
                for target in scope.targets:
                    if (target.lib, target.isa) not in self.openers and (first := next(group.problems(), None)):
                        self.openers[target.lib, target.isa] = Job(0, first, settings, target)
        if not written:
            raise UsageError("there is nothing to run; give a problem or a --batch, or see --help")
        _refuse_trailing_options(self._source.arguments, self._drivers)
        if self.options.shard:
            self.size = sum(1 for _ in self.jobs())
        elif not self.size:
            raise UsageError(f"--match keeps none of the {written} problems; it is a POSIX basic regular expression")


def _with_self_check(arguments: Sequence[str], drivers: Drivers) -> list[str]:
    """--self stands for the examples of every driver of single primitives. They go last, under all the options."""
    words = [word for word in arguments if word.strip().lower() != "--self"]
    for name in drivers if len(words) < len(arguments) else ():
        with contextlib.suppress(UsageError):  # a broken plug-in, which says so when it is named
            for example in () if hasattr(drivers[name], "run") else drivers[name].examples:
                words += [f"--{name}", *example.split()]
    return words


def _turns(group: Group) -> Iterator[Sequence[Problem]]:
    """The few problems that option lists make of a descriptor are there to be compared, so they are timed together."""
    scope, settings, problems = group.scope, group.scope.settings, _matching(group)
    if settings.mode in ("P", "CP") and scope.size <= _MOST_INTERLEAVED * len(scope.targets):
        together = list(problems)
        return itertools.repeat(together, settings.repeats_per_prb if together else 0)
    return ((problem,) for problem in problems for _ in range(settings.repeats_per_prb))


def _matching(group: Group) -> Iterator[Problem]:
    settings = group.scope.settings
    if not settings.match:
        return group.problems()
    search = basic_regex(settings.match).search
    return (p for p in group.problems() if search(Job(0, p, settings, group.scope.targets[0]).repro))


def _check_fit(token: Token, group: Group) -> bool:
    """Whether its options were seen to fit its shape. They need not where --match leaves the problem out."""
    try:
        try:
            return _validated(group.representatives())
        except UsageError:
            if not group.scope.settings.match:
                raise
        _validated(_matching(group))
    except UsageError as error:
        raise token.error(error) from None
    return False


def _validated(problems: Iterable[Problem]) -> bool:
    """False if one of them was skipped first."""
    is_whole = True
    for problem in problems:
        try:
            problem.plan().validate()
        except Skip:
            is_whole = False
    return is_whole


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
        if is_include(word) or is_case(word) or word.lower() == "--run":
            return True
        return not (word.startswith("-") or word.lower() in drivers)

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
