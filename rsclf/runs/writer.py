"""Writing the stored files of a run."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.metrics import METRICS, OF_LABELS, Spread, Values, metrics_with
from rsclf.predictions import Predictions
from rsclf.runs import arrays, tables
from rsclf.runs.folder import EXPLANATIONS, MANIFEST, private_folder, unfinished_marker
from rsclf.runs.records import Manifest, Result
from rsclf.runs.result_scores import ResultScores
from rsclf.runs.run import Key
from rsclf.support.atomic import atomic_file, write_atomically

Row = tuple[str | int, ...]
# Each result's predictions, split by split, under the names of its data set and method.
ByResult = Mapping[Key, Sequence[Predictions]]


def write_run(
    folder: Path,
    manifest: Manifest,
    datasets: Mapping[str, Dataset],
    predictions: ByResult,
    grids: arrays.ScoreGrids | None = None,
    with_scores: Callable[[Key], Sequence[Predictions]] | None = None,
) -> None:
    """Replace the stored files. The previous run stays whole until all the new ones exist.

    ``with_scores`` fetches one result at a time, if ``predictions`` had no room for the scores.
    """
    staging = private_folder(folder) / "staging"
    files: dict[str, str | arrays.Entries] = {
        **_render_tables(manifest, datasets, predictions),
        arrays.PREDICTIONS: _prediction_entries(manifest, datasets, predictions),
        MANIFEST: json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False) + "\n",
    }
    if any(result.scores_kept for result in manifest.results):
        files[arrays.SCORES] = _score_entries(manifest, with_scores or predictions.__getitem__)
    if grids is not None:
        files[arrays.SCORE_GRIDS] = arrays.grid_entries(grids)
    for name, content in files.items():
        if isinstance(content, str):
            write_atomically(staging / name, content)
        else:
            with atomic_file(staging / name) as file:
                arrays.write_arrays(file, content)

    unfinished_marker(folder).touch()
    for optional in (arrays.SCORES, arrays.SCORE_GRIDS, EXPLANATIONS):
        (folder / optional).unlink(missing_ok=True)
    for name in files:
        (staging / name).replace(folder / name)
    unfinished_marker(folder).unlink()


def _render_tables(
    manifest: Manifest, datasets: Mapping[str, Dataset], predictions: ByResult
) -> dict[str, str]:
    classes = {record.name: record.classes for record in manifest.datasets}
    costs = next((record.costs for record in manifest.datasets if record.costs), None)
    fold_metrics = replace(tables.FOLD_METRICS, scores=tuple(m.name for m in metrics_with(costs)))
    rows: dict[tables.StoredTable, list[Row]] = defaultdict(list)
    for result in sorted(manifest.results, key=lambda result: (result.dataset, result.method)):
        key, spreads = (result.dataset, result.method), {}
        if result.status == "ok":
            dataset, names = datasets[result.dataset], classes[result.dataset]
            scores = ResultScores.of(dataset, predictions[key])
            spreads = _spreads(scores, manifest.metric)
            rows[tables.FOLDS] += _fold_rows(key, dataset, predictions[key], scores)
            rows[fold_metrics] += _fold_metric_rows(key, dataset, scores, fold_metrics.scores)
            rows[tables.METRICS] += [(*key, name, *spread) for name, spread in spreads.items()]
            rows[tables.CONFUSION] += [
                (*key, repeat, names[true], names[guess], count)
                for repeat, counts in scores.confusions.items()
                for true, guess, count in counts
            ]
        rows[tables.SUMMARY].append(_summary_row(result, manifest.metric, spreads))
    written = (fold_metrics if table is tables.FOLD_METRICS else table for table in tables.ALL)
    return {table.file_name: table.render(rows[table]) for table in written}


def _fold_rows(
    key: Key, dataset: Dataset, result: Sequence[Predictions], scores: ResultScores
) -> Iterator[Row]:
    correct = scores.fold_totals.hits.sum(axis=1).tolist()
    for split, found, hits in zip(dataset.splits, result, correct, strict=True):
        tuned = json.dumps(found.params, sort_keys=True, ensure_ascii=False) if found.params else ""
        yield (*key, split.repeat, split.fold, hits, len(found.classes), tuned)


def _fold_metric_rows(
    key: Key, dataset: Dataset, scores: ResultScores, metrics: Sequence[str]
) -> Iterator[Row]:
    nothing = np.full(len(dataset.splits), np.nan)
    table = np.column_stack([scores.by_fold.get(name, nothing) for name in metrics])
    pattern = ",".join(["%.12g"] * len(metrics))
    for split, values in zip(dataset.splits, table.tolist(), strict=True):
        fields = tables.Fields((pattern % tuple(values)).replace("nan", ""))
        yield (*key, split.repeat, split.fold, fields)


def _spreads(scores: ResultScores, main: str) -> dict[str, list[str]]:
    """Return the min, mean, max and std over the repeats, for each metric that has a value."""
    found = {name: _statistics(values) for name, values in scores.by_repeat.items()}
    if METRICS[main] in OF_LABELS:
        # Exact fractions keep round-off from changing the last decimal of the summary.
        exact = Spread.of(METRICS[main].exact_each(scores.repeat_totals))
        found[main] = [float(exact.min), float(exact.mean), float(exact.max), exact.std]
    return {name: [f"{value:z.6f}" for value in values] for name, values in found.items() if values}


def _statistics(by_repeat: Values) -> list[float]:
    values = by_repeat[~np.isnan(by_repeat)]
    return [values.min(), values.mean(), values.max(), values.std()] if len(values) else []


def _summary_row(result: Result, metric: str, spreads: Mapping[str, list[str]]) -> Row:
    values = spreads.get(metric, ["", "", "", ""])
    return (result.dataset, result.method, metric, *values, result.status, ";".join(result.flags))


def _prediction_entries(
    manifest: Manifest, datasets: Mapping[str, Dataset], predictions: ByResult
) -> arrays.Entries:
    for position, record in enumerate(manifest.datasets):
        dataset = datasets[record.name]
        yield from arrays.split_entries(
            position, dataset.codes, dataset.splits, dataset.group_numbers
        )
    for position, result in enumerate(manifest.results):
        if result.status == "ok":
            splits = predictions[result.dataset, result.method]
            yield f"cell{position}_predicted", np.concatenate([one.classes for one in splits])


def _score_entries(
    manifest: Manifest, fetch: Callable[[Key], Sequence[Predictions]]
) -> arrays.Entries:
    for position, result in enumerate(manifest.results):
        if result.scores_kept:
            splits = fetch((result.dataset, result.method))
            yield f"cell{position}_scores", np.hstack([np.asarray(one.scores) for one in splits])
