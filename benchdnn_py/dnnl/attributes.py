"""A plan's attributes as the library's attribute object."""

from benchdnn_py.core.attr import Binary, Depthwise, Eltwise, Prelu, Sum, policy_mask
from benchdnn_py.core.operands import operands, quant_mask
from benchdnn_py.core.plan import Plan
from benchdnn_py.dnnl.arguments import argument_number
from benchdnn_py.dnnl.layout import describe
from benchdnn_py.dnnl.library import Handle, Library


def create_attributes(library: Library, plan: Plan) -> Handle:
    attr, const = plan.attr, library.const
    handle = library.create("attr", "primitive_attr_create")
    # Set even at their defaults, which the environment can change.
    library.call("primitive_attr_set_fpmath_mode", handle, const(f"fpmath_mode_{attr.fpmath}"))
    library.call("primitive_attr_set_scratchpad_mode", handle, const(f"scratchpad_mode_{attr.scratchpad}"))
    for kind, quants in (("scales", attr.scales), ("zero_points", attr.zero_points)):
        for quant in quants:
            library.call(f"primitive_attr_set_{kind}_mask", handle, argument_number(quant.arg), quant_mask(quant, plan))
    if attr.post_ops:
        library.call("primitive_attr_set_post_ops", handle, _post_ops(library, plan))
    return handle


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
            library.call("post_ops_append_binary", handle, const(f"binary_{op.alg}"), operand)
        elif isinstance(op, Prelu):
            library.call("post_ops_append_prelu", handle, policy_mask(op.policy))
        elif isinstance(op, Depthwise):
            bias = plan.tensors.get("dw:bia")
            types = plan.tensors["dw:wei"].dt, bias.dt if bias else "data_type_undef", op.dt
            library.call("post_ops_append_dw", handle, *map(const, types), op.kernel, op.stride, op.padding)
    return handle
