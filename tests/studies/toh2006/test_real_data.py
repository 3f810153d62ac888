from pathlib import Path

import numpy as np
import pytest

from rsclf import load_dataset, run_benchmark
from rsclf.methods.preprocessing import Paper
from rsclf.numerics.expansions import expand, reciprocal_sigmoid
from rsclf.runs.run import Run
from rsclf.studies.toh2006 import published

TABLE4 = {"rm-invsig": "RM-InvSig", "rm-invsig-s": "RM-InvSig-S"}


def test_the_inferred_scalings_give_table_4(tmp_path, mirror, no_report):
    options = {"mirror": mirror, "out": tmp_path, "jobs": 1}
    run = run_benchmark("paper", datasets=["dna", "thyroid"], methods=list(TABLE4), **options)
    printed = [
        published.results()[n, name].spread.mean for n in (28, 27) for name in TABLE4.values()
    ]
    assert run.summary["mean"].round(4).tolist() == list(map(float, printed))


@pytest.mark.parametrize("splits", ["stratified", "holdout"])
def test_the_recorded_condition_is_that_of_the_plain_factor(tmp_path, no_report, splits):
    options = {"splits": splits, "repeats": 1, "offline": True, "out": tmp_path, "jobs": 1}
    run = run_benchmark("paper", datasets=["iris"], methods=[*TABLE4, "glm"], **options)
    X = Paper().applied(load_dataset("iris", offline=True).packed()).values
    if splits == "holdout":
        X = X[run.splits("iris")[0][0]]
    cells = Run(tmp_path).results
    for method, factors in ("rm-invsig", [1]), ("rm-invsig-s", [0.9, 1, 1.1]):
        P = np.vstack([expand(reciprocal_sigmoid(X * factor), "rm2", 4) for factor in factors])
        R = np.linalg.qr(np.vstack([P, 0.01 * np.eye(P.shape[1])]), mode="r")
        # LAPACK's estimate is a lower bound, and the record keeps three digits.
        assert 1 / 3 < cells["iris", method].condition / np.linalg.cond(R, 1) < 1.01
    assert cells["iris", "glm"].condition is None


def test_a_divisor_changes_only_the_papers_preprocessing_and_the_gate_names_it(cli, no_report):
    Path("x.csv").write_text("a,b,y\n" + "".join(f"{n % 7},{n % 5},{n % 2}\n" for n in range(60)))
    Path("both.yaml").write_text(
        "datasets: [mine]\nrepeats: 1\njobs: 1\nregistry: mine.yaml\nmethods:\n"
        "  coded: {use: rm-invsig, preprocessing: paper}\n  learnt: {use: rm-invsig}\n"
    )

    def conditions(out, extra=""):
        paper = f"{{number: 99, order: 2, rho: 0{extra}}}"
        Path("mine.yaml").write_text(f"datasets: {{mine: {{files: x.csv, paper: {paper}}}}}")
        result = cli("bench", "both.yaml", "--out", out)
        assert result.exit_code == 0, result.stderr
        return [cell.condition for cell in Run(Path(out)).results.values()]

    before = conditions("old")
    assert conditions("new") == before
    coded, learnt = conditions("new", ", divisor: 100")
    assert (coded != before[0], learnt) == (True, before[1])
    changes = cli("check", "new", "--baseline", "old").stdout
    assert "coded: preprocessing was paper, and is paper with the divisor 100 (on mine)" in changes
    assert "learnt: preprocessing" not in changes
