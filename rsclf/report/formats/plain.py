"""Plain text for a terminal."""

import re
import shutil
import textwrap

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from rsclf.report.document import Entry, Table
from rsclf.support.text import printable, shorten

_LONGEST_LINE, _LONGEST_NAME = 100, 32
_NARROWEST_TITLE, _NARROWEST_TEXT_TITLE = 6, 11
_GAP = 2
_MARKS = {1: "+", -1: "-", 0: ""}
# A rule under the titles and one above the footer, and no other lines.
_RULES = rich.box.Box("    \n    \n -- \n    \n -- \n    \n    \n    \n", ascii=True)


def _window() -> int:
    return shutil.get_terminal_size(fallback=(120, 24)).columns


def wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        min(_LONGEST_LINE, _window()),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def render_table(table: Table, *, with_std: bool = True) -> str:
    """Bold becomes "*", and a footnote its tag.

    A table wider than the window loses its deviations, and then is cut into parts.
    """
    columns = [_column(table, at, with_std) for at in range(len(table.columns))]
    parts = table.split(list(map(_width, columns)), _window() + _GAP)
    if with_std and len(parts) > 1:
        return render_table(table, with_std=False)
    grids = "\n\n".join(_grid(table, columns, part) for part in parts)
    notes = "; ".join(f"{letter}: {note.tag}" for note, letter in table.letters.items())
    below = [wrap(text) for text in (table.caption, notes) if text]
    return "\n".join([wrap(table.title), "", grids, *below])


def fits_a_line(table: Table) -> bool:
    width = sum(_width(_column(table, at, with_std=True)) for at in range(len(table.columns)))
    return width <= min(_LONGEST_LINE, _window()) + _GAP


def _width(texts: list[str]) -> int:
    return _GAP + max(map(cell_len, "\n".join(texts).split("\n")))


def _grid(table: Table, columns: list[list[str]], part: list[int]) -> str:
    titles, *rows = zip(*(map(Text, columns[at]) for at in part), strict=True)
    grid = rich.table.Table(box=_RULES, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for title in titles:
        grid.add_column(title, overflow="fold")
    for number, row in enumerate(rows, start=1):
        if any(text.plain.strip() for text in row[table.n_keys :]):
            grid.add_row(*row, end_section=number == len(table.rows))
    lines = Console(width=_window()).render_lines(grid, pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)


def _column(table: Table, at: int, with_std: bool) -> list[str]:
    """The title, then each row. Marks hang to the right of the numbers, which stay in line."""
    column, entries = table.columns[at], [row[at] for row in table.all_rows]
    width = 0 if column.is_text else max(len(entry.text) for entry in entries)
    texts = []
    for entry in entries:
        text = shorten(printable(entry.text), _LONGEST_NAME).rjust(width)
        std = f" ± {entry.std}" if with_std and entry.std else ""
        texts.append(text + std + _suffix(table, entry))
    title = shorten(printable(column.full_title), _LONGEST_NAME)
    least = _NARROWEST_TEXT_TITLE if column.is_text else _NARROWEST_TITLE
    room = max(least, *map(cell_len, [*texts, *re.split("(?<=-)| ", title)]))
    return [textwrap.fill(title, room), *texts]


def _suffix(table: Table, entry: Entry) -> str:
    signs = ("*" if entry.bold else "") + _MARKS[entry.mark]
    letters = table.letters_of(entry).replace(",", "")
    return f"{signs} {letters}" if letters and entry.value is None else signs + letters
