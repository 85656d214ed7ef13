"""Old spellings, rewritten as current ones so that no driver sees them."""

import re

from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import UsageError, advice
from benchdnn_py.syntax.attributes import PLUS, eltwise_alg
from benchdnn_py.syntax.dialect import UNKNOWN, Dialect, marked_dialect
from benchdnn_py.syntax.eras import Spelling, Values, era_of
from benchdnn_py.syntax.values import parse_float

_ATTR_PARTS = ("irmode", "oscale", "scales", "zero_points", "post_ops")
_CFG_TYPE = re.compile("|".join(sorted(DTYPES, key=len, reverse=True)))
_ELTWISE_WITH_SCALE = re.compile(r"(?!sum|dw)(\w+(?::[-+.0-9e]+){2}):([-+.0-9e]+)")


def modernise(driver: str, name: str, value: str, dialect: Dialect) -> list[Spelling]:
    if (spellings := era_of(driver).modernise(name, value, dialect)) is not None:
        return spellings
    if name == "attr":
        return _split_attr(driver, value, min(dialect, marked_dialect(f"--attr={value}")))
    if name == "attr-post-ops":
        return [(name, ",".join(_post_ops(item, dialect) for item in value.split(",")))]
    if name in ("attr-scales", "attr-zero-points"):
        value = re.sub(r"(?<=[0-9*])_(?=(src[01]?|wei|dst):)", "+", value.lower())
        if name == "attr-zero-points" and dialect < (3, 0):
            value = re.sub(r"\b(src|wei|dst):(?=-?[0-9])", r"\1:common:", value)
        return [(name, value)]
    if name == "cfg" and driver != "rnn":
        return [("dt", ",".join(_cfg_types(item) for item in value.split(",")))]
    return [(name, value)]


def adjust(values: Values, dialect: Dialect) -> None:
    """Write into a problem's `values` what an old dialect left implicit."""
    has_implicit_bias = values.get("bia_dt") == "undef" and values.get("dir") in ("FWD_B", "BWD_WB")
    if has_implicit_bias and dialect < (3, 8):
        src, wei, dst = values["dt"]
        # Until 3.2 each cfg had its own bias type: that of the result.
        dt = wei if dialect >= (3, 2) or values["dir"] == "BWD_WB" else dst
        if dt not in ("f32", "f64") and not is_integer(dt) and not is_integer(src):
            values["bia_dt"] = dt


def _cfg_types(cfg: str) -> str:
    """u8s8u8s32_wino -> u8:s8:u8. The fourth type is the accumulator, and the suffix only set fill ranges."""
    types = re.sub(r"_(wino|full|no_limits)$", "", cfg.lower())
    found = _CFG_TYPE.findall(types)
    if "".join(found) != types or len(found) > 4 or found[3:] not in ([], ["s32"], ["f32"]):
        raise UsageError(f"{cfg!r} is not a configuration; examples are f32, u8s8u8s32 and bf16bf16f32")
    return ":".join(found[:3])


def _split_attr(driver: str, text: str, dialect: Dialect) -> list[Spelling]:
    """--attr= replaces every attribute that it can name."""
    parts = dict.fromkeys(_ATTR_PARTS, "")
    for item in filter(None, re.split(r";(?=\w+=)", text.strip(";"))):
        key, equals, value = item.partition("=")
        if key.lower() not in parts or not equals:
            raise UsageError(f"{key!r} is not an attribute; {advice(key, [f'{part}=' for part in parts])}")
        parts[key.lower()] = value
    _require_positive_scales(parts["post_ops"].lower())
    names = {"attr-" + key.replace("_", "-"): value for key, value in parts.items()}
    return [spelling for name, value in names.items() for spelling in modernise(driver, name, value, dialect)]


def _require_positive_scales(post_ops: str) -> None:
    for op in post_ops.split(";"):
        kind, *numbers = op.split(":")
        scale = numbers[:1] if kind == "sum" else numbers[2:3] if _ELTWISE_WITH_SCALE.fullmatch(op) else []
        if scale and parse_float(scale[0]) <= 0:
            raise UsageError(f"the scale of {op} must be positive")


def _post_ops(text: str, dialect: Dialect) -> str:
    if dialect < (1, 6):
        _require_positive_scales(text.lower())
    ops: list[str] = []
    for op in filter(None, PLUS.split(text.replace(";", "+"))):
        scale = "1"
        if scaled := _ELTWISE_WITH_SCALE.fullmatch(op.lower()):
            op, scale = scaled.groups()
        kind, *numbers = op.split(":")
        if kind.lower() == "sum" and len(numbers) == 2 and numbers[1].lower() in DTYPES:
            numbers.insert(1, "0")
        if eltwise_alg(kind) == "sqrt" and dialect < (1, 2) and ops[-1:] != ["relu"]:
            ops.append("relu")  # the root of a negative was 0
        ops.append(":".join(modern_eltwise(kind, numbers, dialect)))
        # 3.x drops the scale, and its batches still carry some.
        if parse_float(scale) != 1 and (dialect < (3, 0) or dialect == UNKNOWN):
            ops.append(f"linear:{scale}")
    return "+".join(ops)


def modern_eltwise(alg: str, numbers: list[str], dialect: Dialect) -> list[str]:
    """The current name, alpha and beta of an eltwise function. Anything else comes back as it was."""
    name = eltwise_alg(alg)
    alpha = numbers[0] if numbers else "0"
    if name in ("brelu", "bounded_relu"):
        return ["clip", "0", alpha]
    if name in ("srelu", "soft_relu"):
        return ["soft_relu", "1"] if dialect < (3, 0) or parse_float(alpha) == 0 else ["soft_relu", *numbers]
    if name == "hardswish" and (dialect < (3, 0) or not numbers):
        return [name, repr(1 / 6), "0.5"]
    if name == "logsigmoid":
        return ["soft_relu", "-1"]
    return [{"gelu": "gelu_tanh", "soft_relu_v2": "soft_relu"}.get(name, alg), *numbers]
