import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rsclf import load_run

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "results/reference"


def test_the_gate_catches_a_broken_formula(tmp_path, cli):
    for name in ("rsclf", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "datasets.yaml", tmp_path)
    source = tmp_path / "rsclf/numerics/expansions.py"
    formula = source.read_text(encoding="utf-8")
    assert formula.count("total = z.sum(axis=0)") == 1
    source.write_text(formula.replace("z.sum(axis=0)", "z[1:].sum(axis=0)"), encoding="utf-8")
    bench = [sys.executable, "-m", "rsclf", "bench", "ci", "--offline"]
    subprocess.run(bench, cwd=tmp_path, check=True, capture_output=True)

    result = cli("check", "results/ci", "--baseline", REFERENCE / "ci")
    assert result.exit_code == 1
    assert "tic-tac-toe" in result.stdout.replace("\\", "")


@pytest.mark.parametrize(("name", "cells"), [("paper", 348), ("nested", 200), ("modern", 600)])
def test_the_committed_runs_are_whole(name, cells):
    summary = pd.read_csv(REFERENCE / name / "summary.csv")
    assert summary.status.tolist() == ["ok"] * cells
    assert summary.dataset.nunique() == 40


@pytest.mark.parametrize("name", ["ci", "paper"])
def test_the_baselines_open(name):
    assert set(load_run(REFERENCE / name).summary.status) == {"ok"}


@pytest.mark.parametrize("name", ["paper", "nested", "modern", "ripley", "stretchy"])
def test_a_committed_report_has_the_figures_and_tables_that_it_shows(name):
    report = (REFERENCE / name / "report.md").read_text(encoding="utf-8")
    shown = re.findall(r"\]\(((?:figures|tables)/[^)]+)\)", report)
    assert shown
    assert [path for path in shown if not (REFERENCE / name / path).exists()] == []
