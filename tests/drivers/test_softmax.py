import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, plan_of, reference_of, result_of

from benchdnn_py.core.errors import UsageError
from benchdnn_py.reference import softmax

ALGS = ["SOFTMAX", "LOGSOFTMAX"]


@given(
    st.sampled_from(ALGS),
    st.sampled_from(["FWD_D", "BWD_D"]),
    st.sampled_from(["f32", "bf16"]),
    st.sampled_from(["abx", "axb", "aBx8b"]),
    st.booleans(),
    st.lists(st.integers(2, 19), min_size=2, max_size=4),
    st.integers(0, 3),
)
def test_random_problems_pass(alg, dir, dt, tag, inplace, dims, axis):
    line = f"--alg={alg} --dir={dir} --sdt={dt} --ddt={dt} --stag={tag} --inplace={inplace} --axis={axis % len(dims)}"
    assert_passes(f"--softmax {line} {'x'.join(map(str, dims))}", also=["SKIPPED"] * (dt == "bf16"))


@pytest.mark.parametrize(
    "line",
    [
        "--alg=SOFTMAX,LOGSOFTMAX --dir=FWD_D,BWD_D --skip-impl=jit 2x200000",
        "--dir=FWD_I --sdt=f32,s8,u8 --ddt=s8,u8 --attr-scales=,src:common:128 64x19 32x1000",
        "--alg=LOGSOFTMAX --ddt=f32,u8 40x1 4x30",
    ],
)
def test_long_rows_integers_and_flat_results_pass(line):
    assert_passes(f"--softmax {line}")


def test_the_bound_stays_narrow_on_a_long_row():
    inputs, _ = reference_of(plan_of("--softmax 1x200000"))
    result = softmax.forward(inputs["src"], 1, "f32", log=False)
    assert (result.error < 1e-3 * result.value).all()


@pytest.mark.parametrize("alg", ALGS)
def test_gradients(alg):
    assert_gradients(f"--softmax --alg={alg} 3x7x5", f"--softmax --alg={alg} --dir=BWD_D 3x7x5")


@pytest.mark.parametrize("alg", ALGS)
def test_forward_matches_pytorch(alg):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--softmax --alg={alg} 3x7x5"))
    function = torch.softmax if alg == "SOFTMAX" else torch.log_softmax
    np.testing.assert_allclose(outputs["dst"], function(torch.tensor(inputs["src"]), 1), rtol=1e-5)


def test_a_row_masked_whole_gives_zeros():
    inputs, outputs = reference_of(plan_of("--softmax --alg=SOFTMAX_INF_AS_ZERO 50x9"))
    is_masked = np.isinf(inputs["src"]).all(1)
    assert 0 < is_masked.sum() < 50
    np.testing.assert_allclose(outputs["dst"].sum(1), ~is_masked, rtol=1e-6)
    assert "needs oneDNN" in result_of("--softmax --alg=SOFTMAX_INF_AS_ZERO 50x9").reason


def test_old_spellings():
    (old,) = jobs("--softmax --dt=bf16 --tag=nhwc --alg=softmax_log 2x3x4x5")
    (new,) = jobs("--softmax --sdt=bf16 --ddt=bf16 --stag=acdb --alg=LOGSOFTMAX 2x3x4x5")
    assert old.problem == new.problem
    assert_passes("--softmax --dir=FWD_I --ddt=u8 --attr-oscale=common:128 8x30")


def test_an_axis_beyond_the_shape_is_refused():
    with pytest.raises(UsageError, match="--axis=2"):
        plan_of("--softmax --axis=2 2x3")
