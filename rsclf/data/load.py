"""Loading a data set by its reference: a registry name, an OpenML reference or a path."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rsclf.data.checks import with_warnings
from rsclf.data.dataset import Dataset
from rsclf.data.downloads import Downloads
from rsclf.data.files.assembly import assemble
from rsclf.data.files.raw import with_padding_noted
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import TABLE_SUFFIX, DataFile, on_disk
from rsclf.data.files.roles import assign_roles
from rsclf.data.in_memory import from_frame
from rsclf.data.openml import sets as openml_sets
from rsclf.data.openml.client import OpenMLClient, RefusalError
from rsclf.data.options import FileOptions, SourceOptions
from rsclf.data.registry.entries import read_registries
from rsclf.data.registry.sources import RegistrySources
from rsclf.errors import InputError, UnavailableError, suggest
from rsclf.support.atomic import write_atomically
from rsclf.support.paths import user_path
from rsclf.support.roles import StoredSchema
from rsclf.support.text import listed, printable, quoted, valid_unicode
from rsclf.support.yaml_files import validate

_OPENML = re.compile(r"(openml|openml-task|openml-suite):\s*(.*)", re.DOTALL)
_SUFFIXES = re.compile(rf"({TABLE_SUFFIX}|\.txt)?(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_NO_OPTIONS = FileOptions()


class Loader:
    """Loads data sets by reference. Use one for a whole run: it remembers which hosts are down.

    A reference is tried as a registry name, then as an OpenML reference, and then as a path. A
    relative path starts at ``base``, where a method takes that.
    """

    def __init__(self, sources: SourceOptions) -> None:
        mirror = str(sources.mirror or os.environ.get("RSCLF_MIRROR", "")) or None
        self.registry = read_registries(Path(sources.registry) if sources.registry else None)
        self._downloads = Downloads(sources.offline, mirror)
        self._openml = OpenMLClient(self._downloads)
        self._sources = RegistrySources(self._downloads, self._openml)

    def expand(self, reference: str) -> list[str]:
        """Return the references to the tasks of an OpenML suite, or else the reference itself."""
        match = _OPENML.fullmatch(reference)
        if not match or match[1] != "openml-suite" or not match[2]:
            return [reference]
        with self._adding_the_fix(reference):
            tasks = openml_sets.suite_tasks(self._openml, match[2])
        return [f"openml-task:{task}" for task in tasks]

    def is_file(self, reference: str, base: Path | None = None) -> bool:
        """Return whether the reference stands for a file or a pipe."""
        if reference in self.registry or _OPENML.fullmatch(reference):
            return False
        try:
            path = user_path(reference, base)
            return path.is_file() or path.is_fifo()
        except OSError:  # no file could have such a name
            return False

    def load(
        self,
        reference: str,
        options: FileOptions = _NO_OPTIONS,
        *,
        name: str | None = None,
        base: Path | None = None,
        stored: StoredSchema | None = None,
    ) -> Dataset:
        """Return a data set, under another ``name`` if one is given.

        A file is read by the ``stored`` schema of a run, if one is given. Raise UnavailableError
        for a known set that cannot be downloaded, and InputError for any other problem.
        """
        if self.is_file(reference, base):
            dataset = _load_file(user_path(reference, base), options, stored)
        else:
            match = _OPENML.fullmatch(reference)
            if not match and reference not in self.registry:
                raise self._unknown_reference(reference, base)
            _refuse_file_options(reference, options)
            with self._adding_the_fix(reference):
                if match:
                    dataset = with_warnings(self._load_openml(match[1], match[2]))
                else:
                    dataset = self._sources.load(self.registry[reference])
        return replace(dataset, name=valid_unicode(name or dataset.name))

    def availability(self, name: str) -> str:
        """Return where a registry set would come from, without reading or requesting it."""
        entry, mirror = self.registry[name].entry, self._downloads.mirror
        remote = [file for file in entry.files if file.urls]
        if not remote:
            return "built in" if entry.builtin else "local"
        if mirror and "://" not in mirror:
            present = all((Path(mirror).expanduser() / file.path).is_file() for file in remote)
            return "mirror" if present else "not in mirror"
        cached = all(
            self._downloads.cache_path(f"sha256:{file.sha256}").is_file() for file in remote
        )
        return "cached" if cached else "to download"

    def copy_to_mirror(self, name: str, folder: Path) -> None:
        """Download a registry set's files into a mirror folder."""
        if name not in self.registry:
            raise InputError(
                f"{quoted(name)} is not in the registry, and a mirror holds nothing else."
                f"{suggest(name, self.registry)}\n`rsclf datasets list` shows the names."
            )
        item = self.registry[name]
        folder.mkdir(parents=True, exist_ok=True)
        with self._adding_the_fix(name):
            for file in item.entry.files:
                if file.urls:
                    content = self._sources.path_of(item, file).read_bytes()
                    write_atomically(folder / file.path, content)

    def _load_openml(self, kind: str, key: str) -> Dataset:
        if kind == "openml" and key:
            return openml_sets.load_data(self._openml, key)
        if kind == "openml-task" and key.isdecimal():
            return openml_sets.load_task(self._openml, int(key))
        if kind == "openml-suite" and key:
            raise InputError(
                f"{printable(f'{kind}:{key}')} is a suite of several data sets.\n"
                "Give it to `rsclf bench`, or name one of its tasks as openml-task:ID."
            )
        raise InputError(
            f"{quoted(f'{kind}:{key}')} is not an OpenML reference.\n"
            "The forms are openml:61, openml:iris, openml-task:59 and openml-suite:99."
        )

    @contextmanager
    def _adding_the_fix(self, reference: str) -> Iterator[None]:
        """Put the reference before the message of a failed download, and the fix after it."""
        try:
            yield
        except RefusalError as error:
            raise InputError(
                f"{printable(reference)}: {error}.\n"
                "Check it on openml.org. It must be public, and a name must be of an active set."
            ) from None
        except UnavailableError as error:
            if reference not in self.registry:
                fix = (
                    "Try again with a working connection. Once loaded, it is cached and needs none."
                )
            elif self._downloads.mirror:
                fix = "Fill the mirror with `rsclf datasets fetch --to DIR`, or go without it."
            else:
                fix = (
                    "Try again with a working connection, or run `rsclf datasets fetch --to DIR` "
                    "on a machine that has one and pass --mirror DIR."
                )
            raise UnavailableError(f"{printable(reference)}: {error}.\n{fix}") from None

    def _unknown_reference(self, reference: str, base: Path | None) -> InputError:
        """Return the error for a reference that names nothing."""
        path = user_path(reference, base)
        if os.path.isdir(path):  # noqa: PTH112
            return InputError(f"{quoted(reference)} is a folder.\nName a data file in it.")
        if "://" in reference:
            return InputError(
                f"{quoted(reference)} is a URL.\n"
                "Download the file, or list it with its checksum in a --registry file."
            )
        try:
            nearby = [str(Path(reference).parent / each.name) for each in path.parent.iterdir()]
        except (OSError, ValueError):
            nearby = []
        place = f" in {printable(base)}" if base else ""
        return InputError(
            f"{quoted(reference, 200)} is neither a data set's name nor a file{place}."
            f"{printable(suggest(reference, [*self.registry, *nearby]))}\n"
            "`rsclf datasets list` shows the names."
        )


def _load_file(path: Path, options: FileOptions, stored: StoredSchema | None) -> Dataset:
    file = DataFile(on_disk(path), printable(path), options)
    table = with_padding_noted(read_table(file), file)
    name = _SUFFIXES.sub("", path.name, count=1) or path.name
    schema = replace(assign_roles(table, options), is_file=True)
    if stored:
        return assemble(name, table, schema.as_stored(stored), options.decimal)
    return with_warnings(assemble(name, table, schema, options.decimal))


def _refuse_file_options(reference: str, options: FileOptions) -> None:
    given = [
        "--" + option.replace("_", "-")
        for option in FileOptions.model_fields
        if getattr(options, option) != getattr(_NO_OPTIONS, option)
    ]
    if given:
        raise InputError(
            f"{printable(reference)} is not a file, so it does not take {listed(given)}.\n"
            "Remove the option. If you mean a file of that name, start its path with ./"
        )


def load_dataset(
    name_or_path: str | os.PathLike[str] | pd.DataFrame,
    *,
    registry: str | os.PathLike[str] | None = None,
    mirror: str | os.PathLike[str] | None = None,
    offline: bool = False,
    **file_options: Any,
) -> Dataset:
    """Load a registry data set, a file, a data frame, ``openml:ID`` or ``openml-task:ID``.

    The options are those of the command line: ``target``, ``nominal``, ``text``, ``dates``,
    ``drop``, ``groups``, ``time``, ``date_format``, ``sep``, ``decimal``, ``encoding``,
    ``no_header``, ``header``, ``sheet`` and ``skip_rows``. Nothing is printed; see the result's
    ``notes`` and ``warnings``.

    Examples
    --------
    >>> from rsclf import load_dataset
    >>> iris = load_dataset("iris")
    >>> iris.X.shape, iris.y.nunique()
    ((150, 4), 3)
    >>> iris.X.assign(species=iris.y).to_csv("flowers.csv", index=False)
    >>> load_dataset("flowers.csv", target="species", drop="1").X.shape
    (150, 3)
    """
    options = validate(file_options, FileOptions, "load_dataset")
    if isinstance(name_or_path, pd.DataFrame):
        return with_warnings(from_frame(name_or_path, options))
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(
            f"load_dataset cannot load a {type(name_or_path).__name__}.\n"
            "Give a name, a path or a pandas data frame. For arrays, use rsclf.Dataset(name, X, y)."
        )
    sources = SourceOptions(
        Path(registry) if registry else None, os.fspath(mirror) if mirror else None, offline
    )
    loader, reference = Loader(sources), os.fspath(name_or_path)
    if not isinstance(name_or_path, str) and reference in loader.registry:
        reference = f"./{reference}"  # a Path is always a file
    return loader.load(reference, options)
