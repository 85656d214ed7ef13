import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, plan_of, reference_of

from benchdnn_py.core.errors import UsageError

ALGS = ["nearest", "linear"]
SIZES = st.integers(1, 9)


@given(
    st.sampled_from(["--dir=FWD_D", "--dir=BWD_D", "--sdt=u8 --ddt=s8", "--attr-post-ops=sum+add:f32:per_oc"]),
    st.sampled_from(["abx", "axb", "aBx8b", "aBx16b"]),
    st.sampled_from(ALGS),
    st.integers(1, 35),
    st.lists(st.tuples(SIZES, SIZES), min_size=1, max_size=3),
)
def test_random_problems_pass(options, tag, alg, channels, axes):
    sizes = "".join(f"i{letter}{i}o{letter}{o}" for letter, (i, o) in zip("whd", axes, strict=False))
    assert_passes(f"--resampling {options} --tag={tag} --alg={alg} ic{channels}{sizes}")


def test_a_single_fractional_weight_rounds():
    assert_passes("--resampling --dir=BWD_D --alg=linear mb1ic1ih12iw14oh5ow6")


@pytest.mark.parametrize("alg", ALGS)
@pytest.mark.parametrize("direction", ["FWD_D", "BWD_D"])
def test_blocks_add_up_to_the_whole(alg, direction):
    plan = plan_of(f"--resampling --dir={direction} --alg={alg} --tag=axb ic3ih5oh12iw11ow4")
    ((name, whole),) = reference_of(plan)[1].items()
    np.testing.assert_allclose(reference_of(dataclasses.replace(plan, block_size=7))[1][name], whole, atol=1e-5)


@pytest.mark.parametrize("alg", ALGS)
def test_gradient(alg):
    options = f"--alg={alg} ic3ih5oh12iw11ow4"
    assert_gradients(f"--resampling {options}", f"--resampling --dir=BWD_D {options}")


@pytest.mark.parametrize(("alg", "mode"), [("nearest", "nearest-exact"), ("linear", "bilinear")])
def test_agrees_with_pytorch(alg, mode):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--resampling --alg={alg} ic3ih5oh12iw11ow4"))
    expected = torch.nn.functional.interpolate(torch.tensor(inputs["src"]), (12, 4), mode=mode)
    np.testing.assert_allclose(outputs["dst"], expected.numpy(), atol=1e-5)


def test_one_type_for_both_sides():
    assert [job.problem.text() for job in jobs("--resampling --dt=f32,bf16 ic3_ih5oh7")] == [
        "ic3ih5oh7",
        "--sdt=bf16 --ddt=bf16 ic3ih5oh7",
    ]


@pytest.mark.parametrize(("shape", "cause"), [("ic3ih5", "oh is missing"), ("ic3", "no spatial size")])
def test_bad_descriptors(shape, cause):
    with pytest.raises(UsageError, match=cause):
        jobs(f"--resampling {shape}")
