"""The decision rule: what to do, what that achieves and saves, and what other thresholds would."""

from collections.abc import Iterator
from contextlib import suppress

from rsclf.analysis.advice import advise, has_rare_class
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import RuleOutcome, Saving, at_thresholds
from rsclf.analysis.rules import Decision, decision_on, rule_for, with_probabilities
from rsclf.decisions import DecisionRule, best_single_class, describe_costs, threshold_text
from rsclf.errors import InputError
from rsclf.metrics import COST, METRICS, OF_LABELS, Confusion
from rsclf.report import entries
from rsclf.report.document import Block, Column, Entry, Note, Slider, Table
from rsclf.report.sections.leaderboard import MOST_DATASETS, suffix
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.support.text import amount, capital, listed, quoted

# Savings are given for this many rows, so that they are whole amounts.
_ROWS = 1000
# A precision or a recall that misses its goal by less than this needs no remark.
_NEARLY = 0.03
# The thresholds of cutoffs.csv and the slider, and the fewer that the report's table shows. A rare
# class is cut far below 0.05, so it gets the low ones too.
_STEPS = [at / 100 for at in range(1, 100)]
_LOW_STEPS = [0.0001, 0.0002, 0.0005, *(at / 1000 for at in range(1, 10))]
_SHOWN = [0.05, *(at / 10 for at in range(1, 10)), 0.95]
_LOW_SHOWN = [0.001, 0.002, 0.005, 0.01, 0.02]
_AT_A_THRESHOLD = ["Threshold", "Flagged", "Precision", "Recall"]

# For each method, the counts of its test rows at each threshold.
_ByThreshold = dict[str, dict[float, Confusion]]


def conclusions(findings: Findings) -> list[str]:
    """Return a paragraph on the rule for each of the first few data sets, if there is a rule."""
    names = list(findings.run.datasets)[:MOST_DATASETS]
    found = [text for name in names if (text := " ".join(sentences(findings, name)))]
    if found and len(findings.run.datasets) > MOST_DATASETS:
        found.append(f"The rule is described for the first {MOST_DATASETS} data sets only.")
    return found


def sentences(findings: Findings, dataset: str) -> Iterator[str]:
    """Yield the rule, what it achieved on held-out rows, and what it saves."""
    decision, record = decision_on(findings, dataset), findings.run.datasets[dataset]
    if decision is None:
        if record.costs and not with_probabilities(findings.run, dataset, [*findings.run.methods]):
            yield f"No method gives probabilities on {dataset}, so none can follow the costs."
        return
    rule, outcome = decision.rule, decision.outcome
    if decision.why_not_first:
        yield decision.why_not_first
    advice, purpose = advise(findings, dataset), rule.describe(record.classes)
    if advice and advice.is_recommended:
        yield f"With {decision.method} on {dataset}, {purpose}."
    else:
        yield f"If you use {decision.method} on {dataset} all the same, {purpose}."
    if outcome is None:
        yield "The run folder lacks each row's probabilities, which would show what that achieves."
        return
    yield from _achieved(findings, record, outcome.confusion)
    if outcome.saving:
        yield from _saving(record, outcome.saving)
    if METRICS[findings.scores.metric] in OF_LABELS:
        yield f"The ranking by {findings.metric_name} is of each method's own classes, not these."


def _achieved(findings: Findings, record: DatasetRecord, confusion: Confusion) -> Iterator[str]:
    if record.positive_position is None:
        right = confusion.score(METRICS["accuracy"])
        yield f"On rows that it had not seen, that was the true class {right:.1%} of the time."
        return
    rows = "rows that it had not seen"
    if findings.asked.goal:
        rows += ", with the threshold chosen on other rows"
    if confusion.precision is None:
        yield f"On {rows}, that flagged none."
        return
    name = quoted(record.classes[record.positive_position])
    found = (
        f" and found {confusion.recall:.1%} of the {name} rows (recall)"
        if confusion.recall is not None
        else ""
    )
    yield f"On {rows}, that flagged {confusion.flagged:.1%}{found}."
    yield f"Of those flagged, {confusion.precision:.1%} were {name} (precision)."
    goal = findings.asked.goal
    if goal and confusion.score(METRICS[goal.metric]) < goal.value - _NEARLY:
        yield f"That falls short of {goal}, because few rows decide this threshold."


def _saving(record: DatasetRecord, saving: Saving) -> Iterator[str]:
    assert record.costs is not None
    prices = describe_costs(record.costs, record.positive_position)
    yield (
        f"{f'If {prices}, it' if prices else 'It'} costs "
        f"{_in_bulk(saving.single_cost - saving.amount)} for each {_ROWS:,} rows."
    )
    yield (
        "The best way to treat everyone alike is to predict "
        f"{quoted(record.classes[saving.single_class])}, which costs "
        f"{_in_bulk(saving.single_cost)}."
    )
    text = f"So the saving is {_in_bulk(saving.amount)} for each {_ROWS:,} rows"
    if saving.margin is None:
        yield f"{text}. Its uncertainty is unknown, because {saving.why_no_margin}."
        return
    low, high = saving.amount - saving.margin, saving.amount + saving.margin
    yield f"{text} (95% confidence interval: {_in_bulk(low)} to {_in_bulk(high)})."
    if high < 0:
        yield "This rule loses money: treating everyone alike is cheaper."
    elif low <= 0:
        yield "Treating everyone alike may be just as cheap."


def _in_bulk(cost_of_a_row: float) -> str:
    return amount(_ROWS * cost_of_a_row, 3)


def blocks(findings: Findings) -> list[Block]:
    """Return the tables of each method under the rule, and of the thresholds."""
    if not (findings.has_leaderboard or findings.has_rule):
        return []
    found: list[Block] = []
    all_cutoffs = {}
    for position, (name, record) in enumerate(findings.run.datasets.items()):
        decision = decision_on(findings, name)
        used = decision.rule.threshold if decision else None
        cutoffs = all_cutoffs[name] = _cutoffs(findings, record, decision, used)
        if position < MOST_DATASETS:
            if decision and decision.outcome:
                found.append(_methods_table(findings, record, decision))
            for method in list(cutoffs)[:1]:
                found.append(_thresholds_table(findings, record, method, cutoffs[method], used))
            if record.costs and not describe_costs(record.costs, record.positive_position):
                found.append(_costs_table(findings, record))
    if any(all_cutoffs.values()):
        found.append(_cutoffs_file(findings.run, all_cutoffs))
    return found


def _cutoffs(
    findings: Findings, record: DatasetRecord, decision: Decision | None, used: float | None
) -> _ByThreshold:
    """Return what each method flags at each threshold, starting with the method to use."""
    run, name = findings.run, record.name
    first = [one.method for one in (decision, advise(findings, name)) if one]
    ranked = [*first, *findings.leaders[name].order, *run.methods]
    steps = _thresholds(record, used, _STEPS, _LOW_STEPS)
    return {
        method: dict(zip(steps, confusions, strict=True))
        for method in with_probabilities(run, name, ranked)
        if (confusions := at_thresholds(run, name, method, steps))
    }


def _cutoffs_file(run: Run, by_dataset: dict[str, _ByThreshold]) -> Table:
    """Return tables/cutoffs.csv. A run has costs for all its data sets, or for none."""
    rows = [
        [
            *(Entry(name), Entry(method), Entry(f"{threshold:.12g}", threshold)),
            *_figures(run.datasets[name], None, confusion, 6)[1:],
        ]
        for name, cutoffs in by_dataset.items()
        for method, by_threshold in cutoffs.items()
        for threshold, confusion in by_threshold.items()
    ]
    columns = [Column("dataset", is_text=True), Column("method", is_text=True)]
    columns += [Column(title.lower()) for title in _titles(next(iter(run.datasets.values())))]
    title = "Every method at every threshold"
    return Table("cutoffs", title, columns, rows, n_keys=3, is_file_only=True)


def _thresholds(
    record: DatasetRecord, used: float | None, usual: list[float], low: list[float]
) -> list[float]:
    """Return the ``usual`` thresholds and the rule's, with the ``low`` ones if they matter."""
    needs_low = has_rare_class(record) or (used is not None and used < _SHOWN[0])
    return sorted({*usual, *(low if needs_low else []), *([] if used is None else [used])})


def _titles(record: DatasetRecord) -> list[str]:
    return [*_AT_A_THRESHOLD, *(["Cost"] if record.costs else [])]


def _figures(
    record: DatasetRecord, threshold: float | None, confusion: Confusion, digits: int | None = None
) -> list[Entry]:
    """Return the entries under ``_titles``."""
    values = [confusion.flagged, confusion.precision, confusion.recall]
    values += [confusion.cost(record.costs)] if record.costs else []
    first = Entry() if threshold is None else Entry(threshold_text(threshold), threshold)
    return [first, *(entries.number(value, digits) for value in values)]


def _thresholds_table(
    findings: Findings,
    record: DatasetRecord,
    method: str,
    cutoffs: dict[float, Confusion],
    used: float | None,
) -> Table:
    assert record.positive_position is not None
    name = record.classes[record.positive_position]
    rows = []
    for threshold in _thresholds(record, used, _SHOWN, _LOW_SHOWN):
        first, *rest = _figures(record, threshold, cutoffs[threshold])
        rows.append([Entry(first.text, first.value, bold=threshold == used), *rest])
    caption = (
        f"A row is flagged if its probability of {quoted(name)} is at least the threshold. Flagged "
        "is the share of all test rows that were. Precision is the share of those that were right, "
        f"and recall is the share of the {quoted(name)} rows that were found."
    )
    if record.costs:
        caption += (
            " Cost is the mean cost of a row. If it is much lower away from the threshold that the "
            "costs give, the method's probabilities are inaccurate."
        )
    caption += " The rule's threshold is in bold." if used is not None else ""
    caption += (
        " A threshold that is picked from this table will do a little worse on new rows. "
        "tables/cutoffs.csv has more thresholds, for every method."
    )
    return Table(
        f"thresholds{suffix(findings.run, record.name)}",
        f"Thresholds for {method} on {record.name}",
        list(map(Column, _titles(record))),
        rows,
        caption=caption,
        bold_means="the rule's",
        slider=_slider(record, name, cutoffs, 0.5 if used is None else used),
    )


def _slider(
    record: DatasetRecord, positive: str, cutoffs: dict[float, Confusion], start: float
) -> Slider:
    """Return the slider. With costs, it sets each threshold's cost beside that of no model."""
    titles = _titles(record)[1:]
    rows = {at: _figures(record, at, confusion) for at, confusion in cutoffs.items()}
    repeats = f", summed over {record.repeats} repeats" if record.repeats > 1 else ""
    caption = f"Counts of test rows{repeats}."
    if record.costs:
        class_sizes = cutoffs[start].matrix.sum(axis=1).tolist()
        single_class, single_cost = best_single_class(record.costs, class_sizes)
        titles += ["With no model", "Saving"]
        for at, row in rows.items():
            saving = single_cost - cutoffs[at].cost(record.costs)
            row += [entries.number(single_cost), entries.number(saving)]
        caption += (
            " Costs and the saving are for one row. With no model, it is cheapest to predict "
            f"{quoted(record.classes[single_class])} for everyone."
        )
    others = [one for one in record.classes if one != positive]
    return Slider(
        titles,
        [Slider.Step(row, cutoffs[at].against_the_rest()) for at, row in rows.items()],
        start=list(cutoffs).index(start),
        classes=(positive, others[0] if len(others) == 1 else "any other"),
        caption=caption,
    )


def _methods_table(findings: Findings, record: DatasetRecord, decision: Decision) -> Table:
    """Return what each method achieves when it follows the same request."""
    run, name, main = findings.run, record.name, METRICS[findings.scores.metric]
    has_positive = record.positive_position is not None
    # The cost and the saving come first, so that a narrow screen shows them without scrolling.
    titles = ["Cost", f"Saving on {_ROWS:,} rows"] if record.costs else []
    titles += _AT_A_THRESHOLD if has_positive else []
    is_shown = main not in OF_LABELS or capital(main.title) in titles
    metric = METRICS["accuracy"] if is_shown else main
    titles.append(capital(metric.title))

    def figures(rule: DecisionRule, outcome: RuleOutcome) -> list[Entry]:
        confusion, row = outcome.confusion, []
        if record.costs:
            saving = outcome.saving
            assert saving is not None
            digits = len(_in_bulk(saving.single_cost).partition(".")[2])
            row.append(entries.number(confusion.cost(record.costs)))
            row.append(entries.number(_ROWS * saving.amount, digits))
        if has_positive:
            row += _figures(record, rule.threshold, confusion)[: len(_AT_A_THRESHOLD)]
        return [*row, entries.number(confusion.score(metric))]

    rows = []
    for method in dict.fromkeys([*findings.leaders[name].order, *run.methods]):
        result = run.results.get((name, method))
        if result is None or result.status != "ok" or result.use == "majority":
            continue
        row = [entries.no_value(run, result, COST)]
        if with_probabilities(run, name, [method]):
            why = f"No threshold reaches {findings.asked.goal}."
            row = [Entry("n/a", notes=(Note("out of reach", why),))]
            with suppress(InputError):
                rule = rule_for(run, name, method, findings.asked)
                outcome = findings.outcome(name, method, rule)
                row = figures(rule, outcome) if outcome else [Entry("n/a")]
        label = Entry(method, bold=method == decision.method)
        rows.append([label, *row, *[Entry()] * (len(titles) - len(row))])
    return Table(
        f"decisions{suffix(run, name)}",
        f"Each method under the rule on {name}",
        [entries.METHOD, *map(Column, titles)],
        rows,
        caption=" ".join(_methods_caption(findings, record)),
        bold_means="the one to use",
    )


def _methods_caption(findings: Findings, record: DatasetRecord) -> Iterator[str]:
    yield "These figures are from rows that the methods had not seen."
    if findings.asked.goal:
        if record.split_kind == "forward":
            how = (
                "each block but the first is scored with the threshold that the earlier ones chose"
            )
        elif record.folds == 1:
            how = (
                "each half of the test rows is scored with the threshold that the other half chose"
            )
        else:
            how = "each fold is scored with the threshold that the other folds chose"
        yield f"The threshold shown was chosen on all the test rows. For the other figures, {how}."
    if record.costs:
        yield "Cost is the mean cost of a row, and the saving is against treating everyone alike."
    if record.costs and (findings.asked.goal or findings.asked.threshold is not None):
        yield "Elsewhere in this report, the cost is that of the rule of least expected cost."
    own = listed(METRICS[name].title for name in ("accuracy", "f1"))
    yield f"In the other sections, {own} are those of each method's own classes, with no rule."


def _costs_table(findings: Findings, record: DatasetRecord) -> Table:
    columns = [Column("True class", is_text=True)]
    columns += [Column(name, "Predicted") for name in record.classes]
    rows = [
        [Entry(name), *(Entry(amount(cost).replace(",", ""), cost) for cost in costs)]
        for name, costs in zip(record.classes, record.costs or (), strict=True)
    ]
    name, title = f"costs{suffix(findings.run, record.name)}", f"Costs on {record.name}"
    caption = "What one row costs, by its true class and its predicted one."
    return Table(name, title, columns, rows, caption=caption, is_appendix=len(rows) > 15)
