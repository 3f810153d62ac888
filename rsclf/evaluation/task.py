"""A piece of work, and what comes of it."""

from dataclasses import dataclass, field, replace

from rsclf.methods.method import Method
from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.runs.records import Status


@dataclass(frozen=True, eq=False)
class Task:
    """Some splits of one method with some candidates, and their estimated cost."""

    method: Method
    splits: range
    candidates: tuple[int, ...]
    seconds: float = 0.0
    bytes: float = 0.0
    keeps_scores: bool = True


# A worker's unit of work: one task, or those of several methods that share members on their splits.
Job = tuple[Task, ...]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of a task, or of all the tasks of one method on one data set.

    ``predictions`` is by the split's position, and lacks a split where every candidate failed.
    ``left_out`` gives the reason for each candidate that failed somewhere. ``capped`` says that
    some fit stopped before it converged.
    """

    predictions: dict[int, Predictions] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    capped: bool = False
    seconds: float = 0.0
    status: Status = "ok"
    reason: str = ""
    # The method's own processor time. ``seconds`` is the time on the clock, with rsclf's work too.
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    is_randomised: bool = False

    @property
    def answer(self) -> OutputKind:
        """The richest kind of answer that the method gave in every fold."""
        given = {one.answer for one in self.predictions.values()}
        return min(given, key=list(OutputKind).index, default=OutputKind.LABELS)

    @property
    def is_uniform(self) -> bool:
        """Whether every fold has scores of one kind, which can be stored together."""
        given = {one.answer for one in self.predictions.values()}
        return len(given) == 1 and self.answer is not OutputKind.LABELS

    def without_scores(self) -> "Outcome":
        light = {at: replace(one, scores=None) for at, one in self.predictions.items()}
        return replace(self, predictions=light)
