"""Every driver by name. A driver's module is imported only when a run names it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from benchdnn_py.core import plugins
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.settings import WITHOUT_EFFECT, RunOptions, Settings

_PRIMITIVES = (
    *("conv", "deconv", "ip", "matmul", "bnorm", "lnorm", "gnorm", "pool", "eltwise", "binary", "softmax", "reorder"),
    *("rnn", "concat", "sum", "shuffle", "lrn", "prelu", "reduction", "resampling", "zeropad", "brgemm", "sdpa"),
)
# Each is the class of that name, capitalised, in this module.
BUILT_IN = {name: f"{__name__}.{name}" for name in _PRIMITIVES}
BUILT_IN |= {name: f"benchdnn_py.{name}.driver" for name in ("model", "graph")}
_PLUG_IN_NAME = re.compile("[a-z][a-z_]*")  # descriptors and options with a value never look like this
_SWITCHES = {"reset", "inplace", "help", *WITHOUT_EFFECT, *options_of(Settings), *options_of(RunOptions)}


class _Registry(Mapping[str, type[Problem]]):
    """Every word of a run is looked up here, so plug-ins are searched only for one that can be nothing else."""

    def __getitem__(self, name: str) -> type[Problem]:
        """Raises UsageError for a plug-in that is broken."""
        if name not in self:
            raise KeyError(name)
        return _driver(name)

    def __contains__(self, name: object) -> bool:
        return name in BUILT_IN or (_is_free(str(name)) and name in plugins.offered(plugins.DRIVER_GROUP))

    def __iter__(self) -> Iterator[str]:
        yield from BUILT_IN
        yield from filter(_is_free, plugins.offered(plugins.DRIVER_GROUP))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _is_free(name: str) -> bool:
    return bool(_PLUG_IN_NAME.fullmatch(name)) and name not in BUILT_IN and name not in _SWITCHES


@cache
def _driver(name: str) -> type[Problem]:
    if name in BUILT_IN:
        return getattr(import_module(BUILT_IN[name]), name.capitalize())
    driver = plugins.load(plugins.DRIVER_GROUP, name, Problem)
    if getattr(driver, "driver", None) != name or not hasattr(driver, "descriptor") or not hasattr(driver, "examples"):
        raise plugins.broken(plugins.DRIVER_GROUP, name, f"it must set descriptor, examples and driver = {name!r}")
    return driver


DRIVERS = _Registry()
