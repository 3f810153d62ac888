"""CSV, TSV and whitespace-separated text."""

import re
from dataclasses import replace

from rsclf.data.files.numbers import MISSING_NUMBER, TELLING_CELLS, fitting_marks
from rsclf.data.files.readers.blocks import gather
from rsclf.data.files.readers.body import Body
from rsclf.data.files.readers.layout import Row, find_layout, usual_width
from rsclf.data.files.readers.separators import detect_separator, first_rows
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.table import RawTable, find_column, find_columns
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted

_C45_ENDING = r"\.\s*(\|.*)?$"


def read_delimited(file: DataFile) -> RawTable:
    sep, sample = _separator_and_sample(file)
    layout = find_layout(sample, file, "line")
    names, numeric, mark = layout.names, list[int](), None
    if not file.verbatim:
        rows = [cells for line, cells in sample if line >= layout.first_row]
        numeric, mark = _bulk_numbers(file, names, rows[:TELLING_CELLS])
    least_cells = 1 if file.known else _target_position(file, names) + 1
    body = Body(file, sep, layout, least_cells)
    frame = gather(body.blocks, names, numeric, file.source, mark)
    table = replace(layout.table(file.source, frame, "line"), sep=sep, evident_mark=mark)
    body.report(table)
    if sep == "," and frame[names[-1]].dtype == "str":
        _drop_c45_comments(table, names[-1])
    return table


def _separator_and_sample(file: DataFile) -> tuple[str, list[Row]]:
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


def _target_position(file: DataFile, names: list[str]) -> int:
    options = file.options
    if options.target:
        return names.index(find_column(names, options.target, "--target", file.source))
    taken = {
        *find_columns(names, options.drop, "--drop", file.source),
        *find_columns(names, [options.groups or ""], "--groups", file.source),
    }
    return max((i for i, name in enumerate(names) if name not in taken), default=0)


def _bulk_numbers(
    file: DataFile, names: list[str], rows: list[list[str]]
) -> tuple[list[int], str | None]:
    """Return the numeric columns whose spelling need not be kept, and their mark."""
    spelt = {
        *find_columns(names, file.options.nominal, "--nominal", file.source),
        *find_columns(names, [file.options.groups or ""], "--groups", file.source),
        names[_target_position(file, names)],
    }
    columns = zip(*(cells for cells in rows if len(cells) >= len(names)), strict=False)
    marks = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=False)):
        filled = [cell for cell in set(cells) if cell.lower() not in MISSING_NUMBER]
        if filled and name not in spelt:
            marks[position] = fitting_marks(filled)
    evident = {fitting for fitting in marks.values() if len(fitting) == 1}
    # With no mark, only whole numbers are converted, and the full text decides for the others.
    mark = file.options.decimal or (evident.pop() if len(evident) == 1 else None)
    return [position for position, fitting in marks.items() if fitting], mark


def _drop_c45_comments(table: RawTable, last: str) -> None:
    """In C4.5's files a row ends with a full stop, and a bar starts a comment."""
    cells = table.frame[last]
    if cells.str.contains("|", regex=False).any() and cells.str.match(f".*{_C45_ENDING}").all():
        table.frame[last] = cells.str.replace(_C45_ENDING, "", regex=True)
        table.notices.append(
            Notice(
                NoticeKind.READING,
                'Each row ends at its full stop, and "|" starts a comment, as in C4.5.',
            )
        )
