"""A model operator: the node Softsign of the domain example."""

import numpy as np

from benchdnn_py.model.operator import Operator
from benchdnn_py.reference.estimate import Estimate


class Softsign(Operator):
    """x / (softness + |x|)"""

    # Any of these will do, so it takes its neighbour's. Padding stays zero, since that maps to zero.
    layouts = ("axb", "aBx16b", "aBx8b", "abx")
    types = ("f32",)
    inplace = True
    constant = True

    def __init__(self, attributes):
        self.softness = np.float32(attributes.get("softness", 1))

    def run(self, inputs, outputs):
        divisor = np.abs(inputs[0])
        divisor += self.softness
        np.divide(inputs[0], divisor, out=outputs[0])

    def reference(self, x):
        return [Estimate(x) / (abs(Estimate(x)) + self.softness)]
