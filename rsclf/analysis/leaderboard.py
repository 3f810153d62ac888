"""The order of the methods on one data set, and which of them are tied with the best."""

from dataclasses import dataclass
from itertools import combinations

from rsclf.analysis.guessing import GuessingTest
from rsclf.analysis.scores import Scores
from rsclf.analysis.significance import LEVEL, holm
from rsclf.analysis.within_dataset import PairTest, Untestable


@dataclass(frozen=True)
class Leaders:
    """The methods that have a score on one data set."""

    # Best first.
    order: list[str]
    # The best, and those that no method beats significantly. Empty if there was no test.
    tied: list[str]
    why_untested: str = ""

    @property
    def contenders(self) -> list[str]:
        """The methods that may be the best: those tied or, with no test, the first alone."""
        return self.tied or self.order[:1]


def find_leaders(scores: Scores, dataset: str, test: PairTest, guessing: GuessingTest) -> Leaders:
    """Return the leaders, by testing every pair of methods.

    Any method could have come first by luck, so Holm's correction is for all pairs, and not just
    for those with the best.
    """
    order = scores.best_first(dataset)
    if not scores.run.manifest.significance:
        return Leaders(order, [], "the config turns the tests off")
    try:
        found = {pair: test.run(*pair, to_one_row=True) for pair in combinations(order, 2)}
    except Untestable as reason:
        return Leaders(order, [], str(reason))
    adjusted = holm({pair: p for pair, (p, _) in found.items()})
    beaten = {pair[1] for pair, (_, lead) in found.items() if lead > 0 and adjusted[pair] <= LEVEL}
    tied = [method for method in order if method not in beaten]
    # The test against guessing can find a lead that the few folds of a pair's test cannot.
    if set(guessing.guessers).intersection(tied) and any(map(guessing.is_passed_by, tied)):
        tied = [method for method in tied if method not in guessing.guessers]
    return Leaders(order, tied)
