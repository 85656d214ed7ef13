import json
import shlex
from xml.etree import ElementTree

import pytest
from made_up import AWKWARD_NAME, row, write

from benchdnn_py import UsageError
from benchdnn_py.commands.export import main

ROWS = [
    row(0, 0.002),
    row(0, 0.003),
    row(0, 0.004, settings="threads=2"),
    row(1, name=AWKWARD_NAME + "\x01é"),
    row(1, name="é" * 2000),
    row(2, None, status="FAILED", reason="wrong <values>", lib="a.so"),
    row(3, None, status="SKIPPED", reason="no bf16 here", problem="ip ic3oc3", driver="ip"),
]


@pytest.fixture
def export(tmp_path, capsys):
    def run(rows, form):
        assert main([str(write(tmp_path / "run.csv", rows)), f"--format={form}"]) == 0
        return capsys.readouterr().out

    return run


def test_google_benchmark_has_what_its_readers_need(export):
    report = json.loads(export(ROWS, "gbench"), parse_constant=pytest.fail)
    assert report["context"]["caches"] == []
    names = [each["name"] for each in report["benchmarks"]]
    assert names[:3] == [f"conv/ic1ih8oc8oh8kh1ph0{suffix}" for suffix in ("", " #2", " threads=2")]
    assert len(set(names)) == 5
    assert max(len(name.encode()) for name in names) <= 1024
    expected = {"run_name": names[0], "run_type": "iteration", "real_time": 2000, "cpu_time": 2000, "time_unit": "ns"}
    assert (expected | {"iterations": 100, "threads": 2}).items() <= report["benchmarks"][0].items()


def test_an_untimed_run_is_not_a_benchmark(export):
    with pytest.raises(UsageError, match="--mode=P"):
        export(ROWS[-2:], "gbench")


def test_junit(export):
    root = ElementTree.fromstring(export(ROWS, "junit"))
    assert [root.get(count) for count in ("tests", "failures", "skipped")] == ["7", "1", "1"]
    assert [(suite.get("name"), len(suite)) for suite in root] == [("conv", 6), ("ip", 1)]
    names = [case.get("name") for case in root.iter("testcase")]
    assert len(set(names)) == 7
    assert names[3].endswith(AWKWARD_NAME + "?é")
    (failure,) = root.iter("failure")
    assert failure.get("message") == "wrong <values>"
    assert shlex.split(failure.text)[-2:] == ["--conv", "ic3ih8oc8oh8kh1ph0"]
    assert root.find(".//skipped").get("message") == "no bf16 here"
