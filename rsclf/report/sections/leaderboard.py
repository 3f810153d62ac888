"""The leaderboard of ``rsclf compare``, and what to use."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import pstdev

from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import TEST_TITLES
from rsclf.metrics import METRICS, Metric
from rsclf.report import entries
from rsclf.report.document import Block, Column, Entry, Note, Paragraph, Table
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import StoredRun
from rsclf.support.text import capital, decimal, listed, quoted

# With more data sets than this, the leaderboards are left to their files.
MOST_DATASETS = 3
OTHER_METRICS = 4

_TUNED = Note(
    "tuned", "Tuned by grid search in each training fold. Methods without this mark were not."
)


def blocks(findings: Findings) -> list[Block]:
    found: list[Block] = []
    for name in findings.run.datasets:
        found += [table(findings, name), Paragraph(advice(findings, name))]
    return found


def suffix(run: StoredRun, dataset: str) -> str:
    """For a file's name, which never holds a user's text."""
    position = list(run.datasets).index(dataset)
    return str(position + 1) if position else ""


def table(findings: Findings, dataset: str, n_others: int = OTHER_METRICS) -> Table:
    run, leaders = findings.run, findings.leaders[dataset]
    others = _other_metrics(findings, run.datasets[dataset])[:n_others]
    stored = run.metrics[run.metrics["dataset"] == dataset]
    means = {(row.method, row.metric): row.mean for row in stored.itertuples()}
    unranked = [m for m in run.methods if (dataset, m) in run.cells and m not in leaders.order]
    rows = []
    for method in leaders.order + unranked:
        cell = run.cells[dataset, method]
        row = [
            Entry(method, notes=(_TUNED,) if cell.grid else ()),
            _score(findings, dataset, method),
        ]
        if cell.status != "ok":
            rows.append(row + [Entry()] * (len(others) + 1))
            continue
        for metric in others:
            value = means.get((method, metric.name))
            is_absent = value is None
            row.append(entries.no_value(run, cell, metric) if is_absent else entries.number(value))
        rows.append([*row, entries.seconds(findings.scores.seconds([dataset], method))])
    titles = [findings.metric_name, *(metric.title for metric in others), "time (s)"]
    return Table(
        f"leaderboard{suffix(run, dataset)}",
        f"Leaderboard on {dataset}",
        [entries.METHOD, *(Column(capital(title)) for title in titles)],
        rows,
        caption=" ".join(_caption(findings, dataset, others)),
        bold_means=entries.UNBEATEN,
        is_appendix=len(run.datasets) > MOST_DATASETS,
    )


def _other_metrics(findings: Findings, record: DatasetRecord) -> list[Metric]:
    f1 = "macro-f1" if record.positive_position is None else "f1"
    names = ["roc-auc", "accuracy", "balanced-accuracy", f1, "log-loss"]
    known = set(findings.run.metrics["metric"]) - {findings.scores.metric}
    return [METRICS[name] for name in names if name in known]


def _score(findings: Findings, dataset: str, method: str) -> Entry:
    entry, leaders = entries.score(findings.scores, dataset, method), findings.leaders[dataset]
    if method not in leaders.order:
        return entry
    folds = findings.scores.by_fold(dataset, method) or {}
    std = decimal(pstdev(folds.values())) if len(folds) > 1 else ""
    return replace(entry, std=std, bold=len(leaders.order) > 1 and method in leaders.unbeaten)


def _caption(findings: Findings, dataset: str, others: list[Metric]) -> Iterator[str]:
    leaders = findings.leaders[dataset]
    yield "Best first. ± is the standard deviation over the folds, and the time is for all folds."
    shown = [METRICS[findings.scores.metric], *others]
    if lower := [metric.title for metric in shown if metric.lower_is_better]:
        yield f"For {listed(lower)}, lower is better."
    yield from positive_class(findings.run.datasets[dataset])
    if leaders.unbeaten and len(leaders.order) > 1:
        yield (
            "Bold marks the best and those that cannot be told from it, by "
            f"{TEST_TITLES[findings.pair_tests[dataset].name]} at the {LEVEL} level with Holm's "
            "correction over all pairs. Being picked as the best flatters a score a little."
        )


def positive_class(record: DatasetRecord) -> Iterator[str]:
    if record.positive_position is not None:
        yield f"The positive class is {quoted(record.classes[record.positive_position])}."


def advice(findings: Findings, dataset: str) -> str:
    """One sentence that says what to use."""
    leaders, metric = findings.leaders[dataset], findings.metric_name
    if not leaders.order:
        return f"No method has a value of {metric} on {dataset}, so none can be recommended."
    best, *rest = leaders.order
    score = decimal(findings.scores.mean(dataset, best))
    if not findings.is_of_use(dataset, best):
        return (
            f"Warning: no method clearly beats majority on {dataset}, so rely on none: {best} has "
            f"the best {metric}, {score}, and always guessing the commonest class gives "
            f"{decimal(findings.guessing[dataset] or 0)}."
        )
    if not rest:
        return f"Use {best} on {dataset}: its {metric} is {score}, and it has no rival here."
    opening = f"Use {best} on {dataset}: it has the best {metric}, {score}"
    if leaders.why_untested:
        return f"{opening}, though its lead is not tested ({leaders.why_untested})."
    if leaders.unbeaten == [best]:
        return f"{opening}, and every other method is shown to be worse."
    times = {
        method: seconds
        for method in leaders.unbeaten
        if (seconds := findings.scores.seconds([dataset], method)) is not None
        and findings.is_of_use(dataset, method)
    }
    if not times:
        return f"{opening}, though {listed(leaders.unbeaten[1:])} cannot be told from it."
    quickest = min(times, key=times.__getitem__)
    if quickest == best:
        return f"{opening}, and is the quickest of those that cannot be told from it."
    return (
        f"{opening}; {quickest} is the quickest method that is not shown to be worse "
        f"({decimal(findings.scores.mean(dataset, quickest))}, in "
        f"{entries.seconds(times[quickest]).text} s)."
    )
