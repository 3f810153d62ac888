"""Finding a stored run's data and making its methods again.

A run folder holds neither. It has each data set's place and fingerprint, and each method's name
and settings.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclf.audit.candidates import with_copies_together
from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import as_stored
from rsclf.data.in_memory import normalised
from rsclf.data.load import Loader
from rsclf.data.options import FileOptions, SourceOptions
from rsclf.data.sampling import sampled
from rsclf.errors import InputError, how_to_install
from rsclf.methods.building import trusted_names
from rsclf.methods.method import Method
from rsclf.planning.method_list import select_methods
from rsclf.planning.plan import PlannedResult
from rsclf.runs.method_records import method_of
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.support.paths import user_path
from rsclf.support.text import listed, printable, quoted, shell_word

# The name of one of a run's data sets, or where its data now is. None means its only data set.
DataPointer = str | os.PathLike[str] | Dataset | None


def training_data(
    run: Run, pointer: DataPointer, sources: Mapping[str, Any]
) -> tuple[DatasetRecord, Dataset]:
    """Return a data set's record, and the rows that the run's splits refer to."""
    record, dataset = whole_data(run, pointer, sources)
    return record, compared_rows(run, record, dataset)


def compared_rows(run: Run, record: DatasetRecord, whole: Dataset) -> Dataset:
    """Return the sample that the run drew from this data, or the data itself if it drew none."""
    if (sample := record.sample) is None:
        return whole
    return sampled(whole, sample.size, run.manifest.seed, sample.rows_of_a_rare_class)


def whole_data(
    run: Run, pointer: DataPointer, sources: Mapping[str, Any]
) -> tuple[DatasetRecord, Dataset]:
    """Return a data set's record and all its rows, checked to be the data that the run used."""
    registry = sources.get("registry") or _registry(run)
    options = SourceOptions(**{**sources, "registry": registry})
    loader = Loader(run.request.sources if run.request else options)
    is_name = isinstance(pointer, str) and (pointer in run.datasets or not os.path.exists(pointer))  # noqa: PTH110 never raises
    if pointer is None or is_name:
        record = run.datasets[_chosen_name(run, pointer)]
        return _matching(run, [record], _last_seen(run, record), loader)
    return _matching(run, list(run.datasets.values()), pointer, loader)


def _matching(
    run: Run, records: list[DatasetRecord], pointer: DataPointer, loader: Loader
) -> tuple[DatasetRecord, Dataset]:
    """Return the first record whose way of reading the data gives that record's fingerprint."""
    faults = []
    for record in records:
        try:
            dataset = _load(pointer, record, loader)
        except InputError as error:
            faults.append(error)
            continue
        if record.keeps_copies_together:
            dataset = with_copies_together(dataset)
        if dataset.fingerprint() == (record.sample or record).fingerprint:
            return record, replace(dataset, name=record.name)
    if len(faults) == len(records):
        raise faults[0]
    place = "The data set" if isinstance(pointer, Dataset) else printable(pointer)
    raise InputError(
        f"{place} is not the data that {run.path} was run on: it has changed.\n"
        "Point to the original with -d FILE, or run the comparison again on this one."
    )


def _chosen_name(run: Run, name: object) -> str:
    if name is None and len(run.datasets) > 1:
        raise InputError(
            f"{run.path} has several data sets: {printable(listed(run.datasets))}.\n"
            "Choose one with -d NAME."
        )
    return next(iter(run.datasets)) if name is None else run.require_dataset(str(name))


def _config_folder(run: Run, own: str | None = None) -> Path:
    """Return the folder of the run's config or, in a merged run, of a method's ``own``."""
    base = own or run.manifest.base
    return Path() if base is None else run.path.resolve() / base


def _registry(run: Run) -> Path | None:
    named = run.manifest.config.get("registry")
    places = [_config_folder(run) / named, Path(named)] if named else []
    return next((place for place in places if place.is_file()), None)


def _last_seen(run: Run, record: DatasetRecord) -> DataPointer:
    """Return the data set itself if it is still in memory, or else where the run found it."""
    in_memory = run.request.datasets if run.request else None
    for given in in_memory or []:
        if isinstance(given, Dataset) and str(given.name) == record.name:
            return given
    origin = record.origin
    if origin is None:
        raise InputError(
            f"{quoted(record.name)} was given in memory, so {run.path} cannot find it.\n"
            "Pass it as refit(dataset=...), or save it and give its path with -d FILE."
        )
    if origin.from_run is None:
        return origin.reference
    for path in _places(run, origin.from_run, origin.reference):
        if path.is_file():
            return path
    raise InputError(
        f"The training data of {run.path}, {printable(origin.reference)}, is not where it was.\n"
        "Give its path with -d FILE, or as refit(dataset=...)."
    )


def _places(run: Run, from_run: str, as_typed: str) -> Iterator[Path]:
    yield Path(os.path.normpath(run.path.resolve() / from_run))
    yield user_path(as_typed)


def _load(pointer: DataPointer, record: DatasetRecord, loader: Loader) -> Dataset:
    """Load the data by the schema that the run stored."""
    stored = record.columns
    if isinstance(pointer, Dataset):
        return as_stored(normalised(pointer, stored), stored)
    reference = pointer if isinstance(pointer, str) else os.path.join(".", pointer or "")  # noqa: PTH118 keeps the ./
    options = FileOptions(**(record.origin.options if record.origin else {}))
    return as_stored(loader.load(reference, options, stored=stored), stored)


def stored_method(
    run: Run, dataset: DatasetRecord, label: str, own_labels: dict[Any, Any]
) -> Method:
    """Return the run's method with this label. It tunes on as many inner folds as it did there."""
    record, manifest = run.methods[label], run.manifest
    if record.predictions is not None:
        raise InputError(
            f"The predictions of {quoted(label)} came from a file, so rsclf cannot fit it.\n"
            "Choose another method with -m."
        )
    if run.request is not None:
        method = next(method for method in select_methods(run.request) if method.label == label)
    else:
        result = run.results[dataset.name, label]
        method = method_of(record, result, _config_folder(run, record.base))
        _require_trust(method, run)
    if method.missing_extra:
        raise InputError(
            f"{quoted(label)} cannot be fitted. {how_to_install(method.missing_extra)}"
        )
    siblings = dataset.folds - 1 if dataset.folds > 2 and dataset.split_kind != "forward" else None
    method = replace(
        method,
        seed=manifest.seed,
        metric=manifest.metric,
        inner_folds=manifest.config.get("inner_folds") or siblings,
        paper=dataset.paper,
        own_labels=own_labels,
    )
    try:
        return method.checked()
    except InputError:
        if record.is_object:
            raise _cannot_rebuild(label) from None
        raise


def _require_trust(method: Method, run: Run) -> None:
    """Raise InputError if a run folder names code that the user has not consented to run."""
    if method.is_users_code and not trusted_names(method.use) <= trusted_names(run.trust):
        raise InputError(
            f"In {run.path}, {quoted(method.label)} is {printable(method.use)}, which is not in "
            "rsclf's catalogue. Fitting it would run that code.\nIf you trust it, pass --trust "
            f"{shell_word(method.use)}, or load_run(path, trust={method.use!r})."
        )


def require_same(result: PlannedResult, run: Run) -> None:
    """Raise InputError if a user's class has other parameters or source than were scored."""
    label, now = result.method.label, result.params
    stored = run.results[result.record.name, label].params
    changed = [name for name in stored if name in now and stored[name] != now[name]]
    if changed and run.methods[label].is_object:
        raise _cannot_rebuild(label)
    if changed and result.method.is_users_code:
        raise InputError(
            f"{quoted(label)} now has another {changed[0]} than it had in {run.path}.\n"
            "Restore it, or run the comparison again."
        )
    if result.method.is_object:  # it is the very object that was scored, whatever its file now says
        return
    then, sources = run.methods[label].sources or {}, result.method.provenance.sources
    if edited := [name for name in then if sources.get(name, then[name]) != then[name]]:
        raise InputError(
            f"The source of {printable(listed(edited))} has changed since {run.path} was run, so "
            f"its scores are not those of {quoted(label)} as it is now.\n"
            "Restore the source, or run the comparison again."
        )


def _cannot_rebuild(label: str) -> InputError:
    return InputError(
        f"{quoted(label)} was given as an object, and a run folder holds no pickles.\n"
        "Refit it from the Run that run_benchmark returns, or give it as module:name."
    )
