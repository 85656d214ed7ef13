"""The descriptor of a matrix product, and the options that describe its matrices."""

import re
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Dims
from benchdnn_py.syntax.descriptors import Descriptor, pair_reader, parse_dims, required, show_dims
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.shapes import split_name
from benchdnn_py.syntax.values import MAX_NUMBER, Codec, choice, fields_of, integer, parse_float, parse_int, show_float

_read_sizes = pair_reader("mb m n k")
_SIZES = re.compile(r"(?:(?:mb|[mnk])[0-9]+_?)*", re.IGNORECASE)
_ENCODING = choice("csr", "coo", "packed", prefixes=("dnnl_",))
_USUAL_SPARSITY = 0.9


class Matrices(NamedTuple):
    src: Dims
    wei: Dims

    @property
    def dst(self) -> Dims:
        batch = [right if left == 1 else left for left, right in zip(self.src[:-2], self.wei, strict=False)]
        return (*batch, self.src[-2], self.wei[-1])


def _parse_sizes(text: str) -> tuple[Matrices, str]:
    """The form of 1.2 to 2.4, where an n before a digit is a size and any other starts the name."""
    sizes = _SIZES.match(text)
    assert sizes
    numbers = _read_sizes(sizes[0] or text)[0]
    rest, name = split_name(text[sizes.end() :])
    if rest:
        raise UsageError(f"cannot read {rest!r}; expected a number after each of the keys mb m n k")
    required(numbers, "m", "n", "k")
    batch = (numbers["mb"],) if numbers.get("mb") else ()
    return Matrices((*batch, numbers["m"], numbers["k"]), (*batch, numbers["k"], numbers["n"])), name


def _parse(text: str, dialect: Dialect) -> tuple[Matrices, str]:
    if text.lstrip("_")[:1] in ("m", "M"):
        return _parse_sizes(text.lstrip("_"))
    # One of oneDNN's own batches leaves out the n before a quoted name.
    joined, name = split_name(re.sub(r'^([0-9xX:]+)"', r'\1n"', text))
    shapes = [parse_dims(shape) for shape in joined.split(":")]
    if len(shapes) not in (2, 3) or min(map(len, shapes)) < 2:
        raise UsageError("expected the source and the weights, each with 2 or more dimensions, as in 8x16:16x4")
    src, wei, *dst = shapes
    has_experts = (len(src), len(wei)) == (2, 3)  # for --grouped
    if len(src) != len(wei) and not has_experts:
        raise UsageError(f"the source has {len(src)} dimensions and the weights {len(wei)}; pad the shorter with 1x")
    if src[-1] != wei[-2]:
        raise UsageError(f"the source has {src[-1]} columns but the weights have {wei[-2]} rows")
    for left, right in zip(src[:-2], wei, strict=False):
        if left != right and 1 not in (left, right):
            raise UsageError(f"batch sizes {left} and {right} differ, and neither is 1")
    matrices = Matrices(src, wei)
    if dst and dst[0] != matrices.dst:
        raise UsageError(f"the product is {show_dims(matrices.dst)}, not {show_dims(dst[0])}")
    return matrices, name


def _show(matrices: Matrices, canonical: bool = False) -> str:
    return ":".join(map(show_dims, matrices))


MATRICES = Descriptor(
    _parse,
    _show,
    "[Bx...]MxK:[Bx...]KxN[_nNAME], the source and the weights. A batch size of 1 broadcasts."
    " The older [mbB]mMnNkK works too.",
    lambda matrices: {"dims": _show(matrices)},
    name_prefix="_n",
)


def _for_each_matrix(item: Codec) -> Codec:
    """SRC:WEI:DST, where an empty part is None."""

    def parse(text: str) -> tuple[Any, ...]:
        parts = text.split(":")
        if len(parts) != 3:
            raise UsageError(f"expected [SRC]:[WEI]:[DST] with both colons, where each is {item.grammar}")
        return tuple(item.parse(part) if part else None for part in parts)

    return Codec(
        parse,
        ":".join([f"[{item.grammar}]"] * 3),
        lambda values: ":".join("" if value is None else item.show(value) for value in values),
    )


class Encoding(NamedTuple):
    name: str
    sparsity: float  # the share of zeros


def _parse_encoding(text: str) -> Encoding:
    name, plus, share = text.partition("+")
    sparsity = parse_float(share) if plus else _USUAL_SPARSITY
    if not 0 <= sparsity <= 1:
        raise UsageError(f"a sparsity is the share of zeros, from 0 to 1, not {share}")
    return Encoding(_ENCODING.parse(name), sparsity)


class Experts(NamedTuple):
    """How the rows of a grouped product are shared among its weight matrices."""

    axis: int
    sizes: Dims
    largest: int


def _parse_experts(text: str) -> Experts:
    axis, count, sizes, largest = fields_of(text, 4, EXPERTS.grammar)
    rows = tuple(parse_int(size, 0, MAX_NUMBER) for size in sizes.split("+"))
    if len(rows) != parse_int(count):
        raise UsageError(f"{count} groups are announced but {len(rows)} sizes given")
    return Experts(parse_int(axis, 0, 1), rows, parse_int(largest or "0", 0, MAX_NUMBER))


def _show_experts(experts: Experts) -> str:
    head = f"{experts.axis}:{len(experts.sizes)}:{'+'.join(map(str, experts.sizes))}"
    return f"{head}:{experts.largest}" if experts.largest else head


def _parse_masks(text: str) -> tuple[int, int]:
    src, wei = fields_of(text, 2, RUNTIME_MASKS.grammar)
    return MASK.parse(src), MASK.parse(wei or "0")


MASK = integer(0, 0xFFF)
RUNTIME_MASKS = Codec(_parse_masks, "SRC_MASK[:WEI_MASK]", lambda masks: f"{masks[0]}:{masks[1]}")
STRIDES = _for_each_matrix(Codec(parse_dims, "AxB...", show_dims))
LEADING_DIMENSIONS = _for_each_matrix(Codec(lambda text: parse_int(text, 0, MAX_NUMBER), "INT"))
ENCODINGS = _for_each_matrix(
    Codec(_parse_encoding, "csr|coo|packed[+SPARSITY]", lambda each: f"{each.name}+{show_float(each.sparsity)}")
)
EXPERTS = Codec(_parse_experts, "AXIS:COUNT:SIZE+...[:LARGEST]", _show_experts)
