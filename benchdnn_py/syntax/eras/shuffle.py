"""shuffle in earlier releases."""

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    return [("tag", value)] if name == "fmt" else None
