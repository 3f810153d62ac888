"""What a decision maker needs: which method to use, how good it is, and what could mislead."""

from collections.abc import Iterator

from rsclf.analysis.advice import Advice, advise
from rsclf.analysis.curves import confusion_matrix
from rsclf.analysis.findings import Findings
from rsclf.analysis.rules import decision_on
from rsclf.decisions import RECALIBRATED
from rsclf.metrics import COST, OutputKind
from rsclf.notices import NoticeKind
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Paragraph
from rsclf.report.sections import decision
from rsclf.report.sections.leaderboard import MOST_DATASETS, possible_gap
from rsclf.support.text import counted, decimal, listed, quoted, sentence, shell_word

# Each kind of warning in a few words. A kind that is not here is given in full.
_RISKS = {
    NoticeKind.ID_COLUMN: "A column looks like an id, which a method can only memorise",
    NoticeKind.IMBALANCE: "One class is so common that accuracy says little",
    NoticeKind.DOUBTFUL_READING: "Part of the file may have been misread",
    NoticeKind.SIMILAR_LEVELS: "A column may spell one category in several ways",
    NoticeKind.DATES_LEFT_OUT: "Dates were not used, and a model might do better with them",
}


def blocks(findings: Findings) -> list[Block]:
    """Return the opening of a report that has leaderboards."""
    names = list(findings.run.datasets)
    if len(names) > MOST_DATASETS:
        return [Bullets([advice_text(findings, name) for name in names])]
    found: list[Block] = []
    for name in names:
        found.append(Paragraph(advice_text(findings, name)))
        advice = advise(findings, name)
        if advice and advice.is_recommended:
            if description := findings.run.methods[advice.method].description:
                found.append(Paragraph(sentence(f"{advice.method} is {description}")))
            if rule := list(decision.sentences(findings, name)):
                found += [Paragraph("How to act on it:"), Bullets(rule)]
            elif results := list(_in_everyday_terms(findings, name, advice.method)):
                found += [Paragraph("How it did on rows that it had not seen:"), Bullets(results)]
        found.append(Paragraph("What could mislead (the details are under the leaderboard):"))
        found.append(Bullets(list(_risks(findings, name))))
    return found


def advice_text(findings: Findings, dataset: str) -> str:
    """Return a paragraph that says which method to use on a data set, and why."""
    advice = advise(findings, dataset)
    if advice is None:
        metric = findings.metric_name
        return f"No method has a value of {metric} on {dataset}, so none can be recommended."
    if objection := advice.objection:
        return (
            f"Warning: {objection.claim} on {dataset}, so none is recommended. {objection.details}"
        )
    parts = [_choice, _on_new_rows, _rare_class, _alternatives, _training_rows, _for_predict]
    return " ".join(text for part in parts for text in part(findings, dataset, advice))


def _score(findings: Findings, dataset: str, method: str) -> str:
    return decimal(findings.scores.mean(dataset, method))


def _gap(findings: Findings, dataset: str, method: str, tied: list[str]) -> str:
    return possible_gap(findings.pair_tests[dataset].widest_gap(method, other) for other in tied)


def _choice(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield the method to use, and why if it is not the best."""
    method, best, metric = advice.method, advice.best, findings.metric_name
    opening, score = f"Use {method} on {dataset}:", _score(findings, dataset, method)
    if len(findings.leaders[dataset].order) == 1:
        yield f"{opening} its {metric} is {score}, and no other method has a score."
    elif method == best:
        extreme = "best" if findings.ranking.direction > 0 else "lowest"
        yield f"{opening} it has the {extreme} {metric}, {score}."
        result = findings.run.results[dataset, method]
        if result.answer is not OutputKind.PROBABILITIES:
            yield "The run has no probabilities for it."
    else:
        yield (
            f"{opening} its {metric}, {score}, is statistically tied with the best "
            f"({best}, {_score(findings, dataset, best)}), "
            f"{_gap(findings, dataset, best, [method])}."
        )
        if advice.adds_probabilities:
            yield f"It is preferred because it gives probabilities, and {best} does not."
        elif advice.spares_rows:
            yield "It is preferred because it scores nearly as well, and holds no training rows."
        elif not advice.adds_precision:
            yield f"It is preferred because {best}'s lead over guessing is less certain."


def _on_new_rows(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield the score to expect on new rows, or why it is not known."""
    decided = decision_on(findings, dataset) if findings.scores.metric == COST.name else None
    if decided and decided.method == advice.method and decided.rule.purpose == RECALIBRATED:
        yield "That takes its probabilities at face value. With the threshold below, it costs less."
        return
    if (expected := advice.expected) is None:
        yield (
            "The best of several scores is a little optimistic. The score to expect on new rows "
            f"is not known, because {advice.why_no_expected}."
        )
        return
    run = findings.run
    record = run.datasets[dataset]
    has_groups = record.columns.groups or (
        run.groups(dataset) is not None and not record.keeps_copies_together
    )
    rows = (
        "new groups"
        if has_groups
        else "later rows"
        if record.split_kind == "forward"
        else "new rows"
    )
    text = (
        f"On {rows}, expect about {decimal(expected.score, 3)} (95% interval "
        f"{decimal(expected.low, 3)} to {decimal(expected.high, 3)})"
    )
    has_rivals = len(findings.leaders[dataset].order) > 1
    yield f"{text}, which allows for picking the best of several." if has_rivals else f"{text}."


def _training_rows(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield a sentence on what to use instead, if the method's model holds training rows."""
    if other := advice.without_rows:
        yield (
            f"A saved {advice.method} holds training rows; the best method that holds none is "
            f"{other} ({_score(findings, dataset, other)})."
        )


def _rare_class(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield the average precision and why it matters, if a class is rare."""
    precisions, record = advice.precisions, findings.run.datasets[dataset]
    if advice.method not in precisions or findings.scores.metric == "average-precision":
        return
    if (positive := record.positive_position) is None:
        rarity = "Some classes are rare"
    else:
        share = record.class_counts[positive] / record.rows
        rarity = f"Only {100 * share:.2g}% of the rows are {quoted(record.classes[positive])}"
    yield f"{rarity}, so average precision counts too: it shows how well such rows are found."
    ours = f"{advice.method} has {decimal(precisions[advice.method])}"
    if advice.method != advice.best and advice.best in precisions:
        ours += f", against {decimal(precisions[advice.best])} for {advice.best}"
    yield f"{ours}."


def _alternatives(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield the quick alternative or, without one, how the other methods compare."""
    leaders = findings.leaders[dataset]
    if advice.quicker:
        seconds = entries.seconds(findings.scores.seconds([dataset], advice.quicker)).text
        yield (
            f"If time matters, {advice.quicker} is statistically tied with it and quicker "
            f"({_score(findings, dataset, advice.quicker)}, in {seconds} s), "
            f"{_gap(findings, dataset, advice.method, [advice.quicker])}."
        )
    elif len(leaders.order) > 1 and advice.method == advice.best:
        others = [method for method in leaders.tied if method != advice.method]
        if leaders.why_untested:
            yield f"Its lead over the others is not tested, because {leaders.why_untested}."
        elif others:
            gap = _gap(findings, dataset, advice.method, others)
            yield f"It is statistically tied with {listed(others)}, {gap}."
        else:
            yield "Every other method is significantly worse."


def _for_predict(findings: Findings, dataset: str, advice: Advice) -> Iterator[str]:
    """Yield a hint if predict would choose by another metric than this report."""
    if findings.scores.metric != findings.run.manifest.metric:
        yield (
            f"rsclf predict chooses by the run's own metric, {findings.run.manifest.metric}, so "
            f"give it -m {shell_word(advice.method)}."
        )


def _in_everyday_terms(findings: Findings, dataset: str, method: str) -> Iterator[str]:
    """Yield how often the method was right, for a reader who knows no statistics."""
    record, matrix = findings.run.datasets[dataset], confusion_matrix(findings.run, dataset, method)
    if matrix is None:
        return
    hits, true, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    yield (
        f"It got {hits.sum() / true.sum():.1%} of them right. Always answering "
        f"{quoted(record.classes[true.argmax()])} would get {true.max() / true.sum():.1%} right."
    )
    positive = record.positive_position
    if positive is None or not true[positive]:
        recall, hardest = min((hits[at] / n, at) for at, n in enumerate(true) if n)
        if recall < 1:
            name = quoted(record.classes[hardest])
            yield f"Its hardest class was {name}: it recognised {recall:.0%} of those rows."
        return
    name = quoted(record.classes[positive])
    if predicted[positive]:
        yield (
            f"It found {hits[positive] / true[positive]:.0%} of the {name} rows. When it said "
            f"{name}, it was right {hits[positive] / predicted[positive]:.0%} of the time."
        )
    else:
        yield f"It never said {name}, so rank rows by its scores, or choose a lower threshold."
    if (auc := findings.means(dataset, "roc-auc").get(method)) is not None:
        yield (
            f"Given one {name} row and one other row, it rated the {name} row higher {auc:.0%} "
            "of the time. That is its ROC AUC, and a coin would get 50%."
        )


def _risks(findings: Findings, dataset: str) -> Iterator[str]:
    """Yield one short sentence for each thing that could make the scores mislead."""
    record = findings.run.datasets[dataset]
    warnings = [notice for notice in record.notices if notice.is_warning]
    for kind in dict.fromkeys(notice.kind for notice in warnings):
        alike = [notice for notice in warnings if notice.kind is kind]
        if kind not in _RISKS:
            yield from (sentence(notice.text) for notice in alike)
            continue
        columns = listed(dict.fromkeys(quoted(one.subject) for one in alike if one.subject))
        yield f"{_RISKS[kind]}{f' ({columns})' if columns else ''}."
    results = [result for result in findings.run.results.values() if result.dataset == dataset]
    if absent := len(record.left_out_methods) + sum(result.status != "ok" for result in results):
        yield f"There is no result for {counted(absent, 'method')}, which might have done better."
    yield "These scores hold only for new rows that resemble this data."
