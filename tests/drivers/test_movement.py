"""reorder, concat, sum, shuffle and zeropad."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import assert_gradients, assert_passes, jobs, library, plan_of, reference_of, result_of

from benchdnn_py.check.verdict import check
from benchdnn_py.core.errors import UsageError
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.reference.rounding import rounded

shapes = st.lists(st.sampled_from([1, 2, 3, 8, 17]), min_size=2, max_size=4)
tags = st.sampled_from(["abx", "axb", "xba", "aBx8b", "ABx4b16a4b"])
types = st.sampled_from(["f32", "s32", "s8", "u8"])


def text(dims):
    return "x".join(map(str, dims))


def texts(line):
    return [job.problem.text() for job in jobs(line)]


@given(
    shapes,
    st.tuples(types, types, tags, tags),
    st.sampled_from(["", "src:common:0.3", "src:per_dim_1+dst:per_dim_1", "src:per_dim_01", "dst:common:1.7"]),
    st.sampled_from(["", "sum", "sum:0.5"]),
)
def test_reorders_pass(dims, choices, scales, post_ops):
    assume(not (post_ops and "dst" in scales))  # the library's direct copy wrongly leaves the sum unscaled
    options = "--sdt={} --ddt={} --stag={} --dtag={}".format(*choices)
    assert_passes(f"--reorder {options} --attr-scales={scales} --attr-post-ops={post_ops} {text(dims)}")


@given(shapes, st.lists(st.tuples(st.integers(0, 9), tags), min_size=1, max_size=4), types, types, tags, st.data())
def test_concatenations_pass(dims, sources, sdt, ddt, dtag, data):
    axis = data.draw(st.integers(0, len(dims) - 1))
    sizes, stags = zip(*sources, strict=True)
    assume(sizes[0])
    shapes = ":".join(text([*dims[:axis], size, *dims[axis + 1 :]]) for size in sizes)
    dtag = dtag if dtag.islower() else "any"  # a source cannot start inside a block
    assert_passes(f"--concat --sdt={sdt} --ddt={ddt} --stag={':'.join(stags)} --dtag={dtag} --axis={axis} {shapes}")


@given(shapes, st.lists(st.tuples(types, tags, st.sampled_from(["1", "0.25", "1.3"])), min_size=1, max_size=4), types)
def test_sums_pass(dims, sources, ddt):
    options = "--sdt={} --stag={} --scales={}".format(*map(":".join, zip(*sources, strict=True)))
    assert_passes(f"--sum {options} --ddt={ddt} --dtag=abx {text(dims)}")


@given(shapes, types, tags, st.integers(1, 4), st.sampled_from(["FWD_D", "BWD_D"]), st.data())
def test_shuffles_pass(dims, dt, tag, group, dir, data):
    axis = data.draw(st.integers(0, len(dims) - 1))
    dims[axis] *= group
    tag = tag if tag != "ABx4b16a4b" else "aBx16b"
    assert_passes(f"--shuffle --dir={dir} --dt={dt} --tag={tag} --group={group} --axis={axis} {text(dims)}")


@given(shapes, types, tags)
def test_zero_padding_passes(dims, dt, tag):
    assert_passes(f"--zeropad --dt={dt} --tag={tag} {text(dims)}")


@pytest.mark.parametrize(
    "line",
    [
        "--reorder --ddt=s8 --stag=aBx16b --dtag=axb --attr-scales=src:per_dim_1 3x70x40x33",
        "--concat --axis=0,1 --stag=abx,axb --attr-scales=msrc1:common:0.3 2x70x40x33:2x70x40x33",
        "--concat 1x50x40x33:1x3x40x33:1x90x40x33",
        "--sum --stag=abx:axb --scales=0.3:2 3x70x40x33",
        "--shuffle --dir=FWD_D,BWD_D --tag=abx,axb --group=7 3x70x40x33",
    ],
)
def test_problems_of_several_blocks_pass(line):
    assert_passes(line)


def test_references_agree_with_pytorch():
    torch = pytest.importorskip("torch")

    def both(line):
        inputs, outputs = reference_of(plan_of(line))
        return {name: torch.tensor(values.copy()) for name, values in inputs.items()}, outputs["dst"]

    given, dst = both("--shuffle --group=4 2x12x3x3")
    np.testing.assert_array_equal(dst, torch.nn.functional.channel_shuffle(given["src"], 3))
    given, dst = both("--concat --attr-scales=msrc1:common:2 1x50x40x33:1x90x40x33")
    np.testing.assert_array_equal(dst, torch.cat([given["msrc0"], 2 * given["msrc1"]], 1))
    given, dst = both("--sum --scales=1:0.5 3x5")
    np.testing.assert_array_equal(dst, torch.add(given["msrc0"], given["msrc1"], alpha=0.5))
    given, dst = both("--reorder --ddt=bf16 40x70")
    np.testing.assert_array_equal(rounded(dst.astype(np.float32), "bf16"), given["src"].bfloat16().float())
    given, dst = both("--reorder --ddt=u8 --attr-scales=dst:common:0.25 --attr-zero-points=dst:common:8 40x70")
    restored = torch.fake_quantize_per_tensor_affine(given["src"], 0.25, 8, 0, 255)
    np.testing.assert_array_equal((rounded(dst, "u8") - 8) * 0.25, restored)


def test_shuffle_gradient():
    assert_gradients("--shuffle --group=4 2x12x3", "--shuffle --dir=BWD_D --group=4 2x12x3")


def test_conversions_to_integers_meet_ties_and_both_limits():
    src = reference_of(plan_of("--reorder --ddt=s8 64x64"))[0]["src"]
    assert {0.5, 1.5} <= set(np.unique(src % 2))
    assert src.min() < -(2**31)
    assert src.max() > 2**31


def test_zeropad_fails_if_one_padded_element_stays():
    plan = plan_of("--zeropad --dt=u8 --tag=aBx16b 1x15x2")
    execution = Execution(Primitive(Descriptor(library(), plan)))
    run = execution.run
    execution.run = lambda: (run(), execution.buffers["dst"].bytes[-1:].fill(1))
    assert check(plan, execution).reason == "the padding of dst is not zero"


def test_zeropad_counts_only_the_padding_as_traffic():
    result = result_of("--zeropad --tag=aBx16b 2x13x5")
    assert (result.read_bytes, result.written_bytes) == (0, 2 * 3 * 5 * 4)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--reorder --ddt=s8 --oflag=s8s8_comp:1+zp_comp:1 8x8", "public API"),
        ("--reorder --cross-engine=cpu2gpu 8x8", "needs a GPU"),
        ("--reorder --attr-zero-points=src:common:1 8x8", "only integers have zero points"),
        ("--reorder --ddt=s8 --attr-zero-points=dst:common:1 --attr-post-ops=sum 8x8", "both a sum post-op"),
        ("--reorder --attr-scales=dst:per_dim_1 --runtime-dim-mask=3 8x8", "only a common scale"),
        ("--reorder --idt=f32 --odt=s16 --fmt=nc 8x8", "s16 was removed"),
        ("--sum --sdt=s8:s8 --dtag=abx --inplace=true 8x8", "cannot share"),
    ],
)
def test_skips_say_why(line, reason):
    result = result_of(line)
    assert result.status == "SKIPPED"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--reorder --dtag=any 8x8", "needs the layout of dst"),
        ("--reorder --strides=8x1 8x8", "the colon is needed"),
        ("--reorder --strides=1: 8x8", "1 strides for 2 dimensions"),
        ("--reorder --stag=ba --strides=8x1: 8x8", "both strides and the tag"),
        ("--reorder --run", "there are none"),
        ("--concat 2x3x4:2x3x5", "may differ only along --axis=1"),
        ("--concat --axis=2 2x3:2x3", "--axis=2 does not fit"),
        ("--concat --stag=abx:axb 2x3:2x3:2x3", "2 values for 3 sources"),
        ("--sum --scales=1:2:3 2x3", "3 values for 2 sources"),
        ("--shuffle --group=5 2x12", "does not divide 12"),
        ("--zeropad --attr-post-ops=relu 2x3", "no attributes"),
    ],
)
def test_options_that_do_not_fit_are_refused(line, message):
    with pytest.raises(UsageError, match=message):
        jobs(line)


def test_spellings_without_effect_do_not_tell_problems_apart():
    assert texts("--concat --ddt=s8 --stag=axb:axb 2x3:2x3") == ["--stag=axb 2x3:2x3"]
    assert texts("--sum --scales=2:2 2x3") == ["--scales=2 2x3"]


def test_0_18_swaps_types_then_formats_where_they_differ():
    line = "--reorder --idt=f32 --odt=f32,s8 --ifmt=nc --ofmt=ba --both-dir-dt=true --both-dir-fmt=true 2x3"
    assert [(job.problem.sdt, job.problem.ddt, job.problem.stag) for job in jobs(line)] == [
        (sdt, ddt, stag) for sdt, ddt in (("f32", "f32"), ("f32", "s8"), ("s8", "f32")) for stag in ("ab", "ba")
    ]


def test_0_18_lists_shapes_repeats_them_and_keeps_types_past_reset():
    plain = [f"--sdt=s8 --ddt=s8 --stag=ab --dtag=ab {shape}" for shape in ("2x3", "4x5")]
    scaled = [each.replace("--dtag=ab", "--dtag=ab --attr-oscale=common:2") for each in plain]
    assert texts("--reorder --dt=s8 --fmt=nc --attr=oscale=common:2 2x3,4x5 --reset --run") == scaled + plain


@pytest.mark.parametrize(("fmt", "policy"), [("nChw8c", "per_dim_1"), ("hwio", "per_dim_0"), ("goiw", "per_dim_01")])
def test_0_18_finds_the_output_channels_by_the_name_of_the_format(fmt, policy):
    line = f"--reorder --odt=s8 --fmt={fmt} --attr=oscale=per_oc:2 2x8x3x3"
    assert jobs(line)[0].problem.attr.oscale.policy == policy
    assert_passes(line)


def test_a_scale_of_zero_stands_for_the_default_scales():
    values = [job.problem.attr.oscale.value for job in jobs("--reorder --attr=oscale=common:0. 2x3")]
    assert values == [0.125, 0.25, 0.5, 1, 2, 4, 8]
    assert texts("--reorder --def-scales=2,3 --attr-scales=src:common:0* 2x3") == [
        f"--attr-scales=src:common:{scale} 2x3" for scale in (2, 3)
    ]


def test_spellings_of_1_x():
    assert texts("--reorder --alg=bootstrap --oflag=none,gconv_s8s8:gconv_zp_comp 2x3") == [
        "2x3",
        "--oflag=s8s8_comp:3+zp_comp:3 2x3",
    ]
    assert texts("--sum --allow-unimpl=true 2x3") == ["--scales=0.25 2x3", "2x3", "--scales=4 2x3"]
    assert texts("--shuffle --fmt=nhwc 2x4x3x3") == ["--tag=acdb 2x4x3x3"]
