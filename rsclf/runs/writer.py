"""Writing the stored files of a run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from rsclf.runs import arrays, tables
from rsclf.runs.folder import MANIFEST, private_folder, unfinished_marker
from rsclf.runs.metrics import Counts, Spread, confusion_matrix, score
from rsclf.runs.records import CellRecord, Manifest
from rsclf.support.atomic import atomic_file, write_atomically
from rsclf.support.split import Rows, Split

Row = tuple[str | int, ...]


@dataclass(frozen=True, eq=False)
class Truth:
    """A data set's splits, and each row's position in its list of classes."""

    classes: Rows
    splits: Sequence[Split]


@dataclass(frozen=True, eq=False)
class CellPredictions:
    """The predicted classes of all splits, end to end, and the values tuned for each split."""

    predicted: Rows
    tuned: Sequence[Mapping[str, Any]]


def write_run(
    folder: Path,
    manifest: Manifest,
    truths: Mapping[str, Truth],
    predictions: Mapping[tuple[str, str], CellPredictions],
    grids: arrays.ScoreGrids | None = None,
) -> None:
    """Replace the stored files. The previous run stays whole until all the new ones exist."""
    staging = private_folder(folder) / "staging"
    files: dict[str, str | arrays.Entries] = {
        **_render_tables(manifest, truths, predictions),
        arrays.PREDICTIONS: _prediction_entries(manifest, truths, predictions),
        MANIFEST: json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False) + "\n",
    }
    if grids is not None:
        files[arrays.SCORE_GRIDS] = arrays.grid_entries(grids)
    for name, content in files.items():
        if isinstance(content, str):
            write_atomically(staging / name, content)
        else:
            with atomic_file(staging / name) as file:
                arrays.write_arrays(file, content)

    unfinished_marker(folder).touch()
    (folder / arrays.SCORE_GRIDS).unlink(missing_ok=True)
    for name in files:
        (staging / name).replace(folder / name)
    unfinished_marker(folder).unlink()


def _render_tables(
    manifest: Manifest,
    truths: Mapping[str, Truth],
    predictions: Mapping[tuple[str, str], CellPredictions],
) -> dict[str, str]:
    class_names = {record.name: record.classes for record in manifest.datasets}
    folds: list[Row] = []
    summary: list[Row] = []
    confusion: list[Row] = []
    for cell in sorted(manifest.cells, key=lambda cell: (cell.dataset, cell.method)):
        key = (cell.dataset, cell.method)
        scores = []
        if cell.status == "ok":
            names = class_names[cell.dataset]
            fold_rows, matrices = _count(truths[cell.dataset], predictions[key], len(names))
            folds += [(*key, *row) for row in fold_rows]
            for repeat, matrix in matrices.items():
                scores.append(score(matrix, manifest.metric))
                confusion += [
                    (*key, repeat, names[true], names[guess], int(matrix[true, guess]))
                    for true, guess in np.argwhere(matrix).tolist()
                ]
        summary.append(_summary_row(cell, manifest.metric, Spread.of(scores) if scores else None))
    return {
        tables.FOLDS.file_name: tables.FOLDS.render(folds),
        tables.SUMMARY.file_name: tables.SUMMARY.render(summary),
        tables.CONFUSION.file_name: tables.CONFUSION.render(confusion),
    }


def _count(
    truth: Truth, cell: CellPredictions, n_classes: int
) -> tuple[list[Row], dict[int, Counts]]:
    """Return a row for each split, and a confusion matrix for each repeat."""
    rows: list[Row] = []
    matrices: dict[int, Counts] = {}
    start = 0
    numbered = enumerate(truth.splits)
    for repeat, splits in groupby(numbered, key=lambda item: item[1].repeat):
        total = np.zeros((n_classes, n_classes), dtype=np.int64)
        for at, split in splits:
            predicted = cell.predicted[start : start + len(split.test)]
            start += len(split.test)
            matrix = confusion_matrix(truth.classes[split.test], predicted, n_classes)
            tuned = cell.tuned[at] if cell.tuned else None
            params = json.dumps(tuned, sort_keys=True, ensure_ascii=False) if tuned else ""
            rows.append((repeat, split.fold, int(matrix.trace()), len(split.test), params))
            total += matrix
        matrices[repeat] = total
    return rows, matrices


def _summary_row(cell: CellRecord, metric: str, spread: Spread | None) -> Row:
    values = ["", "", "", ""]
    if spread is not None:
        values = [f"{float(v):.6f}" for v in (spread.min, spread.mean, spread.max, spread.std)]
    return (cell.dataset, cell.method, metric, *values, cell.status, ";".join(cell.flags))


def _prediction_entries(
    manifest: Manifest,
    truths: Mapping[str, Truth],
    predictions: Mapping[tuple[str, str], CellPredictions],
) -> Iterator[tuple[str, Any]]:
    for position, record in enumerate(manifest.datasets):
        truth = truths[record.name]
        yield from arrays.split_entries(position, truth.classes, truth.splits)
    for position, cell in enumerate(manifest.cells):
        if cell.status == "ok":
            yield f"cell{position}_predicted", predictions[cell.dataset, cell.method].predicted
