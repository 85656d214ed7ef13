"""The driver of oneDNN's internal batch-reduce kernel, which only reads its batches."""

from dataclasses import dataclass

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Dims, Plan
from benchdnn_py.drivers.weighted import types
from benchdnn_py.syntax.matrices import LEADING_DIMENSIONS, MATRICES, STRIDES, Matrices
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.values import FLOAT, OPTIONAL_DT, TAG, TEXT, choice, integer


@dataclass(frozen=True, kw_only=True)
class Brgemm(Problem):
    """Batch-reduce matrix multiplication. It is internal to oneDNN, so every problem is skipped."""

    driver = "brgemm"
    descriptor = MATRICES._replace(grammar="MxK:KxN[_nNAME]")
    examples = ("--dt=u8:s8:f32 --bs=16 --beta=1 --ld=:96:96 --brgemm-attr=use_uker:1 16x64:64x32",)

    shape: Matrices
    dt: tuple[str, str, str] = types()
    bia_dt: str = option(OPTIONAL_DT, "undef", "adds a bias of this type", name="bia_dt")
    wtag: str = option(TAG, "abx", "layout of the weights")
    strides: tuple[Dims | None, ...] = option(STRIDES, "::", "strides in elements")
    ld: tuple[int | None, ...] = option(LEADING_DIMENSIONS, "::", "leading dimensions")
    alpha: float = option(FLOAT, "1", "multiplies the product")
    beta: float = option(FLOAT, "0", "multiplies what the destination held")
    bs: int = option(integer(0), "1", "how many products are added up")
    brgemm_attr: str = option(TEXT._replace(grammar="NAME:VALUE[+...]"), "", "settings of the kernel")
    batch_kind: str = option(choice("addr", "offs"), "addr", "whether the batch is given by addresses or offsets")

    def plan(self) -> Plan:
        raise Skip("brgemm tests a C++ kernel inside oneDNN, which has no public C API")
