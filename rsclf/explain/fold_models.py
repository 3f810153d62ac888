"""A run's method fitted again on one of its folds, and asked about altered test rows."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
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
    """Some columns, by position, and for each row the row whose values there it is to take.

    ``donors`` has the shape copies × rows.
    """

    columns: Sequence[int]
    donors: Rows


@dataclass(eq=False)
class FoldModel:
    """A method on one split, fitted when first needed. ``table`` is its input for all rows."""

    result: PlannedResult
    split: Split
    candidate: Mapping[str, Any]
    dataset: Dataset
    table: Any

    @cached_property
    def pipeline(self) -> Any:
        method, split = self.result.method, self.split
        seed = method.seed_for(split)
        return method.fit(self.dataset, self.table, split.train, self.candidate, seed)

    def predict(self, rows: Rows) -> Predictions:
        """Return the predictions for these rows as they are."""
        return self._predict([self.table.take(rows, axis=0)])

    def predict_altered(
        self, rows: Rows, changes: Sequence[Alteration]
    ) -> tuple[Predictions, list[Predictions]]:
        """Return the predictions for the rows as they are, and for each copy of each alteration.

        A column with few values often gives a row its own value, or one that it has had before.
        Such a row is predicted only once.
        """
        positions = np.arange(len(rows))
        wanted: list[tuple[Sequence[int], Rows, Rows]] = [([], rows, rows)]
        places, n_wanted = [], len(rows)
        for columns, donors in changes:
            values = self._value_numbers(columns, np.vstack([rows, donors]))
            is_new = values[1:] != values[0]
            pairs = (len(rows) * values[1:] + positions)[is_new]
            distinct, firsts, inverse = np.unique(pairs, return_index=True, return_inverse=True)
            wanted.append((columns, rows[distinct % len(rows)], donors[is_new][firsts]))
            place = np.tile(positions, (len(donors), 1))
            place[is_new] = n_wanted + inverse
            places += list(place)
            n_wanted += len(distinct)
        found = self._predict(self._batches(wanted))
        return found.of_rows(positions), [found.of_rows(place) for place in places]

    def _value_numbers(self, columns: Sequence[int], rows: Rows) -> Rows:
        """Return a number for each of the rows. Rows with one number are alike in these columns."""
        if len(columns) != 1:
            return rows.astype(np.int64)
        is_array = isinstance(self.table, np.ndarray)
        column = self.table[:, columns[0]] if is_array else self.table.iloc[:, columns[0]]
        numbers = pd.factorize(column.take(rows.ravel()), use_na_sentinel=False)[0]
        return np.reshape(numbers, rows.shape)

    def _batches(self, wanted: Iterable[tuple[Sequence[int], Rows, Rows]]) -> Iterator[Any]:
        """Yield the altered rows, in order, as tables of about ``_BATCH_VALUES`` values."""
        step = _BATCH_VALUES // self.table.shape[1] + 1
        parts = []
        for columns, rows, donors in wanted:
            for start in range(0, len(rows), step):
                some = slice(start, start + step)
                parts.append(self._altered(rows[some], list(columns), donors[some]))
                if sum(map(len, parts)) >= step:
                    yield _stacked(parts)
                    parts = []
        if parts:
            yield _stacked(parts)

    def _altered(self, rows: Rows, columns: list[int], donors: Rows) -> Any:
        if isinstance(self.table, np.ndarray):
            copy = self.table[rows]
            copy[:, columns] = self.table[donors[:, None], columns]
            return copy
        others = np.setdiff1d(np.arange(self.table.shape[1]), columns)
        parts = (self.table.take(rows).iloc[:, others], self.table.iloc[donors, columns])
        joined = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return joined.iloc[:, np.argsort([*others, *columns])]

    def _predict(self, tables: Iterable[Any]) -> Predictions:
        dataset = self.result.dataset
        labels, trained_on = pd.Index(dataset.classes), dataset.codes[self.split.train]
        found = [answers.predict(self.pipeline, table, labels, trained_on) for table in tables]
        scores = [one.scores[0] for one in found if one.scores is not None]
        classes = np.concatenate([one.classes[0] for one in found])
        return Predictions(classes, np.hstack(scores) if scores else None, found[0].answer)


def _stacked(tables: list[Any]) -> Any:
    is_array = isinstance(tables[0], np.ndarray)
    return np.vstack(tables) if is_array else pd.concat(tables, ignore_index=True)


def fold_models(run: Run, result: PlannedResult, splits: Sequence[Split]) -> Iterator[FoldModel]:
    """Yield the method on each split, with the settings that tuning chose there."""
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
        yield FoldModel(result, split, candidate, dataset, table)


def class_shares(found: Predictions, n_classes: int) -> Values:
    """Return each class's mean probability or, without those, its share of the predictions."""
    if found.answer is OutputKind.PROBABILITIES and found.scores is not None:
        return np.asarray(found.scores.mean(axis=1))
    return np.bincount(found.classes, minlength=n_classes) / len(found.classes)
