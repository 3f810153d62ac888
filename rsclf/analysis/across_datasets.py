"""Ranking the methods over all of a run's data sets, and testing whether they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, groupby

from rsclf.analysis.scores import Scores, Tally, sign
from rsclf.analysis.significance import (
    LEVEL,
    fewest_datasets,
    friedman,
    holm,
    ranks,
    t_margin,
    wilcoxon,
)
from rsclf.analysis.within_dataset import Verdict
from rsclf.metrics import mean


@dataclass(frozen=True)
class Standing:
    """One method's place over the ranked data sets: its mean score and rank, time and wins."""

    mean: Fraction
    rank: Fraction
    seconds: float | None
    against_control: Tally | None


@dataclass(frozen=True)
class Ranking:
    """The methods in order of their mean rank over the data sets.

    Every method in ``standings`` has a result on all of ``datasets``. ``rank_rows`` holds the
    methods' ranks on each data set. ``restricted`` lists the methods that the config runs on only
    some data sets, which are never ranked.
    """

    datasets: list[str]
    standings: dict[str, Standing]
    rank_rows: list[list[Fraction]]
    restricted: list[str]
    left_out_methods: list[str]
    left_out_datasets: list[str]
    direction: int

    @property
    def by_mean(self) -> list[str]:
        """The methods in order of their mean score, best first."""
        return sorted(self.standings, key=lambda m: -self.direction * self.standings[m].mean)

    @property
    def best_mean(self) -> list[str]:
        """The methods that share the best mean score."""
        top = self.standings[self.by_mean[0]].mean
        return [method for method, standing in self.standings.items() if standing.mean == top]

    @property
    def best_rank(self) -> list[str]:
        """The methods that share the best mean rank."""
        top = min(standing.rank for standing in self.standings.values())
        return [method for method, standing in self.standings.items() if standing.rank == top]


@dataclass(frozen=True)
class AcrossTests:
    """The outcome of Friedman's test, and of Wilcoxon's tests between methods."""

    # None with two methods, where Wilcoxon's test needs no test before it.
    friedman_p: float | None
    # False if Friedman's test finds no difference. Then no pair is said to differ.
    may_differ: bool
    # Each method against the control.
    verdicts: dict[str, Verdict]
    # Runs of neighbours in the ranking, no two of which differ significantly.
    groups: list[list[str]]
    # The method with the best rank, and then those that are statistically tied with it.
    like_the_first: list[str]
    # How many data sets it takes for a rejection to be possible.
    needed_against_control: int
    needed_for_all_pairs: int


def complete_block(scores: Scores, methods: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return data sets and methods such that each method has a result on each data set.

    A method with results on under half of the data sets is dropped first, so that it cannot take
    most of them away from the others. Then each data set is dropped on which a remaining method has
    no result.
    """
    counts = {method: len(scores.shared([method])) for method in methods}
    records = scores.run.datasets
    usable = len({records[d].copy_of or d for d, m in scores.spreads if m in methods})
    kept = [method for method in methods if counts[method] and 2 * counts[method] >= usable]
    datasets = scores.shared(kept) if kept else []
    return datasets, kept if datasets else []


def rank_methods(scores: Scores, control: str | None) -> Ranking:
    """Return the ranking, with each method's wins and losses against the control."""
    run = scores.run
    restricted = [
        label
        for label, record in run.methods.items()
        if record.datasets is not None and not set(run.datasets) <= set(record.datasets)
    ]
    entrants = [label for label in run.methods if label not in restricted]
    datasets, methods = complete_block(scores, entrants)
    rank_rows = [ranks([-scores.merit(dataset, m) for m in methods]) for dataset in datasets]
    standings = {
        method: Standing(
            scores.mean_over(datasets, method),
            mean([row[at] for row in rank_rows]),
            scores.seconds(datasets, method),
            Tally.of(scores.leads(datasets, method, control))
            if control is not None and control in methods and method != control
            else None,
        )
        for at, method in enumerate(methods)
    }
    order = sorted(
        methods, key=lambda m: (standings[m].rank, -scores.direction * standings[m].mean)
    )
    originals = {run.datasets[name].copy_of or name for name in datasets}
    return Ranking(
        datasets,
        {method: standings[method] for method in order},
        rank_rows,
        restricted,
        [method for method in entrants if method not in methods],
        [name for name, d in run.datasets.items() if (d.copy_of or name) not in originals],
        scores.direction,
    )


def compare_across(scores: Scores, ranking: Ranking, control: str | None) -> AcrossTests | None:
    """Return the tests across data sets, or None without two methods and two data sets."""
    methods = list(ranking.standings)
    if len(methods) < 2 or len(ranking.datasets) < 2:
        return None
    friedman_p = friedman(ranking.rank_rows) if len(methods) > 2 else None
    may_differ = friedman_p is None or friedman_p <= LEVEL

    verdicts = _against_control(scores, ranking, control, may_differ)
    pairs = {
        frozenset(pair): wilcoxon(scores.differences(ranking.datasets, *pair))[0]
        for pair in combinations(methods, 2)
    }
    differing = {pair for pair, p in holm(pairs).items() if may_differ and p <= LEVEL}
    # The tests against the control need a smaller correction, so they can find differences that
    # the tests of all pairs miss. The diagram must not contradict them.
    differing |= {frozenset((m, str(control))) for m, v in verdicts.items() if v.outcome}
    places = [list(tied) for _, tied in groupby(methods, lambda m: ranking.standings[m].rank)]
    return AcrossTests(
        friedman_p,
        may_differ,
        verdicts,
        alike_groups(places, differing),
        [method for method in methods if frozenset((method, methods[0])) not in differing],
        fewest_datasets(len(methods) - 1),
        fewest_datasets(len(pairs)),
    )


def _against_control(
    scores: Scores, ranking: Ranking, control: str | None, may_differ: bool
) -> dict[str, Verdict]:
    if control is None or control not in ranking.standings:
        return {}
    rivals = [method for method in ranking.standings if method != control]
    gaps = {method: scores.differences(ranking.datasets, method, control) for method in rivals}
    found = {method: wilcoxon(gaps[method]) for method in rivals}
    adjusted = holm({method: p for method, (p, _) in found.items()})
    verdicts = {}
    for method, (p, balance) in found.items():
        is_shown = may_differ and adjusted[method] <= LEVEL
        outcome = scores.direction * sign(balance) if is_shown else 0
        verdicts[method] = Verdict(
            "Wilcoxon", mean(gaps[method]), t_margin(gaps[method]), p, adjusted[method], outcome
        )
    return verdicts


def widest_mean_gap(scores: Scores, datasets: Sequence[str], method: str, other: str) -> float:
    """Return the largest mean difference over data sets that its 95% interval allows."""
    gaps = scores.differences(datasets, method, other)
    return float(abs(mean(gaps)) + t_margin(gaps))


def alike_groups(places: Sequence[list[str]], differing: set[frozenset[str]]) -> list[list[str]]:
    """Return the groups that the critical-difference diagram joins with a bar.

    A group is a longest run of neighbouring places with two or more methods, no two of which
    differ. Methods of equal rank share a place, because a bar cannot reach just one of them.
    """
    groups = []
    reached = 0
    for start in range(len(places)):
        group: list[str] = []
        end = start
        for place in places[start:]:
            pairs = (frozenset((new, other)) for new in place for other in group + place)
            if not differing.isdisjoint(pairs):
                break
            group, end = group + place, end + 1
        if end > reached and len(group) > 1:
            groups.append(group)
            reached = end
    return groups
