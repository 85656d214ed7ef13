"""The zero padding driver."""

from dataclasses import dataclass

from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import ZERO_PAD, Dims, Plan, Tensor
from benchdnn_py.core.tags import ANY
from benchdnn_py.drivers.movement import conversion_fill
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.shapes import DIMS
from benchdnn_py.syntax.values import DT, TAG


@dataclass(frozen=True, kw_only=True)
class Zeropad(Problem):
    """Clears the padding of a blocked tensor in place, and leaves its elements as they are."""

    driver = "zeropad"
    descriptor = DIMS
    examples = ("--tag=aBx16b 2x19x5", "--dt=s8 --tag=ABx4b16a4b 17x9x3x3")

    shape: Dims
    dt: str = option(DT, "f32", "data type")
    tag: str = option(TAG, "abx", "layout; only a blocked one has padding")

    def plan(self) -> Plan:
        if self.attr != NO_ATTR:
            raise UsageError("zeropad takes no attributes")
        if self.tag == ANY:
            raise UsageError("zeropad needs a layout; any leaves it open")
        if self.dt == "f64":
            raise Skip("oneDNN has no f64 on CPU")
        src = Tensor("src", self.shape, self.dt, self.tag, conversion_fill(self.dt, self.dt))
        dst, axes = src._replace(name="dst"), tuple(range(len(self.shape)))
        return Plan(ZERO_PAD, (src,), (dst,), lambda block: block["src"], split=axes, inplace={"dst": "src"})
