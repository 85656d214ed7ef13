"""The --attr-* options."""

import re
from typing import Any

from benchdnn_py.core.attr import (
    BINARY_ALGS,
    ELTWISE_ALGS,
    NO_ATTR,
    Attr,
    Binary,
    Depthwise,
    Eltwise,
    OutputScale,
    PostOp,
    Prelu,
    Quant,
    Sum,
)
from benchdnn_py.core.errors import UsageError, advice
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import DT, OPTIONAL_DT, TAG, Codec, choice, fields_of, parse_float, parse_int, show_float

MAX_POST_OPS = 32  # the library's own limit
# A + that follows a digit and an e belongs to a number.
PLUS = re.compile(r"(?<![0-9.][eE])\+")
_ARGS = {"src": "src", "src0": "src", "src1": "src1", "wei": "wei", "dst": "dst"}
_ARGS |= {"attr_post_op_dw_wei": "dw:wei", "attr_post_op_dw_dst": "dw:dst"}
_POLICIES = ("common", "per_oc", "per_tensor", "per_dim_0", "per_dim_1", "per_dim_01", "per_dim_2", "per_dim_3")
_DEPTHWISE = re.compile(r"dw[:_]k([1-9][0-9]?)s([1-9][0-9]?)p([0-9]{1,2})(?::(.*))?")


def _parse_policy(text: str) -> str:
    if re.fullmatch(r"[0-9]+", text):
        return str(parse_int(text, 0, 0xFFF))
    if text in _POLICIES or re.fullmatch(r"per_dim_(?=[0-9])0?1?2?3?4?5?", text):
        return text
    raise UsageError(f"{text!r} is not a policy; {advice(text, _POLICIES)}")


def _parse_quant(text: str, *, is_scale: bool) -> Quant:
    arg, policy, number = fields_of(text.replace("*", ""), 3, "ARG:POLICY[:VALUE]")
    if arg not in _ARGS and not re.fullmatch(r"msrc[0-9]{1,3}", arg):
        raise UsageError(f"{arg!r} is not an argument; {advice(arg, [*_ARGS, 'msrc0'])}")
    if _parse_policy(policy) == "common" and not number:
        raise UsageError(f"{text} needs a value, as in {arg}:common:2")
    value = (parse_float(number) if is_scale else parse_int(number)) if number else None
    return Quant(_ARGS.get(arg, arg), _parse_policy(policy), value if policy == "common" else None)


def _show_quant(quant: Quant) -> str:
    arg = quant.arg.replace("dw:", "attr_post_op_dw_")
    return f"{arg}:{quant.policy}" + ("" if quant.value is None else f":{show_float(quant.value)}")


def _quants(*, is_scale: bool) -> Codec:
    def parse(text: str) -> tuple[Quant, ...]:
        quants = [_parse_quant(item, is_scale=is_scale) for item in PLUS.split(text.lower())]
        return tuple(sorted({quant.arg: quant for quant in quants}.values()))

    return Codec(parse, "ARG:POLICY[:VALUE][+...]", lambda quants: "+".join(map(_show_quant, quants)))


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
        _, dt, policy, tag = fields_of(text, 4, f"{kind}:DT[:POLICY[:TAG]]")
        if not dt:
            raise UsageError(f"{kind} needs the type of its operand, as in {kind}:f32")
        return Binary(kind, DT.parse(dt), _parse_policy(policy.lower() or "common"), TAG.parse(tag or "any"))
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
    parts: list[Any] = list(op)
    while parts and parts[-1] == op._field_defaults.get(op._fields[len(parts) - 1], ...):
        parts.pop()
    head = [] if isinstance(op, Eltwise | Binary) else [type(op).__name__.lower()]
    return ":".join(head + [part if isinstance(part, str) else show_float(part) for part in parts])


def _attribute(field: str, codec: Codec, help: str) -> Option:
    return Option(codec, getattr(NO_ATTR, field), help, "attr-" + field.replace("_", "-"), field)


_OUTPUT_SCALE = Codec(_parse_output_scale, "POLICY[:SCALE]", lambda scale: f"{scale.policy}:{show_float(scale.value)}")
_POST_OPS = Codec(_parse_post_ops, "POST_OP[+...]", lambda ops: "+".join(map(_show_post_op, ops)))
ATTRIBUTES = (
    _attribute("irmode", choice("nearest", "down"), "how integer outputs round; down is floor"),
    _attribute("oscale", _OUTPUT_SCALE, "multiplies accumulator plus bias, as up to oneDNN 2.7"),
    _attribute("scales", _quants(is_scale=True), "scales; only the common policy takes a value"),
    _attribute("zero_points", _quants(is_scale=False), "zero points; only the common policy takes a value"),
    _attribute("post_ops", _POST_OPS, "operations fused after the primitive"),
    _attribute("scratchpad", choice("library", "user"), "who owns the scratch memory"),
    _attribute("fpmath", choice("strict", "bf16", "f16", "tf32", "any"), "the type that f32 maths may drop to"),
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
