"""Batch normalization in older releases. Layer normalization went through the same changes."""

from collections.abc import Mapping

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling
from benchdnn_py.syntax.values import BOOL, choice

# These steer how benchdnn fills and inspects its own data.
_WITHOUT_EFFECT = {"check-alg": choice("alg_0", "alg_1", "alg_2", "alg_auto"), "debug-check-ws": BOOL}
_DIRECTIONS = {"FWD_B": "FWD_D", "BWD_W": "BWD_DW", "BWD_WB": "BWD_DW"}  # benchdnn reads only their FWD, BWD and W


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    if name == "flags":  # up to 2.7, S asked for scale and shift in one tensor
        return [(name, value.upper().replace("S", "CH"))]
    if name == "dir":
        return [(name, ",".join(_DIRECTIONS.get(each.upper(), each) for each in value.split(",")))]
    if name in _WITHOUT_EFFECT:
        if value:
            _WITHOUT_EFFECT[name].parse(value)
        return []
    return [("tag", value)] if name == "fmt" else None


def defaults(dialect: Dialect) -> Mapping[str, str]:
    return {"inplace": "true"} if (1, 0) <= dialect < (1, 6) else {}
