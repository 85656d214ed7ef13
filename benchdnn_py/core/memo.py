"""A bounded cache that keeps the function's signature. mypy takes classes for unhashable behind lru_cache itself."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def memoised(function: F, size: int = 4096) -> F:
    return cast(F, lru_cache(maxsize=size)(function))
