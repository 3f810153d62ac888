"""The main table of scores, and the tests against the control."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, pstdev

from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.report import entries
from rsclf.report.document import Block, Bold, Column, Entry, Paragraph, Row, Table
from rsclf.runs.run import Run
from rsclf.support.text import datasets_among, listed

# With more methods than this, and fewer data sets, the methods go down the page.
_MOST_COLUMNS = 12
# Bold on most of a table singles out nothing, unless it is on no more than this many scores.
_FEW_SCORES = 4


def blocks(findings: Findings, bold: Bold | None = None) -> list[Block]:
    """Return the main table, the tests behind its marks, and any counts of coefficients."""
    found: list[Block] = [main_table(findings, bold)]
    found += [Paragraph(text) for text in untested(findings)]
    if findings.within.verdicts:
        found.append(_tests_table(findings))
    if any(result.active_terms is not None for result in findings.run.results.values()):
        found.append(_terms_table(findings.run))
    if any(result.member_weights for result in findings.run.results.values()):
        found.append(_weights_table(findings.run))
    return found


def main_table(findings: Findings, bold: Bold | None = None) -> Table:
    """Return every method's score on every data set.

    Unless ``bold`` says which scores are bold, they are those tied with the best. If most
    are tied, it is only the best.
    """
    run = findings.run
    tied = {name: _tied(findings, name) for name in run.datasets}
    n_tied, n_scores = sum(map(len, tied.values())), len(findings.scores.spreads)
    # A CSV file names the best only if asked to, so its remarks do not hang on how many are tied.
    bold_means = "best" if bold == "best" else ""
    bold = bold or ("best" if n_tied > max(n_scores / 2, _FEW_SCORES) else "tied")
    columns = [entries.DATASET, *map(Column, run.methods)]
    grid = [[Entry(name), *_scores(findings, name, tied[name], bold)] for name in run.datasets]
    footer = list(_means(findings))
    if len(run.methods) > max(_MOST_COLUMNS, len(run.datasets)):
        titles, *sideways = zip(*grid, *footer, strict=True)
        columns = [entries.METHOD, *(Column(title.text) for title in titles)]
        grid = [[Entry(label), *row] for label, row in zip(run.methods, sideways, strict=True)]
        footer = []
    title = f"Test {findings.metric_name}"
    caption = " ".join(_legend(findings, grid, bold, n_tied))
    table = Table("results", title, columns, grid, footer, caption, control=findings.control)
    table = replace(table, bold_means=bold_means)
    is_on_the_leaderboard = findings.has_leaderboard and len(run.datasets) == 1
    return replace(table, is_appendix=findings.is_only_sweeps or is_on_the_leaderboard)


def _means(findings: Findings) -> Iterator[Row]:
    """Yield the rows under the table: each method's mean score, and its mean rank."""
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


def _legend(findings: Findings, grid: Sequence[Row], bold: Bold, n_tied: int) -> Iterator[str]:
    shown = [entry for row in grid for entry in row]
    if any(entry.std for entry in shown):
        yield "Mean ± standard deviation over the repeats."
    if findings.scores.direction < 0:
        yield "Lower is better."
    tests = "by Hsu's comparisons with the best"
    if any(entry.bold for entry in shown) and bold == "tied":
        yield f"Bold marks the best on each data set and those statistically tied with it, {tests}."
    elif any(entry.bold for entry in shown):
        yield "Bold marks the best score on each data set."
        if n_tied:
            yield (
                f"{n_tied} of the {len(findings.scores.spreads)} results are the best or are "
                f"statistically tied with it, {tests}."
            )
    if any(entry.mark for entry in shown):
        yield (
            f"▲ and ▼ mark a result significantly better and worse than {findings.control} at "
            f"the {LEVEL} level, with Holm's correction within each data set."
        )
    elif findings.within.verdicts:
        yield f"No result differs significantly from that of {findings.control}."


def _marks(findings: Findings, dataset: str) -> dict[str, int]:
    verdicts, methods = findings.within.verdicts, findings.run.methods
    return {m: verdicts[dataset, m].outcome for m in methods if (dataset, m) in verdicts}


def _tied(findings: Findings, dataset: str) -> set[str]:
    """Return the best method and those tied with it, less any that a ▲ or a ▼ shows to be worse.

    The tests against the control can find a difference that those against the best do not. Bold
    must not contradict them.
    """
    marks, leaders = _marks(findings, dataset), findings.leaders[dataset]
    beaten = {method if mark < 0 else findings.control for method, mark in marks.items() if mark}
    return set(leaders.tied) - beaten if len(leaders.order) > 1 else set()


def _scores(findings: Findings, dataset: str, tied: set[str], bold: Bold) -> Iterator[Entry]:
    run, scores, marks = findings.run, findings.scores, _marks(findings, dataset)
    for method in run.methods:
        spread = scores.spreads.get((dataset, method))
        yield replace(
            entries.score(scores, dataset, method),
            deviation=spread.std if spread and run.datasets[dataset].repeats > 1 else None,
            bold=scores.is_best(dataset, method) if bold == "best" else method in tied,
            mark=marks.get(method, 0),
            remark=entries.TIED if method in tied else "",
        )


def untested(findings: Findings) -> list[str]:
    """Return a sentence for each reason that data sets have no significance test."""
    return [
        f"No significance test on {listed(datasets, 9)}: {reason}."
        for reason, datasets in findings.within.untested.items()
    ]


def _tests_table(findings: Findings) -> Table:
    columns = [entries.DATASET, entries.METHOD, Column("Test", is_text=True)]
    columns += map(Column, [*entries.INTERVAL, "p", "Holm p"])
    rows = [
        [
            Entry(dataset),
            Entry(method),
            Entry(verdict.test),
            *entries.interval(verdict),
            entries.p_value(verdict.p),
            entries.p_value(verdict.adjusted_p),
        ]
        for (dataset, method), verdict in findings.within.verdicts.items()
    ]
    title = f"Tests against {findings.control} on each data set"
    caption = (
        f"The difference is the method's {findings.metric_name} minus that of {findings.control}. "
        "Its 95% interval is from low to high, and is for that pair alone. "
        f"▲ and ▼ mark significantly better and worse at the {LEVEL} level. "
        "They go by Holm p, which is p corrected for the number of methods."
    )
    is_appendix = len(rows) > 15 or findings.has_leaderboard
    table = Table("tests", title, columns, rows, n_keys=2, caption=caption)
    return replace(table, control=findings.control, is_appendix=is_appendix)


def _weights_table(run: Run) -> Table:
    blends = [result for result in run.results.values() if result.member_weights]
    members = list(dict.fromkeys(name for blend in blends for name in blend.member_weights))

    def weight(by_split: list[float] | None) -> Entry:
        if by_split is None:
            return entries.number(None)
        deviation = pstdev(by_split) if len(by_split) > 1 else None
        return replace(entries.number(fmean(by_split), 2), deviation=deviation)

    rows = [
        [Entry(c.dataset), Entry(c.method), *(weight(c.member_weights.get(m)) for m in members)]
        for c in blends
    ]
    caption = (
        "The weight that each member got inside the training rows, as the mean ± standard "
        "deviation over the folds. The weights need not sum to 1: a larger sum makes the blend "
        "more confident than its members."
    )
    columns = [entries.DATASET, entries.METHOD, *map(Column, members)]
    return Table("blend-weights", "The blend's weights", columns, rows, caption=caption, n_keys=2)


def _terms_table(run: Run) -> Table:
    rows = [
        [
            Entry(c.dataset),
            Entry(c.method),
            entries.whole(c.terms),
            entries.number(c.active_terms, 1),
        ]
        for c in run.results.values()
        if c.active_terms is not None
    ]
    columns = [entries.DATASET, entries.METHOD, Column("Terms"), Column("That matter")]
    caption = "Terms counts each class's coefficients. How many matter is a mean over the folds."
    title, is_long = "Coefficients that matter", len(rows) > 50
    return Table("coefficients", title, columns, rows, (), caption, 2, is_appendix=is_long)
