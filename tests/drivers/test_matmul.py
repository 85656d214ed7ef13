import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_passes, jobs, plan_of, reference_of, result_of

from benchdnn_py.core.errors import UsageError
from benchdnn_py.reference import philox, sparse

POST_OPS = ["", "sum:0.5", "relu:0.25", "sum+tanh+linear:2:1", "add:f32:per_oc+mul:s8", "gelu_erf"]


def texts(line):
    return [job.problem.text() for job in jobs(f"--matmul {line}")]


@st.composite
def shapes(draw):
    m, n, k = (draw(st.sampled_from([1, 2, 7, 16, 33, 70])) for _ in "mnk")
    batches = draw(st.lists(st.sampled_from([(1, 1), (3, 3), (1, 2), (2, 1)]), max_size=2))
    src, wei = ("".join(f"{pair[side]}x" for pair in batches) for side in (0, 1))
    return f"{src}{m}x{k}:{wei}{k}x{n}"


@given(shapes(), st.booleans(), st.sampled_from(["undef", "f32"]), st.integers(0, 15), st.booleans())
def test_layouts_biases_and_runtime_dimensions_pass(shape, transposed, bias, mask, at_runtime):
    plain = "abcd"[: shape.count("x") // 2 + 1]
    wtag = plain[:-2] + plain[:-3:-1] if transposed else plain
    runtime = f"--runtime_dims_masks={at_runtime << len(plain) - 2}"
    assert_passes(f"--matmul --stag=abx --wtag={wtag} --dtag=abx --bia-dt={bias} --bia_mask={mask} {runtime} {shape}")


@given(shapes(), st.sampled_from(["f32", "u8:s8:s8", "s8:s8:f32", "u8:s8:s32", "bf16"]), st.sampled_from(POST_OPS))
def test_types_and_post_ops_pass(shape, dt, post_ops):
    quantization = "--attr-scales=src:common:0.3+wei:per_oc+dst:common:1.7 --attr-zero-points=src:common:2+wei:common:1"
    line = f"--matmul --dt={dt} {quantization * ('s8' in dt)} --attr-post-ops={post_ops} {shape}"
    assert_passes(line, also=["SKIPPED"] * (dt == "bf16"))


@pytest.mark.parametrize("shape", ["900x40:40x300", "3x1100:1100x2100", "5x70x30:1x30x900", "6x1x150x20:1x3x20x160"])
def test_problems_that_are_cut_into_blocks(shape):
    last = 2 ** (shape.count("x") // 2)
    assert_passes(f"--matmul --dt=f32,u8:s8:f32 --attr-scales=wei:per_oc --bia-dt=f32 --bia_mask={last} {shape}")


def test_a_single_weight_gives_a_telling_result():
    assert_passes("--matmul --dt=u8:s8:u8 100x1:1x1")


@pytest.mark.parametrize("encoding", ["csr::", ":csr+0.5:", "csr+0::", ":csr+1:"])
def test_sparse_problems_pass(encoding):
    assert_passes(f"--matmul --encoding={encoding} --dtag=ab 3x90:90x5")


@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 1))
def test_a_sparse_pattern_holds_each_value_once(rows, columns, density):
    values = np.arange(1, max(1, int(rows * columns * density)) + 1, dtype=np.float32)
    dense = sparse.matrix(values, (rows, columns)).toarray()
    np.testing.assert_array_equal(dense[dense != 0], values)


def test_reference_matches_pytorch():
    torch = pytest.importorskip("torch")
    inputs, outputs = reference_of(plan_of("--matmul --bia-dt=f32 --bia_mask=10 2x3x5x7:1x3x7x4"))
    src, wei, bia = (torch.tensor(inputs[name].copy()) for name in ("src", "wei", "bia"))
    np.testing.assert_array_equal(outputs["dst"], src @ wei + bia)


@pytest.mark.parametrize("sdt", ["s8", "u8"])
@pytest.mark.parametrize(("rows", "columns"), [(32, 1), (1, 24)])
def test_grouped_quantization_follows_its_definition(sdt, rows, columns):
    m, k, n, groups = 3, 1024, 1200, f"{rows}x{columns}"
    attributes = (
        f"--attr-scales=src:per_ocic:f16:1x64+wei:per_ocic:f16:{groups} --attr-zero-points=wei:per_ocic:u4:{groups}"
    )
    inputs, outputs = reference_of(plan_of(f"--matmul --dt={sdt}:u4:f32 {attributes} {m}x{k}:{k}x{n}"))
    scales, zero_points = (
        np.kron(inputs[f"{kind}:wei"].reshape(k // rows, -1), np.ones((rows, columns)))
        for kind in ("scales", "zero_points")
    )
    src = inputs["src"] * np.kron(inputs["scales:src"].reshape(m, -1), np.ones((1, 64)))
    np.testing.assert_array_equal(outputs["dst"], src @ ((inputs["wei"] - zero_points) * scales))


def test_mx_scales_bring_each_group_into_the_top_binade():
    plain = reference_of(plan_of("--matmul --dt=f32:f32:f8_e4m3 4x8:8x64"))[1]["dst"].reshape(8, 32)
    line = "--matmul --dt=f32:f32:f8_e4m3 --attr-scales=dst:mx:e8m0:1x32 4x8:8x64"
    scaled = reference_of(plan_of(line))[1]["dst"].reshape(8, 32)
    binade = 2 ** np.floor(np.log2(np.abs(plain).max(1, keepdims=True)))
    np.testing.assert_array_equal(scaled, plain / binade * 256)


def test_stochastic_rounding_takes_a_neighbour_that_the_seed_picks():
    exact, first, second = (
        reference_of(plan_of(f"--matmul --dt=f32:f32:f8_e4m3 --attr-rounding-mode={mode} 64x30:30x200"))[1]["dst"]
        for mode in ("", "dst:stochastic:1", "dst:stochastic:2")
    )
    assert (np.abs(first - exact) <= np.maximum(np.abs(exact) / 8, 2**-6)).all()
    assert (first != second).any()


def test_philox_gives_its_published_answer():
    assert philox.philox([0, 0, 0, 0], (0, 0)) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("m10n20k30", "10x30:30x20"),
        ("mb2m10n1k30n_name", "2x10x30:2x30x1"),
        ("2x4:4x3:2x3", "2x4:4x3"),
        ('2x4:4x3"quoted_name"', "2x4:4x3"),
        ("--cfg=u8s8f32 --bia_dt=f32 2x4:4x3", "--dt=u8:s8:f32 --bia-dt=f32 2x4:4x3"),
        ("--dialect=2.2 2x4:4x3", "--stag=abx --wtag=abx --dtag=abx 2x4:4x3"),
        ("--runtime_m=1 m2n3k4", "--stag=abx --wtag=abx --dtag=abx --runtime_dims_masks=1:0 2x4:4x3"),
        (
            "--runtime_mb=1 --runtime_k=1 mb5m2n3k4",
            "--stag=abx --wtag=abx --dtag=abx --runtime_dims_masks=5:3 5x2x4:5x4x3",
        ),
        ("--ld_src=7 --wtag=ba --ld_wei=6 m2n3k4", "--strides=7x1:1x6: 2x4:4x3"),
    ],
)
def test_old_spellings(old, new):
    assert texts(old) == [new]


def test_a_bias_mask_multiplies_only_problems_with_a_bias():
    assert len(texts("--bia-dt=undef,f32 --bia_mask=1,2,3 2x4:4x3")) == 4


def test_an_output_scale_with_a_bias_for_each_row():
    assert_passes("--matmul --cfg=u8s8s8 --attr-oscale=per_oc:2.25 --bia_dt=f32 --bia_mask=1,2,3 16x12:12x7")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2x4:5x3", "4 columns but the weights have 5 rows"),
        ("2x2x4:3x4x3", "batch sizes 2 and 3"),
        ("2x4:4x3:2x4", "the product is 2x3"),
        ("2x4", "expected the source and the weights"),
        ("2x4:2x4x3", "more dimensions than the source"),
        ("m2k4", "n is missing"),
        ("--strides=4x1 2x4:4x3", "both colons"),
        ("--strides=4x1:: --stag=ab 2x4:4x3", "both a tag and strides"),
        ("--strides=8x4x1:: 2x4:4x3", "2 dimensions but 3 strides"),
        ("--encoding=csr+2:: 2x4:4x3", "from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    with pytest.raises(UsageError, match=cause):
        plan_of(f"--matmul {line}")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--matmul --runtime_dims_masks=1:0 2x4:4x3", "needs a tag"),
        ("--matmul --stag=ab --runtime_dims_masks=2:0 2x4:4x3", "both the source and the weights"),
        ("--matmul --attr-zero-points=src:common:1 2x4:4x3", "integer weights"),
        ("--matmul --encoding=coo:: 2x4:4x3", "needs oneDNN 3.6"),
        ("--matmul --encoding=csr:csr: 2x4:4x3", "only one input"),
        ("--matmul --dt=s8:u8:s8 2x4:4x3", "needs oneDNN 3.6"),
        ("--matmul --dt=u8:s8:f32 --attr-scales=src:per_ocic 2x4:4x3", "needs oneDNN 3.6"),
        ("--matmul --dt=u8:s8:f32 --attr-scales=src:1 2x4:4x3", "needs oneDNN 3.13"),
        ("--matmul --dt=f32:s4:f32 2x4:4x2", "needs oneDNN 3.5"),
        ("--matmul --grouped=0:2:1+1 --attr-post-ops=mul:f32:3:grouped 2x4:2x4x3", "experimental"),
        ("--brgemm --bia_dt=f32 --batch-kind=offs 2x4:4x3", "no public C API"),
        ("--sdpa --mask=buffer 1x2x3x4:1x2x4x3:1x2x3x4", "no CPU kernel"),
    ],
)
def test_a_skip_says_why(line, reason):
    result = result_of(line)
    assert result.status == "SKIPPED"
    assert reason in result.reason


@pytest.mark.parametrize(("policy", "is_limit"), [("common:2", False), ("host_scalar:2", False), ("per_oc", True)])
def test_only_a_varying_scale_of_the_destination_excuses_a_refusal(policy, is_limit):
    assert bool(plan_of(f"--matmul --attr-scales=dst:{policy} 4x8:8x4").gap) == is_limit
