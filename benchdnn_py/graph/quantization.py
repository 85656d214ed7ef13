"""Lowers quantization and its inverse. The rounding is that of the output's type, as for any operator."""

from itertools import chain, cycle, islice, repeat

from benchdnn_py.core.errors import UsageError
from benchdnn_py.graph.steps import Lowering, Value, constant, shown

_MOST_CHANNELS = 1 << 24


def quantize(op: Lowering) -> Value:
    src, scales, *zero_points = _operands(op)
    result = op.binary("div", src, scales)
    return (op.binary("add", result, *zero_points) if zero_points else result).reshaped(op.inputs[0].dims)


def dequantize(op: Lowering) -> Value:
    src, scales, *zero_points = _operands(op)
    centred = op.binary("sub", src, *zero_points) if zero_points else src
    return op.binary("mul", centred, scales).reshaped(op.inputs[0].dims)


def _operands(op: Lowering) -> list[Value]:
    """The source, the scales and any zero points, in shapes that broadcast."""
    src, *factors = op.inputs
    qtype, rank = op.word("qtype", "per_tensor", "per_channel", "per_group"), len(src.dims)
    if qtype == "per_group":
        return _grouped(op)
    axis = op.axis("axis", rank, 1) if qtype == "per_channel" else None
    count = 1 if axis is None else src.dims[axis]
    if not factors:
        factors = _stated(op, count)
    if any(each.size not in (1, count) for each in factors):
        raise UsageError(f"with qtype {qtype} it needs {count} scales and zero points")
    return [src, *(each.reshaped(()) if axis is None else each.along(axis, rank) for each in factors)]


def _stated(op: Lowering, count: int) -> list[Value]:
    """Where the channels have changed in number, the scales repeat and further zero points are 0."""
    if not op.get("scales") or count > _MOST_CHANNELS:
        raise UsageError(f"it needs scales, for at most {_MOST_CHANNELS} channels")
    op.attributes["scales"] = tuple(islice(cycle(op.get("scales")), count))
    if "zps" in op.attributes:
        op.attributes["zps"] = tuple(islice(chain(op.get("zps"), repeat(0)), count))
    return [constant(*op.get(name)) for name in ("scales", "zps") if name == "scales" or any(op.get(name, ()))]


def _grouped(op: Lowering) -> list[Value]:
    """Each axis becomes two: the groups, and the elements of one."""
    src, *factors = op.inputs
    group = op.vector("group_shape", len(src.dims), lowest=1)
    counts = tuple(size // each for size, each in zip(src.dims, group, strict=True))
    if not factors or any(each.dims != counts for each in factors):
        raise UsageError(
            f"groups of {shown(group)} in {shown(src.dims)} need scales and zero points of {shown(counts)}"
        )
    spread = tuple(size for count in counts for size in (count, 1))
    return [src.reshaped(tuple(chain(*zip(counts, group, strict=True)))), *(each.reshaped(spread) for each in factors)]
