"""The main table, and what went wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Column, Entry, Paragraph, Row, Table
from rsclf.runs.run import StoredRun
from rsclf.support.text import (
    capital,
    datasets_among,
    decimal,
    listed,
    sentence,
)

MAIN_TABLE = "results"

# With more methods than this, and fewer data sets, the methods go down the page.
_MOST_COLUMNS = 12


def blocks(findings: Findings) -> list[Block]:
    found: list[Block] = [main_table(findings)]
    found += [Paragraph(text) for text in untested(findings)]
    if findings.within.verdicts:
        found.append(_tests_table(findings))
    if any(cell.active_terms is not None for cell in findings.run.cells.values()):
        found.append(_terms_table(findings.run))
    return found


def main_table(findings: Findings) -> Table:
    run = findings.run
    columns = [entries.DATASET, *map(Column, run.methods)]
    grid = [[Entry(name), *_scores(findings, name)] for name in run.datasets]
    footer = list(_means(findings))
    if len(run.methods) > max(_MOST_COLUMNS, len(run.datasets)):
        titles, *sideways = zip(*grid, *footer, strict=True)
        columns = [entries.METHOD, *(Column(title.text) for title in titles)]
        grid = [[Entry(label), *row] for label, row in zip(run.methods, sideways, strict=True)]
        footer = []
    title, caption = f"Test {findings.metric_name}", " ".join(_legend(findings, grid))
    table = Table(MAIN_TABLE, title, columns, grid, footer, caption, bold_means=entries.UNBEATEN)
    is_on_the_leaderboard = findings.has_leaderboard and len(run.datasets) == 1
    return replace(table, is_appendix=findings.is_only_sweeps or is_on_the_leaderboard)


def _means(findings: Findings) -> Iterator[Row]:
    run, ranking = findings.run, findings.ranking
    standings = [ranking.standings.get(label) for label in run.methods]
    if len(run.datasets) > 1 and ranking.standings:
        over = datasets_among(len(ranking.datasets), len(run.datasets))
        yield [
            Entry(f"Mean of {over}"),
            *(entries.number(s.mean if s else None) for s in standings),
        ]
    if len(run.datasets) > 1 and len(ranking.standings) > 1:
        yield [Entry("Mean rank"), *(entries.number(s.rank if s else None, 2) for s in standings)]


def _legend(findings: Findings, grid: Sequence[Row]) -> Iterator[str]:
    if any(entry.std for row in grid for entry in row):
        yield "Mean ± standard deviation over the repeats."
    if findings.scores.direction < 0:
        yield "Lower is better."
    if any(entry.bold for row in grid for entry in row):
        yield (
            "Bold marks the best on each data set and those that cannot be told from it, by tests "
            "of all pairs with Holm's correction."
        )
    if findings.within.verdicts:
        yield (
            f"▲ and ▼ mark a result significantly better and worse than {findings.control} at "
            f"the {LEVEL} level, with Holm's correction within each data set."
        )


def _scores(findings: Findings, dataset: str) -> list[Entry]:
    run, scores = findings.run, findings.scores
    verdicts = findings.within.verdicts
    marks = {m: verdicts[dataset, m].outcome for m in run.methods if (dataset, m) in verdicts}
    # The control's tests are fewer, so they can find more. Bold may not contradict them.
    beaten = {method if mark < 0 else findings.control for method, mark in marks.items() if mark}
    leaders = findings.leaders[dataset]
    bold = set(leaders.unbeaten) - beaten if len(leaders.order) > 1 else set()
    with_std = run.datasets[dataset].repeats > 1
    row = []
    for label in run.methods:
        spread = scores.spreads.get((dataset, label))
        std = decimal(spread.std) if spread and with_std else ""
        entry = entries.score(scores, dataset, label)
        row.append(replace(entry, std=std, bold=label in bold, mark=marks.get(label, 0)))
    return row


def untested(findings: Findings) -> list[str]:
    return [
        f"No significance test on {listed(datasets, 9)}: {reason}."
        for reason, datasets in findings.within.untested.items()
    ]


def _tests_table(findings: Findings) -> Table:
    columns = [entries.DATASET, entries.METHOD, Column("Test", is_text=True)]
    columns += map(Column, ["Difference", "p", "Holm p"])
    rows = [
        [
            Entry(dataset),
            Entry(method),
            Entry(verdict.test),
            replace(entries.difference(verdict.difference), mark=verdict.outcome),
            entries.p_value(verdict.p),
            entries.p_value(verdict.adjusted_p),
        ]
        for (dataset, method), verdict in findings.within.verdicts.items()
    ]
    title = f"Tests against {findings.control} on each data set"
    caption = (
        f"The difference is the method's {findings.metric_name} minus that of {findings.control}. "
        f"▲ and ▼ mark significantly better and worse at the {LEVEL} level, by the Holm p."
    )
    is_appendix = len(rows) > 15 or findings.has_leaderboard
    return Table("tests", title, columns, rows, n_keys=2, caption=caption, is_appendix=is_appendix)


def _terms_table(run: StoredRun) -> Table:
    rows = [
        [
            Entry(c.dataset),
            Entry(c.method),
            entries.whole(c.terms),
            entries.number(c.active_terms, 1),
        ]
        for c in run.cells.values()
        if c.active_terms is not None
    ]
    columns = [entries.DATASET, entries.METHOD, Column("Terms"), Column("That matter")]
    caption = "The terms for each class, and the mean over the folds of how many matter."
    return Table("coefficients", "Coefficients that matter", columns, rows, (), caption, 2)


def _name_cells(run: StoredRun, keys: list[tuple[str, str]]) -> str:
    """Name a set of cells briefly: methods that share their data sets go together."""
    datasets_of = defaultdict(list)
    for dataset, method in keys:
        datasets_of[method].append(dataset)
    methods_on = defaultdict(list)
    for method, datasets in datasets_of.items():
        methods_on[tuple(datasets)].append(method)
    return "; ".join(
        f"{listed(methods, 7)} on "
        + ("every data set" if 2 < len(names) == len(run.datasets) else listed(names, 9))
        for names, methods in methods_on.items()
    )


def problems(run: StoredRun) -> list[str]:
    """The failed and skipped cells, with those that share a reason together."""
    by_reason = defaultdict(list)
    for key, cell in run.cells.items():
        if cell.status != "ok":
            by_reason[cell.status, sentence(cell.reason)].append(key)
    return [
        f"{status.capitalize()}: {_name_cells(run, keys)}. {reason}".strip()
        for (status, reason), keys in sorted(by_reason.items())
    ]


def left_out_defaults(run: StoredRun) -> list[str]:
    by_reason = defaultdict(list)
    for record in run.datasets.values():
        for method, reason in record.left_out_methods.items():
            by_reason[sentence(reason)].append((record.name, method))
    return [
        f"Left out: {_name_cells(run, keys)}. {capital(why)}" for why, keys in by_reason.items()
    ]


def problem_blocks(run: StoredRun) -> list[Block]:
    missing = defaultdict(list)
    for record in run.manifest.missing_datasets:
        missing[sentence(record.reason)].append(record.name)
    items = problems(run) + left_out_defaults(run)
    items += [f"Not available: {listed(names, None)}. {why}" for why, names in missing.items()]
    items += [
        f"Warning on {record.name}: {sentence(warning)}"
        for record in run.datasets.values()
        for warning in record.warnings
    ]
    found: list[Block] = [Bullets(items)] if items else []
    rows = [
        [Entry(cell.dataset), Entry(cell.method), Entry(sentence(note))]
        for cell in run.cells.values()
        for note in cell.notes
    ]
    if rows:
        columns = [entries.DATASET, entries.METHOD, Column("Note", is_text=True)]
        title = "Notes on single results"
        found.append(Table("notes", title, columns, rows, n_keys=2, is_appendix=len(rows) > 15))
    return found
