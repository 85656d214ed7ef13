"""A parser and a printer for each kind of option value."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from benchdnn_py.core import tags
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import UsageError, advice

MAX_NUMBER = 2**40  # far above any dimension that fits in memory, and products of a few still fit int64
_INT = re.compile(r"[+-]?[0-9]+")
# oneDNN 3.2's batches have an exponent that was cut off after its letter.
_FLOAT = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:(e[+-]?[0-9]+)|e)?f?", re.IGNORECASE)


class Codec(NamedTuple):
    parse: Callable[[str], Any]
    grammar: str
    show: Callable[[Any], str] = str


def parse_int(text: str, lowest: int = -(2**31), highest: int = 2**31 - 1) -> int:
    if not _INT.fullmatch(text):
        raise UsageError(f"{text!r} is not a whole number")
    if len(text) > 20 or not lowest <= int(text) <= highest:
        raise UsageError(f"{text} is out of range; expected {lowest} to {highest}")
    return int(text)


def parse_float(text: str, lowest: float = -DTYPES["f32"].highest) -> float:
    if not (found := _FLOAT.fullmatch(text)):
        raise UsageError(f"{text!r} is not a number")
    number = float("".join(found.groups("")))
    if not lowest <= number <= DTYPES["f32"].highest:
        raise UsageError(f"{text} is out of range; expected {lowest:g} to {DTYPES['f32'].highest:g}")
    return number


def show_float(value: float) -> str:
    """The shortest text that reads back the same, with no + in it: that separates post-ops."""
    return str(int(value)) if value == math.floor(value) and abs(value) < 1e9 else repr(value).replace("e+", "e")


def integer(lowest: int, highest: int = 2**31 - 1) -> Codec:
    return Codec(lambda text: parse_int(text, lowest, highest), "INT")


def number(lowest: float = -DTYPES["f32"].highest) -> Codec:
    return Codec(lambda text: parse_float(text, lowest), "FLOAT", show_float)


def choice(*names: str, aliases: Mapping[str, str] | None = None, prefixes: tuple[str, ...] = ()) -> Codec:
    """One of `names`, in any letter case, perhaps behind one of `prefixes`."""
    known = {name.lower(): name for name in names} | dict(aliases or {})

    def parse(text: str) -> str:
        word = text.lower()
        for prefix in prefixes:
            word = word.removeprefix(prefix)
        if word not in known:
            raise UsageError(f"{text!r} is not a known value; {advice(text, names)}")
        return known[word]

    return Codec(parse, "|".join(names))


def joined(item: Codec, count: int | None = None, grammar: str | None = None) -> Codec:
    """Values joined by colons. With a `count`, a single value stands for all."""

    def parse(text: str) -> tuple[Any, ...]:
        values = tuple(item.parse(part) for part in text.split(":"))
        if count and len(values) not in (1, count):
            raise UsageError(f"expected 1 value or {count} joined by ':', not {len(values)}")
        return values * count if count and len(values) == 1 else values

    return Codec(parse, grammar or f"{item.grammar}[:...]", lambda values: ":".join(map(item.show, values)))


def fields_of(text: str, most: int, grammar: str) -> list[str]:
    """The colon-separated parts of `text`, padded with empty ones to `most`."""
    parts = text.split(":")
    if len(parts) > most or not all(parts):
        raise UsageError(f"{text!r} does not fit {grammar}")
    return parts + [""] * (most - len(parts))


def _parse_threads(text: str) -> int:
    count, *rest = text.lower().split(":")
    if any(part != "auto" for part in rest):
        raise UsageError("core types and threads per core need TBB's own API; give only a thread count")
    return 0 if count == "auto" else parse_int(count, 1, 4096)


_TRUTH = choice("true", "false", aliases={"1": "true", "0": "false"})
BOOL = Codec(lambda text: _TRUTH.parse(text) == "true", "true|false", lambda value: str(value).lower())
TEXT = Codec(str, "TEXT")
FLOAT = number()
DT = choice(*DTYPES, prefixes=("mkldnn_", "dnnl_"))._replace(grammar="DT")
OPTIONAL_DT = choice(*DTYPES, "undef", prefixes=("mkldnn_", "dnnl_"))._replace(grammar="DT|undef")
TAG = Codec(tags.normalise, "TAG")
THREAD_CONTEXT = Codec(_parse_threads, "THREADS|auto", lambda count: f"{count or 'auto'}:auto:auto")
