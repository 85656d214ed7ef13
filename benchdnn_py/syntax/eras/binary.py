"""Binary in older releases."""

from benchdnn_py.syntax.dialect import Dialect


def defaults(dialect: Dialect) -> dict[str, str]:
    return ({"stag": "abx:abx"} if dialect < (3, 0) else {}) | ({"inplace": "true"} if dialect < (1, 6) else {})
