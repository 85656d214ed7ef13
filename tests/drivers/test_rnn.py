import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, library, plan_of, reference_of, result_of

from benchdnn_py.check.fill import generate
from benchdnn_py.check.verdict import check
from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.plan import Block
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive

DIRECTIONS = ("left2right", "right2left", "concat", "sum")


@st.composite
def problems(draw):
    """They leave out what oneDNN gets wrong: s8 data, a GRU's bf16 bias, and backward from an ntc source to tnc."""

    def pick(*values):
        return draw(st.sampled_from(values))

    alg = pick("VANILLA_LSTM", "VANILLA_RNN", "VANILLA_GRU", "LBR_GRU", "VANILLA_AUGRU", "LBR_AUGRU")
    cfgs = ["f32", "bf16f32"] + ["bf16"] * (alg not in ("VANILLA_GRU", "VANILLA_AUGRU"))
    cfg = pick(
        *cfgs, *["u8u8u8u8", "u8u8u8f32", "f32u8f32u8", "f32u8f32f32"] * (alg in ("VANILLA_LSTM", "VANILLA_GRU"))
    )
    channels = st.integers(1, 70)
    layers, steps, dic = 1 if "AUGRU" in alg else draw(st.integers(1, 3)), draw(st.integers(1, 5)), draw(channels)
    projects = alg == "VANILLA_LSTM" and "bf16" not in cfg and draw(st.booleans())
    options = {
        **{"alg": alg, "cfg": cfg, "with-projection": projects, "skip-nonlinear": pick(False, False, True)},
        **{"direction": "left2right" if "AUGRU" in alg else pick(*DIRECTIONS)},
        **{"activation": pick("RELU", "TANH", "LOGISTIC")},
    }
    if "u8" in cfg:
        options |= {"scaling": pick("common", "per_oc"), "scaling-proj": pick("common", "per_oc")}
    else:
        options |= {"prop": pick(*["BWD_DW"] * ("AUGRU" not in alg), "FWD_I", "FWD_D"), "flags": pick("", "O")}
        options |= {"trivial-strides": pick(True, False), "tag": pick("any", "tnc:any:ntc", "ntc:any:ntc")}
        options["with-peephole"] = alg == "VANILLA_LSTM" and draw(st.booleans())
    sic, slc = dic if steps > 1 or "GRU" in alg else draw(channels), dic if layers > 1 else draw(channels)
    shape = (
        f"l{layers}t{steps}mb{draw(st.integers(1, 9))}sic{sic}slc{slc}dhc{draw(channels) if projects else dic}dic{dic}"
    )
    return " ".join(["--rnn", *(f"--{name}={value}" for name, value in options.items()), shape])


@given(problems())
def test_random_problems_pass(line):
    assert_passes(line, also=("SKIPPED",) if "bf16" in line else ())


@pytest.mark.parametrize(
    "line",
    [
        "--activation=TANH --direction=sum l2t3sic5",
        "--activation=LOGISTIC --direction=right2left t3sic5slc7",
        "--activation=RELU l2t2sic5",
        "--alg=VANILLA_LSTM --direction=concat l2t3sic5",
        "--alg=VANILLA_LSTM --with-peephole=true --with-projection=true l2t3sic5dhc7dic5",
        "--alg=VANILLA_GRU --direction=concat l2t3sic5",
        "--alg=LBR_GRU l2t3sic5",
        "--alg=VANILLA_AUGRU t3sic5",
        "--alg=LBR_AUGRU t3sic5",
    ],
)
def test_backward_is_the_derivative(line):
    assert_gradients(f"--rnn {line}", f"--rnn --prop=BWD_DW --flags=O {line}", step=2**-10)


@pytest.mark.parametrize("alg", ["VANILLA_AUGRU", "LBR_AUGRU"])
def test_the_librarys_augru_gradient_ignores_the_attention_and_fails(alg):
    line = f"--rnn --alg={alg} --prop=BWD_DW t3sic5"
    assert result_of(line).status == "FAILED"
    plan = plan_of(line)
    inattentive = check(plan, Execution(Primitive(Descriptor(library(), plan))), {"attention": np.zeros((3, 2, 1))})
    assert inattentive.reason == "wrong values in diff_attention"


@pytest.mark.parametrize(
    ("line", "module", "keywords", "gates"),
    [
        ("--activation=TANH l3t4mb3sic6", "RNN", {"num_layers": 3}, [0]),
        ("--alg=VANILLA_LSTM --direction=concat t4mb3sic6slc9", "LSTM", {"bidirectional": True}, [0, 1, 2, 3]),
        ("--alg=VANILLA_LSTM --with-projection=true t4mb3sic6dhc8dic6", "LSTM", {"proj_size": 6}, [0, 1, 2, 3]),
        ("--alg=LBR_GRU l2t4mb3sic6", "GRU", {"num_layers": 2}, [1, 0, 2]),
    ],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_forward_agrees_with_pytorch(line, module, keywords, gates):
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of(f"--rnn {line}"))
    given = {name: torch.tensor(np.array(values, float)) for name, values in inputs.items()}
    layers, directions, slc, _, dhc = inputs["wei_layer"].shape
    network = getattr(torch.nn, module)(slc, dhc, dtype=torch.float64, **keywords)
    for level, side in np.ndindex(layers, directions):
        ours = {name: values[level, side] for name, values in given.items() if name.startswith(("wei", "bia"))}
        recurrent_bias = torch.zeros(len(gates), dhc)
        if module == "GRU":
            recurrent_bias[2] = ours["bia"][3]
        theirs = {
            "weight_ih": ours["wei_layer"][:, gates].flatten(1).T,
            "weight_hh": ours["wei_iter"][:, gates].flatten(1).T,
            **{"bias_ih": ours["bia"][gates].flatten(), "bias_hh": recurrent_bias.flatten()},
            **({"weight_hr": ours["wei_projection"].T} if "proj_size" in keywords else {}),
        }
        for name, values in theirs.items():
            getattr(network, f"{name}_l{level}{'_reverse' * side}").data.copy_(values)
    first = [given[name].flatten(0, 1) for name in ("src_iter", "src_iter_c") if name in given]
    sequence, last = network(given["src_layer"], tuple(first) if module == "LSTM" else first[0])
    for values, expected in zip(outputs.values(), (sequence, *(last if module == "LSTM" else [last])), strict=True):
        np.testing.assert_allclose(values, expected.detach().reshape(values.shape), atol=1e-6)


@pytest.mark.parametrize(
    "line",
    [
        "--activation=RELU",
        "--alg=VANILLA_GRU --cfg=bf16f32",
        "--alg=VANILLA_LSTM --cfg=f32u8f32f32 --with-projection=true",
        "--prop=BWD_DW --flags=O --alg=LBR_GRU",
        "--prop=BWD_DW --flags=O --alg=VANILLA_LSTM --cfg=bf16f32",
    ],
)
def test_bounds_stay_below_two_percent_in_a_deep_and_long_network(line):
    plan = plan_of(f"--rnn {line} l6t50mb3sic24")
    for name, expected in plan.reference(Block(generate(plan))).items():
        size = np.abs(expected.value)
        is_sharp = (np.maximum(expected.error, expected.least_error) < 0.02 * size)[size > 0.1 * size.max()]
        assert is_sharp.mean() > (0.97 if "cfg" in line else 0.9999), name


@pytest.mark.parametrize(
    "line",
    [
        "--alg=LBR_GRU l3t20mb5sic37",
        "--alg=VANILLA_LSTM --with-peephole=true --prop=BWD_DW l3t20mb5sic37",
        "--alg=VANILLA_GRU --prop=BWD_DW t3mb3sic520slc400",  # large enough for sparse and for threaded products
    ],
)
def test_the_derived_bound_alone_covers_the_library(line):
    plan = plan_of(f"--rnn --direction=sum {line}")
    reference = plan.reference

    def without_shortcut(block):
        found = reference(block)
        for expected in found.values():
            expected.least_error *= 0
        return found

    plan.reference = without_shortcut
    assert check(plan, Execution(Primitive(Descriptor(library(), plan)))).status == "PASSED"


@pytest.mark.parametrize("problem", ["sic17slc50", "sic768", "sic700slc1024", "--alg=VANILLA_LSTM sic384slc1000"])
def test_every_input_channel_meets_a_weight_and_layers_differ(problem):
    weights = generate(plan_of(f"--rnn --direction=sum {problem}"))["wei_layer"][0]
    assert weights.any(axis=(2, 3)).all()
    assert np.count_nonzero(weights, axis=1).max() == 3
    assert (weights[0] != weights[1]).any()


def test_no_two_columns_of_overlapping_weights_are_alike():
    weights = generate(plan_of("--rnn --alg=VANILLA_LSTM sic384"))["wei_iter"].reshape(384, -1)
    assert not weights.flags.c_contiguous
    assert np.unique(weights, axis=1).shape == weights.shape


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--prop=FWD_D sic8slc4dic6dlc6", "--trivial-strides=false sic8slc4dhc6"),
        ("--dialect=0.18 --scaling=none sic8dic6", "--trivial-strides=false sic8dhc6"),
        ("--allow-unimpl=true --prop=FWD_D --cfg=bf16 sic8", "--cfg=bf16f32 --trivial-strides=false sic8"),
        ("--dialect=1.4 sic8dic6", "--trivial-strides=false sic8dhc8dic6"),
        ("--dialect=3.2 --prop=FWD_D --cfg=bf16 sic8", "--prop=FWD_D --cfg=bf16 --trivial-strides=false sic8"),
        ("--l=3 --t=4 --mb=5 l2sic8", "l3t4mb5sic8"),
    ],
)
def test_other_spellings(old, new):
    (job,), (expected,) = jobs(f"--rnn {old}"), jobs(f"--rnn {new}")
    assert job.problem == expected.problem == jobs(job.repro)[0].problem


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("l2sic8slc9", "slc must equal dic"),
        ("t2sic8dhc9", "sic must equal dic"),
        ("--with-peephole=true sic8", "only an LSTM"),
        ("--alg=LBR_AUGRU --direction=sum sic8", "left to right"),
        ("--cfg=u8u8u8u8 sic8", "int8 only for inference"),
        ("--cfg=bf16 --alg=VANILLA_LSTM --with-projection=true sic8", "unsupported in bf16"),
        ("--attr-post-ops=relu sic8", "no scales, zero points or post-ops"),
    ],
)
def test_skips_say_why(line, reason):
    result = result_of(f"--rnn {line}")
    assert result.status == "SKIPPED"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("l2t3", "sic is missing"),
        ("t0sic8", "t is missing or 0"),
        ("--tag=tnc sic8", "the tensor has 5"),
        ("--tag=aBc8b:any:abc --trivial-strides=false sic8", "no blocks"),
        ("--cfg=u8u8u8u8 --alg=VANILLA_LSTM --scaling=per_oc sic99999999", "more than the limit"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    with pytest.raises(UsageError, match=cause):
        jobs(f"--rnn {line}")
