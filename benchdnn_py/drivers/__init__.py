"""Every driver by name. A driver's module is imported only when a run names it."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from benchdnn_py.syntax.problem import Problem

# Each is the class of that name, capitalised, in the module of that name.
_BUILT_IN = (
    *("conv", "deconv", "ip", "matmul", "bnorm", "lnorm", "gnorm", "pool", "eltwise", "binary", "softmax", "reorder"),
    *("rnn", "concat", "sum", "shuffle", "lrn", "prelu", "reduction", "resampling", "zeropad", "brgemm", "sdpa"),
)


class _Registry(Mapping[str, type[Problem]]):
    def __getitem__(self, name: str) -> type[Problem]:
        if name not in _BUILT_IN:
            raise KeyError(name)
        return _built_in(name)

    def __contains__(self, name: object) -> bool:
        return name in _BUILT_IN

    def __iter__(self) -> Iterator[str]:
        return iter(_BUILT_IN)

    def __len__(self) -> int:
        return len(_BUILT_IN)


@cache
def _built_in(name: str) -> type[Problem]:
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())


DRIVERS = _Registry()
