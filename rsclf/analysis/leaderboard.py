"""The order of the methods on one data set, and which of them are tied with the best."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rsclf.analysis.guessing import GuessingTest
from rsclf.analysis.scores import Scores, Untestable
from rsclf.analysis.significance import is_significant_among
from rsclf.analysis.within_dataset import PairTest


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

    def picked_from(self, method: str) -> tuple[str, ...]:
        """Return a method, followed by the rivals over which luck may have chosen it.

        Those are the ones that it outscored among the tied or, with no test, among all.
        """
        rivals = self.tied or self.order
        return tuple(rivals[rivals.index(method) :]) if method in rivals else (method,)


def find_leaders(scores: Scores, dataset: str, test: PairTest, guessing: GuessingTest) -> Leaders:
    """Return the order of the methods, and those that may be the best."""
    order = scores.best_first(dataset)
    if not scores.run.manifest.significance:
        return Leaders(order, [], "the config turns the tests off")
    try:
        tied = _unbeaten(order, test) if len(order) > 1 else order
    except Untestable as reason:
        return Leaders(order, [], str(reason))
    # The test against guessing can find a lead that the few folds of a pair's test cannot.
    if set(guessing.guessers).intersection(tied) and any(map(guessing.is_passed_by, tied)):
        tied = [method for method in tied if method not in guessing.guessers]
    return Leaders(order, tied)


def _unbeaten(order: list[str], test: PairTest) -> list[str]:
    """Return the methods that survive Hsu's comparisons with the best.

    Each method is the control in a one-sided Dunnett test of whether any other is better. So the
    one that is truly best is dropped with a chance of at most the level.
    """
    least_p = dict.fromkeys(order, 1.0)
    for better, worse in combinations(order, 2):
        p, ahead = test.run(better, worse, to_one_row=True)
        if ahead > 0:
            least_p[worse] = min(least_p[worse], p / 2)
    samples = np.array([test.sample(method) for method in order], dtype=float)
    return [
        method
        for at, method in enumerate(order)
        if not is_significant_among(least_p[method], np.delete(samples, at, axis=0) - samples[at])
    ]
