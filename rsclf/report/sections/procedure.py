"""The report's methods paragraph, its tables of settings and data sets, and the credits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import prod

from rsclf.analysis.advice import is_users_class
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.tuning import value_text
from rsclf.analysis.within_dataset import BLOCK_T, CORRECTED_T, JACKKNIFE, MCNEMAR
from rsclf.metrics import METRICS, OutputKind
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Column, Entry, Paragraph, Table
from rsclf.report.sections import leaderboard, problems
from rsclf.runs.records import DatasetRecord, MethodRecord
from rsclf.runs.run import Run
from rsclf.support.text import capital, counted, listed, message, sentence

_PREPROCESSING = {
    "paper": (
        "nominal features were coded 1, 2, 3 and so on, and each column was divided by its largest "
        "absolute value over all rows, test rows included"
    ),
    "train": "imputation, one-hot coding and scaling were learnt on the training rows alone",
    "none": "the columns were passed on as they are",
    "raw": "the table was passed on as pandas reads it",
}
_TESTS = {
    CORRECTED_T: "the corrected resampled t-test (Nadeau and Bengio, 2003)",
    BLOCK_T: "the paired t-test over the test blocks of forward splits",
    MCNEMAR: "McNemar's exact test where there is a single split",
    JACKKNIFE: "a jackknife t-test, which keeps any groups whole, where there is a single split",
}
_BENEATH_EVERY_METHOD = ("numpy", "scipy", "pandas")
_LIBRARIES = ("rsclf", "numpy", "scipy", "scikit-learn")


def blocks(findings: Findings, added: Sequence[str]) -> list[Block]:
    """Return the methods paragraph, with a study's ``added`` sentences, and its tables."""
    design = [*_design(findings), *_preprocessing(findings), *_tuning(findings)]
    text = " ".join([*design, *added, *_statistics(findings), _software(findings.run)])
    tables = [_methods_table(findings), _datasets_table(findings.run)]
    return [Paragraph(text), *tables, *_how_files_were_read(findings.run)]


def _how_files_were_read(run: Run) -> list[Block]:
    items = [
        f"{name}: {' '.join(notes)}"
        for name, record in run.datasets.items()
        if (notes := [sentence(n.text) for n in record.notices if n.kind in problems.ROUTINE])
    ]
    return [Paragraph("How the data was read:"), Bullets(items)] if items else []


def protocol(record: DatasetRecord) -> str:
    """Return a phrase that says how a data set was split."""
    repeats = counted(record.repeats, "repeat")
    if record.split_kind == "subsample":
        draws = f"{counted(record.repeats, 'random draw')} of {record.mean_train_rows:,.0f} rows"
        if round(record.mean_train_rows + record.mean_test_rows) == record.rows:
            return f"{draws} for training, and the rest for testing"
        return f"{draws} for training, and the same {record.mean_test_rows:,.0f} for testing"
    if record.split_kind == "holdout":
        return counted(record.repeats, "hold-out split")
    if record.split_kind == "forward":
        splits = counted(record.folds, "forward split")
        if record.columns.time is None:
            return f"{splits}, each testing on a block of the file after training on the rows above"
        return f"{splits}, each training on the earlier rows and testing on the next block"
    if record.split_kind == "fixed":
        if record.repeats * record.folds == 1:
            return "a fixed training and test split"
        return f"the given splits, {repeats} of {counted(record.folds, 'fold')}"
    return f"{repeats} of {record.split_kind} {record.folds}-fold cross-validation"


def _design(findings: Findings) -> Iterator[str]:
    run = findings.run
    families = dict.fromkeys(method.family for method in run.methods.values())
    named = f" ({listed(run.datasets, None)})" if len(run.datasets) <= 5 else ""
    yield (
        f"We evaluated {listed(families, None)} on {counted(len(run.datasets), 'data set')}{named}."
    )
    by_protocol = defaultdict(list)
    for record in run.datasets.values():
        by_protocol[protocol(record)].append(record.name)
    clauses = [
        text if len(by_protocol) == 1 else f"{text} on {counted(len(names), 'data set')}"
        for text, names in by_protocol.items()
    ]
    yield f"We used {listed(clauses, None)}, with seed {run.manifest.seed}."
    if len(run.methods) > 1:
        yield "All methods had the same splits."
    how = "from the pooled test predictions of each repeat"
    if METRICS[findings.scores.metric].needs is OutputKind.DECISION_VALUES:
        how = "in each test fold, averaged it over each repeat"
    yield (
        f"We computed {findings.metric_name} {how}, and report its mean and standard deviation "
        "over the repeats (dividing by their number)."
    )
    if findings.scores.metric == "cost":
        yield "For the cost, each row got the class of least expected cost under its probabilities."
    if len(run.datasets) == 1:
        yield from leaderboard.positive_class(*run.datasets.values())
    if given := [label for label, method in run.methods.items() if method.predictions is not None]:
        yield f"The predictions of {listed(given, None)} were made elsewhere and read from files."


def _preprocessing(findings: Findings) -> Iterator[str]:
    run = findings.run
    fitted = [
        result for result in run.results.values() if run.methods[result.method].predictions is None
    ]
    ran = [result for result in fitted if result.status == "ok"]
    kinds = dict.fromkeys(result.preprocessing for result in ran)
    for kind in kinds:
        text = _PREPROCESSING.get(kind, f'the preprocessing was "{kind}"')
        if len(kinds) == 1:
            yield f"{capital(text)}."
            continue
        users = [result for result in ran if result.preprocessing == kind]
        labels = {result.method for result in users}
        who = listed(dict.fromkeys(run.methods[result.method].family for result in users), None)
        if any(result.method in labels and result.preprocessing != kind for result in ran):
            datasets = dict.fromkeys(result.dataset for result in users)
            who += f" (on some or all of {listed(datasets, 9)})"
        yield f"For {who}, {text}."


def _tuning(findings: Findings) -> Iterator[str]:
    run, grids = findings.run, findings.tuning.grids
    if not grids:
        yield "No grid of settings was searched for any method."
        return
    tuned = [run.datasets[result.dataset] for result in run.results.values() if result.grid]
    inner = dict.fromkeys(_inner_folds(run, record) for record in tuned)
    yield (
        f"The settings of {listed(grids, None)} were chosen inside each training "
        f"fold. The inner folds were {', or '.join(inner)}."
    )
    for method in {run.methods[label].family: run.methods[label] for label in grids}.values():
        yield _budget(findings, method)
    if others := dict.fromkeys(
        _with_library(m) for m in run.methods.values() if m.label not in grids
    ):
        yield f"No grid was searched for {listed(others, None, 'or')}."


def _budget(findings: Findings, method: MethodRecord) -> str:
    """Return a sentence on how many settings a tuned method tried, and from what space."""
    grid = findings.tuning.grids[method.label]
    size = prod(map(len, grid.values()))
    ranges = [name for name, values in method.grid.items() if isinstance(values, dict)]
    if method.trials and (ranges or method.trials < size):
        tried = f"the defaults and {counted(method.trials - 1, 'setting')} spread over"
    else:
        tried = f"all {size:,} settings of"
    space = "; ".join(f"{name} from {_values(values)}" for name, values in grid.items())
    return f"For {_with_library(method)} we tried {tried} {message(space)}."


def _with_library(method: MethodRecord) -> str:
    """Return a method's name, with the version of the library that it is from."""
    module = method.use.partition(":")[0]
    own = [f"{n} {v}" for n, v in method.libraries.items() if n not in _BENEATH_EVERY_METHOD]
    if module in (method.sources or ()):
        own = [f"local module {module}"]
    return f"{method.family} ({', '.join(own)})" if own else method.family


def _inner_folds(run: Run, record: DatasetRecord) -> str:
    if record.split_kind == "forward":
        return "forward splits of the training rows"
    if number := run.manifest.config.get("inner_folds"):
        return f"{number} folds of the training rows"
    if record.folds > 1:
        return "the other folds of the same repeat"
    return "folds of the training rows where a repeat has a single split"


def _statistics(findings: Findings) -> Iterator[str]:
    used = {verdict.test for verdict in findings.within.verdicts.values()}
    if used:
        tests = listed((text for test, text in _TESTS.items() if test in used), None, word="or")
        yield (
            f"On each data set, methods were compared with {findings.control} by {tests}, with "
            "Holm's correction over the methods."
        )
    if (
        BLOCK_T in {test.name for test in findings.pair_tests.values()}
        and len(findings.run.methods) > 1
    ):
        yield (
            "The test over blocks assumes that the blocks' differences are independent and about "
            "normal, with one mean. Where a model's luck carries over from one block to the next, "
            "its p-values are too small."
        )
    if across := findings.across:
        first = "" if across.friedman_p is None else "Friedman's test, followed by "
        yield (
            f"Across the {len(findings.ranking.datasets)} data sets on which all ranked methods "
            f"have a result, we used {first}exact Wilcoxon signed-rank tests with Holm's "
            "correction."
        )
    if used or across:
        yield (
            f"Comparisons were two-sided, at the {LEVEL} level. The 95% intervals of differences "
            "are not corrected for their number."
        )
    if any(len(one.order) > 1 and one.tied for one in findings.leaders.values()):
        yield "Ties with the best were found by Hsu's one-sided multiple comparisons with the best."


def _software(run: Run) -> str:
    environment = run.manifest.environment
    used = [*_LIBRARIES, *(name for method in run.methods.values() for name in method.libraries)]
    known = environment.libraries
    versions = [f"{name} {known[name]}" for name in dict.fromkeys(used) if name in known]
    return f"The software was {listed([*versions, f'Python {environment.python}'], None)}."


def _methods_table(findings: Findings) -> Table:
    families = defaultdict(list)
    for method in findings.run.methods.values():
        families[method.family].append(method)
    rows = [
        [
            Entry(family),
            Entry(message(members[0].description or members[0].use)),
            Entry("; ".join(_settings(findings, members))),
        ]
        for family, members in families.items()
    ]
    columns = [entries.METHOD, Column("What it is", is_text=True), Column("Settings", is_text=True)]
    caption = "run.json holds every parameter of every result."
    if not all(is_users_class(method) for method in findings.run.methods.values()):
        caption = f"A built-in method has its defaults for any setting not shown. {caption}"
    values = [value for m in findings.run.methods.values() for value in m.params.values()]
    if "paper" in values or "paper-retuned" in values:
        caption += ' "paper" is the value that the paper gives for each data set.'
    return Table("methods", "Methods and settings", columns, rows, caption=caption)


def _settings(findings: Findings, members: list[MethodRecord]) -> Iterator[str]:
    first = members[0]
    params = {name: [value] for name, value in first.params.items()}
    if is_users_class(first):
        # A reader cannot look up the defaults of someone's own class.
        results = [one for one in findings.run.results.values() if one.method == first.label]
        for name in dict.fromkeys(name for result in results for name in result.params):
            params[name] = [result.params[name] for result in results if name in result.params]
    for name, values in params.items():
        if name not in first.swept and name not in first.grid:
            yield message(f"{name} = {' or '.join(dict.fromkeys(map(value_text, values)))}")
    for name in first.swept:
        swept = dict.fromkeys(value_text(member.swept.get(name)) for member in members)
        yield f"{name} swept over {_values(list(swept))}"
    for name, tried in findings.tuning.grids.get(first.label, {}).items():
        where = "" if name in first.grid else " where the paper has no value"
        yield f"{name} tuned over {_values(tried)}{where}"


def _values(values: list[str]) -> str:
    """Return a list of values, with a run of whole numbers shortened to its ends."""
    if len(values) > 3 and values[0].isdecimal():
        first = int(values[0])
        if values == [str(first + at) for at in range(len(values))]:
            return f"{values[0]} to {values[-1]}"
    return ", ".join(values)


def _datasets_table(run: Run) -> Table:
    titles = ["Rows", "Features", "Nominal", "Missing", "Classes", "Repeats", "Folds"]
    rows = []
    for d in run.datasets.values():
        shape = (d.rows, d.features, d.nominal_features, d.missing_cells, len(d.classes))
        rows.append(
            [Entry(d.name), *map(entries.whole, (*shape, d.repeats, d.folds)), Entry(d.split_kind)]
        )
        rows[-1].append(
            Entry("" if d.positive_position is None else d.classes[d.positive_position])
        )
    columns = [entries.DATASET, *map(Column, titles), Column("Splits", is_text=True)]
    columns.append(Column("Positive class", is_text=True))
    caption = (
        "Nominal is how many features are categories, and Missing is how many cells are empty."
    )
    return Table("datasets", "Data sets", columns, rows, caption=caption)


def _credit(record: DatasetRecord) -> str:
    licence = record.licence and f"Licence: {record.licence}"
    parts = [record.credit, licence, *record.caveats]
    return " ".join(sentence(part) for part in parts if part)


def credit_blocks(run: Run, added: Sequence[str]) -> list[Block]:
    """Return each data set's credit, licence and caveats, and then a study's credits."""
    items = [
        f"{name}: {text}" for name, record in run.datasets.items() if (text := _credit(record))
    ]
    return [Bullets([*items, *added])] if items or added else []
