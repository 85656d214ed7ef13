import pytest
from runner.faulty import finish, rows_of

QUICK = "--csv=out.csv --max-ms-per-prb=12"


def test_variants_share_a_turn_and_their_rounds(tmp_path):
    line = (
        f"{QUICK} --mode=CP --fix-times-per-prb=7 --rounds=3 --raw-samples --threads=1,2 --eltwise --alg=relu,abs 64 65"
    )
    done = finish(line, tmp_path)
    rows = rows_of(tmp_path / "out.csv")
    assert [(row["turn"], row["threads"]) for row in rows] == [(turn, n) for turn in "0044" for n in "12"]
    for row in rows:
        assert (row["status"], row["samples"], row["stop_reason"]) == ("PASSED", "7", "runs")
        assert len(row["raw_samples_ms"].split()) == 7
        assert float(row["median_ms"]) == pytest.approx(sorted(map(float, row["round_medians_ms"].split()))[1])
    assert "compare out.csv --by=threads" in done.stderr

    # Half a turn is of no use, since the rest would not be paired with it.
    lines = (tmp_path / "out.csv").read_text().splitlines(True)
    (tmp_path / "out.csv").write_text("".join(lines[:7]))
    assert "resuming after 4 of 8" in finish(f"--resume {line}", tmp_path).stderr
    assert len(rows_of(tmp_path / "out.csv")) == 8


def test_each_round_has_fresh_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_TEST_SPANS", str(tmp_path / "spans"))
    finish(f"{QUICK} --mode=P --isa=,avx2 --faulty --fault=span 64", tmp_path)
    first, second = rows_of(tmp_path / "out.csv")
    assert second["isa"] == "avx2"
    assert len(first["round_medians_ms"].split()) == len(second["round_medians_ms"].split()) == 6
    assert float(first["ci_low_ms"]) <= float(first["median_ms"]) <= float(first["ci_high_ms"])
    assert len({line.split()[2] for line in (tmp_path / "spans").read_text().splitlines()}) == 12


def test_a_crash_in_a_later_round_costs_only_its_own_variant(tmp_path):
    finish(f"{QUICK} --mode=P --rounds=3 --faulty --fault=once,third,none 64", tmp_path)
    once, third, sound = rows_of(tmp_path / "out.csv")
    assert (third["status"], third["reason"], third["median_ms"]) == ("FAILED", "killed by SIGSEGV", "")
    assert len(once["round_medians_ms"].split()) == len(sound["round_medians_ms"].split()) == 3


def test_a_problem_that_runs_itself_is_interleaved_with_its_parts(tmp_path):
    done = finish(f"{QUICK} --mode=CP --rounds=2 --threads=1,2 --layered 8", tmp_path)
    rows = rows_of(tmp_path / "out.csv")
    assert [(row["index"], row["layer"], row["problem"], row["share"], row["peak_bytes"]) for row in rows] == [
        ("0", "first", "eltwise 4", "0.25", ""),
        ("0", "", "layered 8", "", "64"),
        ("1", "first", "eltwise 4", "0.25", ""),
        ("1", "", "layered 8", "", "64"),
    ]
    assert {(row["status"], len(row["round_medians_ms"].split())) for row in rows} == {("PASSED", 2)}
    assert rows[0]["alone_ms"] == rows[0]["median_ms"]
    assert "25.0%  first, nap" in done.stderr
