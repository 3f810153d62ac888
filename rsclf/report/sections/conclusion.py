"""What the run shows, in a few sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from rsclf.analysis.across_datasets import widest_mean_gap
from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import TEST_TITLES, Verdict
from rsclf.report.sections import decision
from rsclf.report.sections.leaderboard import MOST_DATASETS, possible_gap
from rsclf.support.text import counted, decimal, listed, p_value


def sentences(findings: Findings, added: Sequence[str]) -> list[str]:
    """Return the conclusion, with a study's ``added`` sentences in their place."""
    tests = [*significance(findings), *_single_datasets(findings)]
    if not findings.has_leaderboard or len(findings.run.datasets) > MOST_DATASETS:
        found = [*leader(findings), *decision.conclusions(findings), *tests, *warnings(findings)]
    else:
        # The recommendation has already given each data set's winner with its rule, or a warning.
        overall = leader(findings) if len(findings.run.datasets) > 1 else ()
        found = [*overall, *_behind_the_best(findings), *tests, *_rules_not_advised(findings)]
    return [*found, *added, *tuning(findings), *_gaps(findings)]


def _rules_not_advised(findings: Findings) -> Iterator[str]:
    """Yield a paragraph on the rule for each data set on which no method is recommended."""
    for name in findings.run.datasets if findings.has_rule else ():
        advice = advise(findings, name)
        is_advised = advice and advice.is_recommended
        if not is_advised and (text := " ".join(decision.sentences(findings, name))):
            yield text


def _behind_the_best(findings: Findings) -> Iterator[str]:
    """Yield a sentence for each data set, on the methods that are shown not to be the best."""
    for name, leaders in findings.leaders.items():
        opening = f"On {name}, by Hsu's one-sided comparisons,"
        if len(leaders.order) < 2:
            yield f"On {name} there are no two methods to compare."
        elif leaders.why_untested:
            yield f"On {name} the methods are not compared, because {leaders.why_untested}."
        elif worse := [method for method in leaders.order if method not in leaders.tied]:
            verb = "is" if len(worse) == 1 else "are"
            yield f"{opening} {listed(worse, 9)} {verb} significantly worse than the best."
        else:
            yield f"{opening} no method is significantly worse than the best."


def leader(findings: Findings) -> Iterator[str]:
    """Yield the sentence that names the best method, and those tied with it."""
    ranking, metric = findings.ranking, findings.metric_name
    if not ranking.standings:
        yield f"No data set has a value of {metric} for all the methods, so they are not ranked."
        return
    top, first = ranking.best_mean, ranking.best_rank
    score = decimal(ranking.standings[top[0]].mean)
    if len(ranking.datasets) == 1:
        where = f"on {ranking.datasets[0]}"
    else:
        metric, where = f"mean {metric}", f"over {counted(len(ranking.datasets), 'data set')}"
    if len(ranking.standings) == 1:
        yield f"The {metric} of {top[0]} {where} is {score}."
        return
    verb = "has" if len(top) == 1 else "share"
    best = "highest" if ranking.direction > 0 else "lowest"
    text = f"{listed(top, 5)} {verb} the {best} {metric} {where}, {score}."
    if len(ranking.datasets) > 1:
        rank = decimal(ranking.standings[first[0]].rank, 2)
        text += (
            f" The best mean rank, {rank} of {len(ranking.standings)}, goes to {listed(first, 5)}."
        )
    if rivals := _tied_with_the_first(findings):
        name = "It" if top == first[:1] else first[0]
        gap = possible_gap(_widest_gap(findings, first[0], rival) for rival in rivals)
        text += f" {name} is statistically tied with {listed(rivals)}, {gap}."
    if findings.run.methods[top[0]].swept:
        text += " The best point of a sweep is picked on the test rows, so its score is optimistic."
    yield text


def _widest_gap(findings: Findings, method: str, other: str) -> float:
    """Return the largest difference between two ranked methods that its interval allows."""
    datasets = findings.ranking.datasets
    if len(datasets) == 1:
        return findings.pair_tests[datasets[0]].widest_gap(method, other)
    return widest_mean_gap(findings.scores, datasets, method, other)


def _tied_with_the_first(findings: Findings) -> list[str]:
    """Return the methods to name as tied with the first, if the tests can tell."""
    ranking, across = findings.ranking, findings.across
    if across is not None:
        is_control = across.like_the_first[0] == findings.control
        # If the first is the control, or the tests can show nothing, the next sentence says so.
        is_informative = (
            across.may_differ and len(ranking.datasets) >= across.needed_against_control
        )
        return across.like_the_first[1:] if is_informative and not is_control else []
    tied = findings.leaders[ranking.datasets[0]].tied
    return [method for method in list(ranking.standings)[1:] if method in tied]


def warnings(findings: Findings) -> Iterator[str]:
    """Yield a warning that names the data sets on which no method beats guessing."""
    scores = []
    for name, leaders in findings.leaders.items():
        guessing = findings.guessing[name]
        if not leaders.order or any(map(guessing.is_passed_by, leaders.contenders)):
            continue
        if guessing.score is not None and not guessing.why_untested:
            best = findings.scores.mean(name, leaders.order[0])
            scores.append(f"{name} ({decimal(best)} against {decimal(guessing.score)})")
    if scores:
        yield (
            f"Warning: no method clearly beats majority, which always guesses {findings.guess}, "
            f"in {findings.metric_name} on {listed(scores, 4)}."
        )


def tuning(findings: Findings) -> Iterator[str]:
    """Yield a sentence that names the tuned methods, if there are any."""
    tuned = findings.tuning.grids
    if tuned:
        others = " The others were not tuned." if len(tuned) < len(findings.run.methods) else ""
        yield f"The settings of {listed(tuned, 9)} were tuned within each training fold.{others}"


def significance(findings: Findings) -> Iterator[str]:
    """Yield the overall outcome of the tests against the control."""
    across, ranking, control = findings.across, findings.ranking, findings.control
    n_datasets = len(ranking.datasets)
    if across is None:
        verdicts = {m: v for (d, m), v in findings.within.verdicts.items() if d in ranking.datasets}
        if verdicts and n_datasets == 1:
            test = TEST_TITLES[next(iter(verdicts.values())).test]
            yield _verdicts(verdicts, f"On {ranking.datasets[0]}, by {test}", control)
    elif across.verdicts and n_datasets < across.needed_against_control:
        yield (
            f"{n_datasets} data sets are too few to show an overall difference, whatever the "
            f"scores. Comparing {counted(len(across.verdicts), 'method')} with {control} takes at "
            f"least {across.needed_against_control}. This does not mean that the methods are alike."
        )
    elif across.friedman_p is not None and not across.may_differ:
        gaps = (_widest_gap(findings, *pair) for pair in combinations(ranking.standings, 2))
        yield (
            "Friedman's test finds no difference among the methods across data sets "
            f"(p = {p_value(across.friedman_p)}), so none is declared better than another, "
            f"{possible_gap(gaps)}."
        )
    elif across.verdicts:
        yield _verdicts(across.verdicts, "Across data sets, by Wilcoxon's test", control)
    elif control is not None:
        yield f"The control, {control}, is not ranked, so there is no test against it overall."


def _single_datasets(findings: Findings) -> Iterator[str]:
    """Yield the outcome on each data set, if there are too few of them to test across."""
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
        f"{method} is {how} on {listed(names, 4)}" for (method, how), names in sorted(found.items())
    ]
    gap = possible_gap(verdict.widest_gap for verdict in findings.within.verdicts.values())
    text = "; ".join(clauses) or f"no difference is significant, {gap}"
    yield f"Tested on each data set alone against {findings.control}, {text}."


def _verdicts(verdicts: Mapping[str, Verdict], opening: str, control: str | None) -> str:
    """Return one sentence on which methods are better than the control, worse, and tied."""
    correction = " with Holm's correction" if len(verdicts) > 1 else ""
    clauses = []
    for outcome, claim in (1, "significantly better than"), (-1, "significantly worse than"):
        if names := [method for method, v in verdicts.items() if v.outcome == outcome]:
            clauses.append(f"{listed(names, 9)} {'is' if len(names) == 1 else 'are'} {claim}")
    text = "; ".join(f"{clause} {control}" for clause in clauses)
    if not clauses:
        text = f"no method differs significantly from {control}"
    elif rest := [method for method, verdict in verdicts.items() if not verdict.outcome]:
        text += (
            f"; {listed(rest, 9)} {'is' if len(rest) == 1 else 'are'} statistically tied with it"
        )
    if gaps := [verdict.widest_gap for verdict in verdicts.values() if not verdict.outcome]:
        text += f", {possible_gap(gaps)}"
    return f"{opening}{correction} at the {LEVEL} level, {text}."


def _gaps(findings: Findings) -> Iterator[str]:
    """Yield sentences on the results and the data sets that the run lacks."""
    run = findings.run
    statuses: Counter[str] = Counter(result.status for result in run.results.values())
    trouble = [
        f"{statuses[status]} {verb}"
        for status, verb in [("failed", "failed"), ("skipped", "could not be run")]
        if statuses[status]
    ]
    if trouble:
        yield (
            f"Of {counted(len(run.results), 'result')}, {listed(trouble, None)}. "
            "No average or rank includes them."
        )
    if missing := run.manifest.missing_datasets:
        yield (
            f"The run lacks {counted(len(missing), 'data set')} that could not be loaded: "
            f"{listed((record.name for record in missing), 6)}."
        )
