"""The --attr-* options."""

import re
from typing import Any

from benchdnn_py.core.attr import (
    BINARY_ALGS,
    DYNAMIC,
    ELTWISE_ALGS,
    NO_ATTR,
    SINGLE_VALUED,
    Attr,
    Binary,
    Depthwise,
    Dropout,
    Eltwise,
    OutputScale,
    PostOp,
    Prelu,
    Quant,
    Stochastic,
    Sum,
)
from benchdnn_py.core.errors import UsageError, advice
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import (
    BOOL,
    DT,
    MAX_NUMBER,
    OPTIONAL_DT,
    TAG,
    Codec,
    choice,
    fields_of,
    parse_float,
    parse_int,
    show_float,
)

MAX_POST_OPS = 32  # the library's own limit
# A + that follows a digit and an e belongs to a number.
PLUS = re.compile(r"(?<![0-9.][eE])\+")
_ARGS = {"src": "src", "src0": "src", "src1": "src1", "wei": "wei", "dst": "dst"}
_ARGS |= {"attr_post_op_dw_wei": "dw:wei", "attr_post_op_dw_dst": "dw:dst"}
_POLICIES = (
    *SINGLE_VALUED,
    *DYNAMIC,
    "per_oc",
    "per_ocic",
    "per_tensor",
    "per_dim_0",
    "per_dim_1",
    "per_dim_01",
    "per_dim_2",
    "per_dim_3",
)
_FPMATH = choice("strict", "bf16", "f16", "tf32", "any")
_DROPOUT_GRAMMAR = "PROBABILITY[:SEED[:TAG[:OFFSET[:HOST_SCALARS]]]]"
_DEPTHWISE = re.compile(r"dw[:_]k([1-9][0-9]?)s([1-9][0-9]?)p([0-9]{1,2})(?::(.*))?")


def _parse_policy(text: str) -> str:
    if re.fullmatch(r"[0-9]+", text):
        return str(parse_int(text, 0, 0xFFF))
    if text in _POLICIES or re.fullmatch(r"per_dim_(?=[0-9])0?1?2?3?4?5?", text):
        return text
    raise UsageError(f"{text!r} is not a policy; {advice(text, _POLICIES)}")


def _parse_sizes(text: str) -> tuple[int, ...]:
    return tuple(parse_int(size, 1, MAX_NUMBER) for size in text.lower().split("x"))


def _parse_quant(text: str, *, is_scale: bool) -> Quant:
    grammar = "ARG:POLICY[:VALUE][:DT[:GROUPS]]"
    arg, policy, *rest = fields_of(text.replace("*", ""), 5, grammar)
    if arg not in _ARGS and not re.fullmatch(r"msrc[0-9]{1,3}", arg):
        raise UsageError(f"{arg!r} is not an argument; {advice(arg, [*_ARGS, 'msrc0'])}")
    policy = "common" if policy == "0" else _parse_policy(policy)
    # Up to 3.3 every policy was followed by a number, which only the single-valued ones used.
    number = rest.pop(0) if not rest[0][:1].isalpha() or policy in SINGLE_VALUED else ""
    if policy in SINGLE_VALUED and not number:
        raise UsageError(f"{text} needs a value, as in {arg}:{policy}:2")
    if policy in DYNAMIC and not (is_scale and arg == "dst"):
        raise UsageError(f"only the scales of dst can be {policy}")
    value = (parse_float(number) if is_scale else parse_int(number)) if number else None
    dt, groups = DT.parse(rest[0]) if rest[0] else None, _parse_sizes(rest[1]) if rest[1] else ()
    if any(rest[2:]) or len(groups) not in (0, 2):
        raise UsageError(f"{text!r} does not fit {grammar}, where GROUPS is two sizes such as 32x1")
    is_default_type = dt == ("f32" if is_scale else "s32") and not groups
    return Quant(
        _ARGS.get(arg, arg), policy, value if policy in SINGLE_VALUED else None, None if is_default_type else dt, groups
    )


def _show_quant(quant: Quant) -> str:
    value = "" if quant.value is None else show_float(quant.value)
    parts = quant.arg.replace("dw:", "attr_post_op_dw_"), quant.policy, value, quant.dt, _show_part(quant.groups)
    return ":".join(filter(None, parts))


def _show_part(part: Any) -> str:
    if isinstance(part, tuple):
        return "x".join(map(str, part))
    return show_float(part) if isinstance(part, float) else str(part).lower() if isinstance(part, bool) else str(part)


def _show_fields(record: Any) -> list[str]:
    """Without the trailing ones that are at their default."""
    parts = list(record)
    while parts and parts[-1] == record._field_defaults.get(record._fields[len(parts) - 1], ...):
        parts.pop()
    return [_show_part(part) for part in parts]


def _quants(*, is_scale: bool) -> Codec:
    def parse(text: str) -> tuple[Quant, ...]:
        quants = [_parse_quant(item, is_scale=is_scale) for item in PLUS.split(text.lower())]
        return tuple(sorted({quant.arg: quant for quant in quants}.values()))

    return Codec(parse, "ARG:POLICY[:VALUE][:DT[:GROUPS]][+...]", lambda quants: "+".join(map(_show_quant, quants)))


def _parse_fpmath(text: str) -> str:
    mode, for_integers = fields_of(text, 2, "MODE[:APPLY_TO_INT]")
    return _FPMATH.parse(mode) + ":true" * BOOL.parse(for_integers or "false")


def _parse_dropout(text: str) -> Dropout | None:
    number, seed, tag, offset, on_host = fields_of(text, 5, _DROPOUT_GRAMMAR)
    if not 0 <= (probability := parse_float(number)) <= 1:
        raise UsageError(f"a probability lies between 0 and 1, and {number} does not")
    numbers = parse_int(seed or "0", -(2**63), 2**63 - 1), parse_int(offset or "0", 0, 2**63 - 1)
    dropout = Dropout(probability, numbers[0], TAG.parse(tag or "any"), numbers[1], BOOL.parse(on_host or "false"))
    return dropout if probability else None


def _parse_rounding(text: str) -> tuple[Stochastic, ...]:
    found = {}
    for item in text.split("+"):
        arg, mode, seed = fields_of(item, 3, "ARG:MODE[:SEED]")
        arg = choice("dst", "diff_src", "diff_weights").parse(arg)
        if choice("environment", "stochastic").parse(mode) == "stochastic":
            found[arg] = Stochastic(arg.replace("weights", "wei"), parse_int(seed or "0"))
    return tuple(sorted(found.values()))


def _show_rounding(roundings: tuple[Stochastic, ...]) -> str:
    return "+".join(
        ":".join([each.arg.replace("wei", "weights"), "stochastic", *_show_fields(each)[1:]]) for each in roundings
    )


def _parse_output_scale(text: str) -> OutputScale | None:
    policy, number = fields_of(text.lower().replace("*", ""), 2, "POLICY[:SCALE]")
    scale = parse_float(number or "1")
    if scale < 0:
        raise UsageError(f"an output scale cannot be negative, as {number} is")
    return None if policy == "none" else OutputScale(_parse_policy(policy), scale)


def eltwise_alg(name: str) -> str:
    return name.lower().removeprefix("eltwise_").replace("_use_dst_for_bwd", "_dst")


def _parse_post_op(text: str) -> PostOp:
    lower = text.lower()
    kind = eltwise_alg(lower.partition(":")[0]).removeprefix("binary_")
    if kind == "sum":
        _, scale, zero_point, dt = fields_of(lower, 4, "sum[:SCALE[:ZERO_POINT[:DT]]]")
        dt = OPTIONAL_DT.parse(dt or "undef")
        return Sum(parse_float(scale or "1"), parse_int(zero_point or "0"), None if dt == "undef" else dt)
    if kind in ELTWISE_ALGS:
        _, alpha, beta = fields_of(lower, 3, f"{kind}[:ALPHA[:BETA]]")
        return Eltwise(kind, parse_float(alpha or "0"), parse_float(beta or "0"))
    if kind in BINARY_ALGS:
        if kind == "select" and "." in text:
            # Its own grammar ends in the condition's mask and tag, which benchdnn never applies.
            text = ":".join(text.split(":")[:2]).replace(".", ":")
        _, dt, policy, tag, strides = fields_of(text, 5, f"{kind}:DT[:POLICY[:TAG[:STRIDES]]]")
        if not dt:
            raise UsageError(f"{kind} needs the type of its operand, as in {kind}:f32")
        return Binary(
            kind,
            DT.parse(dt),
            _parse_policy(policy.lower() or "common"),
            TAG.parse(tag or "any"),
            _parse_sizes(strides) if strides else None,
        )
    if kind == "prelu":
        return Prelu(_parse_policy(fields_of(lower, 2, "prelu[:POLICY]")[1] or "common"))
    if found := _DEPTHWISE.fullmatch(lower):
        return _parse_depthwise(found)
    if kind.startswith("dw"):
        raise UsageError(f"{text!r} does not fit dw:kKsSpP[:DT], as in dw:k3s1p1:u8")
    raise UsageError(f"{kind!r} is not a post-op; {advice(kind, ['sum', *ELTWISE_ALGS, *BINARY_ALGS, 'prelu', 'dw'])}")


def _parse_depthwise(found: re.Match[str]) -> Depthwise:
    dt, *inline = fields_of(found[4] or "f32", 5, "DT[:POLICY:SCALE[:POLICY:SCALE]]")
    scales = [
        _parse_quant(f"attr_post_op_dw_{arg}:{policy}:{scale or 1}", is_scale=True)
        for arg, policy, scale in (("wei", *inline[:2]), ("dst", *inline[2:]))
        if policy
    ]
    return Depthwise(int(found[1]), int(found[2]), int(found[3]), DT.parse(dt), tuple(scales))


def _parse_post_ops(text: str) -> tuple[PostOp, ...]:
    ops = tuple(map(_parse_post_op, PLUS.split(text)))
    if len(ops) > MAX_POST_OPS:
        raise UsageError(f"{len(ops)} post-ops are more than the {MAX_POST_OPS} that oneDNN takes")
    if sum(isinstance(op, Depthwise) for op in ops) > 1:
        raise UsageError("only one depthwise convolution can be fused")
    return ops


def _show_post_op(op: PostOp) -> str:
    if isinstance(op, Depthwise):
        return f"dw:k{op.kernel}s{op.stride}p{op.padding}" + f":{op.dt}" * (op.dt != "f32")
    parts = _show_fields(op)
    if isinstance(op, Binary) and op.alg == "select":
        return "select:" + ".".join(parts[1:])
    return ":".join(parts if isinstance(op, Eltwise | Binary) else [type(op).__name__.lower(), *parts])


def _attribute(field: str, codec: Codec, help: str) -> Option:
    return Option(codec, getattr(NO_ATTR, field), help, "attr-" + field.replace("_", "-"), field)


_OUTPUT_SCALE = Codec(_parse_output_scale, "POLICY[:SCALE]", lambda scale: f"{scale.policy}:{show_float(scale.value)}")
_POST_OPS = Codec(_parse_post_ops, "POST_OP[+...]", lambda ops: "+".join(map(_show_post_op, ops)))
ATTRIBUTES = (
    _attribute("irmode", choice("nearest", "down"), "how integer outputs round; down is floor"),
    _attribute("oscale", _OUTPUT_SCALE, "multiplies accumulator plus bias, as up to oneDNN 2.7"),
    _attribute("scales", _quants(is_scale=True), "scales; only common and host_scalar take a value"),
    _attribute("zero_points", _quants(is_scale=False), "zero points; only common and host_scalar take a value"),
    _attribute(
        "precomputed_reductions", _quants(is_scale=False), "sums of src over groups, for weights with zero points"
    ),
    _attribute("post_ops", _POST_OPS, "operations fused after the primitive"),
    _attribute("scratchpad", choice("library", "user"), "who owns the scratch memory"),
    _attribute(
        "fpmath",
        Codec(_parse_fpmath, f"{_FPMATH.grammar}[:true]"),
        "the type that f32 maths may drop to; :true converts integer weights too",
    ),
    _attribute("acc_mode", choice("strict", "relaxed", "any", "f32", "s32", "f16"), "the type of accumulators"),
    _attribute("deterministic", BOOL, "the same bits on every run"),
    _attribute(
        "dropout",
        Codec(_parse_dropout, _DROPOUT_GRAMMAR, lambda dropout: ":".join(_show_fields(dropout))),
        "zeroes random results",
    ),
    _attribute(
        "rounding_mode",
        Codec(_parse_rounding, "ARG:environment|stochastic[:SEED][+...]", _show_rounding),
        "how outputs round",
    ),
)


def make_attr(values: tuple[Any, ...]) -> Attr:
    """The attributes from one value of each option. Scales written inside a depthwise post-op join the others."""
    attr = Attr(*values)
    ops, scales = list(attr.post_ops), {quant.arg: quant for quant in attr.scales}
    for index, op in enumerate(ops):
        if isinstance(op, Depthwise):
            scales |= {quant.arg: quant for quant in op.inline_scales}
            ops[index] = op._replace(inline_scales=())
    return attr._replace(post_ops=tuple(ops), scales=tuple(sorted(scales.values())))
