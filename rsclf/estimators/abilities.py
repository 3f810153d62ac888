"""What our own estimators can do beyond scikit-learn's interface, as protocols.

The methods start with an underscore because they are no part of the classifiers' public interface.
Ask with ``can(estimator, protocol)``, which also tells mypy the answer.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Protocol, TypeGuard, TypeVar, runtime_checkable

from rsclf.estimators.base import Footprint
from rsclf.estimators.fold_scoring import TrainingData
from rsclf.estimators.selection import Candidate
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.support.split import Split

Ability = TypeVar("Ability")


@runtime_checkable
class ScalesNumbers(Protocol):
    """An estimator that takes only complete numbers, and scales them itself."""

    scaling: str | None

    def _check_params(self) -> None:
        """Raise ValueError for a bad setting."""


@runtime_checkable
class ReadsTables(Protocol):
    """An estimator that takes a data frame as it is, with its categories and gaps."""

    def _table_footprint(
        self, n_rows: int, n_columns: int, width: int, n_classes: int
    ) -> Footprint:
        """Return the cost of a fit to a table that would be ``width`` wide if one-hot coded."""


@runtime_checkable
class WeighsMembers(Protocol):
    """A fitted blend, which says what weight each of its members got."""

    weights_: dict[str, float]


@runtime_checkable
class HasInnerFolds(Protocol):
    """An estimator that divides its training rows into folds, which respect groups and time."""

    _has_inner_folds: ClassVar[bool]

    def fit(self, X: Any, y: Any, *, groups: Any = None, in_time_order: bool = False) -> Any: ...


@runtime_checkable
class EstimatesCost(Protocol):
    """An estimator that knows its time and memory before it is fitted."""

    def _footprint(self, n_rows: int, n_features: int, n_classes: int) -> Footprint: ...


@runtime_checkable
class FlagsItsFit(Protocol):
    """A fitted estimator that says what numerical trouble its fit met."""

    _flags: frozenset[Flag]


@runtime_checkable
class ScoresFolds(ScalesNumbers, Protocol):
    """An estimator with a shortcut: it scores many folds and candidates without a fit for each."""

    # The parameter, if any, whose values all come from one factorisation.
    _nested_parameter: ClassVar[str | None]

    def _tie_tolerance(self, n_features: int) -> float: ...

    def _score_folds(
        self,
        data: TrainingData,
        holdouts: Sequence[Split],
        candidates: Sequence[Candidate],
        *,
        skip_ill_conditioned: bool = False,
    ) -> Iterator[HeldOutScores]: ...


@runtime_checkable
class ScoresGiveProbabilities(Protocol):
    """An estimator whose shortcut's scores can be turned into probabilities."""

    def _probabilities(self, scores: Array) -> Array: ...


def can(estimator: Any, ability: "type[Ability]") -> TypeGuard[Ability]:
    """Return whether one of our own estimators has the ability.

    A user's subclass has none. It may override anything, so no shortcut can stand in for it.
    """
    return type(estimator).__module__.startswith("rsclf.") and isinstance(estimator, ability)
