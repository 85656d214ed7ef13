import os
import resource
import signal
import subprocess

import psutil
import pytest
from runner.faulty import COMMAND, finish, rows_of, start, wait_until


def outcomes(line, folder):
    done = finish(f"--csv=out.csv {line}", folder)
    return done, [(row["status"], row["reason"]) for row in rows_of(folder / "out.csv")]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_death_costs_one_problem(tmp_path):
    done, found = outcomes("--faulty --fault=none,segfault,none,abort,kill,exit,bug,none 8", tmp_path)
    assert found == [
        ("PASSED", ""),
        ("FAILED", "killed by SIGSEGV"),
        ("PASSED", ""),
        ("FAILED", "killed by SIGABRT"),
        ("FAILED", "killed by SIGKILL, perhaps for lack of memory"),
        ("FAILED", "the worker exited with status 3"),
        ("FAILED", "a fault in benchdnn_py: ZeroDivisionError('division by zero')"),
        ("PASSED", ""),
    ]
    assert done.returncode == 1
    assert "1:FAILED (killed by SIGSEGV) __REPRO: --faulty --fault=segfault 8\n" in done.stdout
    assert "tests:8 passed:3 " in done.stdout


def test_a_hang_times_out(tmp_path):
    _, found = outcomes("--faulty --timeout=0.5 --fault=hang 8 --timeout= --fault=none 8", tmp_path)
    assert found == [("FAILED", "timed out after 0.5 s"), ("PASSED", "")]


def test_a_starved_worker_costs_one_problem(tmp_path):
    _, found = outcomes("--jobs=1 --faulty --fault=starve 4096x4096 --fault=none 4096x2048", tmp_path)
    assert found == [("FAILED", "out of memory"), ("PASSED", "")]


def test_the_victim_of_an_earlier_kernel_is_not_blamed(tmp_path):
    done, found = outcomes("--faulty --fault=corrupt,none,none 8", tmp_path)
    assert found == [("PASSED", "")] * 3
    assert "1: ran in a fresh worker after the first was lost (killed by SIGSEGV)" in done.stderr


def test_an_error_that_sticks_to_the_process_costs_one_problem(tmp_path):
    _, found = outcomes("--faulty --fault=jam,none 8", tmp_path)
    assert found == [("FAILED", "primitive_create: runtime error"), ("PASSED", "")]


@pytest.mark.parametrize("mode", ["C", "R"])
def test_an_overrun_fails_and_its_worker_is_replaced(tmp_path, mode):
    _, found = outcomes(f"--mode={mode} --faulty --fault=overrun,none 8", tmp_path)
    assert found[0] == ("FAILED", "wrote outside the memory of dst")
    assert found[1][0] in ("PASSED", "EXECUTED")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_run_and_its_rows_stand(tmp_path, number):
    process = start("--csv=out.csv --faulty --fault=none,none,hang,none 8", tmp_path)
    wait_until(lambda: (tmp_path / "hanging").exists() and len(rows_of(tmp_path / "out.csv")) == 2)
    workers = process.children()
    process.send_signal(number)
    output, errors = process.communicate(timeout=30)
    wait_until(lambda: all(map(is_gone, workers)), 30)
    assert workers
    assert [row["status"] for row in rows_of(tmp_path / "out.csv")] == ["PASSED"] * 2
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert "tests:2 passed:2 " in output
        assert "Traceback" not in errors


def test_an_interrupted_summary_counts_the_rows_of_the_file(tmp_path):
    with (tmp_path / "stdout").open("w") as output:
        process = start("--csv=out.csv --repeats-per-prb=1000000 --faulty 8", tmp_path, stdout=output)
    wait_until(lambda: (tmp_path / "stdout").stat().st_size > 10_000)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    assert f"tests:{len(rows_of(tmp_path / 'out.csv'))} " in (tmp_path / "stdout").read_text()


@pytest.mark.parametrize("mode", ["C", "L"])
def test_a_closed_pipe_ends_quietly(tmp_path, mode):
    process = start(f"--no-csv --mode={mode} --repeats-per-prb=1000000 --faulty 8", tmp_path)
    assert process.stdout.readline().startswith("0:")
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait(30) == 141


def test_a_full_disk_is_an_error_and_leaves_whole_rows(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    line, environment = "--csv=out.csv --repeats-per-prb=40 --faulty 8", os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = finish(line, tmp_path, preexec_fn=limit_files, env=environment)
    assert done.returncode == 2
    assert "cannot write out.csv: File too large" in done.stderr
    assert (tmp_path / "out.csv").read_text().endswith("\n")
    assert finish(f"--resume {line}", tmp_path).returncode == 0
    assert [row["index"] for row in rows_of(tmp_path / "out.csv")] == list(map(str, range(40)))


def test_full_standard_output_is_an_error(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "--no-csv", "--faulty", "8"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "benchdnn_py: output: No space left on device\n")


def test_an_unwritable_folder_is_an_error(tmp_path):
    (tmp_path / "results").touch()
    done = finish("--faulty 8", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write results/" in done.stderr
