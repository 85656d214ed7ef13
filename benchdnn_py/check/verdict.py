"""Runs an executable once and judges all that it wrote."""

import threading
import time
from collections.abc import Mapping

import numpy as np

from benchdnn_py.check.compare import Tally
from benchdnn_py.check.expected import Expected
from benchdnn_py.check.fill import generate, viewed
from benchdnn_py.check.given import with_rounded_sums
from benchdnn_py.core import parallel
from benchdnn_py.core.executable import Executable
from benchdnn_py.core.operands import outputs
from benchdnn_py.core.plan import Array, Plan, Region
from benchdnn_py.core.result import Result
from benchdnn_py.reference.estimate import Estimate


@np.errstate(all="ignore")
def load(plan: Plan, executable: Executable, given: Mapping[str, Array] | None = None) -> dict[str, Array]:
    """Fill the inputs, running the forward pass first where it supplies some. Gives them back."""
    inputs = generate(plan, given)
    if plan.forward:
        missing = [tensor.name for tensor in plan.reads if tensor.name not in inputs]
        inputs |= _forward_outputs(plan.forward, executable.forward, missing, given)
    executable.load(inputs)
    return inputs


def _forward_outputs(
    plan: Plan, forward: Executable | None, names: list[str], given: Mapping[str, Array] | None
) -> dict[str, Array]:
    if not forward:
        return {}
    load(plan, forward, given)
    forward.run()
    return {name: forward.read(name).astype(np.float32) for name in names}


def check(plan: Plan, executable: Executable, given: Mapping[str, Array] | None = None) -> Result:
    if given:
        plan = with_rounded_sums(plan)
    inputs = load(plan, executable, given)
    executable.run()
    start = time.perf_counter()
    tallies = _compare(plan, executable, inputs) if any(tensor.size for tensor in plan.writes) else []
    result = Result("PASSED", errors=sum(tally.errors for tally in tallies), total=sum(t.size for t in outputs(plan)))
    result.reference_s = time.perf_counter() - start
    if result.errors:
        result.status = "FAILED"
        result.reason = "wrong values in " + ", ".join(tally.tensor.name for tally in tallies if tally.errors)
        result.details = "\n".join(mismatch.text for tally in tallies for mismatch in tally.worst)
    elif damage := executable.damage():
        result.status, result.reason = "FAILED", damage
    elif tallies and not tallies[0].is_informative and all(tensor.size for tensor in plan.reads):
        result.status = "MISTRUSTED"
        result.reason = f"over 99% of {plan.writes[0].name} is zero, saturated or not finite, so a fault could hide"
    return result


@np.errstate(all="ignore")
def _compare(plan: Plan, executable: Executable, inputs: Mapping[str, Array]) -> list[Tally]:
    expected = Expected(plan, inputs)
    tallies = [Tally(tensor, down=plan.attr.irmode == "down") for tensor in outputs(plan) if tensor.size]
    reshaped = {tensor.name: viewed(executable.read(tensor.name), tensor) for tensor in outputs(plan) if tensor.shape}
    totals: dict[str, Estimate] = {}
    lock = threading.Lock()

    def judge(tally: Tally, values: Estimate, region: Region) -> None:
        name, part = tally.tensor.name, expected.part(tally.tensor, region)
        tally.add(reshaped[name][part] if name in reshaped else executable.read(name, part), values, part)

    @np.errstate(all="ignore")  # it holds for one thread only
    def compare_block(region: Region) -> None:
        found = expected.block(region)
        for tally in tallies:
            name = tally.tensor.name
            if not tally.tensor.whole:
                judge(tally, found[name], region)
                continue
            with lock:
                total = totals[name] + found[name] if name in totals else found[name]
                totals[name] = Estimate(total.value, total.error)  # settled now, to let go of the block

    parallel.each(compare_block, expected.regions)
    for tally in tallies:
        if tally.tensor.whole:
            judge(tally, totals[tally.tensor.name], expected.regions[0])
    return tallies
