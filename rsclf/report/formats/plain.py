"""Plain text for a terminal."""

import re
import shutil
import textwrap
from collections import defaultdict
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from tabulate import SEPARATING_LINE, tabulate

from rsclf.report.document import Entry, Note, Table
from rsclf.support.text import listed, printable, shorten

_LONGEST_LINE, _LONGEST_NAME = 100, 32
_NARROWEST_TITLE, _NARROWEST_TEXT_TITLE = 6, 9
_GAP = 2
_MARKS = {1: "+", -1: "-", 0: ""}


def _window() -> int:
    return shutil.get_terminal_size(fallback=(120, 24)).columns


def wrap(text: str, bullet: str = "") -> str:
    """Return a paragraph, or with ``bullet`` an item of a list, broken to fit the window."""
    return textwrap.fill(
        printable(text),
        min(_LONGEST_LINE, _window()),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def render_table(table: Table, *, with_std: bool = True) -> str:
    """Return a table in which "*" stands for bold, and each footnote names its entries.

    A table wider than the window loses its standard deviations, and is then cut into parts.
    """
    columns = [_column(table, at, with_std) for at in range(len(table.columns))]
    parts = table.split(list(map(_width, columns)), _window() + _GAP)
    if with_std and len(parts) > 1:
        return render_table(table, with_std=False)
    grids = "\n\n".join(_grid(table, columns, part) for part in parts)
    texts_for = defaultdict(list)
    for note in table.letters:
        texts_for[_places(table, note)].append(note.text)
    notes = [f"{places}: {' '.join(texts)}" for places, texts in texts_for.items()]
    below = [wrap(text) for text in (table.caption, *notes) if text]
    return "\n".join([wrap(table.title), "", grids, *below])


def fits_a_line(table: Table) -> bool:
    """Return whether the whole table fits the window."""
    width = sum(_width(_column(table, at, with_std=True)) for at in range(len(table.columns)))
    return width <= min(_LONGEST_LINE, _window()) + _GAP


def _width(texts: list[str]) -> int:
    return _GAP + max(map(cell_len, "\n".join(texts).split("\n")))


def _grid(table: Table, columns: list[list[str]], part: list[int]) -> str:
    """Return the lines of the columns in ``part``, without the rows that are empty there."""
    titles, *rows = zip(*(columns[at] for at in part), strict=True)
    # The titles' lines are passed as rows, because tabulate would widen each header by two.
    upwards = zip_longest(*(reversed(title.split("\n")) for title in titles), fillvalue="")
    body, footer = (
        [row for row in section if "".join(row[table.n_keys :]).strip()]
        for section in (rows[: len(table.rows)], rows[len(table.rows) :])
    )
    lines: list[Any] = [*reversed(list(upwards)), SEPARATING_LINE, *body]
    if footer:
        lines += [SEPARATING_LINE, *footer]
    grid = tabulate(lines, tablefmt="simple", disable_numparse=True, preserve_whitespace=True)
    return "\n".join(grid.splitlines()[1:-1])  # without the rules above and below


def _column(table: Table, at: int, with_std: bool) -> list[str]:
    """Return a column's title, and then its entries, with the digits lined up."""
    column, entries = table.columns[at], [row[at] for row in table.all_rows]
    width = 0 if column.is_text else max(len(entry.text) for entry in entries)
    texts = []
    for entry in entries:
        text = shorten(printable(entry.text), _LONGEST_NAME).rjust(width)
        std = f" ± {entry.std}" if with_std and entry.std else ""
        texts.append(text + std + _signs(entry))
    title = shorten(printable(column.full_title), _LONGEST_NAME)
    least = _NARROWEST_TEXT_TITLE if column.is_text else _NARROWEST_TITLE
    room = max(least, *map(cell_len, [*texts, *re.split("(?<=-)| ", title)]))
    return [textwrap.fill(title, room), *texts]


def _signs(entry: Entry) -> str:
    signs = ("*" if entry.bold else "") + _MARKS[entry.mark]
    return f" {signs}" if signs else ""


def _places(table: Table, note: Note) -> str:
    """Name the entries that have a footnote: by their rows, and by their columns unless keys."""
    titles_of: dict[str, list[str]] = defaultdict(list)
    for at, column in enumerate(table.columns):
        rows = [row[table.n_keys - 1].text for row in table.all_rows if note in row[at].notes]
        if rows:
            names = listed((shorten(name, _LONGEST_NAME) for name in rows), 5)
            titles_of[names] += [column.full_title] if at >= table.n_keys else []
    return "; ".join(
        f"{listed(titles)} ({names})" if titles else names for names, titles in titles_of.items()
    )
