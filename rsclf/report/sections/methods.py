"""A methods paragraph written from what the run did, with the settings and the data credits."""

from collections import defaultdict
from collections.abc import Iterator

from rsclf.analysis import published
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.tuning import value_text
from rsclf.analysis.within import CORRECTED_T, MCNEMAR
from rsclf.report import words
from rsclf.report.document import Block, Bullets, Cell, Column, Paragraph, Table
from rsclf.report.sections import cells
from rsclf.runs.records import DatasetRecord, MethodRecord
from rsclf.runs.run import StoredRun

_PREPROCESSING = {
    "paper": (
        "nominal features were coded 1, 2, 3 and so on, and each column was divided by its largest "
        "absolute value over all rows, test rows included (both steps were inferred from the "
        "results of Toh, 2006)"
    ),
    "train": "imputation, one-hot coding and scaling were learnt on the training rows alone",
    "none": "the columns were passed on as they are",
}
_TESTS = {
    CORRECTED_T: "the corrected resampled t-test (Nadeau and Bengio, 2003)",
    MCNEMAR: "McNemar's exact test where there is a single split",
}
_LIBRARIES = ("rsclf", "numpy", "scipy", "scikit-learn")


def blocks(findings: Findings) -> list[Block]:
    run = findings.run
    parts = (_protocol, _preprocessing, _tuning, _statistics, _software)
    return [
        Paragraph(" ".join(text for part in parts for text in part(findings))),
        _methods_table(findings),
        _datasets_table(run),
    ]


def _protocol(findings: Findings) -> Iterator[str]:
    run = findings.run
    families = dict.fromkeys(method.family for method in run.methods.values())
    named = f" ({words.listing(run.datasets)})" if len(run.datasets) <= 5 else ""
    yield (
        f"We evaluated {words.listing(families)} on "
        f"{words.count(len(run.datasets), 'data set')}{named}."
    )
    by_protocol = defaultdict(list)
    for record in run.datasets.values():
        by_protocol[words.protocol(record)].append(record.name)
    clauses = [
        text if len(by_protocol) == 1 else f"{text} on {words.count(len(names), 'data set')}"
        for text, names in by_protocol.items()
    ]
    yield f"We used {words.listing(clauses)}, with seed {run.manifest.seed}."
    if len(run.methods) > 1:
        yield "All methods had the same splits."
    yield (
        f"We computed {words.METRICS[findings.scores.metric]} from the pooled test predictions of "
        "each repeat, and report its mean and standard deviation over the repeats (dividing by "
        "their number)."
    )


def _preprocessing(findings: Findings) -> Iterator[str]:
    run = findings.run
    ran = [cell for cell in run.cells.values() if cell.status == "ok"]
    kinds = dict.fromkeys(cell.preprocessing for cell in ran)
    for kind in kinds:
        text = _PREPROCESSING.get(kind, f'the preprocessing was "{kind}"')
        if len(kinds) == 1:
            yield f"{words.capital(text)}."
            continue
        users = [cell for cell in ran if cell.preprocessing == kind]
        labels = {cell.method for cell in users}
        who = words.listing(dict.fromkeys(run.methods[cell.method].family for cell in users))
        if any(cell.method in labels and cell.preprocessing != kind for cell in ran):
            datasets = dict.fromkeys(cell.dataset for cell in users)
            who += f" (on some or all of {words.listing(datasets, 8)})"
        yield f"For {who}, {text}."


def _tuning(findings: Findings) -> Iterator[str]:
    run = findings.run
    if findings.tuning.grids:
        tuned = {cell.dataset for cell in run.cells.values() if cell.grid}
        inner = [
            "the other folds of the same repeat"
            if has_folds
            else "folds of the training rows where a repeat has a single split"
            for has_folds in sorted({run.datasets[name].folds > 1 for name in tuned}, reverse=True)
        ]
        yield (
            f"The settings of {words.listing(findings.tuning.grids)} were chosen by grid search "
            f"inside each training fold. The inner folds were {', or '.join(inner)}."
        )
    if any(method.use.startswith("stretchy") for method in run.methods.values()):
        yield (
            "The stretchy classifier is a reconstruction of that of Toh, Lin, Sun and Li (2018), "
            "and may differ from theirs."
        )


def _statistics(findings: Findings) -> Iterator[str]:
    used = {verdict.test for verdict in findings.within.verdicts.values()}
    if used:
        tests = words.listing((text for test, text in _TESTS.items() if test in used), word="or")
        yield (
            f"On each data set, methods were compared with {findings.control} by {tests}, with "
            "Holm's correction over the methods."
        )
    if across := findings.across:
        first = "" if across.friedman_p is None else "Friedman's test, followed by "
        yield (
            f"Across the {len(findings.ranking.datasets)} data sets on which all ranked methods "
            f"have a result, we used {first}exact Wilcoxon signed-rank tests with Holm's "
            "correction."
        )
    if used or across:
        yield f"Comparisons were two-sided, at the {LEVEL} level."


def _software(findings: Findings) -> Iterator[str]:
    environment = findings.run.manifest.environment
    versions = [f"{n} {environment.libraries[n]}" for n in _LIBRARIES if n in environment.libraries]
    yield f"The software was {words.listing([*versions, f'Python {environment.python}'])}."


def _methods_table(findings: Findings) -> Table:
    families = defaultdict(list)
    for method in findings.run.methods.values():
        families[method.family].append(method)
    rows = [
        [
            Cell(family),
            Cell(words.message(members[0].description or members[0].use)),
            Cell("; ".join(_settings(findings, members))),
        ]
        for family, members in families.items()
    ]
    columns = [cells.METHOD, Column("What it is", is_text=True), Column("Settings", is_text=True)]
    caption = (
        'Settings not shown are the defaults, and "paper" is the value that the paper gives for '
        "each data set. run.json holds every parameter of every result."
    )
    return Table("methods", "Methods and settings", columns, rows, caption=caption)


def _settings(findings: Findings, members: list[MethodRecord]) -> Iterator[str]:
    first = members[0]
    for name, value in first.params.items():
        if name not in first.swept and name not in first.grid:
            yield words.message(f"{name} = {value_text(value)}")
    for name in first.swept:
        values = dict.fromkeys(value_text(member.swept.get(name)) for member in members)
        yield f"{name} swept over {_values(list(values))}"
    for name, tried in findings.tuning.grids.get(first.label, {}).items():
        where = "" if name in first.grid else " where the paper has no value"
        yield f"{name} tuned over {_values(tried)}{where}"


def _values(values: list[str]) -> str:
    if len(values) > 3 and values[0].isdecimal():
        first = int(values[0])
        if values == [str(first + at) for at in range(len(values))]:
            return f"{values[0]} to {values[-1]}"
    return ", ".join(values)


def _datasets_table(run: StoredRun) -> Table:
    titles = ["Rows", "Features", "Nominal", "Missing", "Classes", "Repeats", "Folds"]
    rows = []
    for d in run.datasets.values():
        shape = (d.rows, d.features, d.nominal_features, d.missing_cells, len(d.classes))
        rows.append(
            [Cell(d.name), *map(cells.whole, (*shape, d.repeats, d.folds)), Cell(d.split_kind)]
        )
    columns = [cells.DATASET, *map(Column, titles), Column("Splits", is_text=True)]
    caption = "Nominal counts features, and Missing counts values."
    return Table("datasets", "Data sets", columns, rows, caption=caption)


def _credit(record: DatasetRecord) -> str:
    licence = record.licence and f"Licence: {record.licence}"
    parts = [record.credit, licence, *record.caveats, *record.notes]
    return " ".join(words.sentence(part) for part in parts if part)


def credit_blocks(findings: Findings) -> list[Block]:
    records = findings.run.datasets.values()
    items = [f"{record.name}: {text}" for record in records if (text := _credit(record))]
    if any(record.paper or record.name == "ripley" for record in records):
        items.append(f"The paper: {published.CITATION}")
    return [Bullets(items)] if items else []
