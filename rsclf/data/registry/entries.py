"""The registry's format, as models that validate ``datasets.yaml`` and a user's own registry."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PositiveInt,
    field_validator,
    model_validator,
)

from rsclf.data.options import FileOptions, Text, Texts
from rsclf.data.registry.builtin import BUILTIN
from rsclf.errors import suggest
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.paths import shipped_folder
from rsclf.support.text import quoted
from rsclf.support.yaml_files import load_shipped_yaml, load_yaml


def _sha256(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise ValueError("a sha256 has 64 hexadecimal digits. `sha256sum FILE` prints it")
    return text.lower()


def _distinct(levels: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(levels)) < len(levels):
        raise ValueError("a level is listed twice")
    return levels


Sha256 = Annotated[str, AfterValidator(_sha256)]
Levels = Annotated[Texts, AfterValidator(_distinct)]


class _Strict(BaseModel):
    """A model that cannot be changed, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class SourceFile(_Strict):
    """One file of a data set.

    With ``urls`` it is downloaded, and ``path`` is its place in a mirror. Without, ``path`` is
    relative to the registry file.
    """

    path: str
    urls: Texts = ()
    sha256: Sha256 | None = None

    @model_validator(mode="after")
    def _download_is_safe(self) -> Self:
        if not self.urls:
            return self
        if self.sha256 is None:
            raise ValueError("a file with urls needs its sha256. `sha256sum FILE` prints it")
        if not all(re.match(r"https?://[^/\s]", url) for url in self.urls):
            raise ValueError("a URL must start with http:// or https://")
        path = PurePosixPath(self.path)
        if (
            path.is_absolute()
            or ".." in path.parts
            or re.search(r"[\\:\0]", self.path)
            or not path.name
        ):
            raise ValueError("a download's path is its place inside a mirror, like lab/data.csv")
        return self


class OpenMLCopy(_Strict):
    """The same data on OpenML, for when the files cannot be downloaded.

    ``content`` is the ``recipes.content_checksum`` that it must have once it is prepared.
    """

    id: PositiveInt
    content: Sha256


class Bins(_Strict):
    """How to cut a numeric target into classes. Values below the first edge get the first label."""

    edges: tuple[float, ...]
    labels: Levels

    @model_validator(mode="after")
    def _one_more_label(self) -> Self:
        if len(self.labels) != len(self.edges) + 1 or any(a >= b for a, b in pairwise(self.edges)):
            raise ValueError("the edges must rise, and there must be one more label than edges")
        return self


class Recipe(_Strict):
    """The steps that prepare a table, applied in this order. docs/your-data.md describes each.

    A feature is given by its name, or by its position among the features.
    """

    ignore_declared_types: bool = False
    drop_incomplete: bool = False
    wildcards: dict[Text, Levels] = {}
    indicators: PositiveInt | None = None
    bins: Bins | None = None
    merge_classes: dict[Text, Text] = {}
    all_levels: Literal["first-seen"] | Levels | None = None
    levels: dict[Text, Levels] = {}


class FixedSplit(_Strict):
    """A split that trains on the first ``train`` rows, or on that many ``drawn``."""

    train: PositiveInt
    drawn: bool = False


class Expected(_Strict):
    """The shape that the prepared data set must have.

    ``classes`` gives each label's number of rows, in the order in which the labels first appear.
    """

    rows: PositiveInt
    features: PositiveInt
    classes: dict[Text, PositiveInt]


def _as_files(files: object) -> object:
    several = files if isinstance(files, list | tuple) else [files]
    return [{"path": file} if isinstance(file, str) else file for file in several]


class RegistryEntry(_Strict):
    """One data set: where it comes from, how it is prepared, and whom to credit."""

    builtin: str | None = None
    files: Annotated[tuple[SourceFile, ...], BeforeValidator(_as_files)] = ()
    openml: OpenMLCopy | None = None
    read: FileOptions = FileOptions()
    recipe: Recipe = Recipe()
    split: FixedSplit | None = None
    expect: Expected | None = None
    paper: PaperSettings | None = None
    credit: str = ""
    licence: str = ""
    unlike_paper: str = ""
    caveats: Texts = ()

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.builtin) == bool(self.files):
            raise ValueError("give either files or builtin")
        if self.builtin and self.builtin not in BUILTIN:
            raise ValueError(
                f"{quoted(self.builtin)} is not built in.{suggest(self.builtin, BUILTIN)}"
            )
        if self.openml and not self.expect:
            raise ValueError("an OpenML copy takes its labels from expect, so add that")
        return self


class _RegistryFile(_Strict):
    """The whole of a registry file."""

    datasets: dict[Text, RegistryEntry]

    @field_validator("datasets")
    @classmethod
    def _plain_names(cls, entries: dict[str, RegistryEntry]) -> dict[str, RegistryEntry]:
        for name in entries:
            if not re.fullmatch(r"\w[\w .+-]*", name):
                raise ValueError(
                    f"the name {quoted(name)} may hold only letters, digits and . _ + -"
                )
        return entries


@dataclass(frozen=True)
class NamedEntry:
    """An entry with its name and its registry file. ``shipped`` is true for rsclf's own."""

    name: str
    entry: RegistryEntry
    registry: Path
    shipped: bool


def read_registries(own: Path | None) -> dict[str, NamedEntry]:
    """Return the shipped entries and the user's, by name. The user's replace shipped ones."""
    entries = dict(_shipped())
    if own is not None:
        for name, entry in load_yaml(own, _RegistryFile).datasets.items():
            # An unchanged copy of a shipped entry behaves as the original does.
            shipped = name in entries and entries[name].entry == entry
            entries[name] = NamedEntry(name, entry, own, shipped)
    return entries


@cache
def _shipped() -> dict[str, NamedEntry]:
    path = shipped_folder() / "datasets.yaml"
    entries = load_shipped_yaml(path, _RegistryFile).datasets
    return {name: NamedEntry(name, entry, path, True) for name, entry in entries.items()}
