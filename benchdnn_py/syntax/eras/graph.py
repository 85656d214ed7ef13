"""The graph driver's options in other releases."""

from benchdnn_py.syntax.dialect import NEWEST, UNKNOWN, Dialect


def modernise(name: str, value: str, dialect: Dialect) -> list[tuple[str, str]] | None:
    """A graph's file has a mode of its own, which even strict overrides."""
    return [(name, value), ("file-fpmath", "false" if value else "true")] if name == "attr-fpmath" else None


def defaults(dialect: Dialect) -> dict[str, str]:
    if dialect <= (3, 2):
        return {"keep-layouts": "true"}
    return {"expected-n-partitions": "1"} if NEWEST <= dialect < UNKNOWN else {}
