"""A logged execution's attributes as --attr-* options."""

import re
from collections.abc import Iterator

from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.core.errors import Skip
from benchdnn_py.replay.record import Record

# Up to 2.2: oscale:2;post_ops:'sum;eltwise_relu;'; and then: attr-oscale:2 attr-post-ops:sum+eltwise_relu
_ITEM = re.compile(r"(?:attr-)?([\w-]+):?(?:'([^']*)'|([^; ]*))")
# From 3.0 values are passed at execution, and so are not logged. They do not change a kernel's speed.
_UNLOGGED = {"scales": "0.5", "zero-points": "1", "precomputed-reductions": "0", "oscale": "0.5"}
_WEIGHTED = ("convolution", "deconvolution", "inner_product", "matmul")


def attribute_options(record: Record) -> Iterator[tuple[str, str]]:
    for key, quoted, plain in _ITEM.findall(record.attributes):
        name, value = key.replace("_", "-"), quoted or plain
        if name in ("scratchpad", "scratchpad-mode"):
            yield "attr-scratchpad", "user"  # the default is never printed
        elif name in ("fpmath", "fpmath-mode"):
            yield "attr-fpmath", value
        elif name in ("acc-mode", "deterministic", "rounding-mode"):
            yield f"attr-{name}", value
        elif name == "oscale":
            yield "attr-oscale", _output_scale(value, record)
        elif name in _UNLOGGED:
            yield f"attr-{name}", _quantization(value, _UNLOGGED[name])
        elif name == "post-ops":
            yield "attr-post-ops", "+".join(map(_post_op, filter(None, re.split(r";|\+(?=[a-z])", value))))
        elif name == "dropout":
            yield "attr-dropout", _dropout(value)
        elif name not in ("rnn-data-qparams", "lda", "ldb"):
            raise Skip(f"the attribute {key} is unknown")


def finite(number: str) -> str:
    """Frameworks clip at infinity, which the options do not take."""
    return re.sub(r"\binf\b", repr(DTYPES["f32"].highest), number)


def _output_scale(text: str, record: Record) -> str:
    mask, _, value = text.partition(":")
    policy = "common" if mask == "0" else "per_oc" if record.kind in _WEIGHTED else mask
    return f"{policy}:{value if value not in ('', '*', '0') else _UNLOGGED['oscale']}"


def _quantization(text: str, unlogged: str) -> str:
    """Each entry is ARG:MASK, then some of: value, type, groups, and host_scalar or a dynamic mode."""
    entries: dict[str, str] = {}
    for entry in re.split(r"\+(?=[a-z])|(?<=[\d*])_(?=[a-z]+:)(?!e\dm)", text):
        arg, policy, *rest = f"{entry}:".split(":")
        value = rest.pop(0) if rest and re.fullmatch(r"\*|[-+.\de]+", rest[0]) else ""
        rest = list(filter(None, rest))
        if rest and rest[-1] in ("host_scalar", "dynamic_mx", "dynamic_fp"):
            policy = rest.pop().replace("dynamic_mx", "mx")
        if policy in ("0", "common", "host_scalar"):
            rest.insert(0, value if value not in ("", "*") and float(value) else unlogged)
        arg = "src1" if arg == "src" and arg in entries else arg  # up to 2.2 both sources of a binary are src
        entries[arg] = ":".join([arg, policy, *rest])
    return "+".join(entries.values())


def _post_op(text: str) -> str:
    if depthwise := re.match(r"dw[:_]k\d+s\d+p\d+(:\w+)?", text):
        return depthwise[0]  # old releases go on with its scales
    return finite(text)


def _dropout(text: str) -> str:
    """[TAG][:SEED_TYPE:HAS_OFFSET:HOST_SCALARS]"""
    fields = text.split(":")
    offset, on_host = fields[-2:] if len(fields) > 2 else ("0", "0")
    tag = fields[0] if len(fields) in (1, 4) and fields[0] else "any"
    return f"0.5:1:{tag}:{offset}:{on_host}"
