"""Whether the score to expect comes true on new rows, and whether "tied with best" keeps its level.

Six equally good classifiers are compared on each generated table, so the winner wins by luck. The
recommended one is then fitted on the whole table and scored on new rows. Its interval is judged
only where a method is recommended, since only then is it shown.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import show, start
from scipy.spatial import KDTree
from scipy.special import softmax
from simulated import problem_of, stored_run
from sklearn import model_selection

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import score_of
from rsclf.metrics import METRICS, OutputKind
from rsclf.predictions import Predictions

# The columns of each classifier. They overlap unevenly, so some pairs differ more than others.
VIEWS = [(0, 1, 2), (0, 1, 3), (0, 1, 4), (0, 5, 6), (7, 8, 9), (2, 3, 9)]
COLUMNS, NEW_ROWS = 10, 20_000
JUDGED = ["roc-auc", "accuracy", "f1", "average-precision", "log-loss", "cost"]


def naive_bayes(view, X, y, new_X):
    """Predictions for new rows from some of the columns, with one variance for all classes."""
    X, counts = X[:, view], np.bincount(y)
    means = np.array([X[y == at].mean(axis=0) for at in range(len(counts))])
    slopes = means / (X - means[y]).var(axis=0)
    odds = slopes @ new_X[:, view].T + (np.log(counts) - (slopes * means).sum(axis=1) / 2)[:, None]
    return Predictions(odds.argmax(axis=0), softmax(odds, axis=0), OutputKind.PROBABILITIES)


def neighbours(view, X, y, new_X):
    """Predictions from the five nearest rows, which depend far more on the training rows."""
    nearest = KDTree(X[:, view]).query(new_X[:, view], k=5)[1]
    votes = 0.5 + np.eye(y.max() + 1)[y[nearest]].sum(axis=1).T
    return Predictions(votes.argmax(axis=0), votes / votes.sum(axis=0), OutputKind.PROBABILITIES)


@dataclass(frozen=True)
class Case:
    """A kind of table. Neighbouring classes are ``signal`` standard deviations apart."""

    rows: int
    signal: float = 0.7
    shares: tuple = (0.6, 0.4)
    # The rows of a group share a class, and most of their noise.
    group_size: int = 1
    # How far the signal wanders from one twentieth of the table to the next.
    drift: float = 0
    splits: str = "stratified"
    repeats: int = 5
    classify: Callable = naive_bayes
    methods: int = len(VIEWS)


CASES = {
    "100": Case(100),
    "100-weak": Case(100, signal=0.4),
    "100-easy": Case(100, signal=2.4),
    "300": Case(300),
    "300-one-repeat": Case(300, repeats=1),
    "300-neighbours": Case(300, classify=neighbours),
    "300-one-method": Case(300, classify=neighbours, methods=1),
    "300-three-classes": Case(300, shares=(0.5, 0.3, 0.2)),
    "500-rare": Case(500, signal=1.1, shares=(0.95, 0.05)),
    "400-in-40-groups": Case(400, signal=1.1, group_size=10, splits="grouped"),
    "500-holdout": Case(500, splits="holdout"),
    "600-forward": Case(600, drift=0.15, splits="forward"),
    "2000": Case(2000),
}


def draw(case, n_rows, random):
    groups = np.arange(n_rows) // case.group_size
    y = random.choice(len(case.shares), groups[-1] + 1, p=case.shares)[groups]
    X = random.standard_normal((groups[-1] + 1, COLUMNS))[groups]
    if case.group_size > 1:
        X = 0.9 * X + 0.44 * random.standard_normal(X.shape)
    periods = np.arange(n_rows) * 20 // case.rows
    signal = case.signal + case.drift * random.standard_normal(periods[-1] + 1)[periods]
    return X + (signal * y)[:, None], y, groups


def split(case, y, groups, seed):
    """The (train, test) pairs, and how many of them make a repeat."""
    if case.splits == "holdout":
        holdout = model_selection.StratifiedShuffleSplit(1, test_size=0.3, random_state=seed)
        return holdout.split(y, y), 1
    if case.splits == "forward":
        return model_selection.TimeSeriesSplit(5).split(y), 5
    random, pairs = np.random.RandomState(seed), []
    for _ in range(case.repeats):
        if case.splits == "grouped":
            pairs += model_selection.GroupKFold(5, shuffle=True, random_state=random).split(
                y, y, groups
            )
        else:
            pairs += model_selection.StratifiedKFold(5, shuffle=True, random_state=random).split(
                y, y
            )
    return pairs, 5


def trial(case, seed, folder):
    """Yield, for each metric, the share of methods called worse and how the interval fared."""
    random = np.random.default_rng(seed)
    (X, y, groups), (new_X, new_y, _) = (draw(case, n, random) for n in (case.rows, NEW_ROWS))
    # Missing class 1 costs three times as much as any other mistake.
    classes = range(len(case.shares))
    costs = tuple(tuple((i != j) * (1 + 2 * (i == 1)) for j in classes) for i in classes)
    stored_groups = groups if case.group_size > 1 else None
    problem = problem_of(y, *split(case, y, groups, seed), stored_groups, costs)
    views = {f"m{at}": list(view) for at, view in enumerate(VIEWS[: case.methods])}
    predictions = {
        ("table", name): [
            case.classify(view, X[s.train], y[s.train], X[s.test]) for s in problem.splits
        ]
        for name, view in views.items()
    }
    run = stored_run(folder, {"table": problem}, predictions, case.splits)
    for metric in JUDGED:
        findings = Findings(run, metric=metric)
        advice = advise(findings, "table")
        found = dict.fromkeys(["held", "width", "winner", "expected"], np.nan)
        found["dropped"] = 1 - len(findings.leaders["table"].tied) / case.methods
        if expected := advice.expected:
            on_new = case.classify(views[advice.method], X, y, new_X)
            truth = score_of(METRICS[metric], run.datasets["table"], new_y, on_new)
            found |= {
                "held": float(expected.low <= truth <= expected.high),
                "width": expected.high - expected.low,
                "winner": float(findings.scores.mean("table", advice.method)) - truth,
                "expected": expected.score - truth,
            }
        yield {"metric": metric} | found


def summarise(trials):
    return {
        "intervals": trials["held"].count(),
        "held, %": 100 * trials["held"].mean(),
        "a given one called worse, %": 100 * trials["dropped"].mean(),
        "any of the six, %": 100 * (trials["dropped"] > 0).mean(),
    }


def in_hundredths_of_auc(trials):
    means = 100 * trials[trials["metric"] == "roc-auc"][["width", "winner", "expected"]].mean()
    titles = ["AUC points: width", "bias of the winner's", "of the expected"]
    return dict(zip(titles, means, strict=True))


def main():
    options = start(__doc__, runs=100, first_seed=0, cases=",".join(CASES))
    seeds, by_case = range(options.first_seed, options.first_seed + options.runs), defaultdict(list)
    for name in options.cases.split(","):
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                by_case[name] += trial(CASES[name], seed, Path(folder))
    trials = pd.concat({name: pd.DataFrame(rows) for name, rows in by_case.items()})
    tables = {name: trials.loc[name] for name in by_case}
    show(
        [{"table": n} | summarise(rows) | in_hundredths_of_auc(rows) for n, rows in tables.items()]
    )
    show([{"metric": name} | summarise(rows) for name, rows in trials.groupby("metric")])


if __name__ == "__main__":
    main()
