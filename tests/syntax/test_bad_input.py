"""Every fault of the input is one message, before anything runs."""

import contextlib
import itertools
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, jobs

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.syntax import batch
from benchdnn_py.syntax.request import Request

SHAPE = "ic4ih5oc4kh3"
CLEAN = """# layers
--dir=BWD_D --stag=nhwc
ic4ih5oc4kh3n"one" # first

--reset --dt=u8:s8:\\
  u8 mb1ic8iw9oc8kw1
--mb=3
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"--conv --mb=abc {SHAPE}", "'abc' is not a whole number"),
        (f"--conv --attr-fpmath=bf61 {SHAPE}", "did you mean bf16"),
        (f"--conv --alg=winograd2 {SHAPE}", "did you mean wino"),
        (f"--conv --attr-post-ops=sum:abc {SHAPE}", "'abc' is not a number"),
        (f"--conv --attr-post-ops=rleu {SHAPE}", "did you mean relu"),
        (f"--convv {SHAPE}", "did you mean --conv"),
        (f"--conv --stags=abx {SHAPE}", "did you mean --stag"),
        (f"--perf-template=%tiem% --conv {SHAPE}", "did you mean %time%"),
        (f"--engine=cuda --conv {SHAPE}", "'cuda' is not a known value"),
        (f"--engine=gpu --conv {SHAPE}", "only the CPU"),
        (f"--isa=avx3 --conv {SHAPE}", "did you mean avx"),
        (f"--threads=0 --conv {SHAPE}", "out of range"),
        (f"--conv --attr=oscale=common:-1 {SHAPE}", "cannot be negative"),
        (f"--conv --attr=post_ops='sum:0' {SHAPE}", "must be positive"),
        (f"--conv --attr=post_ops='relu:0:0:-1' {SHAPE}", "must be positive"),
        (f"--conv --stag=abc {SHAPE}", "has 3 dimensions but the tensor has 4"),
        ("--conv g3ic4ih5oc4kh3", "does not divide"),
        ("--conv ic4ih5oc4kh9", "does not fit"),
        ("--conv ic12345678901234567890ih5oc4kh3", "out of range"),
        ("--eltwise --alg=relu 2\u00d78\u00d78", "the letter x"),
        ("--matmul 8x16:16x", "not a shape"),
        ("--matmul 8x16:15x4", "16"),
        ("--conv --dir=FWD_D", "nothing to run"),
        (f"--conv --match=nothing {SHAPE}", "keeps none"),
        ("--conv --batch=absent", "no such batch file"),
        (f"--conv {SHAPE} --dt=u8:s8:u8", f"write: python -m benchdnn_py --conv --dt=u8:s8:u8 {SHAPE}"),
    ],
)
def test_the_message_names_the_cause(line, message):
    with pytest.raises(UsageError) as raised:
        jobs(line)
    assert message in str(raised.value)


def test_a_fault_late_in_a_batch_stops_everything_and_names_its_line(tmp_path):
    (tmp_path / "nightly").write_text(f"{SHAPE}\n\n--mb=two {SHAPE}\n")
    done = cli("--conv --batch=nightly", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "benchdnn_py: nightly:3: --mb=two: 'two' is not a whole number\n"
    assert [path.name for path in tmp_path.iterdir()] == ["nightly"]


def problems_in(path, content):
    path.write_bytes(content)
    return [(job.problem, job.problem.name.lower()) for job in jobs(f"--conv --batch={path}")]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.upper().encode(),
        CLEAN.strip().encode(),
        CLEAN.replace("layers", "caf\u00e9").encode("latin-1"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    clean = problems_in(tmp_path / "clean", CLEAN.encode())
    assert len(clean) == 2
    assert problems_in(tmp_path / "saved", saved) == clean


def test_utf_16_is_named(tmp_path):
    with pytest.raises(UsageError, match="UTF-16"):
        problems_in(tmp_path / "saved", CLEAN.encode("utf-16"))


def test_a_path_as_typed_wins_over_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(jobs("--conv --batch=inputs/conv_all")) >= 200
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs" / "conv_all").write_text(SHAPE)
    assert len(jobs("--conv --batch=inputs/conv_all")) == 1


def test_a_batch_that_includes_itself(tmp_path):
    (tmp_path / "a").write_text("--batch=b")
    (tmp_path / "b").write_text("--batch=a")
    with pytest.raises(UsageError, match="includes itself: a -> b -> a"):
        jobs(f"--conv --batch={tmp_path}/a")


def test_limits(tmp_path, monkeypatch):
    for depth in range(batch.MAX_DEPTH + 1):
        (tmp_path / f"level{depth}").write_text(f"--batch=level{depth + 1}")
    with pytest.raises(UsageError, match="nested more than"):
        jobs(f"--conv --batch={tmp_path}/level0")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(batch.MAX_FILE_BYTES + 1)
    with pytest.raises(UsageError, match="larger than the limit"):
        jobs(f"--conv --batch={tmp_path}/huge")
    many = ",".join(["abx"] * 500)
    with pytest.raises(UsageError, match="more than the limit of 100,000,000"):
        jobs(f"--conv --stag={many} --wtag={many} --dtag={many} {SHAPE}")


def test_a_million_problems_expand_lazily():
    many = ",".join(["abx"] * 100)
    tracemalloc.start()
    request = Request(f"--mode=L --conv --stag={many} --wtag={many} --dtag={many} {SHAPE}".split(), DRIVERS)
    assert sum(1 for _ in itertools.islice(request.jobs(), 5000)) == 5000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert request.size == 1_000_000
    assert peak < 4 << 20


@st.composite
def mangled_lines(draw):
    """An example of some driver with a few stretches of text replaced."""
    name = draw(
        st.sampled_from([name for name in DRIVERS if DRIVERS[name].examples and name not in ("model", "graph")])
    )
    line = f"--{name} {draw(st.sampled_from(DRIVERS[name].examples))}"
    pieces = st.sampled_from(
        [*":+,x=-_. *'n019", "99999999999", "any", "s8", "f16", "--attr=", "--dialect=0.18 ", "1e38"]
    )
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(len(name) + 3, len(line)))
        line = line[:start] + draw(pieces | st.text(max_size=2)) + line[start + draw(st.integers(0, 3)) :]
    return line


@settings(max_examples=max(600, settings.default.max_examples * 10))
@given(mangled_lines())
def test_mangled_input_gives_a_usage_error_or_problems_that_read_back(line):
    with contextlib.suppress(UsageError):
        found = list(itertools.islice(Request(line.split(), DRIVERS).jobs(), 3))
        for job in found:
            with contextlib.suppress(Skip):
                job.problem.plan()
            try:
                again = jobs(job.repro)
            except UsageError as error:
                pytest.fail(f"{job.repro} does not read back: {error}")
            assert [each.problem for each in again] == [job.problem]
