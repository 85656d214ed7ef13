"""Evaluates lowered operators with the drivers' references, and carries the bound on the error from one to the next.

A fused partition shows none of its inner tensors, so a reference must take inputs that are only known within a bound.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from benchdnn_py.check.expected import Expected
from benchdnn_py.core import parallel
from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Dims, Plan, Region
from benchdnn_py.core.regions import regions
from benchdnn_py.graph.steps import Lowering, Step, Value
from benchdnn_py.reference.estimate import TINY, UNIT, Bound, Estimate
from benchdnn_py.reference.rounding import rounded

Estimates = dict[str, Estimate]
_BLOCK = 1 << 16
PRODUCTS = ("conv", "matmul")
_FPMATH_TYPES = {"strict": "f32", "tf32": "f16", "any": "bf16"}  # the coarsest that a mode allows


def evaluate(lowering: Lowering, inputs: list[Estimate], fpmath: str) -> list[Estimate]:
    """An operator's outputs, before they are rounded to their types."""
    known = dict(zip(lowering.inputs, inputs, strict=True))
    mode = fpmath.partition(":")[0]

    def resolved(value: Value) -> Estimate:
        if value.source and value.move:
            return resolved(value.source).rearranged(value.move)
        return Estimate(value.constant()) if value.constant else known[value]

    for step in lowering.steps:
        given = {name: resolved(value) for name, value in step.inputs.items()}
        if step.problem.driver in PRODUCTS:
            found = _product(step.plan, {name: stored(x, _FPMATH_TYPES.get(mode, mode)) for name, x in given.items()})
        else:
            found = _carried(step, given)
        known |= {value: found[name] for name, value in step.outputs.items()}
    return [resolved(value) for value in lowering.outputs]


def stored(values: Estimate, dt: str) -> Estimate:
    """What a tensor of `dt` holds. A fused kernel may keep a floating-point one in f32, so the bound covers both."""
    if dt == "f32":
        return values
    result = _Assembly(values.value.shape or (1,))
    whole = values.rearranged(np.atleast_1d)

    def compute(region: Region) -> None:
        part = whole[region]
        centre = rounded(part.value, dt) if is_integer(dt) else part.value
        if is_exact(part):
            error = 0.0 if is_integer(dt) else np.abs(rounded(centre, dt) - centre)
        else:
            low, high = (rounded(part.value + sign * part.error, dt) for sign in (-1, 1))
            error = np.maximum(np.maximum(high - centre, centre - low), 0 if is_integer(dt) else part.error)
        result.put(region, Estimate(centre, error))

    _each(compute, _blocks(whole.value))
    return result.estimate().rearranged(lambda array: array.reshape(values.value.shape))


def is_exact(values: Estimate) -> bool:
    return isinstance(values.error, float) and values.error == 0


class _Assembly:
    """An Estimate that threads put together from blocks. Pages of its bound that stay zero take no memory."""

    def __init__(self, dims: Dims, order: Dims | None = None) -> None:
        order = order or tuple(range(len(dims)))
        self._value, self._error = (
            np.zeros([dims[axis] for axis in order], np.float32).transpose(np.argsort(order)) for _ in range(2)
        )
        self._is_exact = True

    def put(self, region: Region, part: Estimate) -> None:
        self._value[region] = part.value
        if np.any(part.error):
            self._error[region], self._is_exact = part.error, False

    def estimate(self) -> Estimate:
        return Estimate(self._value, 0.0 if self._is_exact else self._error)


def _each(function: Callable[[Region], Any], blocks: list[Region]) -> list[Any]:
    return parallel.each(np.errstate(all="ignore")(function), blocks)


def _blocks(array: Array) -> list[Region]:
    return regions(array.shape, tuple(np.argsort(array.strides)[::-1]), _BLOCK)


def _reference(
    plan: Plan, inputs: Mapping[str, Any], widen: Callable[[Estimate, Region], Estimate] | None = None
) -> Estimates:
    """The plan's outputs with their own bounds. `widen` adds to that of each block of the first."""
    first = plan.writes[0]
    is_empty_sum = plan.call.function != "concat" and not all(tensor.size for tensor in plan.reads)
    if not first.size or is_empty_sum:
        return {tensor.name: Estimate(np.zeros(tensor.dims)) for tensor in plan.writes}
    expected = Expected(plan, {tensor.name: np.zeros(tensor.dims) for tensor in operands(plan)} | dict(inputs))
    outputs = {
        each.name: _Assembly(each.shape or each.dims, None if each.shape else each.order) for each in plan.writes
    }

    def compute(region: Region) -> Estimates:
        found = expected.block(region)
        if widen:
            found[first.name] = widen(found[first.name], region)
        for tensor in plan.writes:
            if not tensor.whole:
                outputs[tensor.name].put(expected.part(tensor, region), found[tensor.name])
        return {
            each.name: Estimate(found[each.name].value, found[each.name].error) for each in plan.writes if each.whole
        }

    terms = _each(compute, expected.regions)
    for name in terms[0]:
        total = terms[0][name]
        for term in terms[1:]:
            total += term[name]
            total = Estimate(total.value, total.error)
        outputs[name].put((), total)
    return {
        tensor.name: outputs[tensor.name].estimate().rearranged(lambda array, dims=tensor.dims: array.reshape(dims))  # type: ignore[misc]
        for tensor in plan.writes
    }


def _values(given: Estimates) -> dict[str, Array]:
    return {name: each.value for name, each in given.items()}


def _errors(values: Estimate) -> Array:
    return np.broadcast_to(np.asarray(values.error, np.float32), values.value.shape)


def _blockwise(plan: Plan, inputs: Mapping[str, Array]) -> Callable[[Region], Array]:
    """A function that gives a region of the plan's first output."""
    expected = Expected(plan, inputs)
    return lambda region: expected.block(region)[plan.writes[0].name].value


def _widened(part: Estimate, more: Bound) -> Estimate:
    return Estimate(part.value, part.error + more)


def _product(plan: Plan, given: Estimates) -> Estimates:
    """With a and b within da and db, a sum of their products is within da (|b| + db) + |a| db, plus its roundings."""
    (left, a), (right, b) = given.items()
    terms = terms_of(plan)
    if not a.value.size * b.value.size or (is_exact(a) and is_exact(b) and _adds_exactly(a.value, b.value, terms)):
        return _reference(plan, _values(given))
    share, size = np.float32(4 * math.sqrt(terms) * UNIT), np.abs(a.value)
    sides = [_blockwise(plan, {left: share * size + a.error, right: np.abs(b.value) + b.error})]
    if not is_exact(b):
        sides.append(_blockwise(plan, {left: size, right: _errors(b)}))
    return _reference(plan, _values(given), lambda part, at: _widened(part, sum(side(at) for side in sides) + TINY))


def terms_of(plan: Plan) -> int:
    """The most products in one element of a convolution's or a matrix product's result."""
    (left, right), result = plan.reads, plan.writes[0]
    if plan.call.function == "matmul":
        return left.dims[-1]
    return right.size // max(1, (right if result.name == "diff_wei" else result).dims[1])


def _adds_exactly(left: Array, right: Array, terms: float) -> bool:
    """Whether every sum of so many products of their elements fits the significand of f32."""
    return terms * _levels(left) * _levels(right) <= 2**24


def _levels(values: Array) -> float:
    """The largest magnitude, in steps of the coarsest binary grid that holds every element."""

    def extremes(region: Region) -> tuple[float, float]:
        block = values[region]
        largest = float(max(block.max(), -block.min()))
        if not 2.0**-100 < largest < math.inf:
            return largest, math.inf if largest == 0 else 0
        scale = 2.0 ** (24 - math.frexp(largest)[1])
        steps = block * np.float32(scale)
        whole = steps.astype(np.int32)
        bits = int(np.bitwise_or.reduce(whole, None))
        return largest, (bits & -bits) / scale if (whole == steps).all() else 0

    peaks, grids = zip(*_each(extremes, _blocks(values)), strict=True)
    return max(peaks) / min(grids) if min(grids) else math.inf


def _carried(step: Step, given: Estimates) -> Estimates:
    problem, plan, values = step.problem, step.plan, _values(given)
    driver, is_forward = problem.driver, not getattr(problem, "dir", "").startswith("BWD")
    if not (inexact := [name for name, each in given.items() if not is_exact(each)]):
        return _reference(plan, values)
    if driver in ("binary", "concat", "eltwise", "prelu") and is_forward:  # their references carry bounds themselves
        return _reference(plan, given)
    errors = {name: _errors(given[name]) for name in inexact}
    if driver == "softmax" and is_forward:
        return _reference(plan, values, lambda part, at: _through_softmax(part, errors["src"][at], problem))
    if bounding := _bounding(step, values, errors):
        bound = _blockwise(*bounding)
        return _reference(plan, values, lambda part, at: _widened(part, np.abs(bound(at))))
    return {name: Estimate(each.value, math.inf) for name, each in _reference(plan, values).items()}


def _bounding(step: Step, values: dict[str, Array], errors: dict[str, Array]) -> tuple[Plan, dict[str, Array]] | None:
    """A plan and inputs whose result bounds what `errors` do to a step that is linear in them, or a norm."""
    problem, plan, driver = step.problem, step.plan, step.problem.driver
    if driver == "reduction" and problem.alg != "mul":
        return (dataclasses.replace(problem, alg="max").plan() if problem.alg == "min" else plan), errors
    if driver in ("pool", "resampling", "eltwise") and errors.keys() == {plan.reads[0].name}:
        return plan, values | errors
    if driver == "bnorm" and "G" in problem.flags and errors.keys() == {"src"}:
        return plan, values | errors | dict.fromkeys(("mean", "shift"), np.zeros_like(values["mean"]))
    return None


def _through_softmax(part: Estimate, error: Array, problem: Any) -> Estimate:
    """The logarithm of a share moves by its own input's error, and by that of the sum of all."""
    is_log = problem.alg == "LOGSOFTMAX"
    shares = np.exp(part.value) if is_log else part.value
    drift = error + np.log1p((shares * np.expm1(error)).sum(problem.axis, keepdims=True))
    return _widened(part, drift if is_log else shares * np.expm1(drift))
