"""Finding where a table starts, and whether it has a header, in a text file or a sheet.

People put titles and notes above a table, and may leave out the header. The first rows are compared
with those below them: a header has words above columns of numbers, and its cells do not recur in
their columns.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

import pandas as pd

from rsclf.data import limits
from rsclf.data.files.numbers import MISSING_NUMBER, is_number
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import (
    RawTable,
    column_names,
    date_formats,
    find_column,
    find_columns,
    repeated_names,
)
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

SAMPLE_ROWS = 200
_JUDGED_COLUMNS = 200
_MOST_FURTHER_HEADINGS = 4
_FEWEST_ROWS_TO_JUDGE = 5
_TARGET_NAMES = ("class", "label", "target", "y")

Row = tuple[int, list[str]]  # its line or row number, and its cells without surrounding space


@dataclass(frozen=True)
class Layout:
    """What the top of a file shows: its header, and where its data starts."""

    header: list[str]  # all empty if the file has none
    first_row: int  # the line or row number at which the data starts
    has_header: bool
    numeric: list[int]  # the positions of some columns that hold numbers
    notices: list[Notice]
    sample: list[list[str]]  # the first rows of data

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.header)

    def resembles_data(self, cells: list[str]) -> bool:
        """Return whether a row has numbers or gaps wherever the other rows have numbers."""
        judged = (cells[i].strip() for i in self.numeric if i < len(cells))
        return all(is_number(cell) or cell.lower() in MISSING_NUMBER for cell in judged)

    def repeats_a_value(self, cells: list[str]) -> bool:
        """Return whether some cell of a row also occurs in its column among the first rows."""
        return any(
            cells[i].strip() in _values_at(i, self.sample) for i in _telling_positions(cells)
        )

    def table(self, source: str, frame: pd.DataFrame, unit: str) -> RawTable:
        """Return the rows that were read under this layout, as a RawTable."""
        pairs = zip(self.names, self.header, strict=True)
        unnamed = {name for name, cell in pairs if self.has_header and not cell}
        table = RawTable(source, frame, unit, self.has_header, notices=self.notices)
        return replace(table, unnamed=unnamed, repeated=repeated_names(self.header))


def usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """Return the commonest number of cells, and the share of rows that have it."""
    uncommented = [row for row in rows if not row[1][0].startswith("#")]
    widths = Counter(len(cells) for _, cells in (uncommented if len(uncommented) > 1 else rows))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return width, widths[width] / max(widths.total(), 1)


def find_layout(rows: Sequence[Row], file: DataFile, unit: str) -> Layout:
    """Return a file's layout, from its first rows that are not blank.

    ``unit`` is what messages call a row: "line" or "row".
    """
    if not rows:
        raise InputError(f"{file.source} is empty.")
    limits.check_shape(file.source, 0, usual_width(rows)[0])
    find_start = _start_by_name if file.known else _start_by_content
    start, first, width, has_header = find_start(rows, file, unit)
    place, notices = rows[start][0], []
    if start:
        title = " ".join(filter(None, rows[0][1]))
        text = f"Skipped {counted(start, unit)} above the table"
        with_cells = f"{text}, from {quoted(title)}."
        notices.append(Notice(NoticeKind.READING, f"{text}.", with_cells=with_cells))
    guessed = not (file.known or file.options.header or file.options.no_header)
    if guessed and not has_header:
        notices.append(
            Notice(
                NoticeKind.READING,
                "It has no header, so the columns are named x1, x2, ... If the first row is a "
                "header, pass --header.",
            )
        )
    elif guessed and any(map(is_number, first)):
        notices.append(
            Notice(
                NoticeKind.READING,
                f"The header, {unit} {place}, holds numbers. If it is data, pass --no-header.",
            )
        )
    data = [cells for _, cells in rows[start + has_header :] if not cells[0].startswith("#")]
    numeric = [i for i in range(width)[:_JUDGED_COLUMNS] if _holds_numbers(i, data)]
    header = (
        [*first, *[""] * width][: max(width, _filled_width(first))] if has_header else [""] * width
    )
    layout = Layout(header, place + has_header, has_header, numeric, notices, data)
    if has_header:
        _refuse_further_headings(rows[start + 1 :], layout, file, unit)
    return layout


def target_position(file: DataFile, names: list[str]) -> int:
    """Return the position of the column that will be the target."""
    options = file.options
    if options.target:
        return names.index(find_column(names, options.target, "--target", file.source))
    taken = {
        *find_columns(names, options.drop, "--drop", file.source),
        *find_columns(names, options.text, "--text", file.source),
        *find_columns(names, options.dates, "--dates", file.source),
        *find_columns(names, [options.groups or ""], "--groups", file.source),
        *find_columns(names, [options.time or ""], "--time", file.source),
        *date_formats(names, options.date_format, file.source),
    }
    return max((i for i, name in enumerate(names) if name not in taken), default=0)


def numbered_places(unit: str, numbers: Sequence[int]) -> str:
    """Return "line 2" or "lines 2 and 3"."""
    return f"{unit}{'s' * (len(numbers) > 1)} {listed(map(str, numbers))}"


def _refuse_further_headings(
    rows: Sequence[Row], layout: Layout, file: DataFile, unit: str
) -> None:
    """Refuse rows of questions or units below the header, as survey tools write them."""
    data = [cells for _, cells in rows[_MOST_FURTHER_HEADINGS:]]
    headings = list(takewhile(lambda row: _is_heading(row[1], data), rows[:_MOST_FURTHER_HEADINGS]))
    if not headings or len(data) < _FEWEST_ROWS_TO_JUDGE:
        return
    if not file.known:
        target = target_position(file, layout.names)
        if not any(any(cells[target : target + 1]) for _, cells in headings):
            return  # rows without a label are left out anyway
    could_be_data = all(layout.resembles_data(cells) for _, cells in headings)
    if could_be_data and (file.options.header or file.known):
        return
    lines = range(headings[0][0], rows[len(headings)][0])  # a quoted heading may span lines
    example = quoted(", ".join(filter(None, headings[0][1])))
    skip = ",".join(map(str, sorted({*file.options.skip_rows, *lines})))
    raise InputError(
        f"{file.source}, {numbered_places(unit, lines)}: {example} looks like a further heading, "
        f"and not like data.\nPass --skip-rows {skip}."
        + (" If it is data, pass --header." if could_be_data else "")
    )


def _is_heading(cells: list[str], data: list[list[str]]) -> bool:
    """Return whether several of a row's cells are unlike their columns, and none fits its own."""
    if any(map(is_number, cells[:_JUDGED_COLUMNS])):
        return False
    if any(cells[i] in _values_at(i, data) for i in _telling_positions(cells)):
        return False
    return len(_above_numbers(cells, data)) + len(_above_words(cells, data)[1]) >= 2


class _TableStart(NamedTuple):
    """The table's first row: its position among the sampled rows, and its cells."""

    position: int
    cells: list[str]
    width: int
    has_header: bool


def _start_by_name(rows: Sequence[Row], file: DataFile, unit: str) -> _TableStart:
    """Find the header of a file whose column names are known, as they are for new rows.

    It is the row that holds the most of those names, so one row of data is enough.
    """
    width, _ = usual_width(rows)
    plain = [_without_comment_mark(cells, width) for _, cells in rows]
    known = {name.casefold() for name in file.known}
    named = [len(known & {" ".join(c.casefold().split()) for c in cells}) for cells in plain]
    if file.options.no_header or not (any(named) or file.options.header):
        return _TableStart(0, plain[0], width, False)
    start = named.index(max(named))
    first = plain[start]
    if _omits_row_names(first, plain[start + 1 :], width):
        first = ["", *first]
    return _TableStart(start, first, _filled_width(first), True)


def _start_by_content(rows: Sequence[Row], file: DataFile, unit: str) -> _TableStart:
    """Find the first row that is not a title, and decide whether it is a header."""
    width, options = _table_width(rows), file.options
    rows = [(place, _without_comment_mark(cells, width)) for place, cells in rows]
    start = next(i for i in range(len(rows)) if not _is_title(rows[i:], width))
    (place, first), body = rows[start], [cells for _, cells in rows[start + 1 :]]
    if _omits_row_names(first, body, width):
        first = ["", *first]
    has_header = options.header or (not options.no_header and _is_header(first, body))
    if has_header is None:
        raise InputError(
            f"{file.source}, {unit} {place}: {quoted(', '.join(first))} could be the header or "
            "the first row of data.\nPass --header or --no-header."
        )
    if not has_header and start and _filled_width(rows[start - 1][1]) > max(1, width / 2):
        above, cells = rows[start - 1]
        if not cells[0].startswith("#") and above == place - 1:
            raise InputError(
                f"{file.source}, {unit} {above} has {counted(len(cells), 'cell')}, but the rows "
                f"below have {width}.\nFix or remove it."
            )
    return _TableStart(start, first, width, has_header)


def _table_width(rows: Sequence[Row]) -> int:
    """Return the number of columns."""
    usual, _ = usual_width(rows)
    # Separators at the end of every line do not add columns.
    width = max((_filled_width(cells) for _, cells in rows if len(cells) == usual), default=usual)
    # Most rows may omit their last cells. Then the header is wider, and so is some row below it.
    wide = [cells for _, cells in rows if len(cells) >= width and not cells[0].startswith("#")]
    if len(wide) > 2 and _filled_width(wide[0]) > width and _is_header(wide[0], wide[1:]):
        reached = any(_filled_width(cells) == _filled_width(wide[0]) for cells in wide[1:])
        if reached and not _names_numeric_columns(wide[1], wide[2:]):
            return _filled_width(wide[0])
    return width


def _filled_width(cells: list[str]) -> int:
    """Return the number of cells, not counting empty ones at the end."""
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def _without_comment_mark(cells: list[str], width: int) -> list[str]:
    """Return a row without the '# ' that NumPy's savetxt puts before a header."""
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    if cells[0].startswith("# ") and _filled_width(cells) == width > 1:
        return [cells[0][2:], *cells[1:]]
    return cells


def _omits_row_names(first: list[str], body: list[list[str]], width: int) -> bool:
    """Return whether a header lacks a cell for the row names, as R's write.table's does."""
    names = {row[0] for row in body if not re.fullmatch(r"-?\d*[.,]\d+", row[0])}
    short = len(first) == width - 1 > 1
    return short and len(names) == len(body) and bool(_is_header(["", *first], body))


def _is_title(rows: Sequence[Row], width: int) -> bool:
    """Return whether the first of these rows is a title or a note above the table."""
    if len(rows) == 1:
        return False
    (place, cells), (next_place, next_cells) = rows[:2]
    body = [cells for _, cells in rows[2:]]
    next_is_full = _filled_width(next_cells) == width
    header_follows = next_is_full and _names_numeric_columns(next_cells, body)
    filled = [cell for cell in cells if cell]
    if len(cells) < width:
        return header_follows or not _omits_row_names(cells, [next_cells, *body], width)
    if filled and is_number(filled[0]):  # data, unless it is a year or numbers the columns
        return header_follows and (len(filled) == 1 or len(_above_numbers(next_cells, body)) > 1)
    if _filled_width(cells) > width:
        return True
    if _filled_width(cells) < width:  # a spreadsheet pads its title to the table's width
        return len(filled) == 1 or (next_is_full and bool(_is_header(next_cells, body)))
    if len(set(next_cells)) < width and not all(cells[:width]):
        return False  # a survey's questions span columns, above "Response" and its like
    return header_follows and _is_wide_title(cells[:width], body, next_place > place + 1)


def _is_wide_title(cells: list[str], body: list[list[str]], stands_apart: bool) -> bool:
    """Return whether a full-width row is a title, and not a header above a row of units."""
    if any(map(is_number, _above_numbers(cells, body))):
        return False
    return stands_apart or not all(cells[1:]) or is_number(cells[-1]) or cells[0].startswith("#")


def _telling_positions(first: list[str]) -> list[int]:
    """Return the positions of the cells that can show whether a row is the header."""
    positions = sorted({*range(len(first))[:_JUDGED_COLUMNS], len(first) - 1})
    return [i for i in positions if first[i].lower() not in MISSING_NUMBER]


def _values_at(i: int, body: list[list[str]]) -> Iterator[str]:
    return (row[i] for row in body if i < len(row) and row[i].lower() not in MISSING_NUMBER)


def _holds_numbers(i: int, body: list[list[str]]) -> bool:
    values = list(islice(_values_at(i, body), 20))
    return sum(map(is_number, values)) > len(values) / 2


def _above_numbers(first: list[str], body: list[list[str]]) -> list[str]:
    """Return the cells of a row that stand above columns of numbers."""
    return [first[i] for i in _telling_positions(first) if _holds_numbers(i, body)]


def _names_numeric_columns(first: list[str], body: list[list[str]]) -> bool:
    """Return whether there are numeric columns, and a row has words above them all."""
    cells = _above_numbers(first, body)
    return bool(cells) and not any(map(is_number, cells))


def _is_header(first: list[str], body: list[list[str]]) -> bool | None:
    """Return whether a row is the header of the rows below, or None if the evidence conflicts."""
    above_numbers = _above_numbers(first, body)
    recurring, strangers = _above_words(first, body)
    if not any(map(is_number, above_numbers)):
        return bool(above_numbers) or not recurring or len(strangers) > len(recurring)
    if recurring:
        return False
    return _is_numbered_by_pandas(first) or _has_numbers_for_names(above_numbers, strangers)


def _above_words(first: list[str], body: list[list[str]]) -> tuple[list[str], list[str]]:
    """Sort the cells of a row that stand above columns of words.

    Return those that recur in their column, as data would, and those that do not recur although the
    column's other values do, as a name would.
    """
    recurring, strangers = [], []
    for i in _telling_positions(first):
        cell, below = first[i], list(_values_at(i, body))
        if not below or _holds_numbers(i, body):
            continue
        if cell in below:
            recurring.append(cell)
        elif len(set(below)) <= len(below) / 4:
            strangers.append(cell)
    return recurring, strangers


def _is_numbered_by_pandas(first: list[str]) -> bool:
    """Return whether a row is 0, 1, 2, ..., the header that pandas gives unnamed columns."""
    named = [cell for cell in first if cell]
    return len(named) > 2 and named == [str(i) for i in range(len(named))]


def _has_numbers_for_names(above_numbers: list[str], strangers: list[str]) -> bool | None:
    """Return whether a row with numbers in it is a header, or None if that is unclear.

    Years or wavelengths can be column names. They then rise, and another cell in the row does not
    fit its column.
    """
    numbers = [cell for cell in above_numbers if is_number(cell)]
    out_of_place = strangers + [cell for cell in above_numbers if not is_number(cell)]
    if not out_of_place:
        return False
    rising = len(numbers) > 2 and all((len(a), a) < (len(b), b) for a, b in pairwise(numbers))
    names_target = any(cell.lower() in _TARGET_NAMES for cell in out_of_place)
    if rising or names_target or len(out_of_place) > max(1, len(numbers) / 2):
        return True
    return None
