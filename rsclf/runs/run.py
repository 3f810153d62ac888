"""Reading a run folder."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from rsclf.errors import InputError
from rsclf.metrics import OF_LABELS, Metric, OutputKind, Spread, Totals, Values
from rsclf.runs import arrays, tables
from rsclf.runs.folder import MANIFEST, unfinished_marker
from rsclf.runs.predictions import Predictions
from rsclf.runs.records import FORMAT_VERSION, Manifest
from rsclf.runs.tables import RESTORE
from rsclf.runs.upgrade import upgraded
from rsclf.support.split import Rows, Split

Key = tuple[str, str]  # (data set, method)


class StoredRun:
    """Everything in a run folder.

    The three files that every run has are read at once, and the others when they are first needed.
    An optional file that is absent reads as None. A *cell* is one method on one data set, which
    users know as a result.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = read_manifest(path)
        self._opened_as = (path / MANIFEST).read_bytes()
        self.folds = tables.FOLDS.read(path)
        self.summary = tables.SUMMARY.read(path)
        self.datasets = {record.name: record for record in self.manifest.datasets}
        self.methods = {record.label: record for record in self.manifest.methods}
        self.cells = {(cell.dataset, cell.method): cell for cell in self.manifest.cells}
        self._truths: dict[str, tuple[Rows, list[Split]]] = {}

    @property
    def fingerprint(self) -> str:
        """A hash of its ``run.json``, by which files that are added later name their run."""
        return hashlib.sha256(json.dumps(_untimed(self._opened_as)).encode()).hexdigest()

    def has(self, file_name: str) -> bool:
        """Return whether the run has this file. Raise an error if another run has its folder."""
        try:
            now = (self.path / MANIFEST).read_bytes()
            is_same = now == self._opened_as or _untimed(now) == _untimed(self._opened_as)
        except (OSError, ValueError, TypeError):
            is_same = False
        if not is_same or unfinished_marker(self.path).exists():
            raise InputError(
                f"{self.path} no longer holds this run: a later run has replaced it, or it has "
                "moved.\nGive each run a folder of its own, as in run_benchmark(..., out='first'). "
                "load_run opens what the folder holds now."
            )
        return (self.path / file_name).exists()

    def _optional(self, table: tables.StoredTable) -> pd.DataFrame | None:
        return table.read(self.path) if self.has(table.file_name) else None

    @cached_property
    def confusion(self) -> pd.DataFrame | None:
        return self._optional(tables.CONFUSION)

    @cached_property
    def fold_metrics(self) -> pd.DataFrame | None:
        return self._optional(tables.FOLD_METRICS)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The rows of ``metrics.csv`` or, without it, those that the other files give."""
        stored = self._optional(tables.METRICS)
        if stored is not None:
            return stored
        columns = list(tables.METRICS.columns)
        if self.totals is None:
            return self.summary[columns].dropna().reset_index(drop=True)
        rows = [
            (*key, metric.name, *vars(Spread.of(metric.exact_each(totals))).values())
            for key, totals in self.totals.items()
            for metric in OF_LABELS
        ]
        return pd.DataFrame(rows, columns=columns).astype(tables.METRICS.columns).round(6)

    @cached_property
    def totals(self) -> dict[Key, Totals] | None:
        """The hits, true rows and predicted rows of each cell, by repeat and class."""
        if self.confusion is None:
            return None
        found = {}
        for key, rows in self.confusion.groupby(["dataset", "method"], sort=False):
            record = self.datasets.get(key[0])
            classes = pd.Index(record.classes if record else [])
            true, predicted = (classes.get_indexer(rows[side]) for side in ("true", "predicted"))
            if record is None or min(true.min(), predicted.min()) < 0:
                raise InputError(f"{self.path}: confusion.csv is another run's.\n{RESTORE}")
            repeats, counts = pd.factorize(rows["repeat"], sort=True)[0], rows["count"].to_numpy()
            sums = np.zeros((3, repeats.max() + 1, len(classes)), dtype=np.int64)
            np.add.at(sums[0], (repeats, true), counts * (true == predicted))
            np.add.at(sums[1], (repeats, true), counts)
            np.add.at(sums[2], (repeats, predicted), counts)
            found[key] = Totals._make([*sums, record.positive_position])
        return found

    def why_no_value(self, key: Key, metric: Metric) -> str:
        """Return why a cell that ran lacks a metric that needs scores, as the end of a sentence."""
        if self.cells[key].predates_scores:
            return "the run is in format version 1, which holds no scores"
        if self.cells[key].answer.covers(metric.needs):
            return "no test fold holds two classes"
        if metric.needs is OutputKind.PROBABILITIES:
            return "the method gives no probabilities"
        return "the method gives neither probabilities nor decision values"

    @cached_property
    def score_grids(self) -> arrays.ScoreGrids | None:
        if not self.has(arrays.SCORE_GRIDS):
            return None
        with arrays.open_arrays(self.path / arrays.SCORE_GRIDS) as stored:
            return arrays.read_grids(stored)

    def truth(self, dataset: str) -> tuple[Rows, list[Split]] | None:
        """Return the true class of each row of a data set, and its splits."""
        if dataset not in self._truths and self.has(arrays.PREDICTIONS):
            position = list(self.datasets).index(dataset)
            with arrays.open_arrays(self.path / arrays.PREDICTIONS) as stored:
                splits = arrays.read_splits(stored, position, self.datasets[dataset].rows)
                self._truths[dataset] = stored[f"dataset{position}_true"], splits
        return self._truths.get(dataset)

    def groups(self, dataset: str) -> Rows | None:
        """Return each row's group, numbered from 0. Formats before version 3 do not store them."""
        if not self.has(arrays.PREDICTIONS):
            return None
        with arrays.open_arrays(self.path / arrays.PREDICTIONS) as stored:
            return stored.get(f"dataset{list(self.datasets).index(dataset)}_groups")

    def predictions(
        self, dataset: str, method: str, *, with_scores: bool = False
    ) -> list[tuple[Split, Rows, Predictions]] | None:
        """Return each split, with the true and the predicted classes of its test rows."""
        truth, cell = self.truth(dataset), self.cells[dataset, method]
        if truth is None or cell.status != "ok" or not self.has(arrays.PREDICTIONS):
            return None
        (true, splits), position = truth, list(self.cells).index((dataset, method))
        ends = np.cumsum([len(split.test) for split in splits])[:-1]
        with arrays.open_arrays(self.path / arrays.PREDICTIONS) as stored:
            classes = np.split(stored[f"cell{position}_predicted"], ends)
        found = [Predictions(one) for one in classes]
        if with_scores and cell.scores_kept and self.has(arrays.SCORES):
            with arrays.open_arrays(self.path / arrays.SCORES) as stored:
                scores = np.split(stored[f"cell{position}_scores"], ends, axis=1)
            found = [Predictions(*pair, cell.answer) for pair in zip(classes, scores, strict=True)]
        return [(split, true[split.test], one) for split, one in zip(splits, found, strict=True)]

    def probabilities(self, dataset: str, method: str) -> list[tuple[Split, Rows, Values]] | None:
        """Return each split, with its test rows' true classes and probabilities, if stored."""
        if self.cells[dataset, method].answer is not OutputKind.PROBABILITIES:
            return None
        folds = self.predictions(dataset, method, with_scores=True) or []
        kept = [(split, true, one.scores) for split, true, one in folds if one.scores is not None]
        return kept or None


def _untimed(manifest: bytes) -> object:
    """Return a run.json without its total time, which alone differs when a run is repeated."""
    return json.loads(manifest) | {"wall_seconds": 0}


def read_manifest(folder: Path) -> Manifest:
    """Return a folder's ``run.json``, checked and brought up to date."""
    path = folder / MANIFEST
    if unfinished_marker(folder).exists():
        raise InputError(
            f"{folder} is being saved, or its run was stopped while saving.\n"
            "Run the same `rsclf bench` command again: the finished results are kept."
        )
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(
            f"{folder} is not a run folder: {cause}.\nGive the folder that `rsclf bench` wrote."
        )
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.\n{RESTORE}") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} has no format_version, so rsclf did not write it.\n{RESTORE}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this rsclf reads up to {FORMAT_VERSION}.\n"
            "Upgrade rsclf."
        )
    try:
        return upgraded(Manifest.model_validate(content), content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}, at {place}: {first['msg']}.\n{RESTORE}") from None
