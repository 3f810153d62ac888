from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rsclf.planning.config import find_config, read_config
from rsclf.studies.toh2018 import claims, simulation
from rsclf.studies.toh2018.paths import SparsityPath, Step
from rsclf.studies.verdicts import CannotJudge, Grade
from tests.helpers import write_config

NORM, LEFT, RIGHT, SPARSE = claims.CLAIMS


@pytest.mark.parametrize("shape", [simulation.TALL, simulation.WIDE])
@pytest.mark.parametrize("ridge", [0.0, 10.0])
def test_the_simulated_bias_is_that_of_the_formula(shape, ridge):
    P, truth = simulation._problem(shape, np.random.RandomState(0))
    S = P**2  # k = 1.5
    expected = S.T @ np.linalg.pinv(P @ S.T + ridge * np.eye(len(P)), rcond=1e-12) @ P @ truth
    size = np.linalg.norm(expected - truth) / np.linalg.norm(truth)
    found = simulation.bias(shape, 1.5, ridge)
    assert found.size == pytest.approx(size, abs=2 * found.by_chance)
    assert found.is_significant == (size > 1e-6)


def test_at_k_2_all_three_norms_agree():
    assert [ratio.mean for ratio in simulation.norm_ratios(2.0)] == pytest.approx([1, 1])


def test_the_norm_is_reported_but_is_no_verdict_on_the_paper():
    grade, finding = NORM.judge([])
    assert str(grade) == "cannot be judged"
    assert "1.01 to 1.82 times the least" in finding


@pytest.mark.parametrize(
    ("size", "is_significant", "left", "right"),
    [
        (0.01, False, Grade.HOLDS, Grade.NOT_SUPPORTED),
        (0.02, True, Grade.WEAKER, Grade.WEAKER),
        (0.5, True, Grade.FAILS, Grade.HOLDS),
    ],
)
def test_the_rules_for_bias(monkeypatch, size, is_significant, left, right):
    monkeypatch.setattr(simulation, "bias", lambda *_: simulation.Bias(size, 0.01, is_significant))
    assert (LEFT.judge([])[0], RIGHT.judge([])[0]) == (left, right)


def path(dataset, accuracy, active, is_wide=True):
    """At k = 2 its accuracy is 0.8, and 100 coefficients matter."""
    record = SimpleNamespace(use="stretchy", params={"solver": "closed-form"})
    steps = [Step("1.2", accuracy, active, record), Step("2", 0.8, 100, record)]
    return SparsityPath("stretchy", dataset, "k", steps, is_wide)


def test_the_rule_for_sparseness():
    good, worse, dense = (0.795, 50), (0.78, 10), (0.9, 51)
    for results, grade in [
        ([good, good, dense], Grade.HOLDS),
        ([good, dense], Grade.WEAKER),
        ([worse], Grade.HOLDS),
        ([dense, dense], Grade.NOT_SUPPORTED),
    ]:
        assert SPARSE.judge([path(at, *each) for at, each in enumerate(results)])[0] == grade
    with pytest.raises(CannotJudge):
        SPARSE.judge([path("tall", *good, is_wide=False)])


def test_a_small_copy_of_the_study_opens_with_its_verdicts(cli, tmp_path, pdflatex):
    shipped = read_config(find_config("stretchy"))
    methods = {
        label: spec.model_dump(exclude_defaults=True) for label, spec in shipped.methods.items()
    }
    for label in ("stretchy", "stretchy-exact"):
        methods[label]["sweep"] = {"k": [1.05, 1.1, 2]}
    settings = {"splits": "subsample", "train_size": 30, "repeats": 1, "significance": False}
    write_config(tmp_path / "small.yaml", datasets=["sparse"], methods=methods, **settings)
    result = cli("bench", "small.yaml", "--strict", "--jobs", 1, "--format", "md,csv,tex")
    assert result.exit_code == 0
    assert "on our reconstruction" in " ".join(result.stdout.split())
    assert result.stderr.count("unreliable below") == 1

    run = tmp_path / "results/small"
    report = (run / "report.md").read_text(encoding="utf-8")
    assert report.split("\n## ")[1].startswith("The stretchy classifier's claims")
    assert "figures/sparseness.png" in report
    assert len(pd.read_csv(run / "tables/stretchy-claims.csv")) == 4
    points = pd.read_csv(run / "tables/sparseness.csv")
    assert set(points["Method"]) == {"stretchy", "stretchy-exact", "ridge", "lasso"}
    assert sorted(points["Accuracy"]) == pytest.approx(
        sorted(pd.read_csv(run / "summary.csv")["mean"]), abs=1e-4
    )
    assert "Overfull \\hbox" not in pdflatex(run / "report.tex")
