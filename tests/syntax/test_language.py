"""Option state, lists and descriptors."""

import tempfile

import pytest
from support import jobs

from benchdnn_py.core.errors import UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.syntax.request import Request

SHAPE = "ic4ih5oc4kh3"


def texts(line):
    return [job.problem.text().removesuffix("ic4ih5oc4oh3kh3ph0").strip() for job in jobs(line)]


def test_options_stick_until_replaced_or_reset():
    line = f"--conv --dir=BWD_D {SHAPE} --stag=axb {SHAPE} --dir=FWD_I {SHAPE} --stag= {SHAPE} --reset {SHAPE}"
    assert texts(line) == ["--dir=BWD_D", "--dir=BWD_D --stag=axb", "--dir=FWD_I --stag=axb", "--dir=FWD_I", ""]


def test_lists_multiply_in_the_drivers_order_whatever_the_command_lines():
    assert texts(f"--conv --attr-post-ops=,relu --dir=FWD_B,FWD_I {SHAPE}") == [
        *("", "--attr-post-ops=relu"),
        *("--dir=FWD_I", "--dir=FWD_I --attr-post-ops=relu"),
    ]


def test_mb_replaces_the_descriptors_unless_zero():
    assert [job.problem.shape.mb for job in jobs(f"--conv --mb=0,7 mb3{SHAPE} {SHAPE}")] == [3, 7, 2, 7]


def test_match_is_a_basic_regex_over_the_repro_line():
    line = f"--conv --dir=FWD_B,BWD_D,BWD_W --attr-post-ops=,sum+relu --match=BWD_[DW].*sum+relu {SHAPE}"
    assert texts(line) == ["--dir=BWD_D --attr-post-ops=sum+relu", "--dir=BWD_W --attr-post-ops=sum+relu"]


def test_only_the_shapes_that_match_keeps_must_fit_their_options():
    line = "--conv --stag=nhwc --match={} ic4iw8oc4kw3 ic4ih8oc4kh3"
    assert len(texts(line.format("kh3"))) == 1
    with pytest.raises(UsageError, match="ic4iw8oc4kw3: tag acdb has 4 dimensions"):
        texts(line.format("ic4"))


@pytest.mark.parametrize(
    ("options", "fitting", "other", "cause"),
    [
        ("--stag=nhwc", SHAPE, "ic4iw8oc4kw3", "has 4 dimensions"),
        ("--wtag=oihw", SHAPE, f"g1{SHAPE}", "has 4 dimensions"),
        ("", SHAPE, "mb1099511627776ic4ih1024oc4kh3", "more than 64 bits"),
        ("--stag=nhwc --match=kh3", "ic4iw8oc4kw3", "--match= ic4iw9oc4kw3", "has 4 dimensions"),
    ],
)
def test_a_shape_that_fits_does_not_vouch_for_an_unlike_one(options, fitting, other, cause):
    with pytest.raises(UsageError, match=cause):
        jobs(f"--conv {options} {fitting} {other}")


@pytest.mark.parametrize("number", ["1.5e", "1.5E", "15e-1f", "1.5F"])
def test_a_cut_off_exponent_and_a_suffix_read_as_in_benchdnn(number):
    assert texts(f"--conv --attr-post-ops=sum:{number}:0+relu {SHAPE}") == ["--attr-post-ops=sum:1.5+relu"]


def test_a_number_has_one_exponent():
    with pytest.raises(UsageError, match="'1e5e' is not a number"):
        jobs(f"--conv --attr-post-ops=sum:1e5e {SHAPE}")


@pytest.fixture
def long_batch(tmp_path):
    lines = [f"--mb={1 + index // 1000} ic{index}ih7oc4kh1" for index in range(1, 10_001)]
    (tmp_path / "long").write_text("\n".join(lines))
    return tmp_path / "long"


def test_a_long_batch_runs_as_it_was_validated_whatever_becomes_of_the_file(long_batch):
    request = Request(["--conv", f"--batch={long_batch}"], DRIVERS)
    long_batch.write_text("nonsense")
    for index, jobs_of_two_readers in enumerate(zip(request.jobs(), request.jobs(), strict=True), 1):
        assert {job.problem.shape[:2] for job in jobs_of_two_readers} == {(1 + index // 1000, index)}
    assert index == request.size == 10_000


def test_a_long_batch_says_when_it_has_no_temporary_file(long_batch, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(long_batch.with_name("missing")))
    with pytest.raises(UsageError, match="needs a temporary file"):
        jobs(f"--conv --batch={long_batch}")


def test_attributes_print_in_one_order():
    one = "--attr-post-ops=relu --attr-scales=wei:per_oc+src:common:2 --attr-fpmath=bf16"
    other = "--attr-fpmath=BF16:false --attr-scales=src0:0:2+wei:per_oc --attr-post-ops=eltwise_relu:0:0"
    assert texts(f"--conv {one} {SHAPE}") == texts(f"--conv {other} {SHAPE}")


@pytest.mark.parametrize(
    "attribute",
    [
        "--attr-scales=dst:mx:e8m0:1x32+src:host_scalar:0.25+wei:per_ocic:bf16:32x1",
        "--attr-zero-points=src:common:-3:s8+wei:7:u4:2x1",
        "--attr-precomputed-reductions=src:per_tensor:s32:1x2",
        "--attr-post-ops=sum:0.5:3:u8+linear:1e20:-1e-07+select:f32.per_oc+add:bf16:13:abcd:99x9x3x1+prelu:per_oc",
        "--attr-fpmath=f16:true --attr-acc-mode=relaxed --attr-deterministic=true",
        "--attr-dropout=0.25:843921:any:1238976:true --attr-rounding-mode=diff_weights:stochastic:7+dst:stochastic",
    ],
)
def test_attributes_print_as_written(attribute):
    assert texts(f"--conv {attribute} {SHAPE}") == [attribute]


@pytest.mark.parametrize(
    ("descriptor", "axes"),
    [
        ("ic1oc1iw9kw3", [(9, 7, 3, 1, 0, 0)]),
        ("ic1oc1ih9kh3oh9", [(9, 9, 3, 1, 1, 0)] * 2),
        ("ic1oc1id9kd3sd2dd1pd2", [(9, 5, 3, 2, 2, 1)] * 3),
        ("ic1oc1_ih6oh2kh1sh3_iw4kw2", [(6, 2, 1, 3, -1, 0), (4, 3, 2, 1, 0, 0)]),
        ("ic1oc1ih9kh3phdh1", [(9, 5, 3, 1, 0, 1)] * 2),
        ("IC1OC1IW9KW3PW-1", [(9, 5, 3, 1, -1, 0)]),
    ],
)
def test_window_descriptors(descriptor, axes):
    assert list(jobs(f"--conv {descriptor}")[0].problem.shape.axes) == axes


def test_an_explicit_zero_padding_counted_as_none_in_0_18():
    pads = [jobs(f"--dialect={era} --conv ic1oc1ih5oh5kh3ph0")[0].problem.shape.axes[0].pad for era in ("0.18", "3.2")]
    assert pads == [1, 0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--cfg=u8s8u8s32 --dir=fwd_d", "--dt=u8:s8:u8 --dir=FWD_D"),
        ("--cfg=f32_no_limits --stag=nChw16c --wtag=hwio", "--stag=aBcd16b --wtag=cdba"),
        ("--attr=post_ops='sum:1.5;brelu:0.5;srelu'", "--attr-post-ops=sum:1.5+clip:0:0.5+soft_relu:1"),
        ("--attr=post_ops='relu:0:0:2'", "--attr-post-ops=relu+linear:2"),
        ("--dialect=3.2 --attr-post-ops=relu:0:0:2", "--attr-post-ops=relu"),
        ("--attr=irmode=nearest;post_ops='sqrt'", "--attr-post-ops=relu+sqrt"),
        ('--attr="irmode=down;oscale=per_oc:2.25"', "--attr-irmode=down --attr-oscale=per_oc:2.25"),
        ("--attr=oscale=common:2 --attr=", ""),
        ("--attr-zero-points=src:common:1*_dst:common:2*", "--attr-zero-points=src:common:1+dst:common:2"),
    ],
)
def test_old_spellings(old, new):
    assert jobs(f"--conv {old} {SHAPE}")[0].problem == jobs(f"--conv {new} {SHAPE}")[0].problem
