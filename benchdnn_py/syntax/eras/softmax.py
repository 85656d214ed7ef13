"""Softmax in older releases."""

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling, resampling

# Up to 2.5, one --dt stood for source and destination, as it once did in resampling.
retired, variants = resampling.retired, resampling.variants


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    return [("stag", value)] if name == "tag" else None


def defaults(dialect: Dialect) -> dict[str, str]:
    return {"inplace": "true"} if dialect < (1, 6) else {}
