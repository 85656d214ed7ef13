"""Lowers the operators with spatial axes: convolutions, pooling and interpolation."""

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.core.window import Axis, Window
from benchdnn_py.drivers.conv import Conv
from benchdnn_py.drivers.pool import Pool
from benchdnn_py.drivers.resampling import Resampling
from benchdnn_py.graph.steps import Lowering, Value, shown
from benchdnn_py.syntax.activations import ResamplingShape
from benchdnn_py.syntax.windows import WindowShape

_RANKS = range(3, 6)


def _window(op: Lowering, kernel: Dims, wide: Dims | None, narrow: Dims | None) -> Window:
    """Between the sizes that it slides over and those that it gives. One of the two may be left to follow."""
    count, axes, far = len(kernel), [], []
    auto = op.word("auto_pad", "None", "VALID", "SAME_UPPER", "SAME_LOWER")
    rounds_up = op.word("rounding_type", "floor", "ceil") == "ceil"
    strides, dilations = op.vector("strides", count, lowest=1), op.vector("dilations", count, 1, lowest=1)
    befores, afters = (
        op.vector(name, count, 0) if auto == "None" else (0,) * count for name in ("pads_begin", "pads_end")
    )
    for at, (stride, before, after) in enumerate(zip(strides, befores, afters, strict=True)):
        axis = Axis(wide[at] if wide else 0, narrow[at] if narrow else 0, kernel[at], stride, 0, dilations[at] - 1)
        if auto.startswith("SAME"):
            total = max(0, axis.extent - ((axis.input % stride or stride) if wide else stride))
            before = (total + (auto == "SAME_LOWER")) // 2
            after = total - before
        if not wide:
            extra = op.vector("output_padding", count, 0)[at]
            axis = axis._replace(input=(axis.output - 1) * stride + axis.extent - before - after + extra)
        elif not narrow:
            axis = axis._replace(
                output=(axis.input + before + after - axis.extent + rounds_up * (stride - 1)) // stride + 1
            )
        if min(axis.input, axis.output, axis.kernel) < 1:
            raise UsageError(f"a window of {axis.extent} leads from {axis.input} positions to {axis.output}")
        axes.append(axis._replace(pad=before))
        far.append(after)
    op.attributes |= {"pads_begin": tuple(axis.pad for axis in axes), "pads_end": tuple(far)}
    return tuple(axes)


def _data(op: Lowering, value: Value, rank: int | None = None) -> Value:
    return value.transposed(op.data_order(value, range(rank, rank + 1) if rank else _RANKS))


def _restored(op: Lowering, value: Value) -> Value:
    return value.untransposed(op.data_order(value, _RANKS))


def _weights_order(op: Lowering, rank: int) -> Dims:
    """Their axes in the order: channels of the narrow side, of the wide side, kernel."""
    formats = ("XOI", "IOX") if "Transpose" in op.op.kind else ("XIO", "OIX")
    is_kernel_first = op.word("weights_format", *formats).startswith("X")
    return (rank - 1, rank - 2, *range(rank - 2)) if is_kernel_first else tuple(range(rank))


def _convolve(op: Lowering, dir: str, wide: Value | None, wei: Value, narrow: Value | None) -> Value:
    """One pass of a convolution from `wide` to `narrow`. Of the tensor that it writes, only the dims are read."""
    known = wide or narrow
    assert known
    rank, groups = len(known.dims), op.get("groups", 1)
    wide, narrow = (each and _data(op, each, None if each is known else rank) for each in (wide, narrow))
    if len(wei.dims) != rank:
        raise UsageError(f"the weights {shown(wei.dims)} need {rank} dimensions")
    order = _weights_order(op, rank)
    wei = wei.transposed(order)
    oc, ic, *kernel = wei.dims
    if groups < 1 or oc % groups or not oc * ic:
        raise UsageError(f"the weights' {oc}x{ic} channels do not make {groups} groups")
    window = _window(op, tuple(kernel), *(each.dims[2:] if each else None for each in (wide, narrow)))
    shape = WindowShape(known.dims[0], ic * groups, oc, window, groups)
    for side, dims in ((wide, shape.src_dims), (narrow, shape.dst_dims)):
        if side and side.dims != dims:
            raise UsageError(
                f"the weights call for {dims[1]} channels in a batch of {dims[0]}, not {shown(side.dims[:2])}"
            )
    operands = {"src": wide, "diff_dst": narrow, "wei": wei.reshaped((groups, oc // groups, ic, *kernel))}
    (result,) = op.run(Conv(shape=shape, dir=dir), **{name: each for name, each in operands.items() if each})
    return result.reshaped(wei.dims).untransposed(order) if dir == "BWD_W" else _restored(op, result)


def with_bias(op: Lowering, result: Value, bias: Value) -> Value:
    return op.binary("add", result, bias.along(op.data_order(result, range(2, 13))[1], len(result.dims)))


def _stated(op: Lowering, name: str) -> Value:
    if min(dims := op.get(name), default=-1) < 0:
        raise UsageError(f"{name} must be a shape")
    return Value(dims)


def convolution(op: Lowering) -> Value:
    src, wei, *bias = op.inputs
    if op.op.kind == "ConvTranspose":
        result = _convolve(op, "BWD_D", None, wei, src)
    else:
        result = _convolve(op, "FWD_I", src, wei, None)
    return with_bias(op, result, *bias) if bias else result


def convolution_backward_data(op: Lowering) -> Value:
    return _convolve(op, "BWD_D", _stated(op, "dst_shape"), op.inputs[1], op.inputs[0])


def convolution_backward_weights(op: Lowering) -> Value:
    wide, narrow = op.inputs[:: -1 if "Transpose" in op.op.kind else 1]
    return _convolve(op, "BWD_W", wide, _stated(op, "weights_shape"), narrow)


def pool(op: Lowering) -> Value:
    kind, is_backward = op.op.kind, op.op.kind.endswith("Backward")
    src = _data(op, _stated(op, "src_shape") if kind == "AvgPoolBackward" else op.inputs[0])
    gradient = _data(op, op.inputs[-1], len(src.dims))
    kernel = op.vector("kernel", len(src.dims) - 2, lowest=1)
    window = _window(op, kernel, src.dims[2:], gradient.dims[2:] if is_backward else None)
    alg = "max" if kind.startswith("Max") else "avg_np" if op.get("exclude_pad") else "avg_p"
    shape, dt = WindowShape(src.dims[0], src.dims[1], src.dims[1], window), op.written[0].stored_dt
    problem = Pool(shape=shape, dir="BWD_D" if is_backward else "FWD_I", alg=alg, dt=(dt, dt))
    return _restored(op, op.run(problem, src=src, diff_dst=gradient)[0])


def interpolate(op: Lowering) -> Value:
    src = _data(op, op.inputs[0])
    other, count = _data(op, op.inputs[-1], len(src.dims)), len(src.dims) - 2
    if op.word("coordinate_transformation_mode", "half_pixel", "align_corners") != "half_pixel":
        raise Skip("oneDNN interpolates only between half-pixel centres")
    is_backward = op.op.kind.endswith("Backward")
    if is_backward:
        sizes = other.dims[2:]
    elif op.get("scales", ()):
        scales = op.vector("scales", count, lowest=0)
        sizes = tuple(int(min(size * scale, 2**60)) for size, scale in zip(src.dims[2:], scales, strict=True))
    else:
        sizes = op.vector("sizes", count, lowest=1)
    if 0 in (*sizes, *src.dims[2:]):
        raise UsageError(f"it cannot resize {shown(src.dims[2:])} to {shown(sizes)}")
    alg = "nearest" if op.word("mode", "nearest", "linear", "bilinear", "trilinear") == "nearest" else "linear"
    problem = Resampling(shape=ResamplingShape(src.dims, sizes), dir="BWD_D" if is_backward else "FWD_I", alg=alg)
    return _restored(op, op.run(problem, src=src, diff_dst=other)[0])
