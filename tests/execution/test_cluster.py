"""A real scheduler and two worker processes, on loopback and in a folder of their own."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rsclf import load_run
from rsclf.execution import cluster
from tests.helpers import cells_of, start_rsclf, wait_until, write_table

pytestmark = pytest.mark.usefixtures("no_report")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUICK = ["bench", "--offline", "--repeats", 2, "--folds", 4]


@pytest.fixture
def dask(mylab, tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("elsewhere"), []
    file, log = folder / "scheduler.json", folder / "log"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        with log.open("a") as output:
            processes.append(subprocess.Popen(command, cwd=folder, stdout=output, stderr=output))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        wait_until(lambda: log.read_text().count("Registered to") == 2)
        yield json.loads(file.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_counts_equal_a_local_run_even_when_a_worker_is_killed(cli, dask, mylab, tmp_path):
    write_table(tmp_path / "churn.csv")
    arguments = [*QUICK, "-d", "churn.csv,wine", "-m", "mylab:Gated,rm-invsig-s,fp-invsig-l,knn"]
    process = start_rsclf(*arguments, "--cluster", dask[0], "--out", "remote")
    wait_until(lambda: list(mylab.glob("*.pid")) or process.poll() is not None)
    victim = int(next(mylab.glob("*.pid")).stem)
    assert victim in [worker.pid for worker in dask[1]]
    os.kill(victim, signal.SIGKILL)
    (mylab / "open").touch()
    _, errors = process.communicate(timeout=180)
    assert process.returncode == 0, errors
    cli(*arguments, "--out", "local")
    assert Path("remote/folds.csv").read_bytes() == Path("local/folds.csv").read_bytes()
    for method in ("rm-invsig-s", "knn"):
        remote, local = (load_run(run).predictions("wine", method) for run in ("remote", "local"))
        assert remote.shape[1] == 8
        pd.testing.assert_frame_equal(remote, local)


def test_the_blend_text_dates_and_costs_equal_a_local_run(cli, dask, tmp_path):
    table = pd.read_csv(write_table(tmp_path / "churn.csv"))
    table["note"] = table.left.map({"yes": "wants to cancel", "no": "is content"}) + table.plan
    table["joined"] = pd.date_range("2024-01-01", periods=len(table)).to_numpy()[
        table.age.argsort()
    ]
    table.to_csv("churn.csv", index=False)
    arguments = ["compare", "churn.csv", "--target", "left", "--repeats", 1, "--folds", 2]
    arguments += ["--text", "note", "--dates", "joined", "--costs", "miss=5,false-alarm=1"]
    arguments += ["--keep", "note", "--splits", "stratified"]
    arguments += ["-m", "blend,boosted-trees,rm-invsig-tuned,lightgbm"]
    assert cli(*arguments, "--cluster", dask[0], "--out", "remote").exit_code == 0
    cli(*arguments, "--out", "local")
    assert "cost" in set(load_run("remote").metrics.metric)
    for name in ("folds.csv", "metrics.csv"):
        assert Path("remote", name).read_bytes() == Path("local", name).read_bytes()


def test_a_failed_cell_a_different_install_and_a_lost_scheduler(cli, dask, mylab, monkeypatch):
    arguments = [*QUICK, "-d", "wine", "--cluster", dask[0], "--fresh", "-m"]
    assert cli(*arguments, "mylab:Broken,glm").exit_code == 1
    assert [c["status"] for c in cells_of(Path("results/custom")).values()] == ["failed", "ok"]

    with monkeypatch.context() as edited:
        edited.setattr(cluster, "source_fingerprint", lambda: "edited")
        result = cli(*arguments, "glm")
    assert result.exit_code == 2
    assert "Install the same rsclf" in result.stderr

    assert cli(*arguments, "mylab:Gated,glm", "--timeout", 3, "--splits", "holdout").exit_code == 1
    gated, glm = cells_of(Path("results/custom")).values()
    assert ("timed out" in gated["reason"], glm["status"]) == (True, "ok")
    next(mylab.glob("*.pid")).unlink()

    process = start_rsclf(*arguments, "mylab:Gated")
    wait_until(lambda: list(mylab.glob("*.pid")))
    dask[1][0].kill()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert "has gone" in errors
    assert "Traceback" not in errors


def test_no_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = cli(*QUICK, "-d", "iris", "-m", "glm", "--cluster", address)
    assert result.exit_code == 2
    assert f"No Dask scheduler answers at {address}" in result.stderr
