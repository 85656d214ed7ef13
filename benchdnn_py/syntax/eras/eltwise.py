"""Eltwise in older releases."""

from collections.abc import Iterable

from benchdnn_py.core.attr import ELTWISE_ALGS
from benchdnn_py.syntax.attributes import eltwise_alg
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Values
from benchdnn_py.syntax.legacy import modern_eltwise
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import choice

_OLD_NAMES = ("brelu", "bounded_relu", "srelu", "soft_relu_v2", "logsigmoid", "gelu")
_NAMES = choice(*ELTWISE_ALGS, aliases={name: name for name in _OLD_NAMES} | {"srelu_v2": "soft_relu_v2"})
_RENAMED = frozenset((*_OLD_NAMES, "soft_relu", "hardswish"))
_TAKE_BOTH = ("linear", "clip", "pow")
_TAKE_ALPHA = (*_TAKE_BOTH, "relu", "relu_dst", "elu", "elu_dst", "swish", "brelu", "bounded_relu")

# It stands in for today's --alg, and `variants` puts today's name in its field.
retired = (Option(_NAMES._replace(parse=lambda text: _NAMES.parse(eltwise_alg(text))), "relu", "", "alg", "alg"),)


def defaults(dialect: Dialect) -> dict[str, str]:
    parameters = dict.fromkeys(("alpha", "beta"), "0,0.25,-0.25") if dialect < (2, 7) else {}
    return parameters | ({"inplace": "true"} if dialect < (1, 6) else {})


def variants(values: Values, dialect: Dialect) -> Iterable[Values]:
    alg, alpha, beta = values["alg"], values["alpha"], values["beta"]
    if dialect < (1, 6) and not _was_run(alg, alpha, beta):
        return ()
    if alg in _RENAMED:
        name, *numbers = modern_eltwise(alg, [repr(alpha), repr(beta)] if alpha or beta else [], dialect)
        values["alg"], values["alpha"], values["beta"] = name, *map(float, [*numbers, "0", "0"][:2])
    return (values,)


def _was_run(alg: str, alpha: float, beta: float) -> bool:
    """Up to 1.5, parameters that a function ignores or rejects made no problem."""
    is_ignored = (alpha and alg not in _TAKE_ALPHA) or (beta and alg not in _TAKE_BOTH)
    is_rejected = beta < alpha if alg == "clip" else alpha < 0 and alg.endswith(("_dst", "brelu", "bounded_relu"))
    return not (is_ignored or is_rejected)
