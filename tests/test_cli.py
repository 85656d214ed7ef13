import os
import pty
import re
import subprocess
import sys

import pandas as pd
import pytest
from support import COMMAND, cli, jobs

from benchdnn_py.drivers import DRIVERS

CONV = "ic3ih8oc4oh6kh3ph0"
NUMBER = r"[0-9.e+-]+"


def test_standard_output_is_benchdnns(tmp_path):
    done = cli(f"--mode=CP --max-ms-per-prb=5 --conv {CONV}nfirst --dt=f64 {CONV}", tmp_path)
    head = "--mode=CP --max-ms-per-prb=5 --conv"
    expected = [
        f"0:PASSED __REPRO: {head} {CONV}nfirst",
        "Output template: perf,%engine%,%impl%,%name%,%prb%,%Gops%,%-time%,%-Gflops%,%0time%,%0Gflops%",
        f"perf,cpu,[^,]+,first,{head} {CONV}nfirst,1.5552e-05(,{NUMBER}){{4}}",
        rf"1:SKIPPED \(.+\) __REPRO: {head} --dt=f64:f64:f64 {CONV}",
        f"perf,cpu,,,{head} --dt=f64:f64:f64 {CONV},1.5552e-05,0,0,0,0",
        "tests:2 passed:1 skipped:1 mistrusted:0 unimplemented:0 invalid_arguments:0 failed:0 listed:0",
        rf"total perf: min\(ms\):{NUMBER} avg\(ms\):{NUMBER}",
        rf"total compute_ref: sum\(s\):{NUMBER}",
    ]
    assert re.fullmatch("\n".join(expected) + "\n", done.stdout), done.stdout
    assert done.returncode == 0
    timed, skipped = pd.read_csv(next((tmp_path / "results").iterdir())).itertuples()
    assert 0 < timed.min_ms <= timed.median_ms <= timed.max_ms
    assert timed.lib_hash == skipped.lib_hash
    assert pd.isna(skipped.min_ms)


def test_a_logged_time_is_shown_beside_ours(tmp_path):
    done = cli(f"--csv=out.csv --mode=F --conv --logged-ms=0.25 --logged-calls=12 {CONV}", tmp_path)
    assert "ms here, 0.25 ms in the log, called 12 times" in done.stderr
    assert "3 ms in the log" in done.stderr
    assert pd.read_csv(tmp_path / "out.csv")[["logged_ms", "logged_calls"]].values.tolist() == [[0.25, 12]]


def test_a_refusal_quotes_the_library_and_summaries_come_on_request(tmp_path):
    done = cli(f"--no-csv --summary=failures+impl+impl-csv --conv --impl=ref --dt=f32,s8:f32:f32 {CONV}", tmp_path)
    assert done.returncode == 1
    assert "the library says: invalid datatype for accumulation" in done.stderr
    assert "the first 1 of 1 failures" in done.stderr
    assert "benchdnn_summary,impl_names,ref:any:1\ntests:2 " in done.stdout


def test_parallel_checks_give_the_same_rows_in_the_same_order(tmp_path):
    shapes = " ".join(f"{size}x3" for size in range(5, 55))
    for width in (1, 3):
        cli(f"--csv={width}.csv --jobs={width} --eltwise --alg=relu,abs,exp --ctx-exe=1,2 {shapes}", tmp_path)
    alone, together = (pd.read_csv(tmp_path / f"{width}.csv") for width in (1, 3))
    assert alone["threads"].tolist() == [1, 2] * 150
    pd.testing.assert_frame_equal(
        *(run.drop(columns=["create_ms", "run_id", "timestamp"]) for run in (alone, together))
    )


@pytest.mark.parametrize("mode", ["C", "P"])
def test_shards_divide_the_run_and_keep_variants_together(mode):
    line = f"--mode={mode} --threads=1,2 --eltwise --alg=relu,abs 1 2 3 4 5"
    shards = [jobs(f"--shard={index}/3 {line}") for index in (1, 2, 3)]
    together = sorted((job for shard in shards for job in shard), key=lambda job: job.number)
    for job, whole in zip(together, jobs(line), strict=True):
        assert job._replace(settings=vars(job.settings)) == whole._replace(settings=vars(whole.settings))
    turns = [{job.turn for job in shard} for shard in shards]
    assert sum(map(len, turns)) == len(set.union(*turns)) == {"C": 10, "P": 5}[mode]
    assert all(turns)


def test_self_runs_every_primitive():
    expected = {name for name in DRIVERS if not hasattr(DRIVERS[name], "run")}
    assert {job.problem.driver for job in jobs("--self")} == expected


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(
        [*COMMAND, "--no-csv", "--conv", CONV, CONV], stdout=subprocess.DEVNULL, stderr=theirs, env=environment
    )
    os.close(theirs)
    assert b"1/2" in os.read(ours, 1 << 16)
    os.close(ours)


def test_a_plain_check_loads_no_heavy_module(tmp_path):
    done = cli(f"--no-csv --conv {CONV}", tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "cffi" in loaded or "_cffi_backend" in loaded
    assert not loaded & {"pandas", "scipy", "matplotlib", "rich", "ml_dtypes", "onnx", "dask", "distributed"}


def test_files_in_the_working_directory_hide_no_module(tmp_path):
    for name in ("copy.so", "csv.py", "socket.py", "numpy.py"):
        (tmp_path / name).write_text("raise SystemExit('hidden')")
    done = cli(f"--conv {CONV}", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "passed:1" in done.stdout


def test_the_worker_can_open_the_library_before_numpy():
    code = "import sys, benchdnn_py.runner.worker; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_type_that_the_cpu_lacks_is_the_first_reason(tmp_path):
    done = cli("--no-csv --isa=avx2 --rnn --prop=BWD_DW --cfg=bf16 --tag=abc:abcde:abc mb2sic16", tmp_path)
    assert "0:SKIPPED (this CPU, at avx2, lacks bf16)" in done.stdout
