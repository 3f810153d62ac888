"""The table that a reader returns, and finding its columns by name or position."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from rsclf.errors import InputError, suggest
from rsclf.notices import Notice
from rsclf.support.text import listed, printable, quoted, shell_word, valid_unicode


@dataclass
class RawTable:
    """A file's columns, before they have roles such as target, and often before they have types.

    A column of dtype ``str`` is text whose type is still to be decided. Any other dtype is one that
    the file declares. The frame's index holds each row's place in the file, counted in ``unit``.
    ``source`` names the file in messages. ``takes_options`` is false where a message must not
    suggest a command-line option, and ``is_frame`` is true for new rows given as a data frame.
    """

    source: str
    frame: pd.DataFrame
    unit: str = "line"
    has_header: bool = True
    takes_options: bool = True
    is_frame: bool = False
    notices: list[Notice] = field(default_factory=list)

    # Of text files and sheets.
    unnamed: Collection[str] = ()  # the columns whose header cell is empty
    # The names that the header holds more than once, each with the name of its last column.
    repeated: dict[str, str] = field(default_factory=dict)
    sep: str | None = None
    is_padded: bool = False  # whether a space follows each separator, which reading drops
    evident_mark: str | None = None  # the decimal mark of the columns that are already converted

    # What other formats declare.
    declares_types: bool = False
    dates: Collection[str] = ()
    target: str | None = None
    not_features: Collection[str] = ()
    first_index: int | None = None  # LIBSVM's index of the first column: 0 or 1

    # Of data that was given in memory: the user's own label for each column of a data frame.
    own_names: dict[str, Any] | None = None

    def compacted(self, unchanged: Collection[str], repetitive: Collection[str]) -> Self:
        """Return the table in little memory, to be kept beside the features that it gave.

        The columns that are ``unchanged`` as features go, and ``repetitive`` text keeps each of
        its spellings once.
        """
        if self.own_names is not None:  # the user holds these columns anyway
            return self
        frame = self.frame.drop(columns=list(unchanged))
        encoded = {
            name: pd.arrays.ArrowExtensionArray(pa.array(frame[name]).dictionary_encode())
            for name in repetitive
        }
        # A copy, because a view would keep all of the old frame's numbers alive.
        frame = frame.drop(columns=list(encoded)).copy()
        return replace(self, frame=pd.concat([frame, pd.DataFrame(encoded, frame.index)], axis=1))

    def column(self, name: str) -> pd.Series:
        """Return a column as it was before ``compacted``."""
        cells = self.frame[name]
        is_encoded = self.own_names is None and isinstance(cells.dtype, pd.ArrowDtype)
        if is_encoded and pa.types.is_dictionary(cells.dtype.pyarrow_dtype):
            text = pd.array(pa.array(cells).cast(pa.large_string()), dtype="str")
            return pd.Series(text, cells.index, name=name)
        return cells

    def place(self, label: object) -> str:
        """Return a row's place for a message, such as "survey.csv, line 42"."""
        return f"{self.source}, {self.unit} {printable(label)}"

    def remedy(self, option: str, column: str) -> str:
        """Say how to get the effect of --nominal, --dates or --drop on a column."""
        if self.takes_options:
            return f"pass {option} {shell_word(column)}"
        return {
            "--nominal": "make the column categorical",
            "--dates": f"pass dates={column!r} with a data frame of the whole table",
            "--drop": "remove the column",
        }[option]


def column_names(header: Iterable[object]) -> list[str]:
    """Return a header's cells as unique names. An empty one is named by position: x1, x2, ..."""
    given = list(map(_tidy_name, header))
    reserved, names = set(given), dict[str, None]()
    for position, name in enumerate(given, 1):
        if not name or name in names:
            name = name or f"x{position}"
            while name in reserved:
                name = f"{name}_{position}"
            reserved.add(name)
        names[name] = None
    return list(names)


def _tidy_name(cell: object) -> str:
    return " ".join(valid_unicode(cell).split())


def repeated_names(header: Collection[object]) -> dict[str, str]:
    """Map each name that a header repeats to what ``column_names`` calls its last column."""
    pairs = zip(map(_tidy_name, header), column_names(header), strict=True)
    return {given: name for given, name in pairs if given and given != name}


def find_column(names: Sequence[str], wanted: str, option: str, source: str) -> str:
    """Return the column with this name or, failing that, at this position."""
    tidy = " ".join(wanted.split())
    if tidy in names:
        return tidy
    if tidy.isdecimal() and len(tidy) < 10 and 1 <= int(tidy) <= len(names):
        return names[int(tidy) - 1]
    raise InputError(
        f"{source} has no column {quoted(wanted)}, which {option} names."
        f"{printable(suggest(wanted, names))}\n"
        f"Give a position from 1 to {len(names)}, or a name: {listed(map(quoted, names), 12)}."
    )


def find_columns(
    names: Sequence[str], wanted: Iterable[str], option: str, source: str
) -> list[str]:
    """Return the columns that an option names. An item may list several, with commas."""
    parts = [part for item in wanted for part in ([item] if item in names else item.split(","))]
    return [find_column(names, part, option, source) for part in parts if part.strip()]


def date_formats(names: Sequence[str], given: Iterable[str], source: str) -> dict[str, str]:
    """Return the formats of --date-format by column. That for any other column is under ""."""
    formats: dict[str, str] = {}
    for item in given:
        column, _, date_format = item.rpartition("=")
        name = find_column(names, column, "--date-format", source) if column else ""
        if "%" not in date_format:
            raise InputError(
                f"--date-format {quoted(item)} is not a format.\n"
                "Give one of strptime's, such as %d/%m/%Y, or COLUMN=FORMAT."
            )
        if formats.setdefault(name, date_format) != date_format:
            raise InputError(
                f"--date-format gives two formats for {quoted(name) if name else 'all columns'}.\n"
                "Give each column its own, as COLUMN=FORMAT."
            )
    return formats
