"""Making one run of several, as if all their methods had been run together on all their data sets.

Nothing is fitted. The stored predictions go through the writer that ``rsclf bench`` uses, so the
scores are those of a single run.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.metrics import OF_LABELS, OutputKind, metrics_with
from rsclf.predictions import Predictions
from rsclf.runs import arrays, tables
from rsclf.runs.folder import MANIFEST, claim, path_from, unfinished_marker
from rsclf.runs.records import (
    FORMAT_VERSION,
    DatasetRecord,
    Manifest,
    MergedRun,
    MethodRecord,
    Result,
)
from rsclf.runs.run import Key, Run, read_manifest
from rsclf.runs.writer import write_run
from rsclf.support.text import listed, printable, quoted, valid_unicode

log = logging.getLogger(__name__)

# Two results are the same if their classes are, and their metrics differ by no more than this.
_ROUND_OFF = 1e-6
# What makes a method the one that it is. Its description and its data sets do not.
_DEFINITION = ("use", "params", "grid", "preprocessing", "literal", "trials", "sources")


def merge_runs(runs: Sequence[Run], out: Path) -> None:
    """Write the stored files of the merged run to ``out``, or refuse runs that do not fit.

    The first run decides the metric, the control and the order of data sets and methods.
    """
    _check_settings(runs, out)
    holders = {name: _holders(name, runs) for run in runs for name in run.datasets}
    sources, predictions = _results(runs)
    methods = _methods(runs, sources, list(holders), out)
    keys = [(name, m.label) for name in holders for m in methods if (name, m.label) in sources]
    datasets = _with_copies([_dataset(name, holders[name], sources, out) for name in holders])
    results = [_result(sources[key], key) for key in keys]
    manifest = _manifest(runs, datasets, methods, results, out)
    labelled = {name: _labels_and_splits(name, holders[name]) for name in holders}
    grids = next((run.score_grids for run in runs if run.score_grids), None)

    def with_scores(key: Key) -> list[Predictions]:
        return [one for _, _, one in sources[key].fold_predictions(*key, with_scores=True) or []]

    with claim(out):
        _refuse_to_replace(out, manifest)
        write_run(out, manifest, labelled, predictions, grids, with_scores)


def _refuse_to_replace(out: Path, merged: Manifest) -> None:
    """Raise InputError if ``out`` holds a run, unless that is an earlier merge of these runs."""
    if not (out / MANIFEST).exists() or unfinished_marker(out).exists():
        return

    def contents(manifest: Manifest) -> set[str]:
        parts = {part.name for part in manifest.merged_from}
        return parts | {record.fingerprint for record in manifest.datasets}

    earlier = read_manifest(out)
    if not (earlier.merged_from and contents(earlier) <= contents(merged)):
        raise InputError(
            f"--out would replace {out}, which holds another run.\n"
            "Choose a new folder, or delete that one first."
        )


def _check_settings(runs: Sequence[Run], out: Path) -> None:
    """Refuse runs that differ in a setting which a run has only one of."""
    first, tuned = runs[0], [run for run in runs if any(c.grid for c in run.manifest.results)]
    for run in runs:
        if out.resolve().is_relative_to(run.path.resolve()):
            raise InputError(
                f"--out {out} would change {run.path}, which is one of the runs to merge.\n"
                "Choose a new folder."
            )
        if run.manifest.seed != first.manifest.seed:
            raise InputError(
                f"{first.path} has the seed {first.manifest.seed} and {run.path} has "
                f"{run.manifest.seed}, so they draw different splits.\n"
                f"Run {run.path} again with --seed {first.manifest.seed}."
            )
        if _has_costs(run) != _has_costs(first):
            raise InputError(
                f"Only one of {first.path} and {run.path} has --costs.\n"
                "Run both with the same costs. Or run both without, and give the costs to "
                "`rsclf report` after merging."
            )
    for run in tuned:
        if run.manifest.metric != first.manifest.metric:
            raise InputError(
                f"The merged run would rank by {first.manifest.metric}, as {first.path} does, but "
                f"{run.path} tuned its methods for {run.manifest.metric}.\n"
                f"Run it again with --metric {first.manifest.metric}, or name it first."
            )
        if run.manifest.config.get("inner_folds") != tuned[0].manifest.config.get("inner_folds"):
            raise InputError(
                f"{tuned[0].path} and {run.path} tuned their methods on different inner_folds.\n"
                "Run one of them again with the other's setting."
            )


def _has_costs(run: Run) -> bool:
    return any(record.costs for record in run.datasets.values())


def _holders(name: str, runs: Sequence[Run]) -> list[Run]:
    """Return the runs that have this data set, after checking that they agree on it."""
    first, *others = holders = [run for run in runs if name in run.datasets]
    for run in others:
        ours, theirs = first.datasets[name], run.datasets[name]
        both = f"{first.path} and {run.path}"
        if ours.fingerprint != theirs.fingerprint:
            shapes = [f"{one.rows:,} rows of {one.features:,} features" for one in (ours, theirs)]
            detail = " against ".join(shapes) if shapes[0] != shapes[1] else "other values"
            raise InputError(
                f"{both} hold different data under the name {quoted(name)}: {detail}.\n"
                "Run both on the same file with the same options, or give each its own name. "
                "`compare` leaves out id columns, and `bench` does not."
            )
        if ours.split_fingerprint != theirs.split_fingerprint:
            kinds = [
                f"{one.split_kind} with --repeats {one.repeats} --folds {one.folds}"
                for one in (ours, theirs)
            ]
            detail = " against ".join(kinds) if kinds[0] != kinds[1] else "other training rows"
            raise InputError(
                f"{both} have different splits of {quoted(name)}: {detail}.\n"
                "Run one of them again with the other's splits."
            )
        if ours.positive_position != theirs.positive_position:
            raise InputError(
                f"{both} take different classes of {quoted(name)} to be the positive one.\n"
                "Run one of them again with the other's --positive."
            )
        if ours.costs != theirs.costs:
            raise InputError(
                f"{both} have different costs for {quoted(name)}.\n"
                "Run one of them again with the other's --costs."
            )
    return holders


def _results(
    runs: Sequence[Run],
) -> tuple[dict[Key, Run], dict[Key, list[Predictions]]]:
    """Return the run that each result is taken from, and the predictions of those that are ok."""
    sources: dict[Key, Run] = {}
    predictions: dict[Key, list[Predictions]] = {}
    for run in runs:
        for key, found in _predictions(run).items():
            if key in predictions and not _are_the_same(predictions[key], found):
                raise InputError(
                    f"{sources[key].path} and {run.path} have conflicting results for "
                    f"{quoted(key[1])} on {quoted(key[0])}: their predictions differ.\n"
                    "To keep both, run one again under another label. Otherwise leave one out."
                )
            if key not in predictions or _detail(run, key) > _detail(sources[key], key):
                sources[key], predictions[key] = run, found
    # A failure stands only where no run has a result.
    for run in runs:
        sources |= {key: run for key in run.results if key not in sources}
    return sources, predictions


def _predictions(run: Run) -> dict[Key, list[Predictions]]:
    """Return each result's classes, tuned values and metrics for every split, without scores."""
    for name in run.datasets:
        run.require_truth(name)
    by_result = ["dataset", "method"]
    tuned = {key: rows["params"].tolist() for key, rows in run.folds.groupby(by_result)}
    stored = {} if run.fold_metrics is None else dict(iter(run.fold_metrics.groupby(by_result)))
    found = {}
    for key in (key for key, result in run.results.items() if result.status == "ok"):
        names = [
            metric.name
            for metric in metrics_with(run.datasets[key[0]].costs)
            if metric not in OF_LABELS and run.results[key].answer.covers(metric.needs)
        ]
        if names and key not in stored:
            raise InputError(
                f"{run.path} lacks the {tables.FOLD_METRICS.file_name} of {quoted(key[1])} on "
                f"{quoted(key[0])}.\n{tables.RESTORE}"
            )
        values = {name: stored[key][name].tolist() for name in names}
        found[key] = [
            replace(
                one,
                params=json.loads(tuned[key][at] or "{}"),
                metrics={name: values[name][at] for name in names},
            )
            for at, (_, _, one) in enumerate(run.fold_predictions(*key) or [])
        ]
    return found


def _are_the_same(ours: Sequence[Predictions], theirs: Sequence[Predictions]) -> bool:
    return all(
        np.array_equal(a.classes, b.classes)
        and not any(
            abs(a.metrics[m] - b.metrics[m]) > _ROUND_OFF for m in a.metrics.keys() & b.metrics
        )
        for a, b in zip(ours, theirs, strict=True)
    )


def _detail(run: Run, key: Key) -> tuple[bool, bool]:
    """Return what ranks two copies of one result: the one with more stored about it is kept."""
    return _result(run, key).scores_kept, run.results[key].answer is not OutputKind.LABELS


def _result(run: Run, key: Key) -> Result:
    """Return a result's record, which claims no scores if their file has been deleted."""
    result = run.results[key]
    return result.model_copy(update={"scores_kept": result.scores_kept and run.has(arrays.SCORES)})


def _methods(
    runs: Sequence[Run], sources: dict[Key, Run], datasets: list[str], out: Path
) -> list[MethodRecord]:
    """Return a record for each label, restricted to its own data sets if it lacks any."""
    records = []
    for label in dict.fromkeys(label for run in runs for label in run.methods):
        own = {name: sources[name, label] for name in datasets if (name, label) in sources}
        first = next(iter(own.values()))
        for run in own.values():
            ours, theirs = _definition(first, label), _definition(run, label)
            if differing := [key for key in ours if ours[key] != theirs.get(key, ours[key])]:
                raise InputError(
                    f"{quoted(label)} is not the same method in {first.path} and {run.path}: they "
                    f"differ in {listed(differing)}.\nRun one again under another label."
                )
        too_costly = {
            name
            for run in runs
            for name, one in run.datasets.items()
            if label in one.left_out_methods
        }
        lacking = [name for name in datasets if name not in own and name not in too_costly]
        if lacking:
            log.warning(
                "%s has no result on %s, so it stays out of the overall ranks and tests.",
                *(printable(label), printable(listed(lacking))),
            )
        update = {
            "datasets": list(own) if lacking else None,
            "base": _moved(first.methods[label].base or first.manifest.base, first, out),
        }
        records.append(first.methods[label].model_copy(update=update))
    return records


def _definition(run: Run, label: str) -> dict[str, Any]:
    """Return the settings that must agree for a label to mean one method in two runs."""
    record = run.methods[label]
    found = record.model_dump(include=set(_DEFINITION))
    if record.sources is None:
        del found["sources"]
    if record.is_object:
        # Only its results record an object's parameters.
        found["params"] = next(
            result.params for result in run.manifest.results if result.method == label
        )
    return found


def _dataset(
    name: str, holders: Sequence[Run], sources: dict[Key, Run], out: Path
) -> DatasetRecord:
    """Return a data set's record, with the notices of every run and a way to find its data."""
    newest_first = sorted(holders, key=lambda run: -run.manifest.format_version)
    records = [run.datasets[name] for run in newest_first]
    # An older release said the same things in other words, so its notices are not added.
    newest = newest_first[0].manifest.format_version
    alike = (run.datasets[name] for run in holders if run.manifest.format_version == newest)
    notices = {notice.text: notice for record in alike for notice in record.notices}
    origins = [
        origin.model_copy(update={"from_run": _moved(origin.from_run, run, out)})
        for run in newest_first
        if (origin := run.datasets[name].origin)
    ]
    at_hand = [one for one in origins if one.from_run and (out / one.from_run).resolve().is_file()]
    left_out = {label: why for one in records for label, why in one.left_out_methods.items()}
    update = {
        "notices": list(notices.values()),
        "origin": next(iter(at_hand or origins), None),
        "copy_of": next((record.copy_of for record in records if record.copy_of), None),
        "misleads": max(record.misleads for record in records),
        "left_out_methods": {m: why for m, why in left_out.items() if (name, m) not in sources},
    }
    return records[0].model_copy(update=update)


def _with_copies(records: Sequence[DatasetRecord]) -> list[DatasetRecord]:
    """Mark each data set that is a copy of an earlier one, also if they were in different runs."""
    originals: dict[str, str] = {}
    fingerprints = {record.name: record.fingerprint for record in records}
    found = []
    for record in records:
        known_as = [record.fingerprint, fingerprints[record.copy_of or record.name]]
        first = next((originals[each] for each in known_as if each in originals), record.name)
        originals |= dict.fromkeys(known_as, first)
        found.append(record.model_copy(update={"copy_of": None if first == record.name else first}))
    return found


def _labels_and_splits(name: str, holders: Sequence[Run]) -> Dataset:
    """Return a data set as the writer needs it: with labels, groups and splits, but no features."""
    record, (true, splits) = holders[0].datasets[name], holders[0].require_truth(name)
    groups = next((found for run in holders if (found := run.groups(name)) is not None), None)
    return Dataset(
        name,
        pd.DataFrame(index=range(record.rows)),
        pd.Series(pd.Categorical.from_codes(true, record.classes)),
        groups=None if groups is None else pd.Series(groups),
        splits=splits,
        positive=record.positive_position,
        costs=record.costs,
    )


def _manifest(
    runs: Sequence[Run],
    datasets: list[DatasetRecord],
    methods: list[MethodRecord],
    results: list[Result],
    out: Path,
) -> Manifest:
    manifests = [run.manifest for run in runs]
    first, names = manifests[0], {record.name for record in datasets}
    missing = {one.name: one for each in manifests for one in each.missing_datasets}
    libraries = {k: v for each in manifests[::-1] for k, v in each.environment.libraries.items()}
    # A registry's path is relative to its config's folder, so the two come from the same run.
    home = next((run for run in runs if run.manifest.config.get("registry")), runs[0])
    update = {
        "format_version": FORMAT_VERSION,
        "name": valid_unicode(out.resolve().name),
        "leaderboard": any(each.leaderboard for each in manifests),
        "base": _moved(home.manifest.base, home, out),
        "control": next((each.control for each in manifests if each.control), None),
        "significance": any(each.significance for each in manifests),
        "config": _config(manifests) | {"registry": home.manifest.config.get("registry")},
        "environment": first.environment.model_copy(update={"libraries": libraries}),
        "machine": None,
        "inputs": {
            _moved(path, run, out): digest
            for run in runs
            for path, digest in run.manifest.inputs.items()
        },
        "merged_from": [part for run in runs for part in _parts(run)],
        "wall_seconds": round(sum(each.wall_seconds for each in manifests), 2),
        "datasets": datasets,
        "missing_datasets": [one for name, one in missing.items() if name not in names],
        "methods": methods,
        "results": results,
    }
    return first.model_copy(update=update)


def _config(manifests: Sequence[Manifest]) -> dict[str, Any]:
    """Return the first run's config, with the data sets, methods and drawings of them all."""
    config = dict(manifests[0].config)
    for manifest in manifests:
        other, listed_so_far = manifest.config, config.get("datasets", [])
        more = [entry for entry in other.get("datasets", []) if entry not in listed_so_far]
        config["datasets"] = [*listed_so_far, *more]
        for key in ("methods", "drawings"):
            own = config.get(key) or {}
            config[key] = own | (other.get(key) or {}) | own
        if any(result.grid for result in manifest.results):
            config["inner_folds"] = other.get("inner_folds")
    return config


def _parts(run: Run) -> list[MergedRun]:
    """Return the runs that this one was merged from, or else itself, named by its folder."""
    manifest = run.manifest
    itself = MergedRun(
        name=printable(run.path.resolve().name),
        machine=manifest.machine,
        environment=manifest.environment,
    )
    return manifest.merged_from or [itself]


def _moved(path: str | None, run: Run, out: Path) -> str | None:
    """Return a path that starts at a run's folder as one that starts at ``out``."""
    return None if path is None else path_from(out, run.path / path)
