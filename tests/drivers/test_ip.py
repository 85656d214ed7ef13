import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, plan_of, reference_of

SIZES = st.sampled_from([1, 2, 7, 16, 33])
SHAPES = st.builds("mb{}ic{}{}oc{}".format, SIZES, SIZES, st.sampled_from(["", "iw3", "ih2iw5", "id2"]), SIZES)


@given(SHAPES, st.sampled_from(["FWD_B", "FWD_I", "BWD_D", "BWD_W", "BWD_WB"]), st.sampled_from(["any", "abx", "axb"]))
def test_f32_problems_pass(shape, dir, tag):
    assert_passes(f"--ip --dir={dir} --stag={tag} {shape}")


@given(SHAPES, st.sampled_from(["u8:s8:s8", "s8:s8:f32", "bf16"]), st.sampled_from(["", "sum:0.5+tanh", "add:f32:2"]))
def test_types_and_post_ops_pass(shape, dt, post_ops):
    scales = "--attr-scales=src:common:0.3+wei:per_oc" * ("s8" in dt)
    assert_passes(f"--ip --dt={dt} {scales} --attr-post-ops={post_ops} {shape}", also=["SKIPPED"] * (dt == "bf16"))


@pytest.mark.parametrize("shape", ["mb700ic300oc310", "mb130ic130ih3oc1100"])
def test_problems_that_are_cut_into_blocks(shape):
    assert_passes(f"--ip --dir=FWD_B,BWD_D,BWD_W,BWD_WB {shape}")
    assert_passes(f"--ip --dt=u8:s8:f32 --attr-scales=wei:per_oc {shape}")


@pytest.mark.parametrize("dir", ["BWD_D", "BWD_WB"])
def test_gradients(dir):
    assert_gradients("--ip mb3ic4ih2iw3oc5", f"--ip --dir={dir} mb3ic4ih2iw3oc5")


def test_forward_matches_pytorch():
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of("--ip mb3ic4ih2iw3oc5"))
    src, wei, bia = (torch.tensor(inputs[name].copy()) for name in ("src", "wei", "bia"))
    np.testing.assert_array_equal(outputs["dst"], torch.nn.functional.linear(src.flatten(1), wei.flatten(1), bia))


@pytest.mark.parametrize(("options", "text"), [("", "ic4iw3oc5"), ("--dialect=0.18", "ic4ih3oc5")])
def test_a_width_alone_was_a_square_in_0_18(options, text):
    assert jobs(f"--ip {options} ic4iw3oc5")[0].problem.text() == text
