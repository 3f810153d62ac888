import errno
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

import rsclf
from rsclf import load_run
from rsclf.errors import InputError
from rsclf.runs import fingerprints
from tests.helpers import classes_of, outcome_of, plan_of, start_rsclf, wait_until, write_table

pytestmark = pytest.mark.usefixtures("no_report")

QUICK = ["bench", "--offline", "--repeats", 1, "--folds", 3]
GATED = [*QUICK, "-d", "iris,wine", "-m", "mylab:Gated,rm2", "--jobs", 4]


def saved_cells(folder="out"):
    return list(Path(folder, ".rsclf/cells").glob("*.npz"))


def folds(folder="out"):
    return Path(folder, "folds.csv").read_bytes()


def test_only_what_is_missing_or_changed_is_computed(cli, tmp_path, monkeypatch):
    write_table(tmp_path / "churn.csv")

    def said(*more):
        return cli(*QUICK, "-d", "iris,churn.csv", "-m", "glm", "--out", "out", *more).stderr

    assert "Reusing" not in said()
    first = folds()
    assert "Reusing 2 of 2" in said("--metric", "macro-f1")
    assert "Reusing 2 of 4" in said("-m", "knn")
    assert "Reusing" not in said("--fresh")
    assert "Reusing" not in said("--seed", 1)
    for path in saved_cells():
        path.write_bytes(path.read_bytes()[:200])
    assert "Reusing" not in said()
    assert folds() == first
    write_table(tmp_path / "churn.csv", seed=1)
    assert "Reusing 1 of 2" in said()
    monkeypatch.setattr(fingerprints, "source_fingerprint", lambda: "edited")
    assert "Reusing" not in said()
    monkeypatch.setattr(fingerprints, "core_versions", lambda: {"numpy": "99"})
    assert "Reusing" not in said()


def test_a_users_class_is_reused_only_under_resume(cli, mylab):
    arguments = [*QUICK, "-d", "iris", "-m", "mylab:Centroid,rm2", "--jobs", 1]
    cli(*arguments)
    again = cli(*arguments).stderr
    assert "Reusing 1 of 2" in again
    assert "--resume" in again
    assert "Reusing 2 of 2" in cli(*arguments, "--resume").stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_like_an_undisturbed_one(cli, mylab, stop):
    process = start_rsclf(*GATED, "--out", "out", start_new_session=True)
    wait_until(lambda: len(saved_cells()) == 3 and list(mylab.glob("*.pid")))
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=60)
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "--resume" in errors
        assert "Traceback" not in errors
    (mylab / "open").touch()
    assert "Reusing 3 of 4" in cli(*GATED, "--out", "out", "--resume").stderr
    cli(*GATED, "--jobs", 1, "--out", "undisturbed")
    assert folds() == folds("undisturbed")


def test_a_second_run_waits_for_the_first_and_a_killed_worker_is_replaced(mylab):
    first = start_rsclf(*GATED, "--jobs", 1, "--out", "out")
    wait_until(lambda: list(mylab.glob("*.pid")))
    os.kill(int(next(mylab.glob("*.pid")).stem), signal.SIGKILL)
    second = start_rsclf(*QUICK, "-d", "wine", "-m", "rm2", "--out", "out")
    assert "Another rsclf is writing" in second.stderr.readline()
    (mylab / "open").touch()
    first.communicate(timeout=120)
    assert "Reusing 1 of 1" in second.communicate(timeout=120)[1]
    assert (first.returncode, second.returncode) == (0, 0)
    assert load_run("out").summary.method.tolist() == ["rm2"]


@pytest.mark.parametrize("writes_allowed", [0, 1, 2, 5])
def test_a_full_disk_loses_nothing(cli, monkeypatch, writes_allowed):
    arguments = [*QUICK, "-d", "iris,wine", "-m", "rm2", "--out"]
    cli(*QUICK, "-d", "iris", "-m", "glm", "--out", "out")
    before, room = folds(), iter(range(writes_allowed))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fsync)
        result = cli(*arguments, "out")
    assert result.exit_code == 2
    assert "No space left on device" in result.stderr
    assert (folds(), len(saved_cells())) == (before, 1 + min(writes_allowed, 2))
    cli(*arguments, "out")
    cli(*arguments, "undisturbed")
    assert folds() == folds("undisturbed")


def test_files_from_two_runs_are_never_read_as_one(cli, monkeypatch):
    cli(*QUICK, "-d", "iris", "-m", "glm", "--out", "out")
    replace = Path.replace

    def stop_before_the_manifest(path, target):
        if target == Path("out/run.json"):
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as stopped:
        stopped.setattr(Path, "replace", stop_before_the_manifest)
        assert cli(*QUICK, "-d", "wine", "-m", "glm", "--out", "out").exit_code == 130
    with pytest.raises(InputError, match="stopped while saving"):
        load_run("out")
    cli(*QUICK, "-d", "wine", "-m", "glm", "--out", "out")
    assert load_run("out").summary.dataset.tolist() == ["wine"]


@pytest.mark.parametrize("name", ["thesis.tex", "run.json"])
def test_a_folder_that_rsclf_did_not_make_is_left_alone(cli, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("{}")
    result = cli(*QUICK, "-d", "iris", "-m", "glm", "--out", "mine", "--fresh")
    assert result.exit_code == 2
    assert [path.name for path in Path("mine").iterdir()] == [name]


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a worker that holds the GIL")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_run_even_in_native_code(mylab, stop):
    process = start_rsclf(*QUICK, "-d", "iris", "-m", "mylab:Stuck", "--jobs", 1)
    wait_until(lambda: list(mylab.glob("*.pid")))
    process.send_signal(stop)
    _, errors = process.communicate(timeout=60)
    wait_until(lambda: is_gone(int(next(mylab.glob("*.pid")).stem)), seconds=30)
    if stop == signal.SIGTERM:
        assert process.returncode == 143
        assert errors.splitlines()[-1].startswith("Interrupted. The finished work is saved")
        assert "leaked" not in errors


def test_a_cell_that_times_out_fails_alone_and_its_worker_is_ended(cli, mylab):
    result = cli(*QUICK, "-d", "iris", "-m", "mylab:Stuck,glm", "--timeout", 2, "--jobs", 1)
    assert result.exit_code == 1
    assert "mylab:Stuck on iris failed. It timed out" in result.stderr
    assert load_run("results/custom").summary.status.tolist() == ["ok", "failed"]
    assert all(is_gone(int(path.stem)) for path in mylab.glob("*.pid"))


def test_an_interruption_costs_only_the_part_in_flight(cli, mylab):
    arguments = [*QUICK, "-d", "iris", "-m", "mylab:Counted", "--jobs", 1, "--out", "out"]
    process = start_rsclf(*arguments)
    wait_until(lambda: (mylab / "fits").exists() and (mylab / "fits").read_text() == "...")
    process.kill()
    process.communicate(timeout=60)
    (mylab / "open").touch()
    # The first part fits twice, to see whether the seed matters.
    assert "Reusing 1 saved part of" in cli(*arguments, "--resume").stderr
    assert (mylab / "fits").read_text() == "....."
    assert not list(Path("out/.rsclf/parts").iterdir())
    (cell,) = plan_of("iris", "mylab:Centroid").results
    resumed = load_run("out").predictions("iris", "mylab:Counted").predicted
    assert resumed.tolist() == cell.dataset.classes[classes_of(outcome_of(cell))].tolist()


def in_a_pool(options):
    try:
        run = rsclf.run_benchmark(datasets="iris", repeats=1, folds=2, format="csv", **options)
    except rsclf.RsclfError as error:
        return str(error)
    return run.summary.status.tolist()


def test_a_daemon_process_computes_by_itself_and_refuses_a_timeout(tmp_path):
    options = {"methods": "tests.models:Centroid", "jobs": 2, "out": tmp_path}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(in_a_pool, [options]) == ["ok"]
        assert "Leave out the timeout" in pool.apply(in_a_pool, [options | {"timeout": 60}])
