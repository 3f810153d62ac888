"""Splitting lines into cells, and detecting which separator a file uses."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rsclf.data.files.numbers import is_number
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.readers.layout import SAMPLE_ROWS, Row, usual_width
from rsclf.data.limits import MAX_LINE_CHARACTERS
from rsclf.data.options import WHITESPACE

# In order of preference. The comma comes late, since it may be a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_WORD = re.compile(r""""((?:[^"\\]|\\.|"")*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"\n]|"")*"')
# A cell between tabs that starts with a quote, but is not quoted as CSV would do it.
_BARE_QUOTE = re.compile(r'"(?<![^\t\n]")(?!(?:[^"\n]|"")*+"( *[\t\n]|[,;|]["\t]))[^\t\n]*')
_JUDGED_CHARACTERS = 2**19
_LEAST_ROWS = 20


def with_bare_quotes_escaped(file: DataFile) -> DataFile:
    """Return a file whose quotes all mean what they do in CSV.

    TSV is often written with no quoting, so that a quote is text even at the start of a cell. Such
    a file has the same number of tabs in every line.
    """
    may_be_tsv = file.options.sep in (None, "\t") and b"\t" in file.start(2**12)
    if not may_be_tsv or not any(b'"' in chunk for chunk in file.chunks()):
        return file
    n_tabs, has_bare_quote = set[int](), False
    for lines in file.blocks():
        n_tabs.update(line.count("\t") for line in lines if line != "\n")
        if len(n_tabs) > 1 or 0 in n_tabs:
            return file
        has_bare_quote = has_bare_quote or bool(_BARE_QUOTE.search("".join(lines)))
    return (
        _UnquotedTSV(file.path, file.source, file.options, file.verbatim, file.known)
        if has_bare_quote
        else file
    )


class _UnquotedTSV(DataFile):
    def blocks(self) -> Iterator[list[str]]:
        for lines in super().blocks():
            yield [_BARE_QUOTE.sub(_escaped, line) for line in lines]


def _escaped(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'


def split_rows(lines: Iterator[str], sep: str, first_line: int) -> Iterator[Row]:
    """Yield each row with the line on which it starts. A quoted cell may span lines."""
    if sep == WHITESPACE:
        for number, line in enumerate(lines, first_line):
            yield number, _words(line)
        return
    reader, number = csv.reader(lines, delimiter=sep, skipinitialspace=True), first_line
    while (cells := _next_row(reader)) is not None:
        yield number, [_unquoted(cell.strip()) if "'" in cell else cell.strip() for cell in cells]
        number = first_line + reader.line_num


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """Return a CSV reader's next row, in which a cell may be a whole document."""
    # The csv module's limit is shared with the rest of the program, so it is put back at once.
    usual_limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual_limit)


def _words(line: str) -> list[str]:
    """Split a line at spaces, except inside quotes."""
    if '"' not in line and "'" not in line:
        return line.split()
    return ["".join(word).replace('""', '"').strip() for word in _WORD.findall(line)]


def _unquoted(cell: str) -> str:
    """Return a cell without the single quotes that Weka and Python's repr put around text."""
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell


def first_rows(lines: list[str], sep: str) -> list[Row]:
    """Return the first rows that are not blank: fewer, if they are very long."""
    rows: list[Row] = []
    n_rows = max(_LEAST_ROWS, _JUDGED_CHARACTERS // max(map(len, lines[:SAMPLE_ROWS]), default=1))
    with suppress(csv.Error):  # reported when the body is read
        filled = (row for row in split_rows(iter(lines), sep, 1) if any(row[1]))
        for row in islice(filled, min(n_rows, SAMPLE_ROWS)):
            rows.append(row)
    return rows


def detect_separator(lines: list[str]) -> str:
    """Return the separator that these lines most likely use.

    It must give most rows the same number of cells. If several do, the one that leaves the fewest
    other separators inside its cells wins.
    """
    top = (line for line in islice(lines, 50 * SAMPLE_ROWS) if not line.isspace())
    lines = [_QUOTED_CELL.sub("quoted", line) if '"' in line else line for line in top]
    text = "".join(lines)
    samples = {
        sep: first_rows(lines, sep) if sep in text or sep == WHITESPACE else []
        for sep in _SEPARATORS
    }
    regular = _regularity(samples)
    best = max(regular[sep] for sep in _SEPARATORS[:-1])
    if best < 0.5 and regular[WHITESPACE] > best:
        return WHITESPACE
    if not best:
        return _SEPARATORS[0]
    rivals = [sep for sep in _SEPARATORS if regular[sep] >= 0.9 * best]
    # A wrong separator leaves the right one inside its cells, and usually fails on the header.
    most = max(regular[sep] for sep in rivals)
    return max(
        rivals, key=lambda sep: _share_of_clean_cells(samples[sep]) + 0.6 * (regular[sep] == most)
    )


def _regularity(samples: dict[str, list[Row]]) -> dict[str, float]:
    """Return the share of rows that each separator cuts into the same number of cells."""
    widths = {sep: usual_width(rows) for sep, rows in samples.items()}
    regular = {sep: share if width > 1 else 0.0 for sep, (width, share) in widths.items()}
    words = [cell for _, cells in samples[WHITESPACE][-20:] for cell in cells]
    if regular[WHITESPACE] >= regular[","] and all(_is_clean(w) for w in words if "," in w):
        regular[","] = 0.0  # the commas are decimal marks
    if regular[WHITESPACE] == 1 > regular["\t"] and widths[WHITESPACE][0] >= widths["\t"][0] - 1:
        regular["\t"] = 0.0  # the tabs only align columns that spaces separate
    return regular


def _share_of_clean_cells(rows: list[Row]) -> float:
    cells = [cell for _, cells in rows[-20:] for cell in cells[:SAMPLE_ROWS]]
    return sum(map(_is_clean, cells)) / len(cells)


def _is_clean(cell: str) -> bool:
    """Return whether a cell holds no separator, apart from spaces or a comma in a number."""
    return not re.search("[\t;|,]", cell) or (is_number(cell) and not cell.endswith(","))
