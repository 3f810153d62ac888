from pathlib import Path

import pytest

from rsclf import load_run
from rsclf.methods import method as methods
from rsclf.runs.run import Run


def test_the_study_runs_and_draws(cli, mirror):
    pytest.importorskip("fastrvm")
    assert cli("ripley", "--repeats", 2, "--mirror", mirror).exit_code == 0
    run = load_run("results/ripley")
    assert run.summary.status.tolist() == ["ok"] * 120
    assert [(len(train), len(test)) for train, test in run.splits("ripley")] == [(100, 1000)] * 2
    grids = Run(run.path).score_grids
    assert len(grids.scores) == 7
    columns, rows = (
        abs(axis - grids.test_points[:, [at]]).argmin(axis=1)
        for at, axis in enumerate([grids.xs, grids.ys])
    )
    for scores in grids.scores.values():
        assert ((scores[rows, columns] > 0.5) == grids.test_classes).mean() > 0.8
    assert len(list(Path("results/ripley/figures").glob("*.png"))) >= 8


def test_without_the_extra_the_rvms_are_skipped(cli, mirror, monkeypatch, no_report):
    monkeypatch.setattr(methods, "find_spec", lambda name: None)
    result = cli("bench", "ripley", "--repeats", 1, "-m", "rvm-1,fm", "--mirror", mirror)
    assert result.exit_code == 0
    assert result.stderr.count('pip install ".[rvm]"') == 1
    assert load_run("results/ripley").summary.status.tolist() == ["ok"] * 10 + ["skipped"] * 10


def test_without_the_data_it_says_how_to_get_it(cli):
    result = cli("ripley", "--offline")
    assert result.exit_code == 2
    assert "rsclf datasets fetch" in result.stderr
