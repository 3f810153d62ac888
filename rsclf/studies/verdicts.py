"""A paper's claims, each with the rule that judges it, and the verdicts that a run gives."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import Generic, TypeVar

import numpy as np
import scipy

from rsclf.analysis.significance import LEVEL
from rsclf.report.document import Block, Bullets, Column, Entry, Table
from rsclf.support.text import counted, listed, signed

# What a study's claims are judged on.
E = TypeVar("E")


class Grade(IntEnum):
    """The verdict on a claim. A claim with several parts gets the lowest of their grades."""

    # The evidence tests our reconstruction of a method, and not the paper's.
    CANNOT_BE_JUDGED = 0
    FAILS = 1
    NOT_SUPPORTED = 2
    WEAKER = 3
    HOLDS = 4

    @classmethod
    def of(cls, *, holds: bool, leans_its_way: bool, is_refuted: bool) -> "Grade":
        """Return the grade that ``MEANINGS`` describes. Only significant evidence refutes."""
        if is_refuted:
            return cls.FAILS
        if not leans_its_way:
            return cls.NOT_SUPPORTED
        return cls.HOLDS if holds else cls.WEAKER

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


MEANINGS = (
    "A claim is weaker if the results lean its way but fall short of its rule. If they do not lean "
    "its way it is not supported, and it fails only on significant evidence against it."
)


class CannotJudge(Exception):
    """Raised when the run cannot judge a claim. The message says what it lacks."""


_VERBS = {
    Grade.HOLDS: ("holds", "hold"),
    Grade.WEAKER: ("is weaker", "are weaker"),
    Grade.NOT_SUPPORTED: ("is not supported", "are not supported"),
    Grade.FAILS: ("fails", "fail"),
    Grade.CANNOT_BE_JUDGED: ("cannot be judged", "cannot be judged"),
}

# The grade, and our figures in words.
Judgement = tuple[Grade, str]


@dataclass(frozen=True)
class Claim(Generic[E]):
    """One of a paper's claims, with the rule that judges it.

    ``text`` is the claim in our words, and ``printed`` is the paper's own figure. ``rule`` says in
    words what ``judge`` does.
    """

    name: str
    section: str
    text: str
    printed: str
    rule: str
    judge: Callable[[E], Judgement]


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


class Verdicts(Generic[E]):
    """The claims that a run can judge, with their grades, and why it cannot judge the others.

    ``prefix`` starts the names of its tables, to keep two studies' files apart.
    """

    def __init__(
        self, claims: Sequence[Claim[E]], evidence: E, caption: str, prefix: str = ""
    ) -> None:
        self._caption, self._prefix = caption, prefix
        self.judged: dict[Claim[E], Judgement] = {}
        # The other claims, by what the run lacks.
        self.unjudged: dict[str, list[Claim[E]]] = defaultdict(list)
        for claim in claims:
            try:
                self.judged[claim] = claim.judge(evidence)
            except CannotJudge as reason:
                self.unjudged[str(reason)].append(claim)

    def blocks(self) -> list[Block]:
        """Return the tables of verdicts and of their rules, and a list of the claims not judged."""
        gaps = [
            f"Not judged: {listed([claim.name for claim in claims], None)}. {reason}."
            for reason, claims in self.unjudged.items()
        ]
        if not self.judged:
            return [Bullets(gaps)]
        rows = [
            list(map(Entry, (claim.text, str(grade), claim.section, claim.printed, ours)))
            for claim, (grade, ours) in self.judged.items()
        ]
        columns = _columns("Claim", "Verdict", "Section", "The paper", "Ours")
        verdicts = Table(f"{self._prefix}claims", "Verdicts", columns, rows, caption=self._caption)
        rows = [[Entry(claim.text), Entry(claim.rule)] for claim in self.judged]
        title = "The rule for each verdict"
        rules = Table(
            f"{self._prefix}claim-rules", title, _columns("Claim", "Rule"), rows, is_appendix=True
        )
        return [verdicts, rules, Bullets(gaps)] if gaps else [verdicts, rules]

    def sentences(self, opening: str) -> list[str]:
        """Return a sentence with the count of each grade, if any claim was judged."""
        grades = Counter(grade for grade, _ in self.judged.values())
        counts = [counted(grades[one], *verbs) for one, verbs in _VERBS.items() if grades[one]]
        return [f"{opening}, {listed(counts)}."] if counts else []


def _columns(*titles: str) -> list[Column]:
    return [Column(title, is_text=True) for title in titles]
