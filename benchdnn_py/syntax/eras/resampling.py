"""Resampling in older releases."""

from collections.abc import Iterable

from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Values
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import DT

retired = (Option(DT, None, "up to 2.1, the type of both source and destination", "dt", "dt"),)


def variants(values: Values, dialect: Dialect) -> Iterable[Values]:
    dt = values.pop("dt")
    return (values | {"sdt": dt, "ddt": dt} if dt else values,)
