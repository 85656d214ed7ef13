"""For each kind of primitive, the driver, options and descriptor that repeat a logged execution."""

import re
from collections.abc import Callable
from typing import NamedTuple

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.tags import ANY
from benchdnn_py.replay.attributes import attribute_options, finite
from benchdnn_py.replay.record import Memory, Record
from benchdnn_py.syntax.dialect import UNKNOWN
from benchdnn_py.syntax.legacy import modern_eltwise

Options = dict[str, str]
_DIRECTIONS = {"forward_training": "FWD_D", "forward_inference": "FWD_I", "backward_data": "BWD_D"}
_DIRECTIONS |= {"backward_weights": "BWD_W", "backward": "BWD_DW"}
_POOLING = {"pooling_max": "max", "pooling_avg_include_padding": "avg_p", "pooling_avg_exclude_padding": "avg_np"}
_SOFTMAX = {"softmax_log": "logsoftmax", "softmax_accurate": "softmax"}
_SOFTMAX |= {"softmax_accurate_inf_as_zero": "softmax_inf_as_zero"}
_DENSE = "a tensor with gaps in its memory is replayed dense"
_FLAG_BITS = {1: "G", 2: "CH", 4: "R"}


class Replay(NamedTuple):
    driver: str
    options: Options  # an empty value leaves the default
    descriptor: str


def words(record: Record) -> list[str]:
    """The command line of one execution."""
    if record.kind not in _KINDS:
        raise Skip(f"no driver runs {record.kind}")
    driver, options, descriptor = _KINDS[record.kind](record)
    given = [tensor for tensor in record.tensors if not tensor.is_chosen and "wei_" not in tensor.name]
    if "strides" not in options and any(tensor.strides for tensor in given):
        record.notes.add(_DENSE)
    options |= attribute_options(record)
    return [f"--{driver}", *(f"--{name}={value}" for name, value in options.items() if value), descriptor]


def _direction(record: Record) -> str:
    return _DIRECTIONS.get(record.prop, record.prop)


def _types(*tensors: Memory) -> str:
    return ":".join(tensor.dt for tensor in tensors)


def _dims(record: Record) -> str:
    """AxB..., which 0.x and 1.0 print as mbAicB..."""
    return "x".join(re.findall(r"\d+", record.sizes))


def _window(record: Record) -> str:
    """Up to 2.2, a 1-D window is printed as a 2-D one of height 1."""
    return re.sub(r"_ih1oh1[^_]*", "", record.sizes) if record["src"].rank == 3 else record.sizes


def _weights_tag(weights: Memory) -> str:
    """Blocked weights were packed for one release and CPU, so the replay asks its own library again."""
    return ANY if weights.has_compensation or not weights.tag.islower() else weights.requested


def _layouts(record: Record, **tensors: tuple[Memory, str]) -> Options:
    """The tag of each tensor by its option, and --strides in its place for a plain one with gaps."""
    strides = [tensor.strides if tag.islower() and tag != ANY else "" for tensor, tag in tensors.values()]
    if any(
        tensor.strides and tag != ANY and not own for (tensor, tag), own in zip(tensors.values(), strides, strict=True)
    ):
        record.notes.add(_DENSE)
    tags = {name: "" if own else tag for (name, (_, tag)), own in zip(tensors.items(), strides, strict=True)}
    return tags | {"strides": ":".join(strides)}


def _one_layout(record: Record) -> Options:
    """For the drivers whose data tensors all share a --tag."""
    src = record["src"]
    if any(tensor.name in ("dst", "diff_src") and tensor.tag != src.tag for tensor in record.tensors):
        record.notes.add("its tensors differ in layout, and are replayed in that of the source")
    return {"dir": _direction(record), "dt": src.dt, "tag": src.tag}


def _weighted(record: Record, *, takes_strides: bool = False) -> Options:
    src, wei, bia = record["src"], record["wei"], record.find("bia")
    dst = record.find("src_fused") or record["dst"]
    options = {"dt": _types(src, wei, dst), "bia-dt": bia.dt if bia else ""}
    layouts = {"stag": (src, src.requested), "wtag": (wei, _weights_tag(wei)), "dtag": (dst, dst.requested)}
    options |= _layouts(record, **layouts) if takes_strides else {name: tag for name, (_, tag) in layouts.items()}
    if record.prop != "undef":
        options["dir"] = _direction(record)
        if bia and (with_bias := {"FWD_D": "FWD_B", "BWD_W": "BWD_WB"}.get(options["dir"])):
            options |= {"dir": with_bias, "bia-dt": "" if bia.dt == "f32" else bia.dt}
    return options


def _convolution(record: Record) -> Replay:
    if re.search(r"\bdw[:_]k", record.attributes) and not record.find("src_fused"):
        raise Skip("the log does not describe the tensor between a convolution and its depthwise post-op")
    is_transposed = record.kind == "deconvolution"
    options = _weighted(record, takes_strides=not is_transposed)
    options["alg"] = "wino" if record.auxiliary.get("alg", "").endswith("winograd") else ""
    return Replay("deconv" if is_transposed else "conv", options, _window(record))


def _inner_product(record: Record) -> Replay:
    options = _weighted(record)
    if record["src"].rank > 2 and "iw" not in record.sizes:
        record.notes.add("the log gives only the product of the input's sizes, so it is replayed flat")
        options |= {"stag": "", "wtag": ""}
    return Replay("ip", options, record.sizes)


def _matmul(record: Record) -> Replay:
    options, bia = _weighted(record, takes_strides=True), record.find("bia")
    options["bia_mask"] = bia.mask if bia else ""
    if masks := record.auxiliary.get("runtime_dims_masks"):
        options["runtime_dims_masks"] = masks
    if record.kind == "gemm_api":
        record.notes.add("a call of oneDNN's BLAS functions is replayed as a dense matmul")
    return Replay("matmul", options, re.sub(r"^b(?=\d)", "mb", record.sizes))


def _normalization(record: Record) -> Replay:
    flags = record.auxiliary.get("flags", "")
    if flags.isdigit():
        flags = "".join(letters for bit, letters in _FLAG_BITS.items() if int(flags) & bit)
    src, dst = record["src"], record.find("dst") or record["src"]
    options = {"dir": _direction(record), "flags": flags.replace("S", "CH")}
    if record.kind == "batch_normalization":
        return Replay("bnorm", options | _one_layout(record), record.sizes)
    options |= {"dt": _types(src, dst), "tag": src.tag if dst.tag == src.tag else f"{src.tag}:{dst.tag}"}
    if record.kind == "group_normalization":
        return Replay("gnorm", options, record.sizes)
    stats, scale = record.find("stats"), record.find("scale") or record.find("shift")
    options |= {"stat_tag": stats.requested if stats else "", "ss_dt": scale.dt if scale else ""}
    return Replay("lnorm", options, _dims(record))


def _pooling(record: Record) -> Replay:
    alg = record.auxiliary.get("alg", "")
    types = _types(record["src"], record.find("dst") or record["src"])
    return Replay("pool", _one_layout(record) | {"dt": types, "alg": _POOLING.get(alg, alg)}, _window(record))


def _eltwise(record: Record) -> Replay:
    alg, *numbers = record.auxiliary.get("alg", "").split(":")  # 1.0 has alg:NAME:ALPHA:BETA
    numbers = numbers or [record.assumed("alpha", "0"), record.assumed("beta", "0")]
    # Up to 2.7 some functions had their constants built in, and zeros in their place.
    given = [finite(number) for number in numbers] if set(numbers) != {"0"} else []
    options = dict(zip(("alg", "alpha", "beta"), modern_eltwise(alg, given, UNKNOWN), strict=False))
    return Replay("eltwise", _one_layout(record) | options, _dims(record))


def _softmax(record: Record) -> Replay:
    src, dst, alg = record["src"], record.find("dst") or record["src"], record.auxiliary.get("alg", record.kind)
    options = {"dir": _direction(record), "sdt": src.dt, "ddt": dst.dt, "stag": src.tag, "dtag": dst.requested}
    options |= {"alg": _SOFTMAX.get(alg, alg), "axis": record.assumed("axis", "1")}
    return Replay("softmax", options, _dims(record))


def _lrn(record: Record) -> Replay:
    if "ls" not in record.sizes:
        record.notes.add("the log gives no local size, so it is 5")
    alg = "within" if "within" in record.auxiliary.get("alg", "") else "across"
    return Replay("lrn", _one_layout(record) | {"alg": alg}, record.sizes)


def _resampling(record: Record) -> Replay:
    options, sizes = _one_layout(record), record.sizes
    options |= {"sdt": options.pop("dt"), "ddt": record["dst"].dt}
    options["alg"] = record.auxiliary.get("alg", "").removeprefix("resampling_")
    if " " in sizes:  # up to 2.2, the shapes of source and destination
        (mb, ic, *inputs), (_, _, *outputs) = [shape.split("x") for shape in sizes.split()]
        axes = zip("dhw"[-len(inputs) :], inputs, outputs, strict=True)
        sizes = f"mb{mb}ic{ic}" + "".join(f"i{axis}{size}o{axis}{output}" for axis, size, output in axes)
    return Replay("resampling", options, sizes)


def _shuffle(record: Record) -> Replay:
    group = record.auxiliary.get("group") or record.assumed("group_size", "1")
    return Replay("shuffle", _one_layout(record) | {"axis": record.assumed("axis", "1"), "group": group}, record.sizes)


def _binary(record: Record) -> Replay:
    (first, second, *_), dst = record.sources, record["dst"]
    layouts = _layouts(record, first=(first, first.tag), second=(second, second.requested), dtag=(dst, dst.requested))
    stag = f"{layouts.pop('first') or 'abx'}:{layouts.pop('second') or ANY}"
    options = {"sdt": _types(first, second), "ddt": dst.dt, "stag": stag, **layouts}
    options["alg"] = record.auxiliary.get("alg", "").removeprefix("binary_")
    return Replay("binary", options, ":".join(record.sizes.partition(" ")[0].split(":")[:2]))


def _prelu(record: Record) -> Replay:
    src, wei = record["src"], record["wei"]
    options = {"dir": _direction(record), "sdt": _types(src, wei), "stag": f"{src.tag}:{wei.requested}"}
    return Replay("prelu", options, record.sizes)


def _reduction(record: Record) -> Replay:
    src, dst = record["src"], record["dst"]
    options = {"sdt": src.dt, "ddt": dst.dt, "stag": src.tag, "dtag": dst.requested}
    options["alg"] = record.auxiliary.get("alg", "").removeprefix("reduction_")
    if options["alg"].startswith("norm"):
        options |= {"p": record.assumed("p", "1"), "eps": record.assumed("eps", "0")}
    return Replay("reduction", options, record.sizes)


def _reorder(record: Record) -> Replay:
    src, dst = record["src"], record["dst"]
    if src.has_compensation or dst.has_compensation:
        raise Skip("it packs weights with compensation, which the public API cannot ask for")
    if ANY in (src.tag, dst.tag):
        raise Skip("one of its layouts is private to the library")
    options = {"sdt": src.dt, "ddt": dst.dt, **_layouts(record, stag=(src, src.tag), dtag=(dst, dst.tag))}
    options["runtime-dim-mask"] = record.auxiliary.get("runtime-dim-mask", "")
    return Replay("reorder", options, record.sizes)


def _merging(record: Record) -> Replay:
    sources, dst = record.sources, record["dst"]
    options = {"ddt": dst.dt, "stag": ":".join(source.tag for source in sources), "dtag": dst.requested}
    if record.kind == "sum":
        count = min(int(record.auxiliary.get("num", 0)), 1024)  # 0.x describes only the first source
        return Replay("sum", options | {"sdt": _types(*sources, *sources[:1] * (count - len(sources)))}, record.sizes)
    if "axis" not in record.auxiliary:
        raise Skip("the log gives neither its axis nor the sizes of its sources")
    options |= {"sdt": sources[0].dt, "axis": record.auxiliary["axis"]}
    return Replay("concat", options, record.sizes.partition(" ")[0])


def _rnn(record: Record) -> Replay:
    # Up to 1.0 the direction is part of the algorithm's name.
    alg, *rest = re.split(r"_(?=uni|bi)", record.auxiliary.get("alg", ""))
    direction = record.auxiliary.get("direction", "".join(rest)).partition("_")[2]
    src = record.find("src_layer") or record["src"]
    dst, wei = record.find("dst_layer") or src, record.find("wei_layer") or record["wei"]
    options = {"prop": _direction(record), "alg": alg.replace("gru_linear_before_reset", "lbr_gru")}
    options |= {"direction": direction, "cfg": _rnn_types(record, src, dst), "flags": record.auxiliary.get("flags", "")}
    # The library always lays out the weights of a backward pass and of int8 itself, and only it leaves gaps in them.
    weights_tag = ANY if options["prop"] == "BWD_DW" or wei.dt == "s8" or wei.strides else _weights_tag(wei)
    options["tag"] = f"{src.requested}:{weights_tag}:{dst.requested}"
    if alg == "vanilla_rnn":
        options["activation"] = record.assumed("activation", "relu").removeprefix("eltwise_")
    options["with-peephole"] = "true" if record.find("wei_peephole") else ""
    options["with-projection"] = "true" if record.find("wei_proj") else ""
    return Replay("rnn", options, record.sizes)


def _rnn_types(record: Record, src: Memory, dst: Memory) -> str:
    if src.dt in ("u8", "s8"):
        state = record.find("src_iter") or record.find("dst_iter") or src
        return state.dt + src.dt + state.dt + dst.dt
    bias = record.find("bias") or src
    return src.dt if bias.dt == src.dt else src.dt + bias.dt


_KINDS: dict[str, Callable[[Record], Replay]] = {
    **dict.fromkeys(("convolution", "deconvolution"), _convolution),
    **dict.fromkeys(("matmul", "gemm_api"), _matmul),
    **dict.fromkeys(("batch_normalization", "layer_normalization", "group_normalization"), _normalization),
    **dict.fromkeys(("softmax", "logsoftmax"), _softmax),
    **dict.fromkeys(("concat", "sum"), _merging),
    "inner_product": _inner_product,
    "pooling": _pooling,
    "eltwise": _eltwise,
    "lrn": _lrn,
    "resampling": _resampling,
    "shuffle": _shuffle,
    "binary": _binary,
    "prelu": _prelu,
    "reduction": _reduction,
    "reorder": _reorder,
    "rnn": _rnn,
}
