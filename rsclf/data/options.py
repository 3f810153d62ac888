"""How to read a file, and where to look for the other data sets."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

from rsclf.support.text import quoted

WHITESPACE = " "
_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    r"\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
    r"\s+": WHITESPACE,
}


def _number_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, Real) else value


def _one_or_many(value: object) -> object:
    return () if value is None else (value,) if isinstance(value, str | Real) else value


def _line_numbers(value: object) -> object:
    """Return the numbers that 2, "2,3" or [2, 3] stands for, sorted."""
    given = _one_or_many(value)
    if not isinstance(given, list | tuple | set | range):
        return given
    parts = [part.strip() for each in given for part in str(each).split(",")]
    for part in parts:
        if not re.fullmatch(r"[1-9][0-9]{0,11}", part):
            raise ValueError(f"{quoted(part)} is not a line number. Count from 1, as in 2,3")
    return sorted(set(map(int, parts)))


Text = Annotated[str, BeforeValidator(_number_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_one_or_many)]


class FileOptions(BaseModel):
    """The options that say how to read a file. Whatever is left unset is detected.

    A column is given by its name, or by its position from 1.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    target: Text | None = None
    nominal: Texts = ()
    text: Texts = ()
    dates: Texts = ()
    drop: Texts = ()
    groups: Text | None = None
    time: Text | None = None
    # Each is a strptime format for every column of dates, or COLUMN=FORMAT for one.
    date_format: Texts = ()
    sep: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    no_header: bool = False
    header: bool = False
    sheet: Text | None = None
    skip_rows: Annotated[tuple[int, ...], BeforeValidator(_line_numbers)] = ()

    @field_validator("sep")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given is None:
            return None
        sep = _SEPARATOR_NAMES.get(given.lower(), given)
        if len(sep) != 1 or sep in '"\r\n':
            raise ValueError(f'{quoted(sep)} is no separator. Give one character, "tab" or "space"')
        return sep

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"{quoted(encoding)} is not an encoding. Examples are utf-8, cp1252 and shift-jis"
            ) from None
        return encoding

    @model_validator(mode="after")
    def _header_or_not(self) -> Self:
        if self.header and self.no_header:
            raise ValueError("--header and --no-header contradict each other. Keep one")
        return self


@dataclass(frozen=True)
class SourceOptions:
    """The options that say where named data sets come from.

    ``registry`` adds to the shipped registry. ``mirror`` is a folder or URL that replaces the
    registry's download addresses.
    """

    registry: Path | None = None
    mirror: str | None = None
    offline: bool = False
