"""A method's entry in a config."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from rsclf.data.options import Texts
from rsclf.methods.preprocessing import PreprocessingName
from rsclf.methods.search_space import check_range
from rsclf.support.text import listed

_List = Annotated[list[Any], Field(min_length=1)]
_Range = Annotated[dict[Any, Any], AfterValidator(check_range)]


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
    grid: dict[str, _List | _Range] | Literal["default"] = {}
    trials: Annotated[int, Field(ge=1, strict=True)] | None = None
    sweep: dict[str, _List] = {}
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
        grid = self.grid if isinstance(self.grid, dict) else {}
        ranges = [name for name, values in grid.items() if isinstance(values, dict)]
        if ranges and self.trials is None:
            raise ValueError(f'"{ranges[0]}" is a range, so say how often to draw it: trials: 20')
        names = [*self.params, *grid, *self.sweep]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'"{name}" is in more than one of params, grid and sweep')
        return self
