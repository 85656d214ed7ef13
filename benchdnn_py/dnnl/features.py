"""What each release of the library, and this CPU, can do. Only this module compares versions."""

from collections.abc import Iterator
from functools import cache

from benchdnn_py.core.attr import DYNAMIC, NO_ATTR, Attr, Binary
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.operands import quant_mask
from benchdnn_py.core.plan import Plan, Tensor
from benchdnn_py.dnnl.layout import describe
from benchdnn_py.dnnl.library import Library, LibraryError

_FIRST_IN = {
    **dict.fromkeys(("CSR encoding", "diff_weights_overwrite", "a scale for each channel of a group"), (3, 1)),
    "group normalization": (3, 3),
    **dict.fromkeys(("f8_e5m2", "f8_e4m3", "typed or grouped quantization", "weight decompression"), (3, 4)),
    **dict.fromkeys(("--attr-acc-mode", "--attr-deterministic", "--ss_dt", "packed encoding"), (3, 4)),
    **dict.fromkeys(("s4", "u4", "a post-op on layer normalization"), (3, 5)),
    **dict.fromkeys(("e8m0", "--attr-dropout", "--attr-rounding-mode", "COO encoding"), (3, 6)),
    **dict.fromkeys(("a product of integers with u8 weights", "a source scale that varies"), (3, 6)),
    **dict.fromkeys(("f4_e2m1", "f4_e3m0", "select"), (3, 7)),
    **dict.fromkeys(("RMS normalization", "the select post-op"), (3, 9)),
    **dict.fromkeys(("a host scalar", "--attr-precomputed-reductions"), (3, 10)),
    **dict.fromkeys(("s64", "a dynamic scale", "dropout with an offset, host scalars or no mask"), (3, 11)),
    "a source scale for each row": (3, 13),
    "SOFTMAX_INF_AS_ZERO": (3, 13),  # its enumerator is private, and known for this release only
}
_NOWHERE = {
    "f64": "oneDNN has no f64 on CPU",
    "s16": "s16 was removed in oneDNN 1.0",
    "f4_e3m0": "f4_e3m0 is deprecated in oneDNN, and NumPy has no such type to check it with",
}


def require_features(library: Library, plan: Plan) -> None:
    """Raise Skip if the plan cannot even be put to this library."""
    for tensor in plan.tensors.values():
        if tensor.tag.endswith("_s8s8"):
            raise Skip(f"{tensor.tag} carries compensation, which the public API cannot ask for")
    of_attributes = () if plan.attr == NO_ATTR else (*_attribute_features(plan.attr), *_scale_features(plan))
    for feature in (*plan.needs, *_types(plan), *of_attributes):
        if (first := _FIRST_IN[feature] if feature in plan.needs else _FIRST_IN.get(feature, (3, 0))) > library.version:
            raise Skip(f"{feature} needs oneDNN {first[0]}.{first[1]}, and this is {library.version_text}")
        if feature in _NOWHERE:
            raise Skip(_NOWHERE[feature])


def _types(plan: Plan) -> list[str]:
    attr = plan.attr
    named = [
        getattr(each, "dt", None) for each in (*plan.tensors.values(), *attr.post_ops, *attr.scales, *attr.zero_points)
    ]
    return list(dict.fromkeys(filter(None, named)))


def _attribute_features(attr: Attr) -> Iterator[str]:
    quants = (*attr.scales, *attr.zero_points)
    used = {
        "dropout with an offset, host scalars or no mask": attr.dropout and attr.dropout.is_extended,
        "a dynamic scale": any(quant.policy in DYNAMIC for quant in quants),
        "a host scalar": any(quant.policy == "host_scalar" for quant in quants),
        "--attr-precomputed-reductions": attr.precomputed_reductions,
        "the select post-op": any(isinstance(op, Binary) and op.alg == "select" for op in attr.post_ops),
        "--attr-dropout": attr.dropout,
        "--attr-rounding-mode": attr.rounding_mode,
        "typed or grouped quantization": any(quant.dt for quant in quants),
        "weight decompression": attr.fpmath.endswith(":true"),
        "--attr-acc-mode": attr.acc_mode != "strict",
        "--attr-deterministic": attr.deterministic,
    }
    return (feature for feature, is_used in used.items() if is_used)


def _scale_features(plan: Plan) -> Iterator[str]:
    function = plan.call.function
    for quant in plan.attr.scales:
        if quant.arg == "src" and function == "matmul" and (mask := quant_mask(quant, plan)):
            is_by_rows = mask == 1 << len(plan.writes[0].dims) - 2
            yield "a source scale for each row" if is_by_rows else "a source scale that varies"
        elif quant.arg == "wei" and function.endswith("convolution_forward") and quant_mask(quant, plan) == 3:
            yield "a scale for each channel of a group"


def missing_type(library: Library, plan: Plan) -> str | None:
    """Why a type of the plan has no kernels here, if one has none."""
    for dt in _types(plan):
        if dt in ("f16", "bf16", "f8_e5m2", "f8_e4m3") and not _has_type(library, dt):
            return f"this CPU, at {library.isa}, lacks {dt}"
    return None


@cache
def _has_type(library: Library, dt: str) -> bool:
    """The library does not say, but its simplest primitive accepts a type exactly where the CPU has it."""
    const, md = library.const, describe(library, Tensor("src", (16,), dt, "a"))
    arguments = const("forward_training"), const("eltwise_relu"), md, md, 0, 0, library.ffi.NULL
    try:
        library.create("pd", "eltwise_forward_primitive_desc_create", library.engine, *arguments)
    except LibraryError:
        return False
    return True
