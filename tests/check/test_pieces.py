import numpy as np
import pytest

from benchdnn_py.check.compare import Tally
from benchdnn_py.core.plan import Tensor
from benchdnn_py.reference.estimate import Estimate

DIMS = (3, 701, 997)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_output_has_each_element_compared_once_with_its_own_bound(order):
    random = np.random.default_rng(0)
    value = random.integers(1, 9, DIMS).astype(np.float32)
    error = random.choice(np.float32([0.25, 1]), (1, DIMS[1], 1))
    got = np.asarray(value + 0.5, order=order)
    got[2, 700, 996] = 100
    tally = Tally(Tensor("dst", (13, *DIMS[1:]), "f32"))
    tally.add(got, Estimate(value, lambda: error, error / 2), (slice(10, 13), slice(0, 701), slice(0, 997)))
    assert tally.errors == np.count_nonzero(np.abs(got - value) > error)
    assert tally.worst[0].text.startswith("dst[12,700,996]: got 100,")
