import shutil

import pytest
from runner.faulty import finish, rows_of, start, wait_until

from benchdnn_py.dnnl.library import bundled_path

LINE = "--csv=out.csv --faulty --fault=bug 4 --fault=none --alg=relu,abs 8 9 10"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    finish(LINE, folder)
    return (folder / "out.csv").read_bytes()


def test_a_killed_run_continues_with_each_row_once(tmp_path):
    line = "--csv=out.csv --resume --repeats-per-prb=1500 --faulty 8"
    process = start(line, tmp_path)  # it stops by itself once the pipe, which is not read, is full
    wait_until(lambda: (tmp_path / "out.csv").exists() and len(rows_of(tmp_path / "out.csv")) > 20)
    process.kill()
    process.communicate()
    done = finish(line, tmp_path)
    rows = rows_of(tmp_path / "out.csv")
    assert [int(row["index"]) for row in rows] == list(range(1500))
    assert len({row["run_id"] for row in rows}) == 1
    assert "tests:1500 passed:1500 " in done.stdout


@pytest.mark.parametrize(
    ("spoil", "kept"),
    [
        (lambda data: data[:-700], 5),
        (lambda data: data[:30], 0),
        (lambda data: data + b"\0" * 50, 7),
        (lambda data: b"\xef\xbb\xbf" + b"".join(data.replace(b"\n", b"\r\n").splitlines(True)[:3]), 2),
    ],
    ids=["torn row", "torn header", "zeros after a power cut", "saved on Windows"],
)
def test_what_a_crash_leaves_is_repaired(tmp_path, whole, spoil, kept):
    data = spoil(whole)
    (tmp_path / "out.csv").write_bytes(data)
    done = finish(f"--resume {LINE}", tmp_path)
    assert [row["index"] for row in rows_of(tmp_path / "out.csv")] == list("0123456")
    assert done.stdout.count("__REPRO") == 7 - max(data.count(b"\n") - 1, 0) >= 7 - kept
    assert "tests:7 passed:6 " in done.stdout
    assert done.returncode == 1  # the earlier failure still counts


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINE, "File exists"),
        (f"--resume --mode=R {LINE}", "out.csv:2: cannot resume: its mode is 'C', and this run's 'R'"),
        (f"--resume --skip-impl=ref {LINE}", "this run's 'skip-impl=ref'"),
        (f"--resume {LINE.replace(' 9', ' 11')}", "out.csv:5: cannot resume: its problem"),
        (f"--resume {LINE.removesuffix(' 10')}", "more rows than this run"),
    ],
)
def test_another_runs_file_is_left_alone(tmp_path, whole, line, cause):
    (tmp_path / "out.csv").write_bytes(whole)
    done = finish(line, tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert (tmp_path / "out.csv").read_bytes() == whole


def test_another_build_of_the_library_is_refused(tmp_path, whole):
    (tmp_path / "out.csv").write_bytes(whole)
    with open(shutil.copy(bundled_path(), tmp_path / "rebuilt.so"), "ab") as library:
        library.write(b"\0")
    assert "its lib_hash is" in finish(f"--resume --lib=rebuilt.so {LINE}", tmp_path).stderr
    (tmp_path / "rebuilt.so").unlink()


@pytest.mark.parametrize("text", ["notes", "a,b\n1,2\n"])
def test_a_file_of_something_else_is_left_alone(tmp_path, text):
    (tmp_path / "out.csv").write_text(text)
    assert "not the columns" in finish(f"--resume {LINE}", tmp_path).stderr
    assert (tmp_path / "out.csv").read_text() == text


def test_a_running_runs_file_is_not_resumed(tmp_path):
    line = "--csv=out.csv --resume --faulty --fault=hang 8"
    process = start(line, tmp_path)
    wait_until((tmp_path / "hanging").exists)
    second = finish(line, tmp_path)
    process.kill()
    process.communicate()
    assert (second.returncode, second.stderr) == (2, "benchdnn_py: another run is writing out.csv\n")


def test_runs_started_together_get_a_file_each(tmp_path):
    for process in [start("--faulty 8", tmp_path) for _ in range(2)]:
        process.communicate()
    assert [len(rows_of(path)) for path in (tmp_path / "results").iterdir()] == [1, 1]
