"""Simulations with known coefficients, for the claims that cross-validation cannot test.

They need no data, and are seeded. The terms are those of ``scaling="exponential"`` on standard
normal features, and there is no ridge, because the claims are about pseudoinverses.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from rsclf.analysis.significance import LEVEL
from rsclf.numerics.arrays import Array
from rsclf.numerics.stretchy import stretchy_closed_form, stretchy_exact
from rsclf.studies.verdicts import Estimate

# Below the first of these, the classifier warns that its closed form is unreliable.
KS = (1.2, 1.5, 1.75)
# Rows and terms. The left form serves the first shape, and the right form the second.
TALL, WIDE = (200, 20), (40, 200)
DRAWS, PROBLEMS = 5000, 20
_RATE, _NONZERO = 0.5, 5


@dataclass(frozen=True)
class Bias:
    """How far the mean estimate lies from the true coefficients, as a share of their length.

    ``by_chance`` is the share that an unbiased estimate would show, on average, in as many draws.
    """

    size: float
    by_chance: float
    is_significant: bool


def _problem(shape: tuple[int, int], random: np.random.RandomState) -> tuple[Array, Array]:
    """Return a design matrix with a constant term, and true coefficients of which a few are ±1."""
    P = np.exp(_RATE * random.standard_normal(shape))
    P[:, 0] = 1.0
    truth = np.zeros(shape[1])
    truth[1 : 1 + _NONZERO] = (-1.0) ** np.arange(_NONZERO)
    return P, truth


@cache
def bias(shape: tuple[int, int], k: float, ridge: float = 0.0) -> Bias:
    """Return the closed form's bias, over many draws of standard normal noise on one problem."""
    random = np.random.RandomState(0)
    P, truth = _problem(shape, random)
    targets = (P @ truth)[:, None] + random.standard_normal((len(P), DRAWS))
    errors = stretchy_closed_form(P, targets, np.ones(len(P)), k, ridge) - truth[:, None]
    means, standard_errors = errors.mean(axis=1), scipy.stats.sem(errors, axis=1)
    # Bonferroni's correction, for every coefficient at every k.
    limit = scipy.stats.t.isf(LEVEL / (2 * len(truth) * len(KS)), DRAWS - 1)
    length = np.linalg.norm(truth)
    return Bias(
        float(np.linalg.norm(means) / length),
        float(np.linalg.norm(standard_errors) / length),
        bool((np.abs(means) > limit * standard_errors).any()),
    )


@cache
def norm_ratios(k: float) -> tuple[Estimate, Estimate]:
    """Return the closed form's ℓ_k norm over the least one, and over the plain pseudoinverse's.

    All three fit the same ±1 labels exactly. Each ratio is a mean over some wide problems.
    """
    random, over_least, over_plain = np.random.RandomState(0), [], []
    for _ in range(PROBLEMS):
        P, truth = _problem(WIDE, random)
        scores = P @ truth + random.standard_normal(len(P))
        y, weights = np.where(scores > np.median(scores), 1.0, -1.0), np.ones(len(P))
        norm = np.linalg.norm(stretchy_closed_form(P, y, weights, k, 0.0), k)
        over_least.append(float(norm / np.linalg.norm(stretchy_exact(P, y, weights, k, 0.0)[0], k)))
        over_plain.append(float(norm / np.linalg.norm(np.linalg.pinv(P) @ y, k)))
    return Estimate.of(over_least), Estimate.of(over_plain)
