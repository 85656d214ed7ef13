"""sum in earlier releases."""

from benchdnn_py.syntax.dialect import Dialect


def defaults(dialect: Dialect) -> dict[str, str]:
    return {"scales": "0.25,1,4"} if dialect < (2, 2) else {}
