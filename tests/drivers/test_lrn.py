import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, plan_of, reference_of

from benchdnn_py.core.errors import UsageError


# oneDNN's kernels get an even local size wrong, and crash on a size of 1.
@given(
    st.sampled_from(["FWD_D", "FWD_I", "BWD_D"]),
    st.sampled_from(["abx", "axb", "aBx8b", "aBx16b"]),
    st.sampled_from(["ACROSS", "WITHIN"]),
    st.integers(1, 48),
    st.sampled_from(["", "iw9", "ih6", "ih3iw8", "id2ih3iw5"]),
    st.sampled_from(["", "ls3", "ls7beta1", "alpha0.5k2"]),
)
def test_random_problems_pass(direction, tag, alg, channels, spatial, constants):
    assert_passes(f"--lrn --dir={direction} --tag={tag} --alg={alg} ic{channels}{spatial}{constants}")


@pytest.mark.parametrize("alg", ["ACROSS", "WITHIN"])
def test_gradient(alg):
    assert_gradients(f"--lrn --alg={alg} ic7ih6", f"--lrn --dir=BWD_D --alg={alg} ic7ih6", step=0.25, tolerance=2e-3)


def test_agrees_with_pytorch():
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of("--lrn ic9ih4ls3alpha0.001beta0.6k2"))
    expected = torch.nn.functional.local_response_norm(torch.tensor(inputs["src"]), 3, 0.001, 0.6, 2)
    np.testing.assert_allclose(outputs["dst"], expected.numpy(), rtol=1e-5)


def test_the_neighbours_matter_at_the_default_alpha():
    inputs, outputs = reference_of(plan_of("--lrn ic16ih4"))
    assert 0.3 < np.median(outputs["dst"] / inputs["src"]) < 0.8


def test_descriptor():
    assert jobs("--lrn --alg=within ic16_ih5_k14.2_beta1.0")[0].problem.text() == "--alg=WITHIN ic16ih5beta1k14.2"
    with pytest.raises(UsageError, match="ls is missing or 0"):
        jobs("--lrn ic16ls0")
