"""The paper's Tables 3 to 9, with its values and the differences beside ours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest

from rsclf.flags import MEANINGS, Flag
from rsclf.metrics import Spread
from rsclf.report import entries
from rsclf.report.document import Column, Entry, Note, Row, Table
from rsclf.report.sections.procedure import protocol
from rsclf.studies.toh2006 import published
from rsclf.studies.toh2006.published import N_DATASETS, PLAIN, SCALED
from rsclf.studies.toh2006.reproduction import Agreement, Pair, Reproduction
from rsclf.support.text import listed, sentence

_KEYS = [Column("No"), entries.DATASET]
_STATISTICS = ["Min", "Ave", "Max", "Std", "Paper", "Diff"]
_HOLDOUT = Note("hold-out", "Measured on one fixed training and test split.")
_UNLIKE = Note(Flag.UNLIKE_PAPER, MEANINGS[Flag.UNLIKE_PAPER])
_REMARKS = {
    "not computed": "The paper could not compute this result.",
    "unreliable": "The paper marks its value as unreliable.",
    "other protocol": (
        "The printed value varies over runs, so it cannot come from the fixed split, and is not "
        "compared."
    ),
}
_WITH_SIZE = ["Ave", "Std", "Paper", "Diff", "Order", "Params"]
_RETUNED = {
    "RM2": _WITH_SIZE,
    "RM-InvSig re-tuned": _WITH_SIZE,
    "RM-InvSig-S re-tuned": _WITH_SIZE[:4],
}


def tables(reproduction: Reproduction) -> list[Table]:
    """Return those of Tables 3 to 9 for which the run has results."""
    found = [
        _accuracy_table(reproduction, 4, [PLAIN, SCALED]),
        _table5(reproduction),
        _accuracy_table(reproduction, 6, ["FP-InvSig-3", "FP-InvSig-l"]),
        _accuracy_table(reproduction, 7, ["GLM", "GLM-S"]),
        _table8(reproduction),
        _table9(reproduction),
    ]
    remark = protocol_remark(reproduction)
    return [_table3(reproduction), *(replace(t, caption=t.caption + remark) for t in found if t)]


def protocol_remark(reproduction: Reproduction) -> str:
    """Return a sentence for a caption if the run's splits are not the paper's, or else nothing."""
    kinds = dict.fromkeys(map(protocol, reproduction.other_protocol))
    if not kinds:
        return ""
    return (
        f" This run used {listed(kinds, None)}, where the paper has 10 repeats of stratified "
        "10-fold cross-validation, or a fixed split."
    )


def _keys(reproduction: Reproduction, dataset: str) -> list[Entry]:
    """Return the entries that start a data set's row: its number and its name."""
    record = reproduction.datasets[dataset]
    is_holdout = (record.split_kind, record.repeats, record.folds) == ("fixed", 1, 1)
    name = Entry(dataset, notes=(_HOLDOUT,) if is_holdout else ())
    return [entries.whole(reproduction.numbers[dataset]), name]


def _table3(reproduction: Reproduction) -> Table:
    columns = _KEYS + [
        Column(title, group)
        for group in ("Rows", "Features", "Classes")
        for title in ("Ours", "Paper", "Diff")
    ]
    columns += [Column("Order", "Settings"), Column("rho", "Settings")]
    rows = []
    for name, record in reproduction.datasets.items():
        assert record.paper is not None
        row = _keys(reproduction, name)
        if record.unlike_paper:
            why = replace(_UNLIKE, text=f"{name}: {sentence(record.unlike_paper)}")
            row[1] = replace(row[1], notes=(*row[1].notes, why))
        shape = (record.rows, record.features, len(record.classes))
        for ours, theirs in zip(
            shape, published.datasets()[record.paper.number].shape, strict=True
        ):
            row += [
                entries.whole(ours),
                entries.whole(theirs),
                entries.difference(ours - theirs, 0),
            ]
        rows.append([*row, entries.whole(record.paper.order), entries.number(record.paper.rho, 2)])
    caption = "The order and ρ are the paper's, and the ridge is 0.0001."
    return Table("table3", "Table 3: data sets and settings", columns, rows, (), caption, 2)


def _entries(pair: Pair, reference: Spread | None) -> dict[str, Entry]:
    """Return everything that Tables 4 to 7 can show of one result, by the column's title."""
    mean = entries.score_or_status(pair.result, pair.ours)
    if pair.ours and reference:
        mean = replace(mean, bold=pair.ours.mean >= reference.mean)
    order = pair.result.params.get("order")
    found = _statistics(pair.ours) | {
        "Ave": mean,
        "Diff": entries.difference(pair.difference),
        "Order": entries.whole(order if isinstance(order, int) else None),
        "Params": entries.whole(pair.parameters),
    }
    if printed := pair.printed:
        notes = (Note(printed.remark, _REMARKS[printed.remark]),) if printed.remark else ()
        value = entries.number(printed.spread.mean if printed.spread else None)
        found["Paper"] = replace(value, notes=notes)
        if pair.parameters not in (None, count := printed.parameters):
            note = Note(f"paper {count}", f"The paper counts {count} for {pair.result.dataset}.")
            found["Params"] = replace(found["Params"], notes=(note,))
    return found


def _statistics(spread: Spread | None) -> dict[str, Entry]:
    values: list[Fraction | float] = []
    if spread:
        values = [spread.min, spread.mean, spread.max, spread.std]
    return dict(zip(_STATISTICS, map(entries.number, values), strict=False))


def _grid(
    reproduction: Reproduction, layout: Mapping[str, list[str]], reference: Mapping[str, Spread]
) -> tuple[list[Column], dict[str, Row]]:
    """Return the columns, and a row for each data set that any of the methods has.

    ``layout`` gives the titles of each method's columns. A mean that reaches the data set's
    ``reference`` is bold.
    """
    places = [(m, title) for m in layout if m in reproduction.pairs for title in layout[m]]
    rows: dict[str, Row] = {}
    for dataset in reproduction.datasets:
        pairs = {m: reproduction.pairs[m].get(dataset) for m, _ in places}
        shown = {m: _entries(pair, reference.get(dataset)) for m, pair in pairs.items() if pair}
        if shown:
            values = [shown.get(method, {}).get(title, Entry()) for method, title in places]
            rows[dataset] = _keys(reproduction, dataset) + values
    return _KEYS + [Column(title, method) for method, title in places], rows


def _accuracy_table(reproduction: Reproduction, number: int, methods: list[str]) -> Table | None:
    methods = [method for method in methods if method in reproduction.pairs]
    if not methods:
        return None
    reference = reproduction.results(SCALED) if number != 4 else {}
    columns, rows = _grid(reproduction, dict.fromkeys(methods, _STATISTICS), reference)
    caption = (
        "Min, Ave, Max and Std are ours, over the repeats. Paper is the printed Ave, and Diff is "
        "ours minus the paper's."
    )
    if reference:
        caption += " Bold is at least as accurate as our RM-InvSig-S."
    title = f"Table {number}: accuracy of {listed(methods)}"
    footer = _averages(reproduction, methods)
    table = Table(f"table{number}", title, columns, list(rows.values()), footer, caption, 2)
    return replace(table, bold_means="at least RM-InvSig-S")


def _averages(reproduction: Reproduction, methods: Sequence[str]) -> list[Row]:
    """Return the rows of averages: over all data sets, then over those with printed values."""
    shared = reproduction.shared(methods)
    if not shared:
        return []
    found: dict[tuple[str, ...], dict[str, Agreement]] = {tuple(shared): {}}
    for method in methods:
        if agreement := reproduction.agreement(method, shared):
            found.setdefault(tuple(agreement.datasets), {})[method] = agreement
    rows: list[Row] = []
    for datasets, agreements in found.items():
        size = f"{len(datasets)} of {N_DATASETS}".removeprefix(f"{N_DATASETS} of ")
        note = Note("printed sets", "Only the data sets that have a comparable printed value.")
        row = [Entry(), Entry(f"Average of {size} sets", notes=(note,) if rows else ())]
        for method in methods:
            shown = {} if rows else _statistics(reproduction.average(method, datasets))
            if agreement := agreements.get(method):
                shown = _statistics(agreement.ours)
                shown["Paper"] = entries.number(agreement.theirs.mean)
                shown["Diff"] = entries.difference(agreement.difference)
            row += [shown.get(title, Entry()) for title in _STATISTICS]
        rows.append(row)
    return rows


def _table5(reproduction: Reproduction) -> Table | None:
    columns, grid = _grid(reproduction, _RETUNED, {})
    pairs = (pair for method in _RETUNED for pair in reproduction.pairs.get(method, {}).values())
    printed = {pair.result.dataset for pair in pairs if pair.printed}
    rows = [row for dataset, row in grid.items() if dataset in printed]
    if not rows:
        return None
    caption = (
        "The orders are those that the paper re-tuned, and RM-InvSig-S shares that of RM-InvSig. "
        "Its ρ is taken from Table 3, since the paper prints none here. Params counts the terms, "
        "times the classes where there are more than two."
    )
    return Table("table5", "Table 5: re-tuned orders", columns, rows, (), caption, 2)


def _table8(reproduction: Reproduction) -> Table | None:
    if not reproduction.pairs.keys() & {PLAIN, SCALED}:
        return None
    columns, sides, unknown, lacking = [], [], [], []
    for survey in published.surveys():
        ours = reproduction.in_survey(survey)
        is_known = any(survey.name in record.surveys for record in published.datasets().values())
        group = f"{survey.name} ({survey.n_datasets} sets)"
        titles = ["Paper", "Ours", "Diff"] if ours else ["Paper"]
        columns += [Column("Method", group, is_text=True), *(Column(t, group) for t in titles)]
        side = []
        for method, accuracy in survey.accuracies.items():
            value, gap = ours.get(method, (None, None))
            row = [Entry(method), entries.number(accuracy, 3), entries.number(value, 3)]
            side.append([*row, entries.difference(gap, 3)][: 1 + len(titles)])
        sides.append(side)
        if not is_known:
            unknown.append(survey.name)
        elif not ours:
            lacking.append(survey.name)
    rows = [
        [
            cell
            for part, side in zip(line, sides, strict=True)
            for cell in part or [Entry()] * len(side[0])
        ]
        for line in zip_longest(*sides)
    ]
    caption = (
        "Average accuracy, in the paper's order. The other classifiers' values are those that the "
        "paper quotes. Ours need all of a study's data sets, whose lists were inferred; those of "
        f"{', and of '.join(unknown)} are not known."
    )
    if lacking:
        caption += f" This run lacks results on some of those of {listed(lacking, None)}."
    return Table("table8", "Table 8: against the literature", columns, rows, (), caption, 0)


def _table9(reproduction: Reproduction) -> Table | None:
    rows = []
    for (method, other), printed in published.tallies().items():
        ours, recounted = reproduction.tallies(method, other)
        if ours.total:
            rows.append(
                [
                    Entry(f"{method} vs {other}"),
                    *(*entries.tally(ours), entries.percent(ours.win_share)),
                    *(*entries.tally(printed), entries.percent(printed.win_share)),
                    entries.difference(100 * ours.lead_over(printed), 1),
                    *(entries.tally(recounted) if recounted.total else [Entry()] * 3),
                ]
            )
    if not rows:
        return None
    counts = ["Better", "Equal", "Poorer"]
    columns = [Column("Comparison", is_text=True)]
    columns += [Column(t, group) for group in ("Ours", "Paper") for t in [*counts, "% better"]]
    columns += [Column("Diff"), *(Column(title, "Paper, recounted") for title in counts)]
    caption = (
        "Ours counts only the data sets on which both methods have a result. The paper's printed "
        "counts cover all 40, and take a result it could not compute as a win for RM-InvSig-S. "
        "The recount uses its Tables 4 to 7, on those of our data sets where it has a comparable "
        "value for both methods. Diff is the difference in % better."
    )
    return Table("table9", "Table 9: wins, ties and losses", columns, rows, caption=caption)
