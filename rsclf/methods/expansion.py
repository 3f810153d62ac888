"""Expanding columns of text and dates into the numbers and categories that every method takes."""

import calendar
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from rsclf.data.dataset import Dataset
from rsclf.data.files.dates import DAY
from rsclf.data.files.table import column_names
from rsclf.data.kinds import Date, Text
from rsclf.data.privacy import HashedLookup, aliases_for
from rsclf.estimators.base import count_outputs
from rsclf.methods.encoder import ROWS_TO_RECUR
from rsclf.methods.text_scores import TextScorer, learn_text
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows, Split

# The level of any text that does not recur.
_RARE = "(rare)"

# New columns, each after the ending that its name gets.
Parts = Iterator[tuple[str, Array | pd.Categorical]]


class Expander(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The pipeline step that replaces each column of text or dates by features.

    Text gives a score for each class, and a category of the texts that recur. A date gives the
    days since 1970, its month, its weekday (Monday is 1) and its hour. The training rows' text
    scores come from inner folds, so ``fit_transform`` differs from ``fit`` and ``transform``.

    Parameters
    ----------
    text
        The names of the text columns, which are categoricals.
    dates
        For each date column, whether it has times of day. It holds seconds since 1970.
    one_hot
        Whether month, weekday and hour are categories, which a linear model needs. Otherwise they
        are numbers, which trees overfit less.
    bounds
        For a date column with a few far-off dates, the moments at which its elapsed time stops.
        Scaling would otherwise leave no difference between the other dates.
    """

    # Models of format 1 have none.
    bounds: dict[str, tuple[float, float]] | None = None

    def __init__(
        self,
        text: list[str],
        dates: dict[str, bool],
        one_hot: bool = True,
        bounds: dict[str, tuple[float, float]] | None = None,
    ) -> None:
        self.text = text
        self.dates = dates
        self.one_hot = one_hot
        self.bounds = bounds

    @classmethod
    def of(cls, dataset: Dataset, *, one_hot: bool = True) -> Self:
        kinds = dataset.text_and_dates.items()
        return cls(
            [name for name, kind in kinds if isinstance(kind, Text)],
            {name: kind.has_times for name, kind in kinds if isinstance(kind, Date)},
            one_hot,
            {name: kind.bounds for name, kind in kinds if isinstance(kind, Date) and kind.bounds},
        )

    def fit(self, X: pd.DataFrame, y: Any, **how_to_fold: Any) -> Self:
        self.fit_transform(X, y, **how_to_fold)
        return self

    def fit_transform(
        self, X: pd.DataFrame, y: Any, *, groups: Rows | None = None, in_time_order: bool = False
    ) -> pd.DataFrame:
        # Numbered by first appearance, so that the spelling of the classes plays no part.
        labels, classes = pd.factorize(np.asarray(y))
        self.scored_classes_ = [str(label) for label in classes[int(len(classes) == 2) :]]
        self.scorers_: dict[str, TextScorer] = {}
        self._learn_recurring(X)
        held_out = {}
        for name in self.text:
            self.scorers_[name], held_out[name] = learn_text(
                X[name].array, labels, groups, in_time_order
            )
        expanded = self._expanded(X, held_out)
        self.columns_ = expanded.columns.tolist()
        return expanded

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        scores = {name: scorer.scores(X[name].array) for name, scorer in self.scorers_.items()}
        return self._expanded(X, scores)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        return np.array(self.columns_, dtype=object)

    def _learn_recurring(self, X: pd.DataFrame) -> None:
        """Set each text column's levels, which are aliases, so that a model holds no text."""
        self.levels_: dict[str, list[str]] = {}
        self.aliases_: dict[str, HashedLookup] = {}
        for name in self.text:
            texts = _recurring(X[name].array)
            aliases = aliases_for(texts, set(texts) - {_RARE})
            self.levels_[name] = [aliases[text] for text in texts]
            self.aliases_[name] = HashedLookup.of(aliases)

    def _expanded(self, X: pd.DataFrame, scores: dict[str, Array]) -> pd.DataFrame:
        """Return the other columns as they are, followed by the new ones."""
        parts = {name: self._text_parts(X[name], scores[name]) for name in self.text}
        parts |= {name: self._date_parts(X[name]) for name in self.dates}
        new = [(f"{name}_{ending}", values) for name in parts for ending, values in parts[name]]
        others = X.drop(columns=list(parts))
        names = column_names([*others, *(name for name, _ in new)])[others.shape[1] :]
        columns = dict(zip(names, (values for _, values in new), strict=True))
        return pd.concat([others, pd.DataFrame(columns, X.index)], axis=1)

    def _text_parts(self, column: pd.Series, scores: Array) -> Parts:
        for label, values in zip(self.scored_classes_, scores.T, strict=True):
            yield f"score_{label}", values
        if levels := self.levels_[column.name]:
            texts, aliases = column.array.remove_unused_categories(), self.aliases_[column.name]
            found = [aliases.get(text) or _RARE for text in texts.categories.tolist()]
            codes = np.append(pd.Index(levels).get_indexer(found), -1)[texts.codes]
            yield "text", pd.Categorical.from_codes(codes, levels)

    def _date_parts(self, column: pd.Series) -> Parts:
        seconds, is_gap = column.to_numpy(), column.isna().to_numpy()
        whole = np.floor(np.where(is_gap, 0, seconds)).astype(np.int64)
        months = whole.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)

        def cycle(count: Rows, values: range) -> Array | pd.Categorical:
            positions = count % len(values)
            if self.one_hot:
                return pd.Categorical.from_codes(
                    np.where(is_gap, -1, positions), [*map(str, values)]
                )
            return np.where(is_gap, np.nan, values.start + positions)

        earliest, latest = (self.bounds or {}).get(column.name, (-np.inf, np.inf))
        yield "days", seconds.clip(earliest, latest) / DAY
        yield "month", cycle(months, range(1, 13))
        yield "weekday", cycle(whole // DAY + calendar.THURSDAY, range(1, 8))  # as 1970 began
        if self.dates[column.name]:
            yield "hour", cycle(whole // 3600, range(24))


def _recurring(column: pd.Categorical) -> list[str]:
    """Return the levels of a text column's category, or none if all rows would have one level."""
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.categories))
    levels = column.categories[counts >= ROWS_TO_RECUR].tolist()
    return list(dict.fromkeys([*levels, _RARE])) if levels or column.isna().any() else []


def expand_training_rows(
    dataset: Dataset, frame: pd.DataFrame, rows: Rows, *, one_hot: bool = True
) -> tuple[Expander, pd.DataFrame]:
    """Return the step that these rows of the dataset's frame teach, and the rows expanded."""
    step = Expander.of(dataset, one_hot=one_hot)
    groups = None if dataset.group_numbers is None else dataset.group_numbers[rows]
    labels = dataset.classes[dataset.codes[rows]]
    return step, step.fit_transform(
        frame.take(rows), labels, groups=groups, in_time_order=dataset.in_time_order
    )


def expanded_datasets(
    dataset: Dataset, splits: Sequence[Split]
) -> Iterator[tuple[Dataset, dict[Split, Split]]]:
    """Yield expanded datasets for a shortcut, with the original of each of their splits.

    Nothing is learnt from dates, so all the splits share one dataset. Text needs one for each.
    """
    frame = dataset.X
    if not dataset.texts:
        expanded = Expander.of(dataset).fit_transform(frame, dataset.codes)
        yield dataset.with_features(expanded), {split: split for split in splits}
        return
    for split in splits:
        step, train = expand_training_rows(dataset, frame, split.train)
        X = pd.concat([train, step.transform(frame.take(split.test))])
        part = dataset.take(np.concatenate([split.train, split.test])).with_features(X)
        yield part, {Split(len(X), (np.arange(len(train), len(X)),)): split}


def expanded_outline(dataset: Dataset) -> Dataset:
    """Return a dataset of the shape that expansion gives, for costing. Its text scores are 0."""
    step, frame = Expander.of(dataset), dataset.X
    n_scores = count_outputs(len(dataset.classes))
    step.scored_classes_ = [str(at) for at in range(n_scores)]
    step._learn_recurring(frame)
    frame = step._expanded(frame, dict.fromkeys(step.text, np.zeros((len(frame), n_scores))))
    return dataset.with_features(frame)
