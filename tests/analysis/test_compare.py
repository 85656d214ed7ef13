import io

import numpy as np
import pandas as pd
import pytest
from made_up import AWKWARD_NAME, problem, row, write

import benchdnn_py
from benchdnn_py import UsageError
from benchdnn_py.commands.compare import main

WANDER = np.array([1, 1.3, 0.8, 1.1, 1.6, 0.9, 1.2, 1.0])  # only pairing by round sees through this
JITTER = np.array([1.002, 0.998, 1.001, 0.999] * 2)


@pytest.fixture
def gate(tmp_path, capsys):
    def run(old, new=None, *options):
        files = [write(tmp_path / f"{day}.csv", rows, day) for day, rows in enumerate((old, new)) if rows]
        return main([*map(str, files), *options]), capsys.readouterr().out

    return run


@pytest.fixture
def table(gate):
    return lambda *arguments: pd.read_csv(io.StringIO(gate(*arguments, "--format=csv")[1]), keep_default_na=False)


def two_builds(*ratios, **columns):
    pairs = [(row(n, WANDER), row(n, WANDER * JITTER * r, lib="b.so", **columns)) for n, r in enumerate(ratios)]
    return [each for pair in pairs for each in pair]


def test_interleaved_builds(gate, table):
    rows = two_builds(1.05, 1.0, 0.5, impl="brg:avx2")
    found = table(rows, None, "--by=lib")
    assert found["verdict"].tolist() == ["slower", "unchanged", "faster"]
    assert found["winner"].tolist() == ["a.so", "", "b.so"]
    assert found["ratio"].tolist() == pytest.approx([1.05, 1, 0.5], rel=1e-4)
    status, text = gate(rows, None, "--by=lib")
    assert status == 1
    assert "kernel jit:avx2 -> brg:avx2" in text
    assert f"geometric mean of time ratios {(1.05 * 0.5) ** (1 / 3):.3f}" in text
    assert gate(rows, None, "--by=lib", "--threshold=10%")[0] == 0


def test_too_noisy_fails_only_when_strict(gate):
    rows = [row(0, WANDER), row(0, WANDER[::-1], lib="b.so")]
    status, text = gate(rows, None, "--by=lib")
    assert (status, "too noisy to tell" in text, "unchanged" in text) == (0, True, False)
    assert gate(rows, None, "--by=lib", "--strict")[0] == 1


def test_rounds_of_different_turns_are_not_paired(table):
    assert table([row(0, WANDER), row(0, WANDER * 1.05, lib="b.so", turn=9)], None, "--by=lib")["rounds"][0] == 0


def test_a_repeated_problem_does_not_multiply_the_evidence(table):
    rows = two_builds(1.05)
    assert table(rows + [each | {"turn": 7} for each in rows], None, "--by=lib")["rounds"].tolist() == [len(WANDER)]


def test_the_winner_of_three_must_be_clear_of_both(table):
    isas = ("sse41", "avx2", "avx512_core")
    ratios = (1, 0.5, 0.25), (1, 0.5, 0.5)
    rows = [row(n, WANDER * r, isa=isa) for n, each in enumerate(ratios) for isa, r in zip(isas, each, strict=True)]
    assert table(rows, None, "--by=isa")["winner"].tolist() == ["avx512_core", "avx512_core", "", ""]


def test_other_settings_are_kept_apart(table):
    rows = [
        row(0, WANDER * ms, lib=lib, threads=t) for lib, t, ms in zip("aabb", (1, 2, 1, 2), (4, 2, 4, 3), strict=True)
    ]
    found = table(rows, None, "--by=lib")
    assert found[["setup", "verdict"]].to_numpy().tolist() == [["threads=1", "unchanged"], ["threads=2", "slower"]]


def test_by_an_option_matches_on_all_the_others(table):
    texts = {"ic8ih8oc8kh1": 1, "ic9ih8oc8kh1": 8, "--dt=bf16 ic9ih8oc8kh1": 4, "--dt=bf16 ic8ih8oc8kh1": 2}
    rows = [row(0, problem="gone 1"), *(row(0, ms, problem=f"conv {text}") for text, ms in texts.items())]
    found = table(rows, None, "--by=dt")
    assert found["ratio"].tolist() == pytest.approx([2, 0.5])


@pytest.mark.parametrize("link", [lambda n: {"name": f"layer{n}"}, lambda n: {"ops": 100 + n}])
def test_by_driver_matches_on_names_or_operations(table, link):
    products = [row(n, 3 - n, problem=f"matmul 8x{n + 1}:{n + 1}x8", driver="matmul", **link(n)) for n in (1, 0)]
    found = table([row(n, **link(n)) for n in (0, 1)] + products, None, "--by=driver")
    assert found["ratio"].tolist() == pytest.approx([3, 2])


def test_by_driver_does_not_guess_between_equal_counts(gate):
    rows = [row(0, ops=9), row(1, ops=9), row(2, ops=9, problem="gone 1", driver="gone")]
    with pytest.raises(UsageError, match="name of their own"):
        gate(rows, None, "--by=driver")


@pytest.mark.parametrize(
    ("old", "new", "verdict", "status"),
    [
        (row(1), row(1, 2.0), "slower", 1),
        (row(1), row(1, 2.0, noisy=True), "slower", 1),
        (row(1), row(1, 100.0, starved=True), "noisy", 0),
        (row(1, starved=True), row(1, 2.0), "slower", 1),
        (row(1, 0.007), row(1, 0.009), "noisy", 0),  # the luck of one process
        (row(1, 7.0), row(1, 9.0), "slower", 1),
        (row(1), row(1, None, status="FAILED"), "failed", 1),
        (row(1, None, status="PASSED"), row(1, None, status="UNIMPLEMENTED"), "failed", 1),
        (row(1), row(1, None, status="SKIPPED"), "missing", 1),
        (row(1), None, "missing", 1),
        (None, row(1), "added", 0),
        (row(1), row(1, None, status="PASSED"), "unmeasured", 0),
        (row(1, None, status="PASSED"), row(1, None, status="PASSED"), "passed", 0),
        (row(1, None, status="FAILED"), row(1), "fixed", 0),
        (row(1, None, status="FAILED"), row(1, None, status="FAILED"), "not run", 0),
    ],
)
def test_across_runs(gate, table, old, new, verdict, status):
    runs = [[row(0, None, status="PASSED"), *filter(None, [each])] for each in (old, new)]
    assert table(*runs)["verdict"][1] == verdict
    assert gate(*runs)[0] == gate(*runs, "--format=markdown")[0] == status


def test_a_models_layers_match_by_name_and_may_come_and_go(table):
    old = [row(1, index=0, layer="stem"), row(2, index=0, layer="relu"), row(0, problem="model a.onnx")]
    new = [row(3, 2.0, index=0, layer="stem"), row(0, problem="model a.onnx")]
    assert table(old, new)[["layer", "ratio"]].to_numpy().tolist() == [["stem", 2], ["", 1]]


def test_a_whole_run_may_drift_but_only_so_far(gate):
    def run(ms):
        return [row(n, ms) for n in range(30)]

    assert "30 unchanged" in gate(run(1), run(1))[1]
    assert "30 too noisy" in gate(run(1), run(1.05))[1]
    assert "30 slower" in gate(run(1), run(1.05), "--drift=0")[1]
    assert "30 slower" in gate(run(1), run(1.1))[1]


def test_the_new_run_is_not_its_own_baseline(tmp_path):
    write(tmp_path / "old.csv", [row(0), row(1)])
    new = write(tmp_path / "new.csv", [row(0, 2.0), row(1, None, status="FAILED")], day=1)
    assert benchdnn_py.compare(tmp_path, new)["verdict"].tolist() == ["slower", "failed"]


def test_only_different_rows_of_one_run_are_paired(tmp_path):
    rows = [each | {"index": index} for index, each in enumerate(two_builds(1.05))]
    results = benchdnn_py.load(write(tmp_path / "run.csv", rows))
    assert benchdnn_py.compare(results[:1], results[1:])["rounds"].tolist() == [len(WANDER)]
    assert benchdnn_py.compare(results, results)["rounds"].tolist() == [0, 0]


def test_past_runs_teach_which_problems_are_erratic(tmp_path):
    for day, ms in enumerate([1, 1.4, 0.9, 1.3, 1, 1]):
        write(tmp_path / "past" / f"{day}.csv", [row(0, ms), *(row(n) for n in range(1, 9))], day)
    today = write(tmp_path / "today.csv", [row(n, 1.3 if n < 2 else 1) for n in range(9)], 9)
    assert benchdnn_py.compare(tmp_path / "past", today)["verdict"][:2].tolist() == ["noisy", "slower"]


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        ({"host": "two"}, "--any-host"),
        ({"cpu": "Other CPU"}, "--allow-unlike"),
        ({"threads": 4}, "--allow-unlike"),
        ({"settings": "cold-cache=all"}, "--allow-unlike"),
    ],
)
def test_unlike_machines_are_refused(gate, change, remedy):
    with pytest.raises(UsageError, match=remedy):
        gate([row()], [row(**change)])
    assert gate([row()], [row(0, 2.0, **change)], remedy)[0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give a second run"),
        (["--by=libs"], "did you mean lib"),
        (["--by=threads"], "every row has 2; these vary: ic"),
        (["--by=index"], "no problem of 0 has a counterpart"),
        (["--by=ic", "--threshold=nan"], "expected a percentage"),
    ],
)
def test_bad_requests(gate, options, message):
    with pytest.raises(UsageError, match=message):
        gate([row(0), row(1)], None, *options)


def test_names_stay_text(gate, table):
    rows = [each | {"name": AWKWARD_NAME} for each in two_builds(2)]
    assert AWKWARD_NAME in gate(rows, None, "--by=lib")[1]
    assert table(rows, None, "--by=lib")["name"][0] == "'" + AWKWARD_NAME
    markdown = gate(rows, None, "--by=lib", "--format=markdown")[1]
    assert rf'| {problem(0)} | =1+1,"quoted";\<script\>window.ran=1\</script\>\|\*@<!-- -->name\* |' in markdown


def test_markdown_fits_a_comment_and_keeps_the_worst(gate):
    markdown = gate(two_builds(*[1] * 1000, 2), None, "--by=lib", "--format=markdown")[1]
    assert len(markdown) < 65_536
    assert problem(1000) in markdown.partition("<details>")[0]
    assert "left out for length" in markdown
