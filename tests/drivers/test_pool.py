import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, library, plan_of, reference_of, result_of

from benchdnn_py.check.verdict import check
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive

ALGS = ["max", "avg_p", "avg_np"]


@st.composite
def shapes(draw):
    text = f"mb{draw(st.integers(1, 3))}ic{draw(st.integers(1, 35))}"
    for letter in draw(st.sampled_from(["w", "hw", "dhw"])):
        kernel, dilation = draw(st.integers(1, 4)), draw(st.integers(0, 1))
        size = draw(st.integers(0, 6)) + kernel * (dilation + 1)
        stride, pad = draw(st.integers(1, 3)), draw(st.integers(0, kernel - 1))
        text += f"i{letter}{size}k{letter}{kernel}s{letter}{stride}p{letter}{pad}d{letter}{dilation}"
    return text


@given(
    st.sampled_from(
        ["--dir=FWD_D", "--dir=BWD_D", "--dir=FWD_I --dt=s8", "--dir=FWD_I --attr-post-ops=add:f32:per_oc"]
    ),
    st.sampled_from(["abx", "axb", "aBx8b", "aBx16b"]),
    st.sampled_from(ALGS),
    shapes(),
)
def test_random_problems_pass(options, tag, alg, shape):
    assert_passes(f"--pool {options} --tag={tag} --alg={alg} {shape}")


@pytest.mark.parametrize("shape", ["ic3iw40kw36sw2pw3", "ic3ih39kh18dh1sh5ph2", "mb0ic3ih5kh2"])
def test_wide_windows_and_an_empty_minibatch(shape):
    assert_passes(f"--pool --dir=FWD_D,BWD_D --alg=max,avg_p,avg_np {shape}")


@pytest.mark.parametrize("alg", ALGS)
@pytest.mark.parametrize("direction", ["FWD_D", "BWD_D"])
@pytest.mark.parametrize("shape", ["ic3ih11kh3sh2ph1", "ic2ih9iw13kh2kw3sh4sw1dw1pw2"])
def test_blocks_add_up_to_the_whole(alg, direction, shape):
    plan = plan_of(f"--pool --dir={direction} --alg={alg} --tag=axb {shape}")
    np.testing.assert_equal(reference_of(dataclasses.replace(plan, block_size=7))[1], reference_of(plan)[1])


@pytest.mark.parametrize("alg", ALGS)
def test_gradient(alg):
    options = f"--alg={alg} ic3ih7kh3sh2ph1"
    assert_gradients(f"--pool {options}", f"--pool --dir=BWD_D {options}", step=2**-11)


@pytest.mark.parametrize("alg", ALGS)
def test_agrees_with_pytorch(alg):
    functional = pytest.importorskip("torch.nn.functional")
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--pool --alg={alg} ic5ih9iw8kh3kw2sh2sw1ph1pw1"))
    arguments = torch.tensor(inputs["src"]), (3, 2), (2, 1), (1, 1)
    if alg == "max":
        expected = functional.max_pool2d(*arguments)
    else:
        expected = functional.avg_pool2d(*arguments, count_include_pad=alg == "avg_p")
    np.testing.assert_allclose(outputs["dst"], expected.numpy(), atol=1e-6)


@pytest.mark.parametrize("alg", ALGS)
@pytest.mark.parametrize("direction", ["FWD_D", "BWD_D"])
def test_arbitrary_data_passes(alg, direction):
    plan = plan_of(f"--pool --dir={direction} --alg={alg} --tag=axb ic16ih9kh3ph1")
    src, diff_dst = np.random.default_rng(0).normal(size=(2, 2, 16, 9, 9))
    execution = Execution(Primitive(Descriptor(library(), plan)))
    assert check(plan, execution, {"src": src, "diff_dst": diff_dst}).status == "PASSED"


def test_the_first_of_equal_maxima_takes_the_gradient():
    given = {"src": [[0, 1], [1, 1]], "diff_dst": [3]}
    outputs = reference_of(plan_of("--pool --dir=BWD_D mb1ic1ih2kh2"), given)[1]
    assert outputs["diff_src"].ravel().tolist() == [0, 3, 0, 0]


@pytest.mark.parametrize(
    ("line", "reason"), [("--alg=avg_np ic4iw9kw2pw2", "padding"), ("--dir=BWD_D --dt=s8 ic4iw9kw2", "no backward")]
)
def test_skips_say_why(line, reason):
    result = result_of(f"--pool {line}")
    assert result.status == "SKIPPED"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--cfg=s8u8 --alg=AVG_NP ic4ih5kh2", "--dt=s8:u8 --alg=avg_np ic4ih5oh4kh2ph0"),
        ("--alg=pooling_avg_include_padding ic8ih3oh3kh3ph1dh2dw2", "--alg=avg_p ic8ih3oh3kh3ph1dh2"),
    ],
)
def test_other_spellings(old, new):
    assert jobs(f"--pool {old}")[0].problem.text() == new
