"""Options and small decisions that several drivers share."""

from typing import Any

from benchdnn_py.core.plan import Const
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


def is_forward(dir: str) -> bool:
    return dir.startswith("FWD")


def prop_kind(dir: str) -> Const:
    """That of the forward pass, which a backward direction trains."""
    return Const("forward_inference" if dir == "FWD_I" else "forward_training")
