"""What a claim is, and the rules that several claims share. Accuracies are in points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Tally
from rsclf.analysis.significance import LEVEL, wilcoxon
from rsclf.studies.toh2006.reproduction import Reproduction
from rsclf.studies.toh2006.ripley import is_ripleys
from rsclf.support.text import p_value, signed

# The paper calls its own gap of 0.84 points "comparable", so a smaller gap than this is slight.
MARGIN = 1


class Grade(IntEnum):
    """The verdict on a claim. A claim with several parts gets the lowest of their grades."""

    FAILS = 0
    WEAKER = 1
    HOLDS = 2

    @classmethod
    def of(cls, *, fails: bool, holds: bool) -> "Grade":
        if fails:
            return cls.FAILS
        return cls.HOLDS if holds else cls.WEAKER


class CannotJudge(Exception):
    """Raised when the run cannot judge a claim. The message says what it lacks."""


@dataclass(frozen=True)
class Evidence:
    """What a claim is judged on: the run's findings, and its results beside the paper's."""

    findings: Findings
    reproduction: Reproduction

    @cached_property
    def by_draw(self) -> pd.DataFrame:
        """On Ripley's data, a column for each method with its accuracy on each draw."""
        run = self.findings.run
        names = [name for name, record in run.datasets.items() if is_ripleys(record)]
        folds = run.folds[run.folds["dataset"].isin(names)]
        folds = folds.assign(accuracy=folds["correct"] / folds["total"])
        return folds.pivot_table("accuracy", index=["repeat", "fold"], columns="method")


# The grade, and our figures in words.
Judgement = tuple[Grade, str]


@dataclass(frozen=True)
class Claim:
    """One of the paper's claims, with the rule that judges it.

    ``text`` is the claim in our words, and ``printed`` is the paper's own figure. ``rule`` says in
    words what ``judge`` does.
    """

    name: str
    section: str
    text: str
    printed: str
    rule: str
    judge: Callable[[Evidence], Judgement]


@dataclass(frozen=True)
class Estimate:
    """A mean, with half the width of its 95% t-interval."""

    mean: float
    radius: float

    @classmethod
    def of(cls, values: Sequence[Fraction] | Sequence[float]) -> "Estimate":
        floats = np.array(values, dtype=float)
        t = scipy.stats.t.isf(LEVEL / 2, len(floats) - 1)
        return cls(float(floats.mean()), float(t * floats.std(ddof=1) / len(floats) ** 0.5))

    @property
    def low(self) -> float:
        return self.mean - self.radius

    @property
    def high(self) -> float:
        return self.mean + self.radius

    def __str__(self) -> str:
        return f"{signed(self.mean, 2)} ± {self.radius:.2f}"


AHEAD = (
    "Holds if the mean difference has the claimed sign and Wilcoxon's test finds it significant. "
    "Fails if the mean does not have that sign."
)
AHEAD_BY = f"{AHEAD} To hold, its interval must also reach the paper's mean."


def ahead(gaps: Sequence[Fraction], by: float = 0.0) -> Grade:
    """Grade the claim that these differences are positive, and on average at least ``by``."""
    estimate, (p, balance) = Estimate.of(gaps), wilcoxon(gaps)
    is_shown = p <= LEVEL and balance > 0
    return Grade.of(fails=sum(gaps) <= 0, holds=is_shown and estimate.high >= by)


def summary(gaps: Sequence[Fraction]) -> str:
    """Return the differences in words: their mean, the wins and Wilcoxon's p-value."""
    wins, p = Tally.of(gaps).wins, p_value(wilcoxon(gaps)[0])
    return f"Mean {Estimate.of(gaps)}, ahead on {wins} of {len(gaps)}, p = {p}"
