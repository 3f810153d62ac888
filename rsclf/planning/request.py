"""What the user asked for: a config, with the flags or arguments that win over it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from rsclf.data.costs import read_costs
from rsclf.data.dataset import Dataset
from rsclf.data.in_memory import from_frame
from rsclf.data.options import FileOptions, SourceOptions
from rsclf.decisions import Costs
from rsclf.errors import InputError
from rsclf.methods.spec import MethodSpec
from rsclf.metrics import COST
from rsclf.planning.config import (
    Config,
    DatasetSpec,
    find_config,
    read_config,
)
from rsclf.runs.folder import path_from
from rsclf.support.paths import file_digest
from rsclf.support.yaml_files import validate

_DEFAULT_CONFIG = "paper"
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")
_ENDINGS = re.compile(r"\.[a-z]\w*(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)

# A shipped config's name, a YAML file, or a dictionary of the same keys.
ConfigSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Request:
    """One run as the user asked for it, before any data is loaded.

    Attributes
    ----------
    where
        What messages call the config.
    config
        Every setting, with the flags already laid over the config's keys.
    base
        The config file's folder, which its own paths are relative to.
    file_flags
        The file options that were given as flags. They win over those of each data set's entry.
    datasets, methods
        Those given beside the config, which replace its lists. None if none were given.
    command
        Which command asked. Only ``compare`` stops at a column that gives away the label.
    """

    name: str
    where: str
    config: Config
    base: Path | None
    out: Path
    sources: SourceOptions
    file_flags: dict[str, Any]
    datasets: list[DatasetSpec | Dataset] | None
    methods: list[tuple[str, MethodSpec | None]] | None
    command: Literal["bench", "compare"] = "bench"
    costs: Costs | None = None
    # A hash of the user's config file, as it was when it was read.
    files: dict[Path, str] = field(default_factory=dict)

    def from_run(self, path: str | Path) -> str:
        """Return a path as seen from the run folder, so that the two can move together."""
        return path_from(self.out, path)


def make_request(
    config: ConfigSource | None,
    datasets: Any = None,
    methods: Any = None,
    options: Mapping[str, Any] | None = None,
    *,
    preset: Config | None = None,
) -> Request:
    """Return the request of ``rsclf bench``. Options beat the config, which beats the preset."""
    flags = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in (options or {}).items()
        if value is not None
    }
    files = {}
    if isinstance(config, Mapping):
        name, where, base, stored = "custom", "the config", None, validate(config, Config, "config")
    else:
        path = find_config(_DEFAULT_CONFIG if config is None else config)
        is_shipped = path == find_config(_DEFAULT_CONFIG).with_name(path.name)
        name, base, stored = path.stem, path.parent, read_config(path)
        where = f"the {name} config" if is_shipped else str(path)
        files = {} if is_shipped else {path: file_digest(path)}
        if config is None and (datasets is not None or methods is not None):
            name = "custom"
    if methods is not None:
        flags["skip_costly"] = False  # A method that is asked for by name always runs.
    merged = _merge(preset or Config(), stored, flags)

    def located(key: str) -> str | None:
        """Return a key's path. A flag's is from the current folder, and a config's from its own."""
        value: str | None = getattr(merged, key)
        if value is None or "://" in value:
            return value
        value = os.path.expanduser(value)  # noqa: PTH111 never raises
        return value if key in flags or base is None else str(base / value)

    if merged.metric == COST.name and merged.costs is None:
        raise InputError(
            "The metric cost needs to know what each mistake costs.\n"
            "Add --costs, as in --costs miss=200,false-alarm=20."
        )
    registry, costs_folder = located("registry"), None if "costs" in flags else base
    given = None if datasets is None else _as_list(datasets, "data sets")
    # A data frame takes its options at once, and then needs no file to apply them to.
    are_frames = given is not None and all(isinstance(item, pd.DataFrame) for item in given)
    file_keys = [key for key in flags if key in FileOptions.model_fields]
    return Request(
        name=name,
        where=where,
        config=merged,
        base=base,
        out=Path(located("out") or Path("results", name)),
        sources=SourceOptions(
            Path(registry) if registry else None, located("mirror"), merged.offline
        ),
        file_flags={} if are_frames else {key: getattr(merged, key) for key in file_keys},
        datasets=None if given is None else _given_datasets(given, merged),
        methods=None if methods is None else _given_methods(methods, merged.methods or {}),
        costs=None if merged.costs is None else read_costs(merged.costs, costs_folder),
        files=files,
    )


def compare_request(
    datasets: Any,
    methods: Any = None,
    options: Mapping[str, Any] | None = None,
    config: ConfigSource | None = None,
) -> Request:
    """Return the request of ``rsclf compare``: that of ``bench``, over the ``compare`` preset."""
    preset = read_config(find_config("compare"))
    request = make_request(
        {} if config is None else config, datasets, methods, options, preset=preset
    )
    if request.datasets is None and request.config.datasets is None:
        raise InputError("There is no data set to compare on.\nGive a file, as in churn.csv.")
    first, *others = request.datasets or request.config.datasets or []
    stem = str(first.name or "") or (first.reference if isinstance(first, DatasetSpec) else "")
    stem = re.sub(r"[^\w-]+", "-", _ENDINGS.sub("", Path(stem).name)).strip("-")[:60]
    name = f"compare-{stem}" if stem and not others else "compare"
    out = request.out if request.config.out else Path("results", name)
    return replace(request, name=name, out=out, command="compare")


def _merge(preset: Config, stored: Config, flags: Mapping[str, Any]) -> Config:
    keys = _keys_given(preset) | _keys_given(stored)
    if stored.methods is not None:
        # Only the preset's own methods are left out unasked. These are the user's choice.
        keys["skip_costly"] = stored.skip_costly
    for one, other in [("fresh", "resume"), ("header", "no_header")]:
        if flags.get(one) or flags.get(other):
            keys |= {one: False, other: False}
    if preset.methods is None and not {"datasets", "methods"} <= keys.keys():
        paper = read_config(find_config(_DEFAULT_CONFIG))
        keys = {"datasets": paper.datasets, "methods": paper.methods} | keys
    return validate({**keys, **flags}, Config, "the options")


def _keys_given(config: Config) -> dict[str, Any]:
    values = {key: getattr(config, key) for key in config.model_fields_set}
    return {key: value for key, value in values.items() if value is not None}


def _as_list(given: Any, what: str) -> list[Any]:
    is_one = isinstance(given, str | Mapping | pd.DataFrame) or hasattr(given, "fit")
    items = [given] if is_one or not isinstance(given, Iterable) else list(given)
    if not items:
        raise InputError(f"The list of {what} is empty.\nName at least one, or leave it out.")
    return items


def _names_in(text: str, flag: str) -> list[str]:
    names = [name.strip() for name in _COMMA_OUTSIDE_BRACKETS.split(text) if name.strip()]
    if not names:
        raise InputError(f"{flag} is empty.\nGive it a name, or leave it out.")
    return names


def _given_datasets(given: list[Any], options: FileOptions) -> list[DatasetSpec | Dataset]:
    found: list[DatasetSpec | Dataset] = []
    for item in given:
        if isinstance(item, Dataset):
            found.append(item)
        elif isinstance(item, pd.DataFrame):
            found.append(from_frame(item, options))
        elif isinstance(item, os.PathLike):
            found.append(DatasetSpec(path=os.path.join(".", item)))  # noqa: PTH118 keeps the ./
        elif isinstance(item, str):
            whole = os.path.exists(os.path.expanduser(item))  # noqa: PTH110, PTH111 never raise
            names = [item] if whole else _names_in(item, "-d")
            found += [DatasetSpec.model_construct(path=name) for name in names]
        elif isinstance(item, Mapping):
            found.append(validate(item, DatasetSpec, "datasets"))
        else:
            raise InputError(
                f"A {type(item).__name__} is not a data set.\n"
                "Give a name, a path, a pandas data frame, or rsclf.Dataset(name, X, y)."
            )
    return found


def _given_methods(
    given: Any, labels: Mapping[str, MethodSpec]
) -> list[tuple[str, MethodSpec | None]]:
    """Return each label with its entry, or with None to look it up."""
    found: list[tuple[str, MethodSpec | None]] = []
    for item in _as_list(given, "methods"):
        if isinstance(item, str):
            found += [
                (name, None) for name in ([item] if item in labels else _names_in(item, "-m"))
            ]
        elif isinstance(item, Mapping):
            for label, what in item.items():
                found.append((str(label), validate(what, MethodSpec, f"methods[{label!r}]")))
        else:
            label = item.__name__ if isinstance(item, type) else type(item).__name__
            found.append((label, MethodSpec.model_construct(use=item)))
    return found
