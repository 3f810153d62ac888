"""Plain text for a terminal."""

import textwrap

from rich.cells import cell_len

from rsclf.report.document import Cell, Table
from rsclf.report.words import shorten, visible

WIDTH = 100
_GAP = 2
_LONGEST_NAME = 40
_MARKS = {1: "+", -1: "-", 0: ""}


def wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        visible(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def render_table(table: Table) -> str:
    """Bold becomes "*", and a table that is too wide is cut into parts."""
    bodies = [_column(table, at) for at in range(len(table.columns))]
    titles = [shorten(visible(column.full_title), _LONGEST_NAME) for column in table.columns]
    # Break the titles at their hyphens and spaces only if that is needed to fit.
    for room in (_LONGEST_NAME, 11, 9):
        heads = [
            textwrap.wrap(title, max(room, *map(cell_len, body)), break_long_words=False) or [""]
            for title, body in zip(titles, bodies, strict=True)
        ]
        widths = [max(map(cell_len, h + b)) + _GAP for h, b in zip(heads, bodies, strict=True)]
        if sum(widths) <= WIDTH + 20:
            break
    parts = []
    for part in table.split(widths, WIDTH + 20):
        depth = max(len(heads[at]) for at in part)
        columns = [
            [_pad(text, widths[at]) for text in [""] * (depth - len(heads[at])) + heads[at]]
            + [_pad(text, widths[at]) for text in bodies[at]]
            for at in part
        ]
        lines = ["".join(line).rstrip() for line in zip(*columns, strict=True)]
        rule = "-" * (sum(widths[at] for at in part) - _GAP)
        is_filled = [any(row[at].text for at in part[table.n_keys :]) for row in table.all_rows]
        shown = [line * filled for line, filled in zip(lines[depth:], is_filled, strict=True)]
        body, footer = shown[: len(table.rows)], shown[len(table.rows) :]
        lines = [*lines[:depth], rule, *body, rule * any(footer), *footer]
        parts.append("\n".join(filter(None, lines)))
    notes = [wrap(note.text, f"{letter}  ") for note, letter in table.letters.items()]
    caption = [wrap(table.caption)] if table.caption else []
    return "\n".join([wrap(table.title), "", "\n\n".join(parts), *caption, *notes])


def _column(table: Table, at: int) -> list[str]:
    cells = [row[at] for row in table.all_rows]
    texts = [shorten(visible(cell.shown), _LONGEST_NAME) for cell in cells]
    if not table.columns[at].is_text:
        width = max(len(cell.text) for cell in cells)
        texts = [" " * (width - len(cell.text)) + cell.shown for cell in cells]
    return [text + _suffix(table, cell) for text, cell in zip(texts, cells, strict=True)]


def _suffix(table: Table, cell: Cell) -> str:
    signs, letters = "*" * cell.bold + _MARKS[cell.mark], table.letters_of(cell).replace(",", "")
    return f"{signs} {letters}" if letters and cell.value is None else signs + letters


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
