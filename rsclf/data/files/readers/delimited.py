"""Reading CSV, TSV and whitespace-separated text.

The first rows settle the separator (``separators.py``) and the header (``layout.py``). The rest is
then split a block at a time, and each row is checked to have a cell for every column.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsclf.data.files.numbers import BLANK, MISSING_NUMBER, TELLING_CELLS, fitting_marks, is_number
from rsclf.data.files.readers.blocks import Block, frame_from_blocks
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.readers.layout import Layout, Row, find_layout, target_position, usual_width
from rsclf.data.files.readers.separators import (
    detect_separator,
    first_rows,
    split_rows,
    with_bare_quotes_escaped,
)
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable, date_formats, find_columns
from rsclf.data.limits import MAX_LINE_CHARACTERS
from rsclf.data.options import WHITESPACE
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, printable, quoted

# Notices about unusual lines. `_DataRows.notices` fills in the counts.
_COMMENTS = Notice(NoticeKind.ROWS_LEFT_OUT, "Skipped {lines} of remarks (first at line {first}).")
_MULTILINE_CELL = Notice(
    NoticeKind.READING, "A quoted cell spans lines in {rows} (first at line {first})."
)
_HASH_ROWS_AS_DATA = Notice(
    NoticeKind.READING,
    'Read {lines} starting with "#" as data (first at line {first}), since the columns fit. '
    "--skip-rows leaves them out.",
)
_SHORT_ROWS = Notice(
    NoticeKind.READING,
    "The last cells are omitted in {rows} (first at line {first}), and are read as missing.",
)
_C45_ENDING = r"\.\s*(\|.*)?$"


def read_delimited(file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    """Yield the table in a delimited text file: whole, or a block of rows at a time."""
    file = with_bare_quotes_escaped(file)
    sep, sample = _separator_and_sample(file)
    layout = find_layout(sample, file, "line")
    names, numeric, mark = layout.names, list[int](), None
    if not file.verbatim:
        rows = [cells for line, cells in sample if line >= layout.first_row]
        numeric, mark = _columns_to_convert(file, names, rows[:TELLING_CELLS])
    coded = [] if file.known else _categories_in_names_file(file, layout)
    numeric = [at for at in numeric if names[at] not in coded]
    least_cells = 1 if file.known else target_position(file, names) + 1
    body = _DataRows(file, sep, layout, least_cells)
    parts = _parts(body.blocks()) if in_blocks else [body.blocks]
    is_c45 = None
    for part in parts:
        frame = frame_from_blocks(part, names, numeric, file.source, mark)
        for name in coded:
            frame[name] = SpeltColumn(frame[name]).nominal(BLANK)
        if is_c45 is None:
            is_c45 = sep == "," and _has_c45_endings(frame[names[-1]])
        if is_c45:
            frame[names[-1]] = frame[names[-1]].str.replace(_C45_ENDING, "", regex=True)
        yield replace(layout.table(file.source, frame, "line"), sep=sep, evident_mark=mark)
    layout.notices.extend(body.notices())
    if is_c45:
        text = 'Each row ends at its full stop, and "|" starts a comment, as in C4.5.'
        layout.notices.append(Notice(NoticeKind.READING, text))


def _parts(blocks: Iterator[Block]) -> Iterable[Callable[[], Iterator[Block]]]:
    """Yield a source of blocks for each part of a table.

    The first two blocks go together, because the first has only one row, which would be too little
    to settle a decimal mark.
    """
    yield partial(iter, list(islice(blocks, 2)))
    yield from (partial(iter, [block]) for block in blocks)


def _separator_and_sample(file: DataFile) -> tuple[str, list[Row]]:
    """Return the separator, and the first rows as it splits them."""
    start = next(file.blocks(), [])
    first = start[0] if start else ""
    if declared := re.fullmatch(r'"?sep=(.)"?\n', first):  # Excel's convention
        sep, start = file.options.sep or declared[1], ["\n", *start[1:]]
    elif first.strip('"\n') in file.known:  # a single column
        sep = "\t"
    else:
        sep = file.options.sep or detect_separator(start)
    sample = first_rows(start, sep)
    if sample and usual_width(sample)[0] < 2 and len(file.known) != 1:
        raise InputError(
            f"{file.source} has a single column, starting with {quoted(sample[0][1][0])}.\n"
            "It needs more. If it has them, name the separator with --sep."
        )
    return sep, sample


def _columns_to_convert(
    file: DataFile, names: list[str], rows: list[list[str]]
) -> tuple[list[int], str | None]:
    """Return the positions of the columns to read as numbers at once, and their decimal mark.

    The target, the groups and declared columns stay text, because "01" and "1" differ there.
    """
    spelt = {
        *find_columns(names, file.options.nominal, "--nominal", file.source),
        *find_columns(names, [file.options.groups or ""], "--groups", file.source),
        *find_columns(names, file.options.text, "--text", file.source),
        *find_columns(names, file.options.dates, "--dates", file.source),
        *date_formats(names, file.options.date_format, file.source),
        names[target_position(file, names)],
    }
    columns = zip(*(cells for cells in rows if len(cells) >= len(names)), strict=False)
    marks = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=False)):
        filled = [cell for cell in set(cells) if cell.lower() not in MISSING_NUMBER]
        if filled and name not in spelt:
            marks[position] = fitting_marks(filled)
    evident = {fitting for fitting in marks.values() if len(fitting) == 1}
    # If the mark is still unknown, only whole numbers are converted. Other columns stay text.
    mark = file.options.decimal or (evident.pop() if len(evident) == 1 else None)
    return [position for position, fitting in marks.items() if fitting], mark


def _categories_in_names_file(file: DataFile, layout: Layout) -> list[str]:
    """Return the columns of codes that a C4.5 ``.names`` file beside the data declares.

    Such a file lists the classes, and then has an entry ``name: type.`` for each feature.
    """
    stem = re.fullmatch(r"(.+)\.(data|test)(\.\w+)?", file.path.name)
    if stem is None or not (path := file.path.with_name(f"{stem[1]}.names")).is_file():
        return []
    with path.open(encoding="latin-1") as lines:
        uncommented = re.sub(r"\|.*", "", lines.read(2**20))
    types = re.findall(r"^[^:\n]+:([^:]*?)\.[ \t]*$", uncommented, re.MULTILINE)
    if len(types) != len(layout.names) - 1:  # many such files are only prose
        return []
    # With only two levels, codes are as good as categories.
    coded = [
        name
        for name, kind in zip(layout.names, types, strict=False)
        if "discrete" in kind
        or (kind.count(",") > 1 and all(map(is_number, kind.replace(",", " ").split())))
    ]
    if coded:
        text = f"Read {listed(map(quoted, coded))} as categories, as {printable(path.name)} says."
        layout.notices.append(Notice(NoticeKind.READING, text))
    return coded


def _has_c45_endings(last: pd.Series) -> bool:
    """Return whether each cell of the last column ends with a full stop, then any "| comment"."""
    if last.dtype != "str" or not last.str.contains("|", regex=False).any():
        return False
    return bool(last.str.match(f".*{_C45_ENDING}").all())


class _DataRows:
    """The rows below a text file's header, without its comments and footers.

    A row may omit its last cells if it has at least ``least_cells``, and other rows do so too. A
    single short row is more likely a mistake, and is an error.
    """

    def __init__(self, file: DataFile, sep: str, layout: Layout, least_cells: int) -> None:
        self.file, self.sep, self.layout = file, sep, layout
        self.width = len(layout.header)
        # With spaces as separators, or with no header, we cannot know which cell was omitted.
        self.least_cells = least_cells if layout.has_header and sep != WHITESPACE else self.width
        self._seen: dict[Notice, set[int]] = {}
        self._footer: Row | None = None
        self._short: Row | None = None
        # Among new rows of a single column, a blank line is a row if another row follows it.
        self._blank_lines: list[int] = []

    def blocks(self) -> Iterator[Block]:
        """Yield the rows, a block at a time. Each call reads the file from its start."""
        self._footer, first_line = None, 1
        later = self.file.blocks()
        start, top = next(later, []), self.layout.first_row
        # The lines above the data get a block of their own, so that the rest can go to Arrow.
        blocks = chain(filter(None, [start[:top], start[top:]]), later)
        for lines in blocks:
            block = self._split_with_arrow(lines, first_line)
            yield block or self._split_with_csv(lines, first_line, blocks)
            first_line += len(lines)
        if self._short and len(self._seen[_SHORT_ROWS]) == 1:
            raise self._wrong_width(*self._short)

    def notices(self) -> Iterator[Notice]:
        """Yield a notice for each kind of unusual line that was met."""
        for notice, lines in self._seen.items():
            counts = {"lines": counted(len(lines), "line"), "rows": counted(len(lines), "row")}
            yield replace(notice, text=notice.text.format(first=min(lines), **counts))

    def _note(self, notice: Notice, line: int) -> None:
        self._seen.setdefault(notice, set()).add(line)

    def _split_with_arrow(self, lines: list[str], first_line: int) -> Block | None:
        """Split a block the fast way. Return None if it has irregular rows or complex quotes."""
        if first_line <= self.layout.first_row or self._footer or self._blank_lines:
            return None
        text = pa.array(lines)
        if self.sep == WHITESPACE:
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text))
        else:
            rows = pc.split_pattern(text, self.sep)
        irregular = pc.match_substring_regex(text, rf"^([\s\"{re.escape(self.sep)}]*$|\s*#)")
        if pc.any(irregular).as_py() or (np.diff(rows.offsets.to_numpy()) != self.width).any():
            return None
        whole = "".join(lines)
        if '"' in whole or "'" in whole:
            simple = pc.match_substring_regex(rows.values, r"""^([^"']*|"[^"]*"\n?)$""")
            if not pc.all(simple).as_py():
                return None
            rows = pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim(rows.values, '"\n'))
        return np.arange(first_line, first_line + len(lines)), rows

    def _split_with_csv(
        self, lines: list[str], first_line: int, later: Iterator[list[str]]
    ) -> Block:
        """Split a block row by row. ``lines`` is extended if a quoted cell runs past its end."""
        taken, ran_out = 0, False

        def feed() -> Iterator[str]:
            # The reader asks for lines past the block only inside a quoted cell. Extend the block.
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

        places, rows, line = list[int](), list[list[str]](), first_line
        try:
            for line, cells in split_rows(feed(), self.sep, first_line):
                if ran_out:
                    raise csv.Error
                if first_line + taken > line + 1:
                    self._check_quotes(line, lines[line - first_line : taken])
                if line >= self.layout.first_row and self._is_data(line, cells):
                    places += [*self._blank_lines, line]
                    rows += [[""]] * len(self._blank_lines)
                    self._blank_lines.clear()
                    rows.append(cells[: self.width] + [""] * (self.width - len(cells)))
                line = first_line + taken
                if taken == len(lines):
                    break
        except csv.Error:
            raise InputError(
                f"{self.file.source}, line {line}: a quote is never closed, or a cell has more "
                f"than {MAX_LINE_CHARACTERS:,} characters.\nClose the quote or shorten the cell."
            ) from None
        return np.array(places, np.int64), pa.array(rows, pa.list_(pa.string()))

    def _check_quotes(self, line: int, spanned: list[str]) -> None:
        """Refuse a cell that spans lines if it looks like rows between two stray quotes."""
        rows = [each.replace('"', "").split(self.sep) for each in spanned if each.strip()]
        if len(rows[0]) < self.width:
            self._note(_MULTILINE_CELL, line)
            return
        is_row = self.layout.resembles_data if self.layout.numeric else self.layout.repeats_a_value
        like_data = all(len(cells) == self.width and is_row(cells) for cells in rows)
        if like_data or not _is_well_quoted(spanned, self.sep):
            raise InputError(
                f"{self.file.source}, line {line}: a quote opens a cell that runs on to line "
                f"{line + len(spanned) - 1}, over what look like rows.\n"
                'Remove the stray quotes, or write such a cell as """text".'
            )
        self._note(_MULTILINE_CELL, line)

    def _is_data(self, line: int, cells: list[str]) -> bool:
        """Return whether a line is a row of the table. Raise if it has the wrong width."""
        if not any(cells):
            skipped = line in self.file.options.skip_rows
            if not cells and self.file.known and self.width == 1 and not skipped:
                self._blank_lines.append(line)
            return bool(self.file.known) and len(cells) >= self.width
        fits = len(cells) >= self.width and not any(cells[self.width :])
        if cells[0].startswith("#"):
            if not fits or self._is_comment(cells):
                self._note(_COMMENTS, line)
                return False
            if cells[0].startswith("# "):
                self._note(_HASH_ROWS_AS_DATA, line)
        if not fits and not any(map(is_number, cells)) and len(cells) <= self.width / 2:
            # A short line of words is a footer, provided that no data follows it.
            self._footer = self._footer or (line, cells)
            self._note(_COMMENTS, line)
            return False
        if self._footer:
            raise self._wrong_width(*self._footer)
        if self.least_cells <= len(cells) < self.width and self.layout.resembles_data(cells):
            self._short = (line, cells)
            self._note(_SHORT_ROWS, line)
        elif not fits:
            raise self._wrong_width(line, cells)
        return True

    def _is_comment(self, cells: list[str]) -> bool:
        """Return whether a line that starts with "#" is a comment, although its width fits."""
        if cells[0] == "#" and self.sep == WHITESPACE:
            return True
        # Among new rows, a lost row would shift every later answer, and "# 12" may be an id.
        judged = ["", *cells[1:]] if self.file.known else cells
        return cells[0][:2] in ("#", "# ") and not self.layout.resembles_data(judged)

    def _wrong_width(self, line: int, cells: list[str]) -> InputError:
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
