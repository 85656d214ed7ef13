"""Options and small decisions that several drivers share."""

from typing import Any

from benchdnn_py.core.attr import Attr, Prelu
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Const, Tensor
from benchdnn_py.core.tags import ANY, for_rank
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.values import BOOL, choice


def direction(default: str, *others: str) -> Any:
    """The --dir option."""
    return option(
        choice(default, *others), default, "forward for training (D, B with bias) or inference (I), or backward"
    )


def inplace() -> Any:
    """The --inplace option."""
    return option(BOOL, "false", "write the result over the input", late=True)


def overwriting(is_inplace: bool, output: Tensor, source: Tensor) -> dict[str, str]:
    """A plan's `inplace`. Raises Skip if the two tensors cannot be the same memory."""
    if not is_inplace:
        return {}
    rank = len(output.dims)
    is_laid_alike = ANY in (output.tag, source.tag) or for_rank(output.tag, rank) == for_rank(source.tag, rank)
    if output.dims != source.dims or output.dt != source.dt or not is_laid_alike:
        raise Skip(f"in place, {output.name} needs the shape, type and layout of {source.name}")
    return {output.name: source.name}


def prelu_gap(attr: Attr) -> str | None:
    """A plan's `gap`, for primitives that have no weights."""
    if any(isinstance(op, Prelu) for op in attr.post_ops):
        return "only convolution, deconvolution, inner product and matmul take a prelu post-op"
    return None


def is_forward(dir: str) -> bool:
    return dir.startswith("FWD")


def prop_kind(dir: str) -> Const:
    """That of the forward pass, which a backward direction trains."""
    return Const("forward_inference" if dir == "FWD_I" else "forward_training")
