import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss

import rsclf
from rsclf.errors import InputError
from rsclf.runs.folder import write_baseline
from rsclf.runs.run import Run
from tests.helpers import blobs

VERSION_1 = Path(__file__).with_name("version_1")
VERSION_2 = Path(__file__).with_name("version_2")
VERSION_3 = Path(__file__).with_name("version_3")
VERSION_4 = Path(__file__).with_name("version_4")
NAMES = [
    "NA",
    "007",
    " padded ",
    'a,"b"',
    "line\nbreak",
    "carriage\rreturn",
    "=1+1",
    "../up",
    "ρ 中",
]


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(VERSION_1, tmp_path / "run"))


def test_a_run_saved_in_format_1_still_opens_whole(stored, cli):
    """Never regenerate this folder: it stands for the runs that users have kept."""
    run = Run(stored)
    assert run.summary.status.value_counts().to_dict() == {"ok": 3, "failed": 1}
    assert run.confusion["count"].sum() == run.folds.total.sum() == 3 * 2 * 150
    for (dataset, method), rows in run.folds.groupby(["dataset", "method"]):
        folds = run.fold_predictions(dataset, method)
        assert [(true == found.classes).sum() for _, true, found in folds] == rows.correct.tolist()
    assert len(rsclf.load_run(stored).splits("iris")) == 6
    assert cli("report", stored, "--metric", "macro-f1", "--format", "csv").exit_code == 0


def test_a_run_saved_in_format_2_still_opens_whole(tmp_path, cli):
    """Never regenerate this one either."""
    folder = shutil.copytree(VERSION_2, tmp_path / "run")
    run = rsclf.load_run(folder)
    assert run.summary.status.value_counts().to_dict() == {"ok": 3, "failed": 1}
    means = run.metrics.set_index(["method", "metric"])["mean"]
    assert means["tuned", "roc-auc"] == 0.997277
    assert ("tuned", "log-loss") not in means
    found = run.predictions("iris", "logistic")
    loss = log_loss(found["true"], found.filter(like="p:").sort_index(axis=1))
    assert loss == pytest.approx(means["logistic", "log-loss"], abs=1e-6)
    iris = rsclf.load_dataset("iris")
    assert run.refit().score(iris.X, iris.y) > 0.9
    assert cli("report", folder, "--metric", "brier", "--format", "csv").exit_code == 0
    assert cli("export", folder, "--to", tmp_path / "export").exit_code == 0


def test_a_run_saved_in_format_3_still_opens_whole(tmp_path, cli):
    """Nor this one."""
    folder = shutil.copytree(VERSION_3, tmp_path / "run")
    stored, run = Run(folder), rsclf.load_run(folder)
    assert run.summary.status.tolist() == ["ok"] * 3
    assert stored.methods["drawn"].grid == {"C": {"log": [0.1, 10]}}
    assert len(stored.results["iris", "blend"].member_weights) >= 3
    found = run.predictions("iris", "drawn")
    loss = log_loss(found["true"], found.filter(like="p:").sort_index(axis=1))
    means = run.metrics.set_index(["method", "metric"])["mean"]
    assert loss == pytest.approx(means["drawn", "log-loss"], abs=1e-6)
    assert means["majority", "cost"] == 0.673333
    iris = rsclf.load_dataset("iris")
    assert run.refit(method="drawn").score(iris.X, iris.y) > 0.9
    assert cli("report", folder, "--format", "csv").exit_code == 0
    assert len(run.leaderboard) == 3


def test_a_run_saved_in_format_4_still_opens_whole(tmp_path, cli):
    """Nor this one."""
    folder = shutil.copytree(VERSION_4, tmp_path / "run")
    table = shutil.copy(VERSION_4.with_name("version_4-visits.csv"), tmp_path)
    run, visits = rsclf.load_run(folder), rsclf.load_dataset(table)
    assert run.summary.status.tolist() == ["ok"] * 6
    assert (run.leaderboard.fit_seconds >= 0).all()
    assert run.results["visits", "forest"].is_randomised
    assert "come from 30 groups" in run.datasets["visits"].about_the_test[0]
    for train, test in run.splits("visits"):
        assert not set(train // 4) & set(test // 4)
    assert run.refit("visits", "forest").score(visits.X, visits.y) > 0.9
    assert cli("report", folder, "--format", "csv").exit_code == 0


@pytest.mark.parametrize("folder", [VERSION_1, VERSION_2, VERSION_3, VERSION_4])
def test_the_config_saved_with_a_run_still_runs_on_the_same_splits(folder, cli, no_report):
    cli("bench", folder.with_suffix(".yaml"), "--offline", "--out", "again")
    old, new = (Run(one).datasets["iris"] for one in (folder, Path("again")))
    assert (new.fingerprint, new.split_fingerprint) == (old.fingerprint, old.split_fingerprint)


def test_any_name_round_trips(tmp_path, no_report):
    X, y = blobs(45, 2, len(NAMES))
    datasets = [rsclf.Dataset(name, X, np.array(NAMES)[y]) for name in NAMES]
    methods = dict.fromkeys(NAMES, "fm-reg")
    run = rsclf.run_benchmark(
        datasets=datasets, methods=methods, out=tmp_path / "run", repeats=1, folds=2
    )
    confusion = Run(run.path).confusion
    for table in (run.summary, run.folds, confusion):
        assert set(table.dataset) == set(table.method) == set(NAMES)
    assert set(confusion["true"]) == set(Run(run.path).datasets["NA"].classes)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("run.json", lambda text: text[:50], "not valid JSON"),
        (
            "run.json",
            lambda text: json.dumps({**json.loads(text), "format_version": 99}),
            "Upgrade",
        ),
        ("run.json", lambda text: json.dumps({**json.loads(text), "cells": [{}]}), "at cells"),
        ("folds.csv", lambda text: text.replace(",50,", ",5O,", 1), 'line 2: column "'),
        ("summary.csv", lambda text: text[:-20], "fields, where the header has 9"),
    ],
)
def test_damage_is_named(stored, name, damage, message):
    (stored / name).write_text(damage((stored / name).read_text()))
    with pytest.raises(InputError, match=f"(?s){name}.*{message}"):
        rsclf.load_run(stored)


def test_the_three_text_files_are_enough_even_with_windows_line_ends(stored):
    before = rsclf.load_run(stored).folds
    (stored / "predictions.npz").unlink()
    (stored / "confusion.csv").unlink()
    for path in stored.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    run = rsclf.load_run(stored)
    assert run.folds.equals(before)
    with pytest.raises(InputError, match=r"no predictions\.npz"):
        run.splits("iris")


def test_a_run_never_answers_with_the_files_of_a_later_one(no_report):
    def run(method):
        return rsclf.run_benchmark(datasets="iris", methods={"m": method}, repeats=1, folds=2)

    first = run("glm")
    own = first.predictions("iris", "m")
    run("glm")
    assert first.predictions("iris", "m").equals(own)
    run("majority")
    with pytest.raises(rsclf.RsclfError, match="a later run has replaced it"):
        first.predictions("iris", "m")


@pytest.mark.parametrize("writes_allowed", [0, 2, 5])
def test_a_full_disk_leaves_the_old_baseline_whole(stored, monkeypatch, writes_allowed):
    before = {path.name: path.read_bytes() for path in stored.iterdir()}
    writes = iter(range(writes_allowed))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space left"):
        write_baseline(VERSION_2, stored)
    assert {path.name: path.read_bytes() for path in stored.iterdir()} == before
