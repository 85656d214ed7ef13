import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_passes, jobs, library, plan_of, result_of

from benchdnn_py.check.verdict import check
from benchdnn_py.core.attr import ELTWISE_ALGS
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.reference import eltwise
from benchdnn_py.reference.estimate import Estimate

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FUNCTIONS = [(alg, 0.3, 1.7) for alg in ELTWISE_ALGS]
FUNCTIONS += [("soft_relu", -2.0, 0.0), *(("pow", 2.0, beta) for beta in (-1.0, 0.5, 3.0))]
DIFFERENTIABLE = [each for each in FUNCTIONS if each[0] != "round"]
POINTS = np.linspace(-6, 6, 97, dtype=np.float32) + np.float32(0.031)  # clear of every kink


def forward(alg, x, alpha, beta):
    return eltwise.forward(alg, Estimate(x), alpha, beta).value


@given(
    st.sampled_from(FUNCTIONS),
    st.sampled_from(["FWD_D", "FWD_I", "BWD_D"]),
    st.sampled_from(["f32", "bf16"]),
    st.sampled_from(["abx", "axb", "aBx8b", "aBx16b"]),
    st.booleans(),
    st.lists(st.integers(3, 19), min_size=2, max_size=4),
)
def test_random_problems_pass(function, dir, dt, tag, inplace, dims):
    alg, alpha, beta = function
    line = f"--dir={dir} --dt={dt} --tag={tag} --alg={alg} --alpha={alpha} --beta={beta} --inplace={inplace}"
    assert_passes(f"--eltwise {line} {'x'.join(map(str, dims))}", also=["SKIPPED"] * (dt == "bf16" or alg == "round"))


@pytest.mark.parametrize("dir", ["FWD_D", "BWD_D"])
@pytest.mark.parametrize(("alg", "alpha", "beta"), [each for each in DIFFERENTIABLE if "_dst" not in each[0]])
def test_bounds_hold_for_the_kernels_over_the_whole_range(dir, alg, alpha, beta):
    random = np.random.default_rng(0)
    wide = random.choice([-1, 1], 4000) * 2 ** random.uniform(-30, 20, 4000)
    x = np.concatenate([wide, *(random.uniform(-limit, limit, 4000) for limit in (2, 10, 100))])
    plan = plan_of(f"--eltwise --dir={dir} --alg={alg} --alpha={alpha} --beta={beta} {x.size}")
    result = check(plan, Execution(Primitive(Descriptor(library(), plan))), {"src": x})
    assert result.status == "PASSED", result.details


@pytest.mark.parametrize(("alg", "alpha", "beta"), FUNCTIONS)
def test_bounds_are_narrow(alg, alpha, beta):
    result = eltwise.forward(alg, Estimate(POINTS), alpha, beta)
    assert not (result.error > 4e-5 * np.maximum(np.abs(result.value), 1)).any()


@pytest.mark.parametrize(("alg", "alpha", "beta"), FUNCTIONS)
def test_functions_pass_as_post_ops(alg, alpha, beta):
    assert_passes(f"--conv --attr-post-ops=linear:0.3:0.7+{alg}:{alpha}:{beta}+linear:1.1 ic16ih5oc16kh3")


@pytest.mark.parametrize(("alg", "alpha", "beta"), DIFFERENTIABLE)
def test_backward_matches_finite_differences(alg, alpha, beta):
    step, x = 2**-9, POINTS[np.abs(POINTS) > 0.1]
    numeric = (forward(alg, x + step, alpha, beta) - forward(alg, x - step, alpha, beta)) / (2 * step)
    data = forward(alg, x, alpha, beta) if alg.endswith("_dst") else x
    found = eltwise.backward(alg, data, np.full_like(x, -2), alpha, beta).value
    is_defined = np.isfinite(numeric)
    assert is_defined.sum() > 40
    np.testing.assert_allclose(found[is_defined], -2 * numeric[is_defined], rtol=2e-3, atol=2e-3)


def test_forward_matches_pytorch():
    torch = pytest.importorskip("torch")
    x, functional = torch.tensor(POINTS), torch.nn.functional
    expected = {
        **{(alg, 0.0, 0.0): getattr(x, alg)() for alg in ("abs", "exp", "log", "round", "sqrt", "square", "tanh")},
        ("clip", -1.0, 2.0): x.clamp(-1, 2),
        ("elu", 0.3, 0.0): functional.elu(x, 0.3),
        ("gelu_erf", 0.0, 0.0): functional.gelu(x),
        ("gelu_tanh", 0.0, 0.0): functional.gelu(x, approximate="tanh"),
        ("hardsigmoid", 1 / 6, 0.5): functional.hardsigmoid(x),
        ("hardswish", 1 / 6, 0.5): functional.hardswish(x),
        ("linear", 2.0, 3.0): 2 * x + 3,
        ("logistic", 0.0, 0.0): x.sigmoid(),
        ("mish", 0.0, 0.0): functional.mish(x),
        **{("pow", 2.0, beta): 2 * x**beta for beta in (-3.0, -0.5, 1.5, 3.0, 4.0)},
        ("relu", 0.1, 0.0): functional.leaky_relu(x, 0.1),
        ("soft_relu", 2.0, 0.0): functional.softplus(x, 2),
        ("soft_relu", -1.0, 0.0): functional.logsigmoid(x),
        ("swish", 1.0, 0.0): functional.silu(x),
    }
    for (alg, alpha, beta), values in expected.items():
        np.testing.assert_allclose(forward(alg, POINTS, alpha, beta), values, rtol=1e-5, atol=2e-6, err_msg=alg)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--alg=brelu --alpha=6", "--alg=clip --beta=6"),
        ("--alg=SRELU", "--alg=soft_relu --alpha=1"),
        ("--alg=soft_relu_v2 --alpha=-2", "--alg=soft_relu --alpha=-2"),
        ("--alg=logsigmoid", "--alg=soft_relu --alpha=-1"),
        ("--alg=gelu", "--alg=gelu_tanh"),
        ("--alg=hardswish", f"--alg=hardswish --alpha={1 / 6} --beta=0.5"),
        ("--alg=eltwise_relu_use_dst_for_bwd", "--alg=relu_dst"),
        ("--dialect=2.2 --alg=tanh", "--alg=tanh --alpha=0,0.25,-0.25 --beta=0,0.25,-0.25"),
        ("--allow-unimpl=true --alg=elu_dst", "--alg=elu_dst --alpha=0,0.25 --inplace=true"),
    ],
)
def test_old_spellings(old, new):
    assert [job.problem for job in jobs(f"--eltwise {old} 2x3")] == [
        job.problem for job in jobs(f"--eltwise {new} 2x3")
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--alg=clip --alpha=1", "beta >= alpha"),
        ("--alg=elu_dst --alpha=-1", "alpha >= 0"),
        ("--alg=round --dir=BWD_D", "forward"),
    ],
)
def test_meaningless_parameters_are_skipped(options, cause):
    result = result_of(f"--eltwise {options} 2x3")
    assert result.status == "SKIPPED"
    assert cause in result.reason


@pytest.mark.parametrize("options", ["--alg=linear", "--dt=u8 --alg=linear --alpha=1 --beta=1e9", "--dt=s8,s32,u8"])
def test_integers_and_flat_functions_pass(options):
    assert_passes(f"--eltwise {options} --mb=5 2x30")
