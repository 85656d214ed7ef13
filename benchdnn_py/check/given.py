"""Checking on a user's own arrays, whose sums round where those of generated inputs are exact."""

import dataclasses
import math

import numpy as np

from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.plan import Block, Plan
from benchdnn_py.reference.estimate import TINY, UNIT, Estimate, estimate

_PLAIN_SUMS = ("convolution", "deconvolution", "inner_product", "matmul", "pooling_backward")


def with_rounded_sums(plan: Plan) -> Plan:
    """`plan`, allowing each sum the error of Estimate.sum. Its reference on magnitudes gives the terms' total size."""
    if not plan.call.function.startswith(_PLAIN_SUMS) or all(is_integer(each.dt) for each in plan.reads[:2]):
        return plan

    def outputs(block: Block) -> dict[str, Estimate]:
        found = plan.reference(block)
        named = found if isinstance(found, dict) else {plan.writes[0].name: found}
        return {name: estimate(each) for name, each in named.items()}

    def reference(block: Block) -> dict[str, Estimate]:
        magnitudes = Block({name: np.abs(values) for name, values in block.items()})
        if plan.call.function == "pooling_backward" and "src" in block:
            magnitudes["src"] = block["src"]  # it only chooses the maxima
        magnitudes.region = block.region
        sizes = outputs(magnitudes)
        terms = max(plan.flops / 2 / max(plan.writes[0].size, 1), 1)
        share = 4 * math.sqrt(terms) * UNIT
        return {
            name: Estimate(each.value, each.error + share * np.abs(sizes[name].value) + TINY)
            for name, each in outputs(block).items()
        }

    return dataclasses.replace(plan, reference=reference)
