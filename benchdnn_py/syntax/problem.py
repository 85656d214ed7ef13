"""The base of every driver: a frozen dataclass whose fields are its options."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from benchdnn_py.core.attr import NO_ATTR, Attr
from benchdnn_py.core.memo import memoised
from benchdnn_py.core.plan import Plan
from benchdnn_py.syntax.attributes import ATTRIBUTES
from benchdnn_py.syntax.descriptors import Descriptor
from benchdnn_py.syntax.options import Option, option, options_of
from benchdnn_py.syntax.values import MAX_NUMBER, THREAD_CONTEXT, integer

MB = Option(integer(0, MAX_NUMBER), 0, "replaces the descriptor's minibatch, unless 0", "mb", "mb", late=True)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A subclass is a driver. Its docstring heads its help, and its examples feed the generic tests."""

    driver: ClassVar[str]
    descriptor: ClassVar[Descriptor]
    examples: ClassVar[tuple[str, ...]]

    shape: Any
    name: str = field(default="", compare=False)
    attr: Attr = NO_ATTR
    ctx_init: int = option(THREAD_CONTEXT, "auto", "threads while the primitive is created", late=True)
    ctx_exe: int = option(THREAD_CONTEXT, "auto", "threads while it runs", late=True)

    def plan(self) -> Plan:
        """Raises UsageError if the options do not fit the shape, and Skip for a case that has no meaning."""
        raise NotImplementedError

    @staticmethod
    def outline(shape: Any, /) -> Hashable:
        """All of a shape that decides whether options fit it. One shape of each outline is validated ahead."""
        return shape

    def options(self, canonical: bool = False) -> Iterator[str]:
        """The options as text: those not at their default, or all."""
        early, late = _own_options(type(self))
        for entry in early:
            if (value := getattr(self, entry.field)) != entry.default or canonical:
                yield entry.show(value)
        if self.attr != NO_ATTR:
            yield show_attr(self.attr)
        for entry in late:
            if (value := getattr(self, entry.field)) != entry.default or canonical:
                yield entry.show(value)

    def text(self, canonical: bool = False) -> str:
        """Options and descriptor, without the name. It reads back as this problem with no dialect given."""
        return " ".join([*self.options(canonical), _show_shape(self.descriptor.show, self.shape, canonical)])

    @property
    def name_suffix(self) -> str:
        return self.descriptor.name_prefix + self.name if self.name else ""

    @property
    def key(self) -> str:
        """What identifies the problem in results. It starts with no dash, which a spreadsheet would evaluate."""
        return f"{self.driver} {self.text()}"


@memoised
def _own_options(driver: type[Problem]) -> tuple[list[Option], list[Option]]:
    declared = options_of(driver).values()
    return [entry for entry in declared if not entry.late], [entry for entry in declared if entry.late]


@memoised
def driver_options(driver: type[Problem]) -> dict[str, Option]:
    """Every option of a driver by name, in the order that their lists multiply, outermost first."""
    early, late = _own_options(driver)
    minibatch = [MB] if driver.descriptor.with_mb else []
    return {entry.name: entry for entry in (*early, *ATTRIBUTES, *late, *minibatch)}


@memoised
def show_attr(attr: Attr) -> str:
    return " ".join(entry.show(value) for entry, value in zip(ATTRIBUTES, attr, strict=True) if value != entry.default)


@memoised
def _show_shape(show: Any, shape: Any, canonical: bool) -> str:
    return show(shape, canonical)
