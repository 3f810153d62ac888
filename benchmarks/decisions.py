"""Whether what the report says of a decision rule comes true on new rows.

Each run draws a table from a known source, and cross-validates logistic regression on it. The model
is then fitted on the whole table, and follows the report's rule on many new rows.
"""

import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import show, start
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rsclf import Dataset, run_benchmark
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import outcome_of
from rsclf.analysis.rules import decision_on
from rsclf.decisions import Goal, PairCosts, RuleRequest
from rsclf.errors import InputError
from rsclf.runs.run import Run

NEW_ROWS = 100_000
# The rows, the log odds of an average row, the costs, and the precision that is asked for.
CASES = {
    "250 rows, 30% positive": (250, -1.2, PairCosts(200, 20, 20), 0.75),
    "2,000 rows, 30% positive": (2000, -1.2, PairCosts(200, 20, 20), 0.75),
    "2,000 rows, 3% positive": (2000, -4.5, PairCosts(500, 10), 0.25),
}


def draw(n_rows, centre, random):
    X = random.randn(n_rows, 8)
    return X, (random.rand(n_rows) < expit(centre + X[:, :3] @ [1.2, 0.8, 0.4])).astype(int)


def one_table(case, seed, folder):
    n_rows, centre, costs, precision = case
    random = np.random.RandomState(seed)
    (X, y), (new_X, new_y) = draw(n_rows, centre, random), draw(NEW_ROWS, centre, random)
    table = Dataset("table", pd.DataFrame(X).add_prefix("x"), pd.Series(y))
    options = {"folds": 5, "repeats": 1, "metric": "roc-auc", "jobs": 1, "format": "csv"}
    run_benchmark(datasets=[table], methods="logistic", out=folder, **options)
    run = Run(folder)
    p = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y).predict_proba(new_X)[:, 1]

    decision = decision_on(Findings(run, asked=RuleRequest(costs)), "table")
    matrix, saving = np.array(decision.rule.costs), decision.outcome.saving
    flagged = (p >= decision.rule.threshold).astype(int)
    true_saving = np.mean(matrix[new_y, saving.single_class] - matrix[new_y, flagged])
    found = {"interval holds the saving": abs(true_saving - saving.amount) <= saving.margin}
    request = RuleRequest(goal=Goal("precision", precision))
    try:
        decision = decision_on(Findings(run, asked=request), "table")
    except InputError:
        return found
    same_rows = outcome_of(run, "table", "logistic", decision.rule)
    return found | {
        "precision asked for": precision,
        "on the rows that chose it": same_rows.confusion.precision,
        "reported": decision.outcome.confusion.precision,
        "on new rows": new_y[p >= decision.rule.threshold].mean(),
    }


def main():
    options = start(__doc__, runs=100, first_cases=len(CASES))
    logging.getLogger("rsclf").setLevel(logging.ERROR)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, case in list(CASES.items())[: options.first_cases]:
            found = [one_table(case, seed, Path(folder)) for seed in range(options.runs)]
            means = pd.DataFrame(found).astype(float).mean()
            rows.append({"case": name} | {title: f"{mean:.3f}" for title, mean in means.items()})
    show(rows)


if __name__ == "__main__":
    main()
