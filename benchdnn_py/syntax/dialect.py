"""Which release's meaning holds where the same text has had two."""

import re
from collections.abc import Iterable

from benchdnn_py.core.errors import UsageError

Dialect = tuple[int, int]
NEWEST: Dialect = (3, 13)
UNKNOWN: Dialect = (99, 0)  # nothing in the input says: it reads as the newest, but old text keeps its meaning
V0_18: Dialect = (0, 18)

# Spellings that later releases reject, with the last release to read each. Nothing tells 0.18 from 0.19 to 0.21.
_OLD_MARKERS = (
    (re.compile(r"--attr=.*irmode=|--(fmt|[io]fmt|[io]dt|both-dir-dt|both-dir-fmt)="), V0_18),
    (re.compile(r"--cfg=([us][0-9]+){2}[usf][0-9]+s32"), V0_18),
    (re.compile(r"[a-z0-9_]*[0-9_]dlc[0-9]"), (1, 3)),
    (re.compile(r"--allow-unimpl="), (1, 5)),
    (re.compile(r"--attr-post-ops=.*(;|'[a-z])"), (2, 2)),
    (re.compile(r"--attr=."), (2, 6)),
    (re.compile(r"--attr-oscale=."), (2, 7)),
)  # fmt: skip
# SRC:WEI:DST types came with 2.7 for matmul and 3.2 for the rest. Repro lines rely on these markers winning.
_NEW_MARKER = re.compile(r"--dt=\w+:\w+:\w+|--bia-dt=|--attr-irmode=")


def parse_dialect(text: str) -> Dialect:
    found = re.fullmatch(r"[vV]?([0-9])(?:\.([0-9]{1,2})(?:\.[0-9]{1,2})?)?", text)
    if not found:
        raise UsageError(f"{text!r} is not a release number, such as 0.18, 1.8, 2.7, 3.2 or 3.13")
    return max(V0_18, (int(found[1]), int(found[2] or 0)))


def marked_dialect(word: str) -> Dialect:
    """The newest dialect that can hold `word`."""
    lower = word.lower().replace('"', "")
    return next((last for marker, last in _OLD_MARKERS if marker.match(lower)), UNKNOWN)


def infer_dialect(words: Iterable[str]) -> Dialect:
    oldest = UNKNOWN
    for word in words:
        if word.startswith("--") or "dlc" in word:
            if _NEW_MARKER.match(word.lower()):
                return NEWEST
            oldest = min(oldest, marked_dialect(word))
    return oldest
