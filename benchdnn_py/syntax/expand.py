"""Reads sticky options, and gives each descriptor those in force where it stands."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from benchdnn_py.core.errors import UsageError, advice
from benchdnn_py.core.memo import memoised
from benchdnn_py.syntax import legacy
from benchdnn_py.syntax.batch import Token
from benchdnn_py.syntax.dialect import UNKNOWN, Dialect, parse_dialect
from benchdnn_py.syntax.eras import era_of
from benchdnn_py.syntax.group import Group, Lists, Scope
from benchdnn_py.syntax.options import Option, options_of
from benchdnn_py.syntax.problem import Problem, driver_options
from benchdnn_py.syntax.settings import WITHOUT_EFFECT, RunOptions, Settings, Target
from benchdnn_py.syntax.values import BOOL

Drivers = Mapping[str, type[Problem]]
DEFAULT_DRIVER = "conv"  # as in benchdnn up to 1.2
_MOST_PARSED = 16_384  # a harness includes the same files of shapes again and again


class _UnknownWord(Exception):
    """A --word with no value: most likely a misspelt driver."""


def split_option(word: str) -> tuple[str, str | None]:
    """The name and value of --name=value. -vN is --verbose=N."""
    if word.startswith("-v") and re.fullmatch("[0-9]*", word[2:]):
        return "verbose", word[2:] or "1"
    name, equals, value = word[2:].partition("=")
    return name.lower(), value if equals else None


def is_case(word: str) -> bool:
    """--case=FILE names a problem, for a driver whose problems are files."""
    return word[:7].lower() == "--case="


def parse_option(entry: Option, value: str | None) -> tuple[Any, ...]:
    if value is None and entry.codec is not BOOL:
        raise UsageError(f"a value is missing; write --{entry.name}={entry.codec.grammar}")
    return entry.parse("true" if value is None else value)


class Reader:
    """The option state that a stream of tokens builds up."""

    def __init__(self, drivers: Drivers, dialect: Dialect) -> None:
        self._drivers, self._dialect = drivers, dialect
        self._driver: type[Problem] | None = None
        self._lists: Lists = {}
        self._settings = Settings()
        self._target_lists: Lists = {entry.field: (None,) for entry in options_of(Target).values()}
        self._targets: tuple[Target, ...] = (Target(),)
        self._last_shapes: list[Token] = []
        self._standing: list[Token] = []  # driver options that outlast a batch's switch of driver
        self._scope: Scope | None = None  # until an option changes

    def groups(self, tokens: Iterable[Token]) -> Iterator[tuple[Token, Group]]:
        for token in tokens:
            word = token.text
            if (name := word.lower().removeprefix("--")) in self._drivers:
                self._select(name, keep_standing=bool(token.file) or self._driver is None)
            elif is_case(word) and self._driver and self._driver.descriptor.is_file:
                yield token, self._group(token, word.partition("=")[2].strip("\"'"))
            elif word.startswith("-") and word.lower() != "--run":
                self._read_option(token)
            else:
                for each in self._descriptors(token):
                    yield each, self._group(each, each.text)
        if self._driver is None:
            self._select(DEFAULT_DRIVER, keep_standing=True)  # a misspelt driver is among the standing options

    def _descriptors(self, token: Token) -> list[Token]:
        takes_lists = self._driver and era_of(self._driver.driver).takes_shape_lists
        if token.text.lower() == "--run":
            if not (takes_lists and self._last_shapes):
                raise token.error("it repeats the last shapes of the reorder driver, and there are none")
            return self._last_shapes
        if not takes_lists:
            return [token]
        is_list = re.fullmatch(r"[0-9xX,]+", token.text)  # a name may hold commas
        shapes = token.text.split(",") if is_list else [token.text]
        self._last_shapes = [token._replace(text=shape) for shape in shapes]
        return self._last_shapes

    def _select(self, name: str, keep_standing: bool) -> type[Problem]:
        """Naming a driver starts it afresh, so that repro lines can follow one another."""
        self._driver, self._lists, self._scope = self._drivers[name], {}, None
        standing, self._standing = self._standing if keep_standing else [], []
        for token in standing:
            self._read_option(token)
        return self._driver

    def _read_option(self, token: Token) -> None:
        name, value = split_option(token.text)
        self._scope = None
        try:
            if not token.text.startswith(("--", "-v")):
                raise UsageError("options start with two dashes")
            if not self._read_shared_option(name, value, token):
                if not token.file or self._driver is None:
                    self._standing.append(token)
                if self._driver:
                    self._lists |= _driver_lists(self._driver, name, value, self._dialect)
        except _UnknownWord:
            raise token.error(f"there is no such driver or option; {advice(name, self._drivers, '--')}") from None
        except UsageError as error:
            raise token.error(error) from None

    def _read_shared_option(self, name: str, value: str | None, token: Token) -> bool:
        if name == "reset" and value is None:
            self._reset()
        elif name == "dialect":
            self._dialect = parse_dialect(value or "")
        elif entry := options_of(Settings).get(name):
            if value and name.endswith("impl"):
                value = re.sub("[\"']", "", value.replace(":", ",") if self._dialect < (2, 4) else value)
            elif value and token.file:
                value = value.strip("\"'")
            self._settings = self._settings.given(entry.field, parse_option(entry, value)[0])
        elif entry := options_of(Target).get(name):
            self._target_lists[entry.field] = parse_option(entry, value)
            combinations = itertools.product(*self._target_lists.values())
            self._targets = tuple(Target(**dict(zip(self._target_lists, each, strict=True))) for each in combinations)
        elif name in options_of(RunOptions):
            if token.file:
                raise UsageError("this option is for the whole run; give it on the command line")
        elif name in WITHOUT_EFFECT:
            if value:
                WITHOUT_EFFECT[name].parse(value)
        else:
            return False
        return True

    def _reset(self) -> None:
        kept = era_of(self._driver.driver).outlasts_reset(self._dialect) if self._driver else ()
        self._lists, self._standing = {field: self._lists[field] for field in kept if field in self._lists}, []
        self._settings = self._settings.after_reset(keeps_skip_impl=(1, 4) <= self._dialect < (3, 7))

    def _group(self, token: Token, text: str) -> Group:
        driver = self._driver or self._select(DEFAULT_DRIVER, keep_standing=True)
        if driver.descriptor.is_file and token.file:
            text = _near_batch(text, token.file)
        try:
            shape, name = _parse_descriptor(driver, text, self._dialect)
        except UsageError as error:
            raise token.error(f"not a {driver.driver} problem: {error}") from None
        if not self._scope:
            lists = _default_lists(driver, self._dialect) | self._lists
            self._scope = Scope(driver, lists, self._settings, self._targets, self._dialect)
        return Group(self._scope, shape, name)


def read_problem(drivers: Drivers, words: Iterable[str]) -> Problem:
    """The first problem of options and one descriptor, with no batch and no dialect."""
    ((_, group),) = Reader(drivers, UNKNOWN).groups(map(Token, words))
    return next(group.problems())


def _near_batch(name: str, batch: str) -> str:
    """A file beside the batch, as typed, or in the folder above the batch, where benchdnn's harnesses start from."""
    folder = os.path.dirname(batch)
    places = os.path.join(folder, name), name, os.path.normpath(os.path.join(folder, os.pardir, name))
    return next(filter(os.path.isfile, places), name)


@partial(memoised, size=_MOST_PARSED)
def _parse_descriptor(driver: type[Problem], text: str, dialect: Dialect) -> tuple[Any, str]:
    return driver.descriptor.parse(text, dialect)


@memoised
def _known_options(driver: type[Problem]) -> dict[str, Option]:
    return driver_options(driver) | {entry.name: entry for entry in era_of(driver.driver).retired}


@memoised
def _default_lists(driver: type[Problem], dialect: Dialect) -> Lists:
    older = era_of(driver.driver).defaults(dialect)
    return {
        entry.field: entry.parse(older[name]) if name in older else (entry.default,)
        for name, entry in _known_options(driver).items()
    }


@memoised
def _driver_lists(driver: type[Problem], name: str, value: str | None, dialect: Dialect) -> Lists:
    known = _known_options(driver)
    spellings: Iterable[tuple[str, str | None]] = [(name, None)]
    if value is not None:
        spellings = legacy.modernise(driver.driver, name, re.sub("[\"']", "", value), dialect)
    lists = {}
    for modern_name, modern_value in spellings:
        if modern_name not in known:
            if value is None and name not in ("attr", "cfg", "batch"):
                raise _UnknownWord
            shared = [*options_of(Settings), *options_of(Target), *options_of(RunOptions), "batch", "dialect"]
            hint = "write it as --NAME=VALUE" if value is None else advice(name, [*known, *shared], "--")
            raise UsageError(f"{driver.driver} has no such option; {hint}")
        entry = known[modern_name]
        lists[entry.field] = (
            parse_option(entry, modern_value) if modern_value != "" else _default_lists(driver, dialect)[entry.field]
        )
    return lists
