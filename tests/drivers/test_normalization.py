"""bnorm, lnorm and gnorm. Where the library lacks a feature, its reference is still held against PyTorch."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, library, plan_of, reference_of, result_of

from benchdnn_py.check.expected import Expected
from benchdnn_py.check.fill import generate
from benchdnn_py.core.errors import UsageError
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.reference.normalization import through_relu

DIRECTIONS = st.sampled_from(["FWD_D", "FWD_I", "BWD_D", "BWD_DW"])
SPATIAL = st.sampled_from(["iw7", "iw33", "ih4", "ih3iw6", "id2ih3iw5"])
PROBLEMS = ["--bnorm mb3ic5ih4", "--lnorm 3x4x20", "--gnorm g3ic12ih4"]


def flags(letters):
    return st.sets(st.sampled_from(letters)).map(lambda chosen: "".join(sorted(chosen)))


def with_options(problem, options):
    return problem.replace(" ", f" {options} ", 1)


@given(DIRECTIONS, st.sampled_from(["abx", "axb", "aBx8b", "aBx16b"]), flags("GCHR"), st.integers(1, 40), SPATIAL)
def test_random_batch_norms_pass(direction, tag, letters, channels, spatial):
    assert_passes(f"--bnorm --dir={direction} --tag={tag} --flags={letters} --inplace=0,1 mb3ic{channels}{spatial}")


@given(
    st.sampled_from(["--dir=FWD_D", "--dir=BWD_DW", "--dir=FWD_I --dt=u8:f32", "--dir=FWD_I --dt=f32:s8"]),
    st.sampled_from(["abx", "axb"]),
    st.sampled_from(["any", "undef", "abx", "axb"]),
    flags("GCH"),
    st.lists(st.integers(1, 5), min_size=1, max_size=4),
    st.integers(3, 70),
)
def test_random_layer_norms_pass(options, tag, stat_tag, letters, rows, channels):
    shape = "x".join(map(str, [*rows, channels]))
    assert_passes(f"--lnorm {options} --tag={tag} --stat_tag={stat_tag} --flags={letters} {shape}")


@given(DIRECTIONS, st.sampled_from(["abx", "axb"]), flags("GCH"), st.integers(1, 5), st.integers(1, 17), SPATIAL)
def test_random_group_norms_pass(direction, tag, letters, groups, channels, spatial):
    if library().version < (3, 3):
        pytest.skip("group normalization needs oneDNN 3.3")
    assert_passes(f"--gnorm --dir={direction} --tag={tag} --flags={letters} g{groups}ic{groups * channels}{spatial}")


@pytest.mark.parametrize("problem", ["--bnorm mb40ic3ih75", "--lnorm 3000x96", "--lnorm 2x100001", "--bnorm mb0ic3ih5"])
def test_long_and_empty_sums_pass(problem):
    assert_passes(with_options(problem, "--dir=FWD_D,BWD_DW --flags=CH"))


def test_a_long_sum_that_drops_one_term_is_out_of_bounds():
    plan = plan_of("--bnorm mb16ic1ih250")
    inputs = generate(plan)
    expected = Expected(plan, inputs)
    mean, variance = map(expected.block(expected.regions[0]).get, ("mean", "variance"))
    squares = np.square(inputs["src"] - mean.value)
    assert squares.max() / squares.size > variance.error


@pytest.mark.parametrize(
    "problem",
    [
        *(with_options(problem, f"--flags={letters}") for problem in PROBLEMS for letters in ("CH", "GCH")),
        "--bnorm --flags=CHR mb3ic5ih4",
        "--lnorm --flags=CM 6x5",
    ],
)
def test_gradients(problem):
    assert_gradients(problem, with_options(problem, "--dir=BWD_DW"), step=2**-10)


@pytest.mark.parametrize("direction", ["FWD_D", "BWD_DW"])
@pytest.mark.parametrize("problem", ["--bnorm ic6ih150", "--lnorm 5x40x500", "--gnorm g6ic18ih80"])
def test_blocks_add_up_to_the_whole(problem, direction):
    plan = plan_of(with_options(problem, f"--dir={direction} --flags=CH"))
    inputs, in_blocks = reference_of(plan)
    assert len(Expected(plan, inputs).regions) > 1
    for name, whole in reference_of(dataclasses.replace(plan, split=()))[1].items():
        np.testing.assert_allclose(in_blocks[name], whole, atol=1e-4 * np.abs(whole).max())


@pytest.mark.parametrize(
    ("line", "theirs"),
    [
        ("--bnorm --flags=CH mb3ic5ih4eps0.5", lambda f, x, w, b: f.batch_norm(x, None, None, w, b, True, eps=0.5)),
        ("--lnorm --flags=CH --eps=0.5 3x4x20", lambda f, x, w, b: f.layer_norm(x, [20], w, b, eps=0.5)),
        ("--lnorm --flags=CHM 3x4x20", lambda f, x, w, b: f.rms_norm(x, [20], w, eps=1 / 16) + b),
        ("--gnorm --flags=CH g3ic12ih4", lambda f, x, w, b: f.group_norm(x, 3, w, b, eps=1 / 16)),
    ],
)
def test_agrees_with_pytorch(line, theirs):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(line))
    leaves = {name: torch.tensor(inputs[name], requires_grad=True) for name in ("src", "scale", "shift")}
    dst = theirs(torch.nn.functional, *leaves.values())
    np.testing.assert_allclose(outputs["dst"], dst.detach().numpy(), atol=1e-5)
    inputs, gradients = reference_of(plan_of(with_options(line, "--dir=BWD_DW")), inputs | outputs)
    dst.backward(torch.tensor(inputs["diff_dst"]))
    for name, leaf in leaves.items():
        np.testing.assert_allclose(gradients[f"diff_{name}"], leaf.grad.numpy(), atol=1e-4)


def test_a_relu_at_zero_may_go_either_way():
    gradient = through_relu(np.float32([2, 3, 4]), Estimate([-1, 1e-9, 1], 1e-6))
    assert (gradient.value.tolist(), gradient.error.tolist()) == ([0, 3, 4], [0, 3, 0])


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("--gnorm g2ic4ih3", (3, 3)),
        ("--lnorm --ss_dt=bf16 --flags=C 4x8", (3, 4)),
        ("--lnorm --attr-post-ops=add:f32:per_oc 2x3x8", (3, 5)),
        ("--lnorm --flags=M 4x8", (3, 9)),
    ],
)
def test_a_newer_feature_names_its_first_version(line, first):
    assert (f"needs oneDNN {first[0]}.{first[1]}" in result_of(line).reason) == (library().version < first)


def test_strides():
    assert_passes("--bnorm --dir=FWD_D,BWD_DW --flags=CH --strides=64x16x2:64x16x2 ic4iw7")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--bnorm --fmt=nChw8c --dir=FWD_B --flags=SG ic8iw3", "--tag=aBcd8b --flags=GCH ic8ih3"),
        ("--bnorm --check-alg=alg_1 --flags=rs ic8iw3eps1e-5", "--flags=CHR ic8iw3eps1e-05"),
        ("--lnorm --allow-unimpl=true --tag=ntc --flags=S 2x3x4", "--tag=bac --flags=CH --inplace=true 2x3x4"),
        ("--gnorm --tag=axb g2_mb3_ic4_id5", "--tag=axb:axb mb3g2ic4id5"),
    ],
)
def test_other_spellings(old, new):
    (job,) = jobs(old)
    assert job.problem.text() == new
    assert jobs(job.repro)[0].problem == job.problem


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--bnorm --flags=M ic4", "not a flag"),
        ("--bnorm ic4eps-1", "eps cannot be negative"),
        ("--gnorm g3ic4", "g3 does not divide ic4"),
        ("--gnorm ic4", "g is missing"),
        ("--lnorm 8", "2 to 5 dimensions"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    with pytest.raises(UsageError, match=cause):
        plan_of(line)
