"""The NumPy side of a plan: its reference and attributes, one block of the output at a time."""

from collections.abc import Mapping

from benchdnn_py.check.fill import viewed
from benchdnn_py.core.attr import DYNAMIC, NO_ATTR
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Block, Plan, Region, Tensor
from benchdnn_py.core.regions import regions
from benchdnn_py.reference.attributes import apply
from benchdnn_py.reference.estimate import Estimate, estimate


class Expected:
    def __init__(self, plan: Plan, inputs: Mapping[str, Array]) -> None:
        self._plan, first = plan, plan.writes[0]
        self._dims = first.shape or first.dims
        is_dynamic = any(quant.policy in DYNAMIC for quant in plan.attr.scales)  # a cut could part a group
        self.regions = regions(self._dims, () if is_dynamic else plan.split, plan.block_size)
        self._tensors = (*plan.reads, *plan.recalls, *operands(plan))
        self._inputs = {tensor.name: viewed(inputs[tensor.name], tensor) for tensor in self._tensors}
        for tensor in plan.reads:
            if (zero_point := self._inputs.get(f"zero_points:{tensor.name}")) is not None and not tensor.raw:
                self._inputs[tensor.name] = self._inputs[tensor.name] - zero_point

    def part(self, tensor: Tensor, region: Region) -> Region:
        """Where `tensor` is cut when the first output is cut to `region`."""
        dims = self._inputs[tensor.name].shape if tensor.groups else tensor.shape or tensor.dims
        if tensor.whole or len(dims) != len(region) or len(self.regions) == 1:
            return tuple([slice(0, size) for size in dims])
        return tuple(
            [
                slice(cut.start * size // full, -(-cut.stop * size // full))
                if size == full or tensor.coarse
                else slice(0, size)
                for cut, size, full in zip(region, dims, self._dims, strict=True)
            ]
        )

    def block(self, region: Region) -> dict[str, Estimate]:
        """Every output's values in `region`, before they are rounded to its type."""
        block = Block(self._inputs)
        block.region = region
        if len(self.regions) > 1:
            for tensor in self._tensors:
                block[tensor.name] = block[tensor.name][self.part(tensor, region)]
        first = self._plan.writes[0].name
        found = self._plan.reference(block)
        outputs = {
            name: estimate(each) for name, each in (found if isinstance(found, dict) else {first: found}).items()
        }
        if self._plan.attr != NO_ATTR:
            outputs |= apply(self._plan, outputs[first], block)
        return outputs
