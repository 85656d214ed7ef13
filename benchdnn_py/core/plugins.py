"""Classes that other packages offer through entry points. Nothing is looked for, or imported, until it is asked for."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from benchdnn_py.core.errors import UsageError

DRIVER_GROUP = "benchdnn_py.drivers"
OPERATOR_GROUP = "benchdnn_py.operators"
T = TypeVar("T")


@cache
def offered(group: str) -> Mapping[str, Any]:
    """The entry points of a group by name. This reads a file of every installed package."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=group)}


def load(group: str, name: str, base: type[T]) -> type[T]:
    """Raises UsageError, naming the package, if the entry point does not give a subclass of `base`."""
    try:
        found = offered(group)[name].load()
    except (Exception, SystemExit) as error:
        raise broken(group, name, f"{type(error).__name__}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise broken(group, name, f"it is not a subclass of {base.__module__}.{base.__name__}")
    return found


def broken(group: str, name: str, cause: str) -> UsageError:
    entry = offered(group)[name]
    return UsageError(f"the plug-in {name} of the package {entry.dist.name} ({entry.value}) is broken: {cause}")
