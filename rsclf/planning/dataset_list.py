"""Loading the data sets of a request, and saying what was chosen or left out."""

import logging
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rsclf.data.dataset import Dataset
from rsclf.data.feature_choice import refuse_ranks, with_text_and_dates, without_ids
from rsclf.data.files.table import find_columns
from rsclf.data.in_memory import normalised
from rsclf.data.load import Loader
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, UnavailableError
from rsclf.notices import log_notices
from rsclf.planning.config import Config, DatasetSpec
from rsclf.planning.request import Request
from rsclf.runs.records import MissingDataset, Origin
from rsclf.support.paths import user_path
from rsclf.support.text import listed, printable, valid_unicode

log = logging.getLogger(__name__)

Loaded = tuple[Dataset, Origin | None]


@dataclass(frozen=True)
class _Wanted:
    """A data set that is still to be loaded, with the options to read it by."""

    reference: str
    options: FileOptions
    name: str | None
    base: Path | None
    is_file: bool


Sourced = tuple[_Wanted | Dataset, Dataset]


def load_datasets(request: Request) -> tuple[list[Loaded], list[MissingDataset]]:
    """Return each data set with its origin, and those of a config that could not be loaded."""
    sources = _Sources(request)
    wanted = sources.wanted()
    if request.file_flags and not any(isinstance(w, _Wanted) and w.is_file for w in wanted):
        flags = ", ".join("--" + key.replace("_", "-") for key in request.file_flags)
        raise InputError(f"{flags}: for files only, and no data set is a file.\nAdd -d FILE.")
    loaded = sources.load(wanted)
    if not loaded:
        raise UnavailableError(describe_missing(sources.missing, 0))
    datasets = [(dataset, _origin(source, request)) for source, dataset in _named_apart(loaded)]
    datasets = _with_features_chosen(datasets, request.config)
    for dataset, _ in datasets:
        log_notices(log, printable(dataset.name), dataset.notices)
    return datasets, sources.missing


class _Sources:
    """Loads a request's data sets, and collects those that are missing.

    One that only the config lists may be missing. One that was asked for by name may not.
    """

    def __init__(self, request: Request) -> None:
        self._request, self._loader = request, Loader(request.sources)
        self.missing: list[MissingDataset] = []

    def wanted(self) -> list[_Wanted | Dataset]:
        found: list[_Wanted | Dataset] = []
        for item, base in _listed(self._request):
            if isinstance(item, Dataset):
                found.append(item)
                continue
            with self._may_be_missing(item.reference):
                found += _expand(item, base, self._request, self._loader)
        return found

    def load(self, wanted: list[_Wanted | Dataset]) -> list[Sourced]:
        loaded: list[Sourced] = []
        for one in dict.fromkeys(wanted):
            if isinstance(one, Dataset):
                loaded.append((one, normalised(one)))
                continue
            with self._may_be_missing(one.name or one.reference):
                data = self._loader.load(one.reference, one.options, name=one.name, base=one.base)
                loaded.append((one, data))
        return loaded

    @contextmanager
    def _may_be_missing(self, name: str) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            if self._request.datasets is not None:
                raise
            self.missing.append(MissingDataset(name=name, reason=str(error)))


def _listed(request: Request) -> list[tuple[DatasetSpec | Dataset, Path | None]]:
    """Return each data set's entry, with the folder that its path is relative to."""
    configured = request.config.datasets or []
    if request.datasets is None:
        return [(spec, request.base) for spec in configured]
    by_name = {spec.name: spec for spec in configured if spec.name}
    entries: list[tuple[DatasetSpec | Dataset, Path | None]] = []
    for item in request.datasets:
        if isinstance(item, DatasetSpec) and not item.name and item.reference in by_name:
            entries.append((by_name[item.reference], request.base))
        else:
            entries.append((item, None))
    return entries


def _file_keys(options: FileOptions) -> dict[str, Any]:
    given = options.model_fields_set & set(FileOptions.model_fields)
    return {key: getattr(options, key) for key in given}


def _expand(
    spec: DatasetSpec, base: Path | None, request: Request, loader: Loader
) -> list[_Wanted]:
    """Return the data sets of one entry. An OpenML suite has several."""
    keys = _file_keys(spec)
    is_file = loader.is_file(spec.reference, base)
    if is_file:
        keys = _file_keys(request.config) | keys | request.file_flags
        for one, other in [("header", "no_header"), ("no_header", "header")]:
            if (request.file_flags or _file_keys(spec)).get(one):
                keys[other] = False
    references = loader.expand(spec.reference)
    name = spec.name if spec.path and len(references) == 1 else None
    options = FileOptions.model_construct(**keys)
    return [_Wanted(each, options, name, base if is_file else None, is_file) for each in references]


def _origin(source: _Wanted | Dataset, request: Request) -> Origin | None:
    if isinstance(source, Dataset):
        return None
    path = user_path(source.reference, source.base)
    return Origin(
        reference=valid_unicode(source.reference),
        from_run=valid_unicode(request.from_run(path)) if source.is_file else None,
        options=source.options.model_dump(exclude_defaults=True),
    )


def _with_features_chosen(datasets: list[Loaded], config: Config) -> list[Loaded]:
    """Put text and dates to use and leave out ids, as far as the config asks."""
    keep, chosen = columns_to_keep(config.keep, [one for one, _ in datasets]), []
    for dataset, origin in datasets:
        # A named data set takes no options, so nothing could be undone there.
        is_users_own = origin is None or origin.from_run is not None
        if config.text_and_dates and is_users_own:
            dataset = with_text_and_dates(dataset)
        if config.drop_ids and not dataset.paper:
            if is_users_own:
                refuse_ranks(dataset, keep)
            dataset = without_ids(dataset, keep)
        chosen.append((dataset, origin))
    return chosen


def columns_to_keep(given: Sequence[str], datasets: Sequence[Dataset]) -> set[str]:
    """Return the columns that --keep names. Of several data sets, one must have each."""
    names = list(dict.fromkeys(name for dataset in datasets for name in dataset.schema.roles))
    source = listed(printable(dataset.name) for dataset in datasets)
    return set(find_columns(names, given, "--keep", source))


def _named_apart(loaded: list[Sourced]) -> list[Sourced]:
    """Give each data set a unique name. Files that would share one are known by their paths."""
    uses = Counter(dataset.name for _, dataset in loaded)
    named: dict[str, Sourced] = {}
    for source, dataset in loaded:
        unnamed = isinstance(source, _Wanted) and not source.name
        if isinstance(source, _Wanted) and unnamed and source.is_file and uses[dataset.name] > 1:
            dataset = replace(dataset, name=valid_unicode(source.reference))
        _, earlier = named.setdefault(dataset.name, (source, dataset))
        if earlier is not dataset and not _are_the_same(earlier, dataset):
            raise InputError(
                f'Two data sets are called "{printable(dataset.name)}".\n'
                "Give each a name of its own, as in {name: first, path: data.csv}."
            )
    return list(named.values())


def _are_the_same(first: Dataset, second: Dataset) -> bool:
    """Return whether two data sets would give the same results, so that one can be dropped."""
    ours, theirs = (one.fingerprint() for one in (first, second))
    return ours == theirs


def describe_missing(missing: list[MissingDataset], n_loaded: int) -> str:
    """Return a message on the data sets left out, with each cause and each fix said once."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    fixes: dict[str, None] = {}
    for one in missing:
        cause, _, fix = one.reason.removeprefix(f"{one.name}: ").partition("\n")
        by_cause[cause].append(printable(one.name))
        fixes[fix] = None
    lines = [
        f"{len(missing)} of {len(missing) + n_loaded} data sets could not be loaded, and are left "
        "out."
    ]
    for cause, names in by_cause.items():
        lines += textwrap.wrap(
            f"{', '.join(names)}: {cause}",
            100,
            initial_indent="  ",
            subsequent_indent="    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
    return "\n".join([*lines, *filter(None, fixes)])
