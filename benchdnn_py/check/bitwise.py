"""Mode B: two runs on the same inputs must give the same bits."""

import numpy as np

from benchdnn_py.check.fill import generate
from benchdnn_py.check.verdict import load
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.executable import Executable
from benchdnn_py.core.plan import Array, Fill, Plan
from benchdnn_py.core.result import Result


def check_bitwise(plan: Plan, executable: Executable) -> Result:
    given, runs = _inexact_inputs(plan), []
    for _ in range(2):
        load(plan, executable, given)
        executable.run()
        runs.append({tensor.name: _bits(executable.read(tensor.name)) for tensor in plan.writes})
    errors = {name: int(np.count_nonzero(bits != runs[1][name])) for name, bits in runs[0].items()}
    result = Result("PASSED", errors=sum(errors.values()), total=sum(tensor.size for tensor in plan.writes))
    if result.errors:
        result.status = "FAILED"
        result.details = result.reason = "two runs differ in " + ", ".join(name for name in errors if errors[name])
    return result


def _inexact_inputs(plan: Plan) -> dict[str, Array]:
    """The usual fills add up exactly in any order, which would hide a change of order."""
    inputs, random = generate(plan), np.random.default_rng(0)
    return {
        tensor.name: inputs[tensor.name] * (1 - random.random(tensor.dims, np.float32) / 4)
        for tensor in plan.reads
        if isinstance(tensor.fill, Fill) and not is_integer(tensor.dt)
    }


def _bits(values: Array) -> Array:
    return values.copy().view(f"u{values.itemsize}")
