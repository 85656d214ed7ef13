"""The errors that users see. Any other exception is a fault of ours."""

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """Bad input, or a machine that cannot run it. The message gives the place, the cause and the likely fix."""


class Skip(Exception):
    """The problem is well formed but cannot run here. The message says why."""


def advice(word: str, known: Iterable[str], prefix: str = "") -> str:
    """The nearest known word, or all of them."""
    known = list(known)
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"did you mean {prefix}{by_lower_case[close[0]]}?"
    return "expected one of " + ", ".join(prefix + name for name in known)
