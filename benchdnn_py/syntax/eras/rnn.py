"""The rnn driver in other releases."""

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    if name == "prop" and (dialect < (1, 8) or dialect == (2, 0)):
        old, new = "fwd_d", "FWD_I"
    elif name == "cfg" and dialect <= (2, 2):
        old, new = "bf16", "bf16f32"  # the bias and the cell state were always f32
    elif name == "scaling":
        old, new = "none", "common"
    else:
        return None
    return [(name, ",".join(new if item.lower() == old else item for item in value.split(",")))]


def defaults(dialect: Dialect) -> dict[str, str]:
    return {"trivial-strides": "false"} if dialect < (3, 5) else {}
