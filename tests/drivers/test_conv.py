import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, plan_of, reference_of, result_of

OLD_ATTRIBUTES = "--attr=irmode=down;oscale=per_oc:2.25;post_ops='sum:1.5;relu'"
POST_OPS = ["", "sum:0.5", "relu:0.25", "sum+tanh+linear:2:1", "add:f32:per_oc+mul:s8", "prelu:per_oc", "gelu_erf"]


@st.composite
def shapes(draw):
    groups = draw(st.sampled_from([None, 1, 2, 5]))
    ic, oc = (draw(st.sampled_from([1, 1, 3, 8, 17])) * (groups or 1) for _ in "io")
    text = f"{f'g{groups}' if groups else ''}mb{draw(st.integers(1, 3))}ic{ic}oc{oc}"
    for letter in "dhw"[draw(st.integers(0, 2)) :]:
        kernel, stride, dilation = draw(st.integers(1, 3)), draw(st.integers(1, 3)), draw(st.integers(0, 1))
        pad = draw(st.integers(0, kernel - 1))  # a stride that leaves input over makes the far padding negative
        size = (kernel - 1) * (dilation + 1) + 3 + draw(st.integers(0, 6))
        text += "".join(
            f"{key}{letter}{n}" for key, n in zip("ikspd", (size, kernel, stride, pad, dilation), strict=True)
        )
    return text


@given(
    shapes(), st.sampled_from(["FWD_B", "FWD_I", "BWD_D", "BWD_WB"]), st.sampled_from(["any", "abx", "axb", "aBx8b"])
)
def test_f32_problems_pass(shape, dir, tag):
    assert_passes(f"--conv --dir={dir} --stag={tag} --dtag={tag} {shape}")


@given(shapes(), st.sampled_from(["f32", "u8:s8:u8", "s8:s8:f32", "u8:s8:s32", "bf16"]), st.sampled_from(POST_OPS))
def test_types_and_post_ops_pass(shape, dt, post_ops):
    quantization = "--attr-scales=src:common:0.3+wei:per_oc+dst:common:1.7 --attr-zero-points=src:common:2+dst:common:1"
    line = f"--conv --dt={dt} {quantization * ('s8' in dt)} --attr-post-ops={post_ops} {shape}"
    assert_passes(line, also=["SKIPPED"] * (dt == "bf16"))


@pytest.mark.parametrize("dir", ["FWD_B", "BWD_D", "BWD_WB"])
@pytest.mark.parametrize("shape", ["mb3ic32ih70oc40kh3ph1", "g48mb2ic48ih99oc48kh3sh2ph1", "mb1ic8id30oc24kd3dd1"])
def test_problems_that_are_cut_into_blocks(dir, shape):
    assert_passes(f"--conv --dir={dir} {shape}")


@pytest.mark.parametrize("shape", ["ic3ih7oc4kh3sh2ph1", "g2ic4iw9oc6kw2dw1pw-1", "g3ic3id4oc3kd2pd1"])
@pytest.mark.parametrize("dir", ["BWD_D", "BWD_WB"])
def test_gradients(shape, dir):
    assert_gradients(f"--conv {shape}", f"--conv --dir={dir} {shape}")


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        ("ic3iw9oc4kw3sw2pw1", {"stride": 2, "padding": 1}),
        ("g2ic4ih9oc6kh3dh1ph2", {"groups": 2, "dilation": 2, "padding": 2}),
        ("g3ic3id5oc3kd2", {"groups": 3}),
    ],
)
def test_forward_matches_pytorch(shape, keywords):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--conv {shape}"))
    src, wei, bia = (torch.tensor(inputs[name].copy()) for name in ("src", "wei", "bia"))
    convolve = getattr(torch.nn.functional, f"conv{src.ndim - 2}d")
    np.testing.assert_array_equal(outputs["dst"], convolve(src, wei.flatten(0, wei.ndim - src.ndim), bia, **keywords))


@pytest.mark.parametrize("cfg", ["u8s8u8s32", "s8s8s8s32", "u8s8s32s32", "u8s8f32s32", "f32"])
def test_the_attributes_of_0_18_pass(cfg):
    assert_passes(f"--conv --cfg={cfg} {OLD_ATTRIBUTES} ic32ih9oc48kh3ph1")


def test_output_scale_multiplies_the_bias_too():
    given = {"src": [3], "wei": [4], "bia": [10]}
    shape = "mb1ic1iw1oc1kw1"
    assert reference_of(plan_of(f"--conv --attr-oscale=common:2 {shape}"), given)[1]["dst"] == 44
    assert reference_of(plan_of(f"--conv --attr-scales=wei:common:2 {shape}"), given)[1]["dst"] == 34


def test_rounding_down_differs_from_rounding_to_nearest(monkeypatch):
    monkeypatch.setattr("benchdnn_py.dnnl.lowering._grid", lambda plan: 1.0)  # a shift of nothing
    assert result_of(f"--conv --cfg=u8s8u8s32 {OLD_ATTRIBUTES} ic32ih9oc48kh3").status == "FAILED"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--cfg=s16s16s32s32", "removed in oneDNN 1.0"),
        ("--cfg=u8s8u8s32 --attr=irmode=down;post_ops='tanh'", "rounds only to nearest"),
        ("--dt=f32:f32:u8", "no CPU kernel"),
        ("--attr-deterministic=true", "needs oneDNN 3.4"),
        ("--dt=f8_e4m3", "needs oneDNN 3.4"),
        ("--skip-impl=:", "--skip-impl leaves no kernel"),
    ],
)
def test_a_skip_says_why(options, reason):
    result = result_of(f"--conv {options} ic8ih5oc8kh3")
    assert result.status == "SKIPPED"
    assert reason in result.reason
