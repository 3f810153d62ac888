"""What the run shows, in a few sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from rsclf.analysis.findings import Findings
from rsclf.analysis.published import N_DATASETS
from rsclf.analysis.reproduction import CLOSE
from rsclf.analysis.scores import Tally
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within import CORRECTED_T, Verdict
from rsclf.report import words
from rsclf.report.words import count, decimal, listing, signed


def sentences(findings: Findings) -> list[str]:
    parts = (leader, significance, _single_datasets, _paper, scaling_space, _gaps)
    return [text for part in parts for text in part(findings)]


def leader(findings: Findings) -> Iterator[str]:
    ranking, metric = findings.ranking, words.METRICS[findings.scores.metric]
    if not ranking.standings:
        yield "No data set has a result for all the methods, so they are not ranked."
        return
    top, first = ranking.highest_mean, ranking.best_rank
    score = decimal(ranking.standings[top[0]].mean)
    if len(ranking.datasets) == 1:
        where = f"on {ranking.datasets[0]}"
    else:
        metric, where = f"mean {metric}", f"over {count(len(ranking.datasets), 'data set')}"
    if len(ranking.standings) == 1:
        yield f"The {metric} of {top[0]} {where} is {score}."
        return
    verb = "has" if len(top) == 1 else "share"
    text = f"{listing(top, 4)} {verb} the highest {metric} {where}, {score}."
    if len(ranking.datasets) > 1:
        rank = decimal(ranking.standings[first[0]].rank, 2)
        text += (
            f" The best mean rank, {rank} of {len(ranking.standings)}, goes to {listing(first, 4)}."
        )
    if findings.run.methods[top[0]].swept:
        text += " The best point of a sweep is picked on the test rows, so its score is optimistic."
    yield text


def significance(findings: Findings) -> Iterator[str]:
    across, ranking, control = findings.across, findings.ranking, findings.control
    n_datasets = len(ranking.datasets)
    if across is None:
        verdicts = {m: v for (d, m), v in findings.within.verdicts.items() if d in ranking.datasets}
        if verdicts and n_datasets == 1:
            is_t = next(iter(verdicts.values())).test == CORRECTED_T
            test = "the corrected t-test" if is_t else "McNemar's exact test"
            yield _verdicts(verdicts, f"On {ranking.datasets[0]}, by {test}", control)
    elif across.verdicts and n_datasets < across.needed_against_control:
        yield (
            f"{n_datasets} data sets are too few for the test across data sets ever to reject: "
            f"{count(len(across.verdicts), 'comparison')} with {control} would need at least "
            f"{across.needed_against_control}. That is no evidence that the methods are alike."
        )
    elif across.friedman_p is not None and not across.may_differ:
        yield (
            "Friedman's test finds no difference among the methods across data sets "
            f"(p = {words.p_value(across.friedman_p)}), so none is declared better than another."
        )
    elif across.verdicts:
        yield _verdicts(across.verdicts, "Across data sets, by Wilcoxon's test", control)
    elif control is not None:
        yield f"The control, {control}, is not ranked, so there is no test against it overall."


def _single_datasets(findings: Findings) -> Iterator[str]:
    """Where there are too few data sets to test across, these tests are all the evidence."""
    across = findings.across
    if not across or len(findings.ranking.datasets) >= across.needed_against_control:
        return
    if not findings.within.verdicts:
        return
    found = defaultdict(list)
    for (dataset, method), verdict in findings.within.verdicts.items():
        if verdict.outcome:
            found[method, "better" if verdict.outcome > 0 else "worse"].append(dataset)
    clauses = [
        f"{method} is {how} on {listing(names, 3)}"
        for (method, how), names in sorted(found.items())
    ]
    text = "; ".join(clauses) or "no difference is significant"
    yield f"Tested on each data set alone against {findings.control}, {text}."


def _verdicts(verdicts: Mapping[str, Verdict], opening: str, control: str | None) -> str:
    correction = " with Holm's correction" if len(verdicts) > 1 else ""
    clauses = []
    for outcome, claim in (1, "significantly better than"), (-1, "significantly worse than"):
        if names := [method for method, v in verdicts.items() if v.outcome == outcome]:
            clauses.append(f"{listing(names, 8)} {'is' if len(names) == 1 else 'are'} {claim}")
    text = "; ".join(f"{clause} {control}" for clause in clauses)
    if not clauses:
        text = f"no method differs significantly from {control}"
    elif rest := [method for method, verdict in verdicts.items() if not verdict.outcome]:
        text += f"; no difference is shown for {listing(rest, 8, 'or')}"
    return f"{opening}{correction} at the {LEVEL} level, {text}."


def _paper(findings: Findings) -> Iterator[str]:
    reproduction = findings.reproduction
    for method in ("RM-InvSig", "RM-InvSig-S"):
        if found := reproduction.agreement(method):
            n = len(found.datasets)
            over = f"all {n}" if n == N_DATASETS else f"only {n} of the paper's {N_DATASETS}"
            yield (
                f"{method} averages an accuracy of {decimal(found.ours.mean)} over {over} data "
                f"sets, where the paper has {decimal(found.theirs.mean)} over the same sets; "
                f"{found.n_close} of {n} are within {decimal(CLOSE, 2)} of the printed value."
            )
    if reproduction.results("RM-InvSig-S") and len(findings.run.methods) > 1:
        yield (
            "The paper's order and ρ were chosen once for each data set, not inside each training "
            "fold, which can flatter the methods that use them."
        )


def scaling_space(findings: Findings) -> Iterator[str]:
    metric, clauses = words.METRICS[findings.scores.metric], []
    gains = findings.tuning.gains_from_scaling_space()
    for gain, share in gains:
        tuned = findings.tuning.grids.get(gain.method)
        how = f"{listing(tuned)} tuned inside the training folds" if tuned else "fixed settings"
        part = ""
        if share is not None:
            part = f", {f'{share:.0%}' if share > 0 else 'none'} of the gain at fixed settings"
        clauses.append(f"by {signed(gain.difference)} with {how} ({gain.method}{part})")
    if gains:
        over = count(len(gains[0][0].by_dataset), "data set")
        yield f"Over {over}, scaling space changes the mean {metric} {'; '.join(clauses)}."
    for sweep in findings.sweeps:
        for scaled, plain, by_value in sweep.scaling_space_gains():
            yield (
                f"{scaled.name} is ahead of {plain.name} at {Tally.of(by_value.values()).wins} of "
                f"{count(len(by_value), 'value')} of {sweep.parameter}. The difference in {metric} "
                f"runs from {signed(min(by_value.values()))} to {signed(max(by_value.values()))}."
            )


def _gaps(findings: Findings) -> Iterator[str]:
    run = findings.run
    statuses: Counter[str] = Counter(cell.status for cell in run.cells.values())
    trouble = [
        f"{statuses[status]} {verb}"
        for status, verb in [("failed", "failed"), ("skipped", "could not be run")]
        if statuses[status]
    ]
    if trouble:
        yield (
            f"Of {count(len(run.cells), 'result')}, {listing(trouble)}. "
            "No average or rank includes them."
        )
    if missing := run.manifest.missing_datasets:
        yield (
            f"The run lacks {count(len(missing), 'data set')} that could not be had: "
            f"{listing((record.name for record in missing), 5)}."
        )
