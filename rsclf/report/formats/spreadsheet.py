"""CSV for reading in a spreadsheet: a number stays a number, and a name is never a formula."""

import csv
import io

from rsclf.report.document import Cell, Row, Table
from rsclf.report.words import visible

_MARKS = {1: "significantly better", -1: "significantly worse", 0: ""}


def render_table(table: Table) -> str:
    with_std = table.std_columns
    header = []
    for at, column in enumerate(table.columns):
        header += [_text(column.full_title + end) for end in ("", " std")[: 1 + (at in with_std)]]
    lines = [header]
    for row in table.all_rows:
        lines.append([])
        for at, cell in enumerate(row):
            lines[-1] += [_field(cell), cell.std][: 1 + (at in with_std)]
    remarks = [_remarks(table, row) for row in table.all_rows]
    if any(remarks):
        for line, remark in zip(lines, ["Remarks", *remarks], strict=True):
            line.append(_text(remark))
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(lines)
    # Without a byte-order mark Excel reads UTF-8 as a local code page.
    return ("" if buffer.getvalue().isascii() else "\ufeff") + buffer.getvalue()


def _field(cell: Cell) -> str:
    return _text(cell.text) if cell.value is None else cell.text.removeprefix("+")


def _text(text: str) -> str:
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _remarks(table: Table, row: Row) -> str:
    """What the other formats show by bold type, marks and footnotes."""
    remarks = []
    for column, cell in zip(table.columns, row, strict=True):
        tags = [table.bold_means * cell.bold, _MARKS[cell.mark], *(n.tag for n in cell.notes)]
        if any(tags):
            remarks.append(f"{column.full_title}: {', '.join(filter(None, tags))}")
    return "; ".join(remarks)
