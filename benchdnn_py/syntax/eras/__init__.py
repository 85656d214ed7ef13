"""What one driver's options were in other releases. A module named after the driver may define any part of Era."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module, util
from typing import Any, NamedTuple

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.options import Option

Spelling = tuple[str, str]  # option name and value
Values = dict[str, Any]  # one problem's fields, with its shape and attr


class Era(NamedTuple):
    # The current spellings of an option, or None to leave it to the rules for all drivers.
    modernise: Callable[[str, str, Dialect], list[Spelling] | None] = lambda name, value, dialect: None
    # Lists, as text by option name, that stand where the option is not given.
    defaults: Callable[[Dialect], Mapping[str, str]] = lambda dialect: {}
    # The problems that one combination of values stands for, where that is not just itself.
    variants: Callable[[Values, Dialect], Iterable[Values]] | None = None
    # Options with no current spelling. `variants` takes their fields out of the values.
    retired: tuple[Option, ...] = ()
    # Fields whose lists --reset leaves alone.
    outlasts_reset: Callable[[Dialect], tuple[str, ...]] = lambda dialect: ()
    # Descriptors may be a comma list, and --run repeats the last one.
    takes_shape_lists: bool = False


@cache
def era_of(driver: str) -> Era:
    name = f"{__name__}.{driver}"
    members = vars(import_module(name)) if util.find_spec(name) else {}
    return Era(**{field: members[field] for field in Era._fields if field in members})
