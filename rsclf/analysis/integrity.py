"""Reading the counts in folds.csv, and checking that a run's files agree with one another."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from math import isnan
from typing import Any

from rsclf.metrics import METRICS, OF_LABELS, mean
from rsclf.runs.run import Key, Run

SplitId = tuple[int, int]  # (repeat, fold)
FoldCounts = dict[SplitId, tuple[int, int]]  # (correct, total)

# summary.csv is rounded to six decimals.
_ROUNDING = 1e-6


def fold_counts(run: Run) -> dict[Key, FoldCounts]:
    """Return the correct and the total test rows of each fold, for each result."""
    results: dict[Key, FoldCounts] = defaultdict(dict)
    names = ("dataset", "method", "repeat", "fold", "correct", "total")
    for dataset, method, repeat, fold, correct, total in zip(
        *(run.folds[name].tolist() for name in names), strict=True
    ):
        results[dataset, method][repeat, fold] = (correct, total)
    return dict(results)


def stored_folds(run: Run, metric: str) -> dict[Key, dict[SplitId, float]]:
    """Return what fold_metrics.csv holds of a metric, for each result."""
    table = run.fold_metrics
    if table is None or metric not in table:
        return {}
    found: dict[Key, dict[SplitId, float]] = defaultdict(dict)
    rows = table[["dataset", "method", "repeat", "fold", metric]].dropna()
    for dataset, method, repeat, fold, value in rows.itertuples(index=False):
        found[dataset, method][repeat, fold] = value
    return dict(found)


def repeat_accuracies(counts: FoldCounts) -> list[Fraction]:
    """Return each repeat's accuracy. Its folds are pooled, so every test row weighs the same."""
    correct: Counter[int] = Counter()
    total: Counter[int] = Counter()
    for (repeat, _), (hits, rows) in counts.items():
        correct[repeat] += hits
        total[repeat] += rows
    return [Fraction(correct[repeat], total[repeat]) for repeat in sorted(total)]


def stored_score(value: float) -> Fraction:
    """Return a score from a CSV file as the exact six decimals that were stored."""
    return Fraction(f"{value:.6f}")


def disagreements(run: Run, counts: dict[Key, FoldCounts]) -> Iterator[str]:
    """Yield each way in which run.json, folds.csv and summary.csv contradict one another."""
    summary = {(row.dataset, row.method): row for row in run.summary.itertuples()}
    if len(summary) < len(run.summary) or len(run.results) < len(run.manifest.results):
        yield "summary.csv or run.json lists a result twice"
    if sum(map(len, counts.values())) < len(run.folds):
        yield "folds.csv lists a fold twice"
    for key in sorted({*run.results, *summary, *counts}):
        if found := _disagreement(run, key, summary.get(key), counts.get(key, {})):
            yield found


def _disagreement(run: Run, key: Key, row: Any, folds: FoldCounts) -> str | None:
    """Return how the files differ on one result, if they do. ``row`` is from summary.csv."""
    name = f"{key[1]} on {key[0]}"
    if key not in run.results or key[0] not in run.datasets or key[1] not in run.methods:
        return f"run.json does not describe {name}"
    result, record = run.results[key], run.datasets[key[0]]
    expected = record.repeats * record.folds if result.status == "ok" else 0
    if row is None:
        return f"summary.csv lacks {name}"
    if (row.status, row.metric) != (result.status, run.manifest.metric):
        return f"summary.csv and run.json differ on the status or the metric of {name}"
    if len(folds) != expected:
        return f"folds.csv has {len(folds)} folds of {name}, and run.json implies {expected}"
    return _wrong_score(name, row, folds) if folds else None


def _wrong_score(name: str, row: Any, folds: FoldCounts) -> str | None:
    if any(not total or correct > total for correct, total in folds.values()):
        return f"folds.csv has an impossible count for {name}"
    if METRICS[row.metric] in OF_LABELS and any(map(isnan, (row.min, row.mean, row.max, row.std))):
        return f"summary.csv has no score for {name}"
    counted = float(mean(repeat_accuracies(folds)))
    if row.metric == "accuracy" and abs(counted - row.mean) > _ROUNDING:
        return f"summary.csv gives {row.mean:.6f} for {name}, and folds.csv {counted:.6f}"
    return None


def stale_metrics(run: Run) -> Iterator[str]:
    """Yield a message for each result on which metrics.csv and summary.csv differ."""
    means = {(row.dataset, row.method, row.metric): row.mean for row in run.metrics.itertuples()}
    for row in run.summary.dropna().itertuples():
        if means.get((row.dataset, row.method, row.metric)) != row.mean:
            yield f"metrics.csv and summary.csv differ on {row.method} on {row.dataset}"
