import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, plan_of, reference_of, result_of


@st.composite
def shapes(draw):
    groups = draw(st.sampled_from([None, 2, 5]))
    ic, oc = (draw(st.sampled_from([1, 3, 8, 17])) * (groups or 1) for _ in "io")
    text = f"{f'g{groups}' if groups else ''}mb{draw(st.integers(1, 3))}ic{ic}oc{oc}"
    for letter in "dhw"[draw(st.integers(0, 2)) :]:
        kernel, stride, dilation = draw(st.integers(1, 3)), draw(st.integers(1, 2)), draw(st.integers(0, 1))
        numbers = draw(st.integers(3, 6)), kernel, stride, draw(st.integers(0, kernel // 2)), dilation
        text += "".join(f"{key}{letter}{number}" for key, number in zip("ikspd", numbers, strict=True))
    return text


@given(shapes(), st.sampled_from(["FWD_B", "FWD_I", "BWD_D", "BWD_WB"]), st.sampled_from(["any", "abx", "axb"]))
def test_f32_problems_pass(shape, dir, tag):
    assert_passes(f"--deconv --dir={dir} --stag={tag} --dtag={tag} {shape}")


@given(shapes(), st.sampled_from(["u8:s8:u8", "s8:s8:f32"]), st.sampled_from(["", "sum:0.5+relu", "add:f32:per_oc"]))
def test_int8_problems_pass(shape, dt, post_ops):
    assert_passes(f"--deconv --dt={dt} --attr-scales=src:common:0.3+wei:per_oc --attr-post-ops={post_ops} {shape}")


@pytest.mark.parametrize("shape", ["mb2ic32ih70oc40kh4sh2ph1", "g48mb2ic48ih60oc48kh3sh2"])
def test_problems_that_are_cut_into_blocks(shape):
    assert_passes(f"--deconv --dir=FWD_D,BWD_D,BWD_WB {shape}")


@pytest.mark.parametrize("shape", ["ic3ih4oc4kh3sh2ph1", "g2ic4iw9oc6kw2dw1", "g3ic3id3oc3kd2sd2"])
@pytest.mark.parametrize("dir", ["BWD_D", "BWD_WB"])
def test_gradients(shape, dir):
    assert_gradients(f"--deconv {shape}", f"--deconv --dir={dir} {shape}")


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        ("ic3iw5oc4ow10kw3sw2pw1", {"stride": 2, "padding": 1, "output_padding": 1}),
        ("g2ic4ih5oc6kh3dh1ph2", {"groups": 2, "dilation": 2, "padding": 2}),
    ],
)
def test_forward_matches_pytorch(shape, keywords):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--deconv {shape}"))
    src, wei, bia = (torch.tensor(inputs[name].copy()) for name in ("src", "wei", "bia"))
    wei = (wei if wei.ndim > src.ndim else wei[None]).transpose(1, 2).flatten(0, 1)
    transposed = getattr(torch.nn.functional, f"conv_transpose{src.ndim - 2}d")
    np.testing.assert_array_equal(outputs["dst"], transposed(src, wei, bia, **keywords))


@pytest.mark.parametrize(("options", "width"), [("", 5), ("--dialect=1.6", 9)])
def test_padding_widened_the_output_until_1_7(options, width):
    assert jobs(f"--deconv {options} ic1iw5oc1kw3pw1")[0].problem.shape.dst_dims[-1] == width


@pytest.mark.parametrize("line", ["--conv ic1oc1ih6oh2kh1sh3", "--deconv ic1oc1ih2oh6kh1sh3"])
def test_negative_near_padding_is_a_skip(line):
    result = result_of(line)
    assert (result.status, result.reason) == ("SKIPPED", "oneDNN takes negative padding only on the far side")


def test_convolution_with_strides_in_memory():
    assert_passes("--conv --dir=FWD_B,BWD_D --strides=3200x1x160x16::12800x1x640x64 mb2ic16ih10oc32kh3ph1")
