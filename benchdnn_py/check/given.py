"""Checking on a user's own arrays, whose sums round where those of generated inputs are exact."""

import dataclasses
import math

import numpy as np

from benchdnn_py.core.dtypes import is_integer
from benchdnn_py.core.plan import Block, Plan
from benchdnn_py.reference.estimate import TINY, UNIT, Estimate, estimate

_LONGEST_RUN = 4096  # additions into one accumulator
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
        shares = dict.fromkeys(sizes, 4 * math.sqrt(terms) * UNIT)
        if "diff_bia" in sizes:  # like terms round alike, as behind an average pool, so their errors add in full
            count = plan.tensors["diff_dst"].size / plan.tensors["diff_bia"].size
            shares["diff_bia"] = max(4 * math.sqrt(count), min(count, _LONGEST_RUN)) * UNIT
        return {
            name: Estimate(each.value, each.error + shares[name] * np.abs(sizes[name].value) + TINY)
            for name, each in outputs(block).items()
        }

    return dataclasses.replace(plan, reference=reference)
