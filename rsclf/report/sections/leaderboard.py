"""The leaderboard: a data set's methods, best first, with their main metrics and their times."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import pstdev

from rsclf.analysis.advice import has_rare_class
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import TEST_TITLES
from rsclf.flags import Flag
from rsclf.metrics import METRICS, Metric
from rsclf.report import entries
from rsclf.report.document import Block, Bold, Column, Entry, Note, Table
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.support.text import capital, decimal, listed, quoted

# With more data sets than this, the leaderboards are left to their files.
MOST_DATASETS = 3
TIES = Column("Tied with best", is_text=True)

_GAP = Column("Behind by up to")
_TUNED = Note("tuned", "The settings were tuned within each training fold.")


def blocks(findings: Findings, bold: Bold | None = None) -> list[Block]:
    """Return a leaderboard for each data set."""
    return [table(findings, name, bold) for name in findings.run.datasets]


def suffix(run: Run, dataset: str) -> str:
    """Return what tells a data set's files apart. It is a number, and never the user's text."""
    position = list(run.datasets).index(dataset)
    return str(position + 1) if position else ""


def table(
    findings: Findings, dataset: str, bold: Bold | None = None, n_others: int | None = None
) -> Table:
    """Return one data set's leaderboard, with up to ``n_others`` metrics beside the main one."""
    run, leaders = findings.run, findings.leaders[dataset]
    others = other_metrics(findings, dataset)[:n_others]
    means = {metric: findings.means(dataset, metric.name) for metric in others}
    has_ties = bool(leaders.tied) and len(leaders.order) > 1
    columns = [entries.METHOD, Column(capital(findings.metric_name))]
    # The terminal, which limits the other metrics, has no room for the gaps.
    tie_columns = ([TIES, _GAP] if n_others is None else [TIES]) * has_ties
    columns += tie_columns
    columns += [*(Column(capital(metric.title)) for metric in others), Column("Time (s)")]
    unranked = [m for m in run.methods if (dataset, m) in run.results and m not in leaders.order]
    rows = []
    for method in leaders.order + unranked:
        result = run.results[dataset, method]
        row = [Entry(method, notes=(_TUNED,) if result.grid else ())]
        row.append(_score(findings, dataset, method, bold))
        row += _ties(findings, dataset, method)[: len(tie_columns)] if has_ties else []
        if result.status == "ok":
            for metric, values in means.items():
                is_absent = method not in values
                value = entries.number(values.get(method))
                row.append(entries.no_value(run, result, metric) if is_absent else value)
            row.append(entries.seconds(findings.scores.seconds([dataset], method)))
        rows.append(row + [Entry()] * (len(columns) - len(row)))
    return Table(
        f"leaderboard{suffix(run, dataset)}",
        f"Leaderboard on {dataset}",
        columns,
        rows,
        caption=" ".join(_caption(findings, dataset, others, bold)),
        bold_means="best" if bold == "best" else "",
        is_appendix=len(run.datasets) > MOST_DATASETS,
    )


def _ties(findings: Findings, dataset: str, method: str) -> list[Entry]:
    """Return whether a method is tied with the best, and how far behind it may be."""
    leaders = findings.leaders[dataset]
    if method not in leaders.order:
        return [Entry(), Entry()]
    if method == leaders.order[0]:
        return [Entry("best"), Entry()]
    gap = findings.pair_tests[dataset].widest_gap(leaders.order[0], method)
    return [Entry("yes" if method in leaders.tied else "no"), entries.number(gap)]


def other_metrics(findings: Findings, dataset: str) -> list[Metric]:
    """Return the metrics to show beside the main one, the most useful first."""
    record = findings.run.datasets[dataset]
    f1 = "macro-f1" if record.positive_position is None else "f1"
    known = set(findings.run.metrics["metric"]) - {findings.scores.metric}
    usual = ["roc-auc", "accuracy", "balanced-accuracy", f1, "log-loss"]
    if findings.has_rule:
        # The stored metrics of classes are of each method's own, which the rule replaces.
        usual = ["cost", "roc-auc", "log-loss"]
    names = [name for name in usual if name in known][:4]
    if has_rare_class(record) and "average-precision" in known:
        names.insert(0, "average-precision")
    return [METRICS[name] for name in names]


def _score(findings: Findings, dataset: str, method: str, bold: Bold | None) -> Entry:
    entry, leaders = entries.score(findings.scores, dataset, method), findings.leaders[dataset]
    if method not in leaders.order:
        return entry
    folds = findings.scores.by_fold(dataset, method) or {}
    is_tied = len(leaders.order) > 1 and method in leaders.tied
    return replace(
        entry,
        deviation=pstdev(folds.values()) if len(folds) > 1 else None,
        bold=findings.scores.is_best(dataset, method) if bold == "best" else is_tied,
        remark=entries.TIED if is_tied else "",
        notes=tuple(_naming_parameters(findings, dataset, method, note) for note in entry.notes),
    )


def _naming_parameters(findings: Findings, dataset: str, method: str, note: Note) -> Note:
    """Return the note, naming the parameters if it is about tuning at the edge of a grid."""
    if note.tag != Flag.GRID_EDGE:
        return note
    choices = [one for one in findings.tuning.choices if one.method == method]
    names = listed(one.parameter for one in choices if one.reaches_edge(dataset)) or "value"
    text = f"Tuning chose the largest {names} offered in some folds, so a larger one may do better."
    return replace(note, text=text)


def _caption(
    findings: Findings, dataset: str, others: list[Metric], bold: Bold | None
) -> Iterator[str]:
    record, leaders = findings.run.datasets[dataset], findings.leaders[dataset]
    yield "The best method comes first."
    if record.repeats * record.folds > 1:
        yield "± is the standard deviation over the folds, and the time is for all folds together."
    shown = [METRICS[findings.scores.metric], *others]
    if lower := [metric.title for metric in shown if metric.lower_is_better]:
        yield f"For {listed(lower)}, lower is better."
    yield from positive_class(record)
    if leaders.tied and len(leaders.order) > 1:
        yield (
            "A method is tied with the best if no other is significantly better, by "
            f"{TEST_TITLES[findings.pair_tests[dataset].name]} at the {LEVEL} level, one-sided, "
            "with Hsu's correction for comparisons with the best."
        )
        yield "The best score is in bold." if bold == "best" else "Those scores are in bold."
        yield f'"{_GAP.title}" is the far end of the 95% interval for the gap to the best.'


def possible_gap(gaps: Iterable[float]) -> str:
    """Return the clause that follows a tie, from the widest gap that each interval allows."""
    return f"though a gap of up to {decimal(max(gaps))} is still possible"


def positive_class(record: DatasetRecord) -> Iterator[str]:
    """Yield a sentence that names the positive class, if the data set has one."""
    if record.positive_position is not None:
        yield f"The positive class is {quoted(record.classes[record.positive_position])}."
