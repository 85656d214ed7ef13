"""Checks one problem on the caller's own arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benchdnn_py.api.running import Words, command_line
from benchdnn_py.core.errors import Skip, UsageError, advice
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Plan, Tensor
from benchdnn_py.core.result import Result
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.session import Session
from benchdnn_py.syntax.request import Job, Request


def verify(*arguments: Words, arrays: Mapping[str, ArrayLike], **options: Any) -> Result:
    """Check one problem on your own inputs. Those that `arrays` leaves out are generated.

    >>> verify("matmul", "64x256:256x32", arrays={"src": activations, "wei": weights}).status

    Each array has its tensor's logical dims, whatever the layout, and is rounded to the tensor's type.
    """
    request = _WithArrays(["--no-csv", *command_line(arguments, options)], arrays)
    with Session(request) as session:
        ((_, result),) = session
    return result


class _WithArrays(Request):
    _given: dict[str, Array] | None = None

    def __init__(self, arguments: list[str], arrays: Mapping[str, ArrayLike]) -> None:
        super().__init__(arguments, DRIVERS)
        if self.size != 1:
            raise UsageError(f"verify() takes one problem, and these arguments give {self.size}")
        job = next(self.jobs())
        if job.settings.mode != "C":
            raise UsageError(f"verify() checks, so it cannot take --mode={job.settings.mode}")
        try:
            inputs = _inputs(job.problem.plan())
        except Skip as skip:
            raise UsageError(f"{job.problem.key} cannot run: {skip}") from None
        except NotImplementedError:
            raise UsageError(f"verify() takes a single primitive, not the {job.problem.driver} driver") from None
        self._given = {name: _fitted(name, values, inputs) for name, values in arrays.items()}

    def jobs(self) -> Iterator[Job]:
        return (job._replace(given=self._given) for job in super().jobs())


def _inputs(plan: Plan) -> dict[str, Tensor]:
    own = {tensor.name: tensor for tensor in (*plan.reads, *operands(plan))}
    return (_inputs(plan.forward) if plan.forward else {}) | own


def _fitted(name: str, values: ArrayLike, inputs: Mapping[str, Tensor]) -> Array:
    if name not in inputs:
        raise UsageError(f"this problem has no input {name!r}; {advice(name, inputs)}")
    try:
        array, dims = np.asarray(values, np.float32), inputs[name].dims
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} is not an array of numbers: {error}") from None
    # Only axes of size 1 may differ: any other reshaping would hide a transposed array.
    if [size for size in array.shape if size != 1] != [size for size in dims if size != 1]:
        raise UsageError(f"{name} has the shape {array.shape}, and this problem needs {dims}")
    return array.reshape(dims)
