"""One descriptor under comma lists, multiplied lazily into problems."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from benchdnn_py.core.memo import memoised
from benchdnn_py.syntax import legacy
from benchdnn_py.syntax.attributes import ATTRIBUTES, make_attr
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Values, era_of
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.problem import Problem, driver_options
from benchdnn_py.syntax.settings import Settings, Target

Lists = dict[str, tuple[Any, ...]]  # by field
Choice = tuple[Values, int]  # a problem's fields other than its shape, and the minibatch that replaces the shape's
_ATTRIBUTE_FIELDS = [entry.field for entry in ATTRIBUTES]
_MOST_CHOICES_KEPT = 256
_make_attr = memoised(make_attr)


class Scope:
    """The options in force. Descriptors that follow one another share it, and with it the work on its lists."""

    def __init__(
        self, driver: type[Problem], lists: Lists, settings: Settings, targets: tuple[Target, ...], dialect: Dialect
    ) -> None:
        """`lists` has every option of the driver, outermost first."""
        self.driver, self.lists, self.dialect = driver, lists, dialect
        self.settings, self.targets = settings, targets
        self.size = math.prod(map(len, lists.values())) * len(targets)  # a driver's era may drop or add problems
        self.size_is_exact = not (settings.match or era_of(driver.driver).variants or _conditional(driver))


class Group(NamedTuple):
    scope: Scope
    shape: Any
    name: str

    @property
    def outline(self) -> Hashable:
        """Groups that share it are valid or invalid together."""
        return _outline(self.scope), self.scope.driver.outline(self.shape)

    def problems(self) -> Iterator[Problem]:
        scope = self.scope
        return self._problems(_kept_choices(scope) if scope.size <= _MOST_CHOICES_KEPT else _all_choices(scope))

    def representatives(self) -> Iterator[Problem]:
        """Few problems that between them use every value of every list."""
        lists = self.scope.lists.values()
        turns = ([values[turn % len(values)] for values in lists] for turn in range(max(map(len, lists))))
        return self._problems(_choices(self.scope, turns))

    def _problems(self, choices: Iterable[Choice]) -> Iterator[Problem]:
        scope, written, name = self
        driver = scope.driver
        with_mb, variants = driver.descriptor.with_mb, era_of(driver.driver).variants
        for values, mb in choices:
            shape = with_mb(written, mb) if mb and with_mb else written
            if variants:
                yield from (driver(name=name, **each) for each in variants(values | {"shape": shape}, scope.dialect))
            else:
                yield driver(name=name, shape=shape, **values)


def _choices(scope: Scope, combinations: Iterable[Iterable[Any]]) -> Iterator[Choice]:
    lists, conditional = scope.lists, _conditional(scope.driver)
    for chosen in combinations:
        values = dict(zip(lists, chosen, strict=True))
        if conditional:
            idle = [entry for entry, switch in conditional if values[switch.field] == switch.default]
            if any(values[entry.field] != lists[entry.field][0] for entry in idle):
                continue
            values |= {entry.field: entry.default for entry in idle}
        values["attr"] = _make_attr(tuple(map(values.pop, _ATTRIBUTE_FIELDS)))
        legacy.adjust(values, scope.dialect)
        yield values, values.pop("mb", 0)


def _all_choices(scope: Scope) -> Iterator[Choice]:
    return _choices(scope, itertools.product(*scope.lists.values()))


@partial(memoised, size=1)
def _kept_choices(scope: Scope) -> list[Choice]:
    return list(_all_choices(scope))


@partial(memoised, size=1)
def _outline(scope: Scope) -> tuple[object, ...]:
    return scope.driver, scope.dialect, frozenset(scope.lists.items())  # a set remembers its hash


@memoised
def _conditional(driver: type[Problem]) -> list[tuple[Option, Option]]:
    """Each option that depends on another, with that other."""
    by_field = {entry.field: entry for entry in driver_options(driver).values()}
    return [(entry, by_field[entry.only_with]) for entry in by_field.values() if entry.only_with]
