"""CSV for reading in a spreadsheet: a number stays a number, and a name is never a formula."""

import csv
import io

from rsclf.report.document import MARK_MEANINGS, Entry, Row, Table
from rsclf.support.text import FORMULA_STARTS, printable


def render_table(table: Table) -> str:
    """Return a table as CSV. A standard deviation gets a column of its own."""
    columns: list[list[str]] = []
    for at, column in enumerate(table.columns):
        entries = [row[at] for row in table.all_rows]
        columns.append([_text(column.full_title), *map(_field, entries)])
        if at in table.std_columns:
            columns.append([_text(f"{column.full_title} std"), *(entry.std for entry in entries)])
    remarks = [_remarks(table, row) for row in table.all_rows]
    if any(remarks):
        columns.append(["Remarks", *map(_text, remarks)])
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(zip(*columns, strict=True))
    # Without a byte-order mark Excel reads UTF-8 as a local code page.
    return ("" if buffer.getvalue().isascii() else "\ufeff") + buffer.getvalue()


def _field(entry: Entry) -> str:
    return _text(entry.text) if entry.value is None else entry.text.removeprefix("+")


def _text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _remarks(table: Table, row: Row) -> str:
    """Return in words what the other formats show in a row by bold type, marks and footnotes."""
    remarks = []
    for column, entry in zip(table.columns, row, strict=True):
        tags = [
            table.bold_means if entry.bold else "",
            entry.remark,
            MARK_MEANINGS[entry.mark],
            *(n.tag for n in entry.notes),
        ]
        if any(tags):
            remarks.append(f"{column.full_title}: {', '.join(filter(None, tags))}")
    return "; ".join(remarks)
