"""A run's method fitted again on one of its folds, and asked about altered test rows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rsclf.methods import answers
from rsclf.metrics import OutputKind, Values
from rsclf.planning.plan import PlannedResult
from rsclf.predictions import Predictions
from rsclf.runs.fingerprints import plain
from rsclf.runs.run import Run
from rsclf.support.split import Rows, Split

# Altered copies of the rows are predicted together, up to this many values: calls are slow.
_BATCH_VALUES = 2**20


class Alteration(NamedTuple):
    """Some columns, by position, and for each row the row whose values there it is to take."""

    columns: Sequence[int]
    donors: Rows


@dataclass(frozen=True, eq=False)
class FoldModel:
    """A pipeline fitted on one split's training rows. ``table`` is its input for all rows."""

    result: PlannedResult
    split: Split
    table: Any
    pipeline: Any

    def predict(self, rows: Rows) -> Predictions:
        """Return the predictions for these rows as they are."""
        return self._predict(self.table.take(rows, axis=0))

    def predict_altered(self, rows: Rows, changes: Sequence[Alteration]) -> Iterator[Predictions]:
        """Yield the predictions for the rows under each alteration."""
        step = _BATCH_VALUES // (len(rows) * self.table.shape[1]) + 1
        for start in range(0, len(changes), step):
            copies = [self._altered(rows, change) for change in changes[start : start + step]]
            is_array = isinstance(self.table, np.ndarray)
            batch = np.vstack(copies) if is_array else pd.concat(copies, ignore_index=True)
            found = self._predict(batch)
            for first in range(0, len(batch), len(rows)):
                yield found.of_rows(slice(first, first + len(rows)))

    def _altered(self, rows: Rows, change: Alteration) -> Any:
        columns, donors = list(change.columns), change.donors
        if isinstance(self.table, np.ndarray):
            copy = self.table[rows]
            copy[:, columns] = self.table[donors[:, None], columns]
            return copy
        others = np.setdiff1d(np.arange(self.table.shape[1]), columns)
        parts = (self.table.iloc[rows, others], self.table.iloc[donors, columns])
        joined = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return joined.iloc[:, np.argsort([*others, *columns])]

    def _predict(self, table: Any) -> Predictions:
        dataset = self.result.dataset
        labels, trained_on = pd.Index(dataset.classes), dataset.codes[self.split.train]
        return answers.predict(self.pipeline, table, labels, trained_on).of_candidate(0)


def fit_on_folds(run: Run, result: PlannedResult, splits: Sequence[Split]) -> Iterator[FoldModel]:
    """Yield the method fitted on each split, with the settings that tuning chose there."""
    method = result.method
    dataset = method.with_fixed_coding(result.dataset)
    table, folds = method.table(dataset), run.folds
    own = folds[(folds["dataset"] == result.record.name) & (folds["method"] == result.method.label)]
    chosen = own.set_index(["repeat", "fold"])["params"]
    for split in splits:
        candidate = method.candidates[0]
        if len(method.candidates) > 1:
            stored = json.loads(chosen[split.repeat, split.fold])
            # JSON changes some values, such as tuples, so the grid's own are preferred.
            candidate = next((one for one in method.candidates if plain(one) == stored), stored)
        yield FoldModel(
            result,
            split,
            table,
            method.fit(dataset, table, split.train, candidate, method.seed_for(split)),
        )


def class_shares(found: Predictions, n_classes: int) -> Values:
    """Return each class's mean probability or, without those, its share of the predictions."""
    if found.answer is OutputKind.PROBABILITIES and found.scores is not None:
        return np.asarray(found.scores.mean(axis=1))
    return np.bincount(found.classes, minlength=n_classes) / len(found.classes)
