"""A plan's attributes as the library's attribute object."""

from benchdnn_py.core.attr import DYNAMIC, Binary, Depthwise, Eltwise, Prelu, Quant, Sum, policy_mask
from benchdnn_py.core.operands import operands, outputs, quant_mask
from benchdnn_py.core.plan import Plan
from benchdnn_py.dnnl.arguments import argument_number
from benchdnn_py.dnnl.layout import describe
from benchdnn_py.dnnl.library import Handle, Library


def create_attributes(library: Library, plan: Plan) -> Handle:
    attr, const = plan.attr, library.const
    handle = library.create("attr", "primitive_attr_create")
    # Set even at their defaults, which the environment can change.
    mode, _, for_integers = attr.fpmath.partition(":")
    library.call("primitive_attr_set_fpmath_mode", handle, const(f"fpmath_mode_{mode}"))
    library.call("primitive_attr_set_scratchpad_mode", handle, const(f"scratchpad_mode_{attr.scratchpad}"))
    if for_integers:
        library.call("primitive_attr_set_fpmath_mode_v2", handle, const(f"fpmath_mode_{mode}"), True)
    if attr.acc_mode != "strict":
        library.call("primitive_attr_set_accumulation_mode", handle, const(f"accumulation_mode_{attr.acc_mode}"))
    if attr.deterministic:
        library.call("primitive_attr_set_deterministic", handle, True)
    for rounding in attr.rounding_mode:
        library.call(
            "primitive_attr_set_rounding", handle, argument_number(rounding.arg), const("rounding_mode_stochastic")
        )
    if dropout := attr.dropout:
        masks = [describe(library, tensor) for tensor in outputs(plan) if tensor.name == "dropout_mask"]
        if dropout.is_extended:
            mask = masks[0] if masks else library.create("md", "memory_desc_create_with_tag", 0, (), 0, 0)
            library.call(
                "primitive_attr_set_dropout_v2", handle, mask, const("s64"), bool(dropout.offset), dropout.host_scalars
            )
        else:
            library.call("primitive_attr_set_dropout", handle, *masks)
    for kind in ("scales", "zero_points", "precomputed_reductions"):
        for quant in getattr(attr, kind):
            _set_quant(library, handle, kind, quant, quant_mask(quant, plan))
    if attr.post_ops:
        library.call("primitive_attr_set_post_ops", handle, _post_ops(library, plan))
    return handle


def _set_quant(library: Library, handle: Handle, kind: str, quant: Quant, mask: int) -> None:
    """Through the oldest setter that can say it, so that older releases take what they can."""
    setter, head = f"primitive_attr_set_{kind}", (handle, argument_number(quant.arg), mask)
    dt = library.const(quant.dt or ("f32" if kind == "scales" else "s32"))
    typed = (*head, len(quant.groups), quant.groups or library.ffi.NULL, dt)
    if quant.policy in DYNAMIC:
        mode = library.const("quantization_mode_dynamic_" + quant.policy.removeprefix("dynamic_"))
        library.call(f"{setter}_v3", *typed, False, mode)
    elif quant.policy == "host_scalar":
        library.call(f"{setter}_v2", *typed, True)
    elif quant.dt or kind == "precomputed_reductions":
        library.call(setter, *typed)
    else:
        library.call(f"{setter}_mask", *head)


def _post_ops(library: Library, plan: Plan) -> Handle:
    const, handle = library.const, library.create("post_ops", "post_ops_create")
    tensors = {tensor.name: tensor for tensor in operands(plan)}
    for index, op in enumerate(plan.attr.post_ops):
        if isinstance(op, Sum):
            library.call("post_ops_append_sum", handle, op.scale, op.zero_point, const(op.dt or "data_type_undef"))
        elif isinstance(op, Eltwise):
            library.call("post_ops_append_eltwise", handle, const(op.enumerator), op.alpha, op.beta)
        elif isinstance(op, Binary):
            operand = describe(library, tensors[f"post_op{index}:src1"])
            if condition := tensors.get(f"post_op{index}:src2"):
                library.call(
                    "post_ops_append_binary_v2", handle, const("binary_select"), operand, describe(library, condition)
                )
            else:
                library.call("post_ops_append_binary", handle, const(f"binary_{op.alg}"), operand)
        elif isinstance(op, Prelu):
            library.call("post_ops_append_prelu", handle, policy_mask(op.policy))
        elif isinstance(op, Depthwise):
            bias = plan.tensors.get("dw:bia")
            types = plan.tensors["dw:wei"].dt, bias.dt if bias else "data_type_undef", op.dt
            library.call("post_ops_append_dw", handle, *map(const, types), op.kernel, op.stride, op.padding)
    return handle
