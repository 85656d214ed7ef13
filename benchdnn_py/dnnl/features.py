"""What each release of the library, and this CPU, can do. Only this module compares versions."""

from functools import cache

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Plan, Tensor
from benchdnn_py.dnnl.layout import describe
from benchdnn_py.dnnl.library import Library, LibraryError


def require_features(library: Library, plan: Plan) -> None:
    """Raise Skip if the plan cannot even be put to this library."""
    for tensor in plan.tensors.values():
        if tensor.dt == "s16":
            raise Skip("s16 was removed in oneDNN 1.0")
        if tensor.tag.endswith("_s8s8"):
            raise Skip(f"{tensor.tag} carries compensation, which the public API cannot ask for")


def missing_type(library: Library, plan: Plan) -> str | None:
    """Why a type of the plan has no kernels here, if one has none."""
    types = {tensor.dt for tensor in plan.tensors.values()} | {getattr(op, "dt", None) for op in plan.attr.post_ops}
    for dt in ("f64", "f16", "bf16"):
        if dt in types and not _has_type(library, dt):
            return "oneDNN has no f64 on CPU" if dt == "f64" else f"this CPU, at {library.isa}, lacks {dt}"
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
