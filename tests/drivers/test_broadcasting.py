"""Binary, PReLU and reduction: the drivers whose problem is a pair of shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, library, plan_of, reference_of, result_of

from benchdnn_py.core.attr import BINARY_ALGS
from benchdnn_py.core.errors import UsageError

OPERATIONS = [alg for alg in BINARY_ALGS if alg != "select"]
REDUCTIONS = ["max", "min", "sum", "mul", "mean"]
NORMS = ["norm_lp_max", "norm_lp_sum", "norm_lp_power_p_max", "norm_lp_power_p_sum"]
TAGS = st.sampled_from(["abx", "axb"])


@st.composite
def shapes(draw):
    """The second is 1 along at least one axis."""
    full = draw(st.lists(st.integers(2, 19), min_size=2, max_size=4))
    ones = draw(st.sets(st.integers(0, len(full) - 1), min_size=1))
    part = [1 if axis in ones else size for axis, size in enumerate(full)]
    return "x".join(map(str, full)) + ":" + "x".join(map(str, part))


@given(st.sampled_from(OPERATIONS), st.sampled_from(["f32", "s8", "u8"]), TAGS, st.booleans(), shapes())
def test_random_binary_problems_pass(alg, dt, tag, inplace, pair):
    line = f"--binary --alg={alg} --sdt={dt} --ddt={dt} --stag={tag}:any --inplace={inplace} {pair}"
    assert_passes(line, also=["MISTRUSTED"] * (alg == "eq"))


@given(st.sampled_from(["FWD_D", "BWD_D"]), TAGS, shapes())
def test_random_prelu_problems_pass(dir, tag, pair):
    assert_passes(f"--prelu --dir={dir} --stag={tag}:any {pair}")


@given(
    st.sampled_from(REDUCTIONS + NORMS),
    st.sampled_from(["f32", "s8", "u8"]),
    st.sampled_from([1, 2, 3.5]),
    TAGS,
    shapes(),
)
def test_random_reductions_pass(alg, dt, p, tag, pair):
    dt = "f32" if alg in NORMS else dt
    assert_passes(f"--reduction --alg={alg} --sdt={dt} --ddt={dt} --p={p} --eps=0.5 --stag={tag} {pair}")


@pytest.mark.parametrize(
    "line",
    [
        "--binary --alg=div 3x1x40000:1x5x40000",
        "--prelu --dir=BWD_D 4x20x3000:1x20x1 4x20x3000:1x1x1",
        "--reduction --alg=sum,mean,max,mul 700x1000:700x1 700x1000:1x1000 700x1000:1x1",
    ],
)
def test_problems_of_several_blocks_pass(line):
    assert_passes(line)


@pytest.mark.parametrize("line", ["--binary 0x3:1x3", "--prelu --dir=FWD_D 0x3:1x3", "--reduction 0x3:0x1"])
def test_empty_tensors_pass(line):
    assert_passes(line)


@pytest.mark.parametrize("alg", ["max", "min", "mul"])
def test_long_reductions_differ_from_output_to_output(alg):
    assert len(np.unique(reference_of(plan_of(f"--reduction --alg={alg} 32x5000:32x1"))[1]["dst"])) > 8


@pytest.mark.parametrize("slopes", ["1x5x1", "1x1x1", "3x5x7"])
def test_prelu_gradients(slopes):
    assert_gradients(f"--prelu 3x5x7:{slopes}", f"--prelu --dir=BWD_D 3x5x7:{slopes}", step=2**-12)


def test_references_match_pytorch():
    torch = pytest.importorskip("torch")
    named = {"max": torch.maximum, "min": torch.minimum}
    expected = {
        f"--binary --alg={alg} 4x1x7:1x6x7": lambda src, src1, alg=alg: (named.get(alg) or getattr(torch, alg))(
            src, src1
        )
        for alg in OPERATIONS
    }
    expected |= {
        "--binary --alg=select 4x6x7:1x6": lambda src, src1, src2: torch.where(src2 != 0, src, src1),
        "--prelu 4x6x7:1x6": lambda src, wei: torch.prelu(src, wei.ravel()),
        "--reduction --alg=max 4x6x7:4x1x7": lambda src: src.amax(1, True),
        "--reduction --alg=min 4x6x7:4x1x7": lambda src: src.amin(1, True),
        "--reduction --alg=mul 4x6x7:4x1x7": lambda src: src.prod(1, True),
        "--reduction --alg=sum 4x6x7:1x6": lambda src: src.sum((0, 2), True),
        "--reduction --alg=mean 4x6x7:1x6": lambda src: src.mean((0, 2), True),
        "--reduction --alg=norm_lp_max --p=3 4x6:4": lambda src: torch.linalg.vector_norm(src, 3, 1, True),
        "--reduction --alg=norm_lp_power_p_sum --p=2 --eps=9 4x6:4": lambda src: src.square().sum(1, True) + 9,
    }
    for line, function in expected.items():
        inputs, outputs = reference_of(plan_of(line))
        values = function(**{name: torch.tensor(array) for name, array in inputs.items()})
        np.testing.assert_allclose(outputs["dst"], values.float(), rtol=1e-5, err_msg=line)


def test_select_names_its_first_release():
    assert library().version < (3, 7)
    assert "needs oneDNN 3.7" in result_of("--binary --alg=select 2x3:2x3").reason


def test_old_binary_defaults():
    (old,), (new,) = jobs("--binary --allow-unimpl=true 2x3:2"), jobs("--binary --stag=abx:abx --inplace=true 2x3:2x1")
    assert old.problem == new.problem


@pytest.mark.parametrize("options", ["--ddt=s8 2x3:2x3", "--dtag=ba 2x3:2x3", "1x3:2x3"])
def test_in_place_needs_like_tensors(options):
    result = result_of(f"--binary --inplace=true {options}")
    assert (result.status, result.reason[:8]) == ("SKIPPED", "in place")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--binary 2x3", "two shapes"),
        ("--binary 2x3:2x3x4", "more dimensions"),
        ("--binary 2x3:2x4", "must be equal"),
        ("--prelu 2x3:1x2", "must be 1 or"),
        ("--reduction 2x3:2x3", "nothing to reduce"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(line, cause):
    with pytest.raises(UsageError, match=cause):
        plan_of(line)
