"""The keys of a config file, which mirror the flags of ``rsclf bench``, and finding that file."""

import os
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from rsclf.data.options import FileOptions, Text, Texts
from rsclf.errors import InputError, suggest
from rsclf.methods.spec import MethodSpec
from rsclf.metrics import MetricName
from rsclf.support.formats import formats_named
from rsclf.support.paths import shipped_folder, user_path
from rsclf.support.yaml_files import load_yaml


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _auto_or_valid(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    return value if isinstance(value, str) and value == AUTO else validate(value)


# Leaves the choice of a value to rsclf. See planning/automatic.py.
AUTO: Final = "auto"
Whole = Annotated[int, BeforeValidator(_not_a_switch)]


def _share_or_rows(size: float) -> float:
    if size >= 1 and (size < 2 or size != int(size)):
        raise ValueError("give a share below 1, or a whole number of rows from 2")
    return size


TrainSize = Annotated[
    float, BeforeValidator(_not_a_switch), Field(gt=0, lt=2**31), AfterValidator(_share_or_rows)
]


class DatasetSpec(FileOptions):
    """One entry of ``datasets``. The data is at ``path`` or, without one, is called ``name``."""

    name: Text | None = None
    path: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        return {"path": given} if isinstance(given, str | int) else given

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.name or self.path):
            raise ValueError("a data set needs a name or a path")
        return self

    @property
    def reference(self) -> str:
        return self.path or self.name or ""


class Config(FileOptions):
    """Every setting of a run, as docs/configs.md describes them.

    The file options at this level apply to every file. Where ``datasets`` or ``methods`` is None,
    the paper's list is used.
    """

    datasets: Annotated[list[DatasetSpec], Field(min_length=1)] | None = None
    methods: Annotated[dict[Text, MethodSpec], Field(min_length=1)] | None = None
    splits: Literal["auto", "stratified", "grouped", "holdout", "subsample", "forward"] = (
        "stratified"
    )
    repeats: Annotated[Whole, Field(ge=1, le=100_000)] | Literal["auto"] = 10
    folds: Annotated[Whole, Field(ge=2)] | Literal["auto"] = 10
    inner_folds: Annotated[Whole, Field(ge=2)] | None = None
    train_size: TrainSize | Annotated[list[TrainSize], Field(min_length=1)] = 0.7
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 0
    metric: Annotated[MetricName, WrapValidator(_auto_or_valid)] = "accuracy"
    positive: Text | None = None
    costs: str | dict[str, Any] | None = None
    keep_scores: bool = True
    control: Text | None = None
    significance: bool = True
    drawings: dict[Text, MethodSpec] = Field(default_factory=dict)
    leaderboard: bool = False
    sample: Annotated[Whole, Field(ge=10, lt=2**31)] | None = None
    text_and_dates: bool = False
    drop_ids: bool = False
    keep: Texts = ()
    skip_costly: bool = False

    jobs: Annotated[Whole, Field(ge=1)] | None = None
    cluster: str | None = None
    timeout: Annotated[float, BeforeValidator(_not_a_switch), Field(gt=0)] | None = None
    out: Text | None = None
    format: Texts = ()
    strict: bool = False
    fresh: bool = False
    resume: bool = False
    registry: str | None = None
    mirror: str | None = None
    offline: bool = False

    @field_validator("datasets", mode="before")
    @classmethod
    def _one_data_set(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("methods", mode="before")
    @classmethod
    def _listed_methods(cls, given: object) -> object:
        given = [given] if isinstance(given, str) else given
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            return dict.fromkeys(given)
        return given

    @field_validator("format")
    @classmethod
    def _known_formats(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        return formats_named(given)

    @model_validator(mode="after")
    def _fresh_or_resume(self) -> Self:
        if self.fresh and self.resume:
            raise ValueError("--fresh and --resume contradict each other. Keep one")
        return self


# These say how or where a run is made, not what it finds, so the stored config leaves them out.
MACHINE_KEYS = {
    "jobs",
    "cluster",
    "timeout",
    "out",
    "format",
    "strict",
    "fresh",
    "resume",
    "mirror",
    "offline",
}


def shipped_configs() -> dict[str, Path]:
    """Return the path of each config that comes with rsclf, by its name."""
    return {path.stem: path for path in sorted((shipped_folder() / "configs").glob("*.yaml"))}


def find_config(name_or_path: str | os.PathLike[str]) -> Path:
    """Return the path of the shipped config with this name, or else of the user's own file."""
    shipped = shipped_configs()
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped[name_or_path]
    path = user_path(name_or_path)
    if not path.is_file():
        raise InputError(
            f'"{path}" is neither a shipped config nor a file.{suggest(str(path), shipped)}\n'
            f"Give a YAML file, or one of {', '.join(shipped)}."
        )
    if path.suffix.lower() in (".csv", ".tsv", ".arff", ".parquet", ".xlsx", ".gz"):
        raise InputError(f"{path} looks like data, not a config.\nPass it as -d {path}.")
    return path


def read_config(path: Path) -> Config:
    """Return the config in a YAML file, or raise an error that gives the faulty line."""
    return load_yaml(path, Config)
