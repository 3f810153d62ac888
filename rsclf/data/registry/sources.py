"""Loading a registry data set: from its files or, failing that, from its copy on OpenML."""

import logging
from dataclasses import replace
from pathlib import Path

from rsclf.data.checks import with_warnings
from rsclf.data.dataset import Dataset
from rsclf.data.downloads import Downloads, SourcesFailedError, has_checksum
from rsclf.data.files.labels import as_labels
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.roles import assign_roles
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.openml import sets as openml_sets
from rsclf.data.openml.client import OpenMLClient
from rsclf.data.registry import recipes
from rsclf.data.registry.builtin import BUILTIN
from rsclf.data.registry.entries import Expected, NamedEntry, OpenMLCopy, SourceFile
from rsclf.errors import InputError, UnavailableError
from rsclf.support.text import printable

log = logging.getLogger(__name__)


class RegistrySources:
    """Loads the registry's data sets."""

    def __init__(self, downloads: Downloads, openml: OpenMLClient) -> None:
        self.downloads = downloads
        self.openml = openml

    def load(self, item: NamedEntry) -> Dataset:
        """Return an entry's data set. A shipped one has caveats in place of notices."""
        entry = item.entry
        try:
            dataset = self._from_files(item)
        except UnavailableError as error:
            if not entry.openml or not entry.expect or self.downloads.mirror:
                raise
            try:
                dataset = self._from_openml(item, entry.openml, entry.expect)
            except InputError:
                unusable = f"its copy, openml:{entry.openml.id}, cannot be used"
                raise SourcesFailedError([error, unusable]) from None
            except UnavailableError as second:
                raise SourcesFailedError([error, second]) from None
        if entry.expect:
            recipes.check_expected(dataset, entry.expect)
        dataset = replace(
            dataset,
            paper=entry.paper,
            credit=entry.credit,
            licence=entry.licence,
            unlike_paper=entry.unlike_paper,
            caveats=entry.caveats,
        )
        return dataset.with_notices(()) if item.shipped else with_warnings(dataset)

    def path_of(self, item: NamedEntry, file: SourceFile) -> Path:
        """Return the local path of one of an entry's files, downloading it if need be."""
        if file.urls:
            return self.downloads.registry_file(file)
        path = item.registry.parent / Path(file.path).expanduser()
        where = f"{printable(item.registry)}: {item.name}: {printable(path)}"
        if not path.is_file():
            raise InputError(f"{where} is not a file.\nA path is relative to the registry.")
        if file.sha256 and not has_checksum(path, f"sha256:{file.sha256}"):
            raise InputError(f"{where} has another sha256.\nRestore the file, or update the entry.")
        return path

    def _from_files(self, item: NamedEntry) -> Dataset:
        entry = item.entry
        if entry.builtin:
            table = RawTable("built in", BUILTIN[entry.builtin](), "row")
        else:
            verbatim = bool(entry.recipe.model_fields_set) or len(entry.files) > 1
            files = [
                DataFile(self.path_of(item, file), printable(file.path), entry.read, verbatim)
                for file in entry.files
            ]
            table = recipes.stack_tables([read_table(file) for file in files])
        schema = assign_roles(table, entry.read)
        if not table.has_header:
            table, schema = recipes.number_columns(table, schema)
        return recipes.prepare(item.name, entry, table, schema)

    def _from_openml(self, item: NamedEntry, copy: OpenMLCopy, expected: Expected) -> Dataset:
        """Return the entry's copy on OpenML, if it holds exactly the same data as the files."""
        described = openml_sets.load_table(self.openml, copy.id)
        table, schema = recipes.number_columns(described.table, described.schema)
        # The files declare no types, so the copy's declarations are set aside.
        frame = table.frame.apply(as_text).replace({"false": "0", "true": "1"})
        dataset = recipes.prepare(item.name, item.entry, replace(table, frame=frame), schema)
        if recipes.content_checksum(dataset) != copy.content:
            log.warning("%s is not the same data as %s. It is not used.", table.source, item.name)
            raise UnavailableError(f"{table.source} has other content")
        spelling = dict(zip(dataset.y.unique(), expected.classes, strict=False))
        y = as_labels(dataset.y.map(spelling).astype("str"), table, declared=True)
        return replace(dataset, y=y)
