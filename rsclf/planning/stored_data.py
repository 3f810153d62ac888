"""Finding a stored run's data again. A run folder holds only its place and its fingerprint."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclf.data.dataset import Dataset
from rsclf.data.in_memory import normalised
from rsclf.data.load import Loader
from rsclf.data.options import FileOptions, SourceOptions
from rsclf.data.problem import Problem
from rsclf.errors import InputError
from rsclf.planning.request import Request
from rsclf.runs.frames import require_dataset
from rsclf.runs.records import DatasetRecord, Origin
from rsclf.runs.run import StoredRun
from rsclf.support.text import listed, printable, quoted

Pointer = str | os.PathLike[str] | Dataset | None


def training_data(
    run: StoredRun, pointer: Pointer, request: Request | None, sources: Mapping[str, Any]
) -> tuple[DatasetRecord, Dataset]:
    """``pointer`` names one of the run's data sets, or is where its data now is."""
    registry = sources.get("registry") or _registry(run)
    options = SourceOptions(**{**sources, "registry": registry})
    loader = Loader(request.sources if request else options)
    is_name = isinstance(pointer, str) and (pointer in run.datasets or not os.path.exists(pointer))  # noqa: PTH110 never raises
    if pointer is None or is_name:
        record = run.datasets[_chosen_name(run, pointer)]
        return _matching(run, [record], _last_seen(run, record, request), loader)
    return _matching(run, list(run.datasets.values()), pointer, loader)


def _matching(
    run: StoredRun, records: list[DatasetRecord], pointer: Pointer, loader: Loader
) -> tuple[DatasetRecord, Dataset]:
    """Read the data as each record says, until it has that record's fingerprint."""
    faults = []
    for record in records:
        try:
            dataset = _load(pointer, record.origin, loader)
        except InputError as error:
            faults.append(error)
            continue
        if Problem.of(dataset, []).fingerprint() == record.fingerprint:
            return record, replace(dataset, name=record.name)
    if len(faults) == len(records):
        raise faults[0]
    place = "The data set" if isinstance(pointer, Dataset) else printable(pointer)
    raise InputError(
        f"{place} is not the data that {run.path} was run on: it has changed.\n"
        "Point to the original with -d FILE, or run the comparison again on this one."
    )


def _chosen_name(run: StoredRun, name: object) -> str:
    if name is None and len(run.datasets) > 1:
        raise InputError(
            f"{run.path} has several data sets: {printable(listed(run.datasets))}.\n"
            "Choose one with -d NAME."
        )
    return next(iter(run.datasets)) if name is None else require_dataset(run, str(name))


def config_folder(run: StoredRun) -> Path:
    return Path() if run.manifest.base is None else run.path.resolve() / run.manifest.base


def _registry(run: StoredRun) -> Path | None:
    named = run.manifest.config.get("registry")
    places = [config_folder(run) / named, Path(named)] if named else []
    return next((place for place in places if place.is_file()), None)


def _last_seen(run: StoredRun, record: DatasetRecord, request: Request | None) -> Pointer:
    in_memory = request.datasets if request else None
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


def _places(run: StoredRun, from_run: str, as_typed: str) -> Iterator[Path]:
    yield Path(os.path.normpath(run.path.resolve() / from_run))
    yield Path(os.path.expanduser(as_typed))  # noqa: PTH111 never raises


def _load(pointer: Pointer, origin: Origin | None, loader: Loader) -> Dataset:
    if isinstance(pointer, Dataset):
        dataset = normalised(pointer)
    else:
        reference = pointer if isinstance(pointer, str) else os.path.join(".", pointer or "")  # noqa: PTH118 keeps the ./
        dataset = loader.load(reference, FileOptions(**(origin.options if origin else {})))
    return replace(dataset, X=dataset.X.drop(columns=origin.ids if origin else [], errors="ignore"))
