"""A run folder, opened: its stored results, and what a user can do with them."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from rsclf.errors import InputError, suggest
from rsclf.metrics import OF_LABELS, Metric, OutputKind, Spread, Totals, Values
from rsclf.predictions import Predictions
from rsclf.runs import arrays, tables
from rsclf.runs.folder import MANIFEST, unfinished_marker
from rsclf.runs.frames import predictions_frame
from rsclf.runs.records import FORMAT_VERSION, Manifest
from rsclf.runs.tables import RESTORE
from rsclf.runs.upgrade import upgraded
from rsclf.support.split import Rows, Split
from rsclf.support.text import counted, listed, printable, quoted

if TYPE_CHECKING:
    from rsclf.explain.explanation import Explanation
    from rsclf.model.model import Model
    from rsclf.planning.request import Request
    from rsclf.refit.inputs import DataPointer

Key = tuple[str, str]  # (data set, method)


class Run:
    """The results of one benchmark. Get one from ``compare``, ``run_benchmark`` or ``load_run``.

    In a notebook, it displays its leaderboard, its conclusion and its plots.

    Attributes
    ----------
    path
        The run folder.
    summary
        A row for each method on each data set, as in ``summary.csv``.
    folds
        A row for each split of each result, as in ``folds.csv``.

    Examples
    --------
    >>> import rsclf
    >>> run = rsclf.run_benchmark(datasets="iris", methods="glm", repeats=1, format="csv")
    >>> run.predictions("iris", "glm").shape
    (150, 8)
    >>> run.refit().predict(rsclf.load_dataset("iris").X.head(1)).tolist()
    ['setosa']
    """

    def __init__(
        self, path: Path, request: "Request | None" = None, *, trust: str | Iterable[str] = ()
    ) -> None:
        # The three files that every run has are read at once, and the others when they are first
        # needed. An optional file that is absent reads as None.
        self.path = path
        self.manifest = read_manifest(path)
        self._opened_as = (path / MANIFEST).read_bytes()
        self.folds = tables.FOLDS.read(path)
        self.summary = tables.SUMMARY.read(path)
        self.datasets = {record.name: record for record in self.manifest.datasets}
        self.methods = {record.label: record for record in self.manifest.methods}
        self.results = {(result.dataset, result.method): result for result in self.manifest.results}
        self._truths: dict[str, tuple[Rows, list[Split]]] = {}
        # Of a run that this process made. It holds the data frames and estimators that were given.
        self.request = request
        # The classes from outside the catalogue that the user lets this folder import and run.
        self.trust = [trust] if isinstance(trust, str) else list(trust)

    def __repr__(self) -> str:
        return f"<Run {self.path}: {counted(len(self.summary), 'result')}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the leaderboard, the conclusion and the plots."""
        from rsclf.report.notebook import as_html

        return as_html(self)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each method on each data set, with the best first.

        ``recommended`` marks the method to use, if any beats guessing. ``tied`` marks the best
        and those statistically tied with it. Then come the mean of each metric, starting with the
        run's own, the ``seconds`` of compute and the ``status``.
        """
        from rsclf.report.notebook import leaderboard_frame

        return leaderboard_frame(self)

    def splits(self, dataset: str) -> list[tuple[Rows, Rows]]:
        """Return the (train, test) row positions of each split, usable as ``cv=``."""
        _, splits = self.require_truth(self.require_dataset(dataset))
        return [(split.train, split.test) for split in splits]

    def predictions(self, dataset: str, method: str) -> pd.DataFrame:
        """Return a row for each test row of each split.

        The columns are ``repeat``, ``fold``, ``row``, ``true`` and ``predicted``. Then comes
        ``p:CLASS`` for each probability, or else ``d:CLASS`` for each decision value.
        """
        self.require_result(self.require_dataset(dataset), method)
        self.require_truth(dataset)
        folds = self.fold_predictions(dataset, method, with_scores=True) or []
        return predictions_frame(folds, self.datasets[dataset].classes)

    def refit(self, dataset: "DataPointer" = None, method: str | None = None) -> Any:
        """Fit a method on all the rows of a data set, with the run's preprocessing and tuning.

        Parameters
        ----------
        dataset
            Its name, which a run of one data set does not need. If the data has moved, its path
            or the ``Dataset`` itself.
        method
            A label. The default is the method that the run recommends.

        Returns
        -------
        A fitted scikit-learn pipeline. It takes a data frame with the training columns, in any
        order and with any others, and predicts your own labels. To keep it, use ``save``: a pickle
        loads only in the version that made it.
        """
        from rsclf.refit.training import Refit

        return Refit(self, dataset, method).fit().as_pipeline()

    def save(
        self,
        path: str | os.PathLike[str],
        dataset: "DataPointer" = None,
        method: str | None = None,
        **rule: Any,
    ) -> "Model":
        """Do what ``rsclf fit`` does: fit a method on all the rows, and save it in one file.

        Parameters
        ----------
        path
            The file to write. ``load_model`` and ``rsclf predict`` open it in any later version.
            A name that ends in .onnx gives a file for any ONNX runtime instead.
        dataset, method
            As in ``refit``. A method whose model holds training rows must be named.
        **rule
            One of ``costs``, ``threshold``, ``precision`` and ``recall``, as on the command line.

        Returns
        -------
        The model, as ``load_model`` would return it.
        """
        from rsclf.refit.training import save_from_python

        return save_from_python(self, Path(path), dataset, method, rule)

    def explain(
        self,
        dataset: "DataPointer" = None,
        method: str | None = None,
        *,
        by: str | Sequence[str] | None = None,
    ) -> "Explanation":
        """Do what ``rsclf explain`` does: find the columns that a method relies on.

        The method is fitted again on the run's folds, and the findings are added to its report.

        Parameters
        ----------
        dataset, method
            As in ``refit``.
        by
            Columns for each of whose values, or quarters, the run's metric is given.

        Returns
        -------
        An object that displays the findings. Its ``importance``, ``effects`` and ``slices`` are
        data frames.
        """
        from rsclf.execution.progress import showing_progress
        from rsclf.explain.explanation import explain_run

        names = [] if by is None else [by] if isinstance(by, str | int) else by
        with showing_progress() as report:
            return explain_run(self, dataset, method, list(map(str, names)), report)

    def require_dataset(self, name: str) -> str:
        """Return the name if the run has such a data set, or raise an error that lists them."""
        if name not in self.datasets:
            raise InputError(
                f"{self.path} has no data set {quoted(name)}.{suggest(name, self.datasets)}\n"
                f"It has {printable(listed(self.datasets))}."
            )
        return name

    def require_result(self, dataset: str, method: str) -> None:
        """Raise an error, with the cause, unless the method has a result on the data set."""
        methods = [label for name, label in self.results if name == dataset]
        if method not in methods:
            raise InputError(
                f"{self.path} has no method {quoted(method)} on {printable(dataset)}."
                f"{suggest(method, methods)}\nIt has {printable(listed(methods, 12))}."
            )
        result = self.results[dataset, method]
        if result.status != "ok":
            raise InputError(
                f"{quoted(method)} has no result on {printable(dataset)}. {result.reason}\n"
                "Choose another method."
            )

    def require_truth(self, dataset: str) -> tuple[Rows, list[Split]]:
        """Return each row's class and the splits, or raise an error if their file is missing."""
        truth = self.truth(dataset)
        if truth is None:
            raise InputError(
                f"{self.path} has no {arrays.PREDICTIONS}, with the splits and predictions.\n"
                "Run `rsclf bench` again to make it."
            )
        return truth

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
        """The hits, true rows and predicted rows of each result, by repeat and class."""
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
        """Return why a result lacks a metric that needs scores, as the end of a sentence."""
        if why := self.results[key].why_no_scores:
            return why
        if self.results[key].answer.covers(metric.needs):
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

    def fold_predictions(
        self, dataset: str, method: str, *, with_scores: bool = False
    ) -> list[tuple[Split, Rows, Predictions]] | None:
        """Return each split, with the true and the predicted classes of its test rows."""
        truth, result = self.truth(dataset), self.results[dataset, method]
        if truth is None or result.status != "ok" or not self.has(arrays.PREDICTIONS):
            return None
        (true, splits), position = truth, list(self.results).index((dataset, method))
        ends = np.cumsum([len(split.test) for split in splits])[:-1]
        with arrays.open_arrays(self.path / arrays.PREDICTIONS) as stored:
            classes = np.split(stored[f"cell{position}_predicted"], ends)
        found = [Predictions(one) for one in classes]
        if with_scores and result.scores_kept and self.has(arrays.SCORES):
            with arrays.open_arrays(self.path / arrays.SCORES) as stored:
                scores = np.split(stored[f"cell{position}_scores"], ends, axis=1)
            found = [
                Predictions(*pair, result.answer) for pair in zip(classes, scores, strict=True)
            ]
        return [(split, true[split.test], one) for split, one in zip(splits, found, strict=True)]

    def probabilities(self, dataset: str, method: str) -> list[tuple[Split, Rows, Values]] | None:
        """Return each split, with its test rows' true classes and probabilities, if stored."""
        if self.results[dataset, method].answer is not OutputKind.PROBABILITIES:
            return None
        folds = self.fold_predictions(dataset, method, with_scores=True) or []
        kept = [(split, true, one.scores) for split, true, one in folds if one.scores is not None]
        return kept or None


def load_run(path: str | os.PathLike[str], *, trust: str | Iterable[str] = ()) -> Run:
    """Open a run folder. It needs only ``run.json``, ``folds.csv`` and ``summary.csv``.

    ``trust`` names the classes from outside the catalogue, as ``module:Class``, that ``refit``,
    ``save`` and ``explain`` may import and run.

    Examples
    --------
    >>> import rsclf
    >>> _ = rsclf.run_benchmark(datasets="iris", methods="glm", out="trial", format="csv")
    >>> rsclf.load_run("trial").folds.shape
    (100, 7)
    """
    return Run(Path(path), trust=trust)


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
        return Manifest.model_validate(upgraded(content))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}, at {place}: {first['msg']}.\n{RESTORE}") from None
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not laid out as its format: {error!r}.\n{RESTORE}") from None
