"""A method's entry in a config."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from rsclf.data.options import Texts
from rsclf.methods.preprocessing import PreprocessingName
from rsclf.support.text import listed

Lists = dict[str, Annotated[list[Any], Field(min_length=1)]]


def is_maker(given: object) -> bool:
    """Return whether this is an estimator, or a class or function that may make one."""
    return callable(given) or hasattr(given, "fit")


class MethodSpec(BaseModel):
    """The keys of a method in a config. A bare name or estimator stands for ``use``."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # A name or, from Python, an estimator, a class or a function.
    use: Any = None
    predictions: str | None = None
    params: dict[str, Any] = {}
    grid: Lists | Literal["default"] = {}
    sweep: Lists = {}
    preprocessing: PreprocessingName = "train"
    datasets: Texts | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        if isinstance(given, str) or is_maker(given):
            return {"use": given}
        return {} if given is None else given

    @field_validator("use")
    @classmethod
    def _names_a_method(cls, given: object) -> object:
        if not (given is None or isinstance(given, str) or is_maker(given)):
            raise ValueError("expected a name, module:Class or an estimator")
        return given

    @field_validator("predictions", mode="before")
    @classmethod
    def _path_as_text(cls, given: object) -> object:
        return os.fspath(given) if isinstance(given, os.PathLike) else given

    @field_validator("params", "grid", "sweep", mode="before")
    @classmethod
    def _empty_is_none(cls, given: object) -> object:
        return {} if given is None else given

    @model_validator(mode="after")
    def _set_once(self) -> Self:
        others = self.model_fields_set - {"predictions", "datasets"}
        if self.predictions is not None and others:
            raise ValueError(f"predictions are already made, so remove {listed(sorted(others))}")
        names = [*self.params, *(self.grid if isinstance(self.grid, dict) else ()), *self.sweep]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'"{name}" is in more than one of params, grid and sweep')
        return self
