"""What the claims are judged on, and the rules that several share. Accuracies are in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import pandas as pd

from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Tally
from rsclf.analysis.significance import LEVEL, wilcoxon
from rsclf.studies.toh2006.reproduction import Reproduction
from rsclf.studies.toh2006.ripley import is_ripleys
from rsclf.studies.verdicts import Estimate, Grade
from rsclf.support.text import p_value

# The paper calls its own gap of 0.84 points "comparable", so a smaller gap than this is slight.
MARGIN = 1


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


AHEAD = (
    "Holds if the mean difference has the claimed sign and Wilcoxon's test finds it significant. "
    "Fails if it has the other sign, and is significant."
)
AHEAD_BY = f"{AHEAD} To hold, its interval must also reach the paper's mean."
COMPARABLE = (
    f"Holds if the whole interval is above -{MARGIN} point. Fails if all of it is below that."
)


def ahead(gaps: Sequence[Fraction], by: float = 0.0) -> Grade:
    """Grade the claim that these differences are positive, and on average at least ``by``."""
    estimate, (p, balance) = Estimate.of(gaps), wilcoxon(gaps)
    return Grade.of(
        holds=p <= LEVEL and balance > 0 and estimate.high >= by,
        leans_its_way=sum(gaps) > 0,
        is_refuted=p <= LEVEL and balance < 0 and sum(gaps) < 0,
    )


def comparable(gaps: Sequence[Fraction]) -> Grade:
    """Grade the claim that a method with these leads is comparable to the other, or better."""
    estimate = Estimate.of(gaps)
    return Grade.of(
        holds=estimate.low >= -MARGIN,
        leans_its_way=estimate.mean >= -MARGIN,
        is_refuted=estimate.high < -MARGIN,
    )


def summary(gaps: Sequence[Fraction]) -> str:
    """Return the differences in words: their mean, the wins and Wilcoxon's p-value."""
    wins, p = Tally.of(gaps).wins, p_value(wilcoxon(gaps)[0])
    return f"Mean {Estimate.of(gaps)}, ahead on {wins} of {len(gaps)}, p = {p}"
