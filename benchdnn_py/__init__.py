"""Check and time oneDNN primitives. Importing this package loads neither NumPy nor oneDNN."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchdnn_py.api import plot
    from benchdnn_py.api.ceilings import Peaks, peaks
    from benchdnn_py.api.running import run
    from benchdnn_py.api.stored import compare, history, load
    from benchdnn_py.api.verifying import verify
    from benchdnn_py.core.errors import UsageError

__version__ = "0.1.0"
__all__ = ["Peaks", "UsageError", "compare", "history", "load", "peaks", "plot", "run", "verify"]

_HOMES = {
    "run": "api.running",
    "verify": "api.verifying",
    **dict.fromkeys(("Peaks", "peaks"), "api.ceilings"),
    **dict.fromkeys(("compare", "history", "load"), "api.stored"),
    "UsageError": "core.errors",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.api.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
