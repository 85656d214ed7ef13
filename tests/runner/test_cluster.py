import itertools
import socket
import subprocess
import sys

import pytest
from runner.faulty import TESTS, finish, rows_of, start, wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler on loopback, and two workers that no nanny restarts."""
    monkeypatch.setenv("PYTHONPATH", str(TESTS))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as a nanny would
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=60) as local:
        command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--host=127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=2", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, timeout=120)
            monkeypatch.delenv("OMP_NUM_THREADS")
            yield local.scheduler_address, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_run_survives_a_lost_worker_and_times_one_problem_at_a_time(tmp_path, cluster, monkeypatch):
    address, workers = cluster
    log = tmp_path / "spans"
    monkeypatch.setenv("ONEDNN_TEST_SPANS", str(log))
    shapes = " ".join(map(str, range(8, 24)))
    line = f"--scheduler={address} --csv=out.csv --mode=F --faulty --fault=span {shapes} --fault=segfault 8"
    process = start(line, tmp_path)
    wait_until(lambda: log.exists() and log.read_text().endswith("\n"))
    workers[int(log.read_text().split()[-1])].kill()
    output, errors = process.communicate(timeout=300)

    rows = rows_of(tmp_path / "out.csv")
    assert [int(row["index"]) for row in rows] == list(range(17)), errors
    assert [row["status"] for row in rows] == ["EXECUTED"] * 16 + ["FAILED"]
    assert {row["host"] for row in rows} == {socket.gethostname()}
    assert "OMP_NUM_THREADS" not in rows[0]["omp_env"]
    assert "tests:17 passed:16 " in output
    spans = sorted([float(word) for word in entry.split()] for entry in log.read_text().splitlines())
    assert {span[3] for span in spans} == set(workers)
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))


def test_a_malformed_address_is_bad_input(tmp_path):
    done = finish("--scheduler=nonsense://127.0.0.1:1 --faulty 8", tmp_path)
    assert done.returncode == 2
    assert "--scheduler=nonsense://127.0.0.1:1: cannot connect" in done.stderr
