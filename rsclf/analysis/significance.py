"""Significance tests, in which round-off neither makes nor breaks a tie."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil, log2, sqrt
from typing import TypeVar

import numpy as np
import scipy  # It loads scipy.stats on first use, so a command that needs none starts quickly.
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.05
# A smaller difference is round-off. Fold scores are stored to 12 digits, and one test row of even
# the largest table changes a score by far more than this.
_ROUND_OFF = 1e-10

# The largest of several t statistics is drawn this often, which gives a chance of 0.05 to ±0.001.
_DRAWS = 40_000

K = TypeVar("K")


def corrected_t_test(
    differences: ArrayLike, test_to_train: float, spread_if_constant: float = 0
) -> float:
    """Return the p-value of Nadeau and Bengio's t-test on J paired differences of fold scores.

    The folds' training rows overlap, so the variance of the mean is taken as (1/J +
    n_test/n_train)·s². With ``test_to_train`` = 0 this is the plain paired t-test.
    ``spread_if_constant`` stands in for s when all the differences are equal.
    """
    values = np.asarray(differences, dtype=float)
    count, centre = len(values), values.mean()
    spread = sqrt((values - centre) @ (values - centre) / (count - 1))
    if spread < _ROUND_OFF:
        # With no spread, t would be 0/0 or infinite. The sign test claims only what J folds show.
        if not spread_if_constant:
            return sign_test(count if abs(centre) > _ROUND_OFF else 0, 0)
        spread = spread_if_constant
    t = centre / (spread * sqrt(1 / count + test_to_train))
    # This is scipy.stats.t.sf without its checks, which add up over every pair of methods.
    return float(2 * scipy.special.stdtr(count - 1, -abs(t)))


def t_margin(
    differences: ArrayLike | Sequence[Fraction],
    test_to_train: float = 0,
    spread_if_constant: float = 0,
) -> float:
    """Return half the width of the 95% interval that goes with ``corrected_t_test``."""
    values = np.asarray(differences, dtype=float)
    spread = values.std(ddof=1)
    spread = spread_if_constant if spread < _ROUND_OFF else spread
    error = spread * sqrt(1 / len(values) + test_to_train)
    return float(-scipy.special.stdtrit(len(values) - 1, LEVEL / 2) * error)


def is_significant_among(p: float, differences: NDArray[np.float64]) -> bool:
    """Return whether the least one-sided p-value of several t-tests is significant (Dunnett).

    Each row of ``differences`` is one test's sample. Tests that share a method rise and fall
    together, so they need less correction than Bonferroni's.
    """
    n_tests, count = differences.shape
    if p > LEVEL or p * n_tests <= LEVEL:
        return p <= LEVEL
    centred = differences - differences.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _ROUND_OFF)
    correlation = centred @ centred.T
    np.fill_diagonal(correlation, 1)
    random = np.random.default_rng(0)
    normal = random.multivariate_normal(np.zeros(n_tests), correlation, _DRAWS, method="eigh")
    spread = np.sqrt(random.chisquare(count - 1, _DRAWS) / (count - 1))
    t = -scipy.special.stdtrit(count - 1, p)
    return bool(np.mean(normal.max(axis=1) >= t * spread) <= LEVEL)


def sign_test(wins: int, losses: int) -> float:
    """Return the p-value of the exact sign test.

    Applied to the rows that only one of two classifiers gets right, it is McNemar's exact test.
    """
    return float(scipy.stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def ranks(values: Sequence[Fraction]) -> list[Fraction]:
    """Return each value's rank, from 1 for the smallest. Equal values share their mean rank."""
    return [Fraction(rank) for rank in scipy.stats.rankdata([float(value) for value in values])]


def wilcoxon(differences: Sequence[Fraction]) -> tuple[float, Fraction]:
    """Return Wilcoxon's exact p-value, and the positive rank sum minus the negative one.

    Zeros are dropped. SciPy only approximates when ranks tie, so the null distribution is built
    here: each rank joins the positive sum with probability 1/2.
    """
    nonzero = [difference for difference in differences if difference]
    doubled = [int(2 * rank) for rank in ranks([abs(difference) for difference in nonzero])]
    positive = sum(rank for rank, value in zip(doubled, nonzero, strict=True) if value > 0)
    negative = sum(doubled) - positive
    chances = np.zeros(min(positive, negative) + 1)
    chances[0] = 1
    for rank in doubled:
        chances[rank:] += chances[:-rank]
        chances /= 2
    return min(1.0, float(2 * chances.sum())), Fraction(positive - negative, 2)


def friedman(rank_rows: Sequence[Sequence[Fraction]]) -> float:
    """Return the p-value of Friedman's test. Each row ranks the methods on one data set."""
    if all(len(set(row)) == 1 for row in rank_rows):
        return 1.0
    return float(scipy.stats.friedmanchisquare(*np.array(rank_rows, dtype=float).T).pvalue)


def holm(p_values: Mapping[K, float]) -> dict[K, float]:
    """Return the p-values after Holm's step-down correction for testing all of them."""
    adjusted: dict[K, float] = {}
    highest = 0.0
    for step, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - step) * p_values[key]))
        adjusted[key] = highest
    return adjusted


def fewest_datasets(n_comparisons: int) -> int:
    """Return how many data sets Wilcoxon's test needs before it can reject, under Holm's rule.

    Winning on all of n data sets gives p = 2^(1−n), and no result can give less.
    """
    return ceil(1 + log2(n_comparisons / LEVEL))
