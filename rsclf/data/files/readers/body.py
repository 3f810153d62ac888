"""The rows below a text file's header, each checked to have a cell for every column."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rsclf.data.files.numbers import is_number
from rsclf.data.files.readers.blocks import Block
from rsclf.data.files.readers.layout import Layout, Row
from rsclf.data.files.readers.separators import split
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.table import RawTable
from rsclf.data.options import WHITESPACE
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, quoted

# What can be said about some lines. Body.report fills in the counts.
_REMARKS = Notice(NoticeKind.ROWS_LEFT_OUT, "Skipped {lines} of remarks (first at line {first}).")
_LONG = Notice(NoticeKind.READING, "A quoted cell spans lines in {rows} (first at line {first}).")
_SWALLOWED = Notice(
    NoticeKind.DOUBTFUL_READING,
    "In {rows} (first at line {first}), a quoted cell spans lines that could each be a row. "
    "If they are, remove the stray quotes.",
)
_HASH_DATA = Notice(
    NoticeKind.DOUBTFUL_READING,
    'Read {lines} that start with "#" as data, since they fit the table (first at line {first}). '
    "If they are remarks, remove them.",
)
_SHORT = Notice(
    NoticeKind.DOUBTFUL_READING,
    "The last cells are omitted in {rows} (first at line {first}), and are read as missing.",
)


class Body:
    """A row may omit its last cells if it has ``least_cells``, and is not alone in doing so."""

    def __init__(self, file: DataFile, sep: str, layout: Layout, least_cells: int) -> None:
        self.file, self.sep, self.layout = file, sep, layout
        self.width = len(layout.header)
        # Between spaces or with no header, nothing shows which cell is the omitted one.
        self.least_cells = least_cells if layout.has_header and sep != WHITESPACE else self.width
        self._seen: dict[Notice, set[int]] = {}
        self._footer: Row | None = None
        self._short: Row | None = None

    def blocks(self) -> Iterator[Block]:
        self._footer, first_line = None, 1
        later = self.file.blocks()
        start, top = next(later, []), self.layout.first_row
        # Only the top of the file is sure to need care.
        blocks = chain(filter(None, [start[:top], start[top:]]), later)
        for lines in blocks:
            block = self._split_quickly(lines, first_line)
            yield block or self._split_with_care(lines, first_line, blocks)
            first_line += len(lines)
        if self._short and len(self._seen[_SHORT]) == 1:
            raise self._misfit(*self._short)

    def report(self, table: RawTable) -> None:
        for notice, lines in self._seen.items():
            counts = {"lines": counted(len(lines), "line"), "rows": counted(len(lines), "row")}
            table.notices.append(
                replace(notice, text=notice.text.format(first=min(lines), **counts))
            )

    def _note(self, notice: Notice, line: int) -> None:
        self._seen.setdefault(notice, set()).add(line)

    def _split_quickly(self, lines: list[str], first_line: int) -> Block | None:
        """Split a block in Arrow, if its rows are regular and have only simple quotes."""
        if first_line <= self.layout.first_row or self._footer:
            return None
        text = pa.array(lines)
        if self.sep == WHITESPACE:
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text))
        else:
            rows = pc.split_pattern(text, self.sep)
        irregular = pc.match_substring_regex(text, rf"^([\s\"{re.escape(self.sep)}]*$|\s*#)")
        if pc.any(irregular).as_py() or (np.diff(rows.offsets.to_numpy()) != self.width).any():
            return None
        if any('"' in line or "'" in line for line in lines):
            simple = pc.match_substring_regex(rows.values, r"""^([^"']*|"[^"]*"\n?)$""")
            if not pc.all(simple).as_py():
                return None
            rows = pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim(rows.values, '"\n'))
        return np.arange(first_line, first_line + len(lines)), rows

    def _split_with_care(
        self, lines: list[str], first_line: int, later: Iterator[list[str]]
    ) -> Block:
        taken, ran_out = 0, False

        def feed() -> Iterator[str]:
            # Asked for more than the block, the reader is inside quotes: the block grows.
            nonlocal taken, ran_out
            while True:
                if taken == len(lines):
                    lines.extend(next(later, []))
                if taken == len(lines):
                    break
                taken += 1
                is_title = first_line + taken < self.layout.first_row
                yield "\n" if is_title else lines[taken - 1]
            ran_out = True

        places, rows, line = [], [], first_line
        try:
            for line, cells in split(feed(), self.sep, first_line):
                if ran_out:
                    raise csv.Error
                if first_line + taken > line + 1:
                    self._check_quotes(line, lines[line - first_line : taken])
                if line >= self.layout.first_row and self._is_data(line, cells):
                    places.append(line)
                    rows.append(cells[: self.width] + [""] * (self.width - len(cells)))
                line = first_line + taken
                if taken == len(lines):
                    break
        except csv.Error:
            raise InputError(
                f"{self.file.source}, line {line}: a quote is never closed, or a cell has more "
                f"than {csv.field_size_limit():,} characters.\nClose the quote or shorten the cell."
            ) from None
        return np.array(places, np.int64), pa.array(rows, pa.list_(pa.string()))

    def _check_quotes(self, line: int, spanned: list[str]) -> None:
        """Tell a cell that spans lines from two stray quotes, which swallow the rows between."""
        rows = [each.replace('"', "").split(self.sep) for each in spanned if each.strip()]
        if len(rows[0]) < self.width:
            self._note(_LONG, line)
            return
        all_full = all(len(cells) == self.width for cells in rows)
        like_data = all_full and self.layout.numeric and all(map(self.layout.resembles_data, rows))
        if like_data or not _is_well_quoted(spanned, self.sep):
            raise InputError(
                f"{self.file.source}, line {line}: a quote opens a cell that runs on to line "
                f"{line + len(spanned) - 1}, over what look like rows.\n"
                'Remove the stray quotes, or write such a cell as """text".'
            )
        self._note(_SWALLOWED if all_full else _LONG, line)

    def _is_data(self, line: int, cells: list[str]) -> bool:
        if not any(cells):
            return bool(self.file.known) and len(cells) >= self.width
        fits = len(cells) >= self.width and not any(cells[self.width :])
        if cells[0].startswith("#"):
            if not fits or self._is_comment(cells):
                self._note(_REMARKS, line)
                return False
            if cells[0].startswith("# "):
                self._note(_HASH_DATA, line)
        if not fits and not any(map(is_number, cells)) and len(cells) <= self.width / 2:
            # A remark, provided that no data follows it.
            self._footer = self._footer or (line, cells)
            self._note(_REMARKS, line)
            return False
        if self._footer:
            raise self._misfit(*self._footer)
        if self.least_cells <= len(cells) < self.width and self.layout.resembles_data(cells):
            self._short = (line, cells)
            self._note(_SHORT, line)
        elif not fits:
            raise self._misfit(line, cells)
        return True

    def _is_comment(self, cells: list[str]) -> bool:
        """Whether a line that starts with "#", and has a cell for each column, is no row."""
        if cells[0] == "#" and self.sep == WHITESPACE:
            return True
        return cells[0][:2] in ("#", "# ") and not self.layout.resembles_data(cells)

    def _misfit(self, line: int, cells: list[str]) -> InputError:
        return InputError(
            f"{self.file.source}, line {line} has {counted(len(cells), 'cell')}, but the table has "
            f"{self.width} columns.\nFix the line, put quotes around a cell that holds "
            f"{quoted(self.sep)}, or name another separator with --sep."
        )


def _is_well_quoted(lines: list[str], sep: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
