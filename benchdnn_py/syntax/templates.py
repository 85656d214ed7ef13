"""--perf-template, in the %name% style and in 0.18's one-letter style."""

import re
from functools import lru_cache
from typing import NamedTuple

from benchdnn_py.core.errors import UsageError, advice

_HEAD, _TAIL = "perf,%engine%,%impl%,%name%,", ",%Gops%,%-time%,%-Gflops%,%0time%,%0Gflops%"
DEFAULT = f"{_HEAD}%prb%{_TAIL}"
NUMBERS = ("ops", "flops", "bw", "time", "ctime", "cptime", "cpdtime", "clocks", "freq", "ibytes", "obytes", "iobytes")
OPTIONS = (
    *("alg", "axis", "cfg", "dir", "dt", "sdt", "ddt", "tag", "stag", "wtag", "dtag", "stat_tag", "flags", "group"),
    *("mb", "prop", "activation", "direction", "ctx-init", "ctx-exe"),
)
NAMES = ("prb", "desc", "DESC", "name", "driver", "engine", "impl", "attr", "idx", *OPTIONS, *NUMBERS)
_BY_LETTER = {
    **{"d": "prb", "D": "DESC", "n": "name", "z": "dir", "O": "ops", "t": "time", "p": "flops", "c": "clocks"},
    **{"F": "freq", "q": "cfg", "f": "tag", "a": "axis", "g": "group"},
}
_BY_LETTER_IN = {"bnorm": {"F": "flags"}, "rnn": {"D": "prb"}}
_CSV_IN = {  # where benchdnn's csv columns are not simply the driver's options
    "pool": ["dir", "sdt", "tag", "alg"],
    "reorder": ["sdt", "ddt", "stag", "dtag", "flags"],
    "rnn": ["prop", "cfg", "alg", "activation", "direction"],
}
_MODIFIERS = r"%([-0+]?)([KMG]?)"
_NAMED, _LETTERED = re.compile(_MODIFIERS + r"([\w-]+)%"), re.compile(_MODIFIERS + r"(.?)")


class Field(NamedTuple):
    name: str
    statistic: str  # - for the minimum time, 0 the mean, + the maximum
    unit: float


def preset(template: str, driver: str, option_names: list[str]) -> str:
    """The template that def or csv stands for, given a driver's options."""
    if template.lower() == "csv":
        # With several types to a problem, benchdnn's token for --dt is %sdt%.
        names = ["sdt" if name == "dt" and "wtag" in option_names else name for name in option_names]
        names = _CSV_IN.get(driver) or [name for name in names if name in OPTIONS and not name.startswith("ctx-")]
        return _HEAD + "".join(f"%{name}%," for name in names) + "%attr%,%DESC%" + _TAIL
    return DEFAULT if template.lower() == "def" else template


@lru_cache(maxsize=64)
def parse_template(template: str, driver: str = "") -> tuple[str | Field, ...]:
    """Literal text and fields. The style is %name% if every % pairs up, else one letter."""
    is_named = "%" not in _NAMED.sub("", template) and not _is_lettered(template)
    letters = _BY_LETTER | _BY_LETTER_IN.get(driver, {})
    pieces = (_NAMED if is_named else _LETTERED).split(template)
    parts: list[str | Field] = [pieces[0]]
    for statistic, unit, token, text in zip(*(pieces[start::4] for start in range(1, 5)), strict=True):
        if is_named and token not in NAMES:
            raise UsageError(f"%{token}% is not a template token; {advice(f'%{token}%', [f'%{n}%' for n in NAMES])}")
        if not is_named and (token not in letters or text[:1].isalpha()):
            raise UsageError(f"%{token}{text[:12]} is not a template token; close it with %, as in %time%")
        scale = 1000.0 ** " KMG".index(unit or " ")
        parts += [Field(token if is_named else letters[token], statistic or "-", scale), text]
    return tuple(parts)


def _is_lettered(template: str) -> bool:
    """%d%t pairs up too."""
    return any(name in _BY_LETTER for _, _, name in _NAMED.findall(template))
