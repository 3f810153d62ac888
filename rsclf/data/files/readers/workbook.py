"""Reading Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.readers.layout import SAMPLE_ROWS, Row, find_layout
from rsclf.data.files.spellings import cell_text
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, printable, quoted

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb"<si\s*/>|<si\b.*?(?:</si>|\Z)", re.DOTALL)
_USE_OF_SHARED_TEXT = re.compile(rb' t="s"[^<>]*>\s*<v>([0-9]{1,9})</v>')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(file: DataFile) -> RawTable:
    """Return the table on one sheet. Its cells become text, to be typed as those of CSV are."""
    file.check_size(limits.MAX_WORKBOOK_BYTES)
    content = io.BytesIO(file.start(-1))
    try:
        if zipfile.is_zipfile(content):
            _check_size(zipfile.ZipFile(content), file.source)
        content.seek(0)
        rows, notices = _read_sheet(CalamineWorkbook.from_filelike(content), file)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{file.source} cannot be read as a workbook ({printable(error)}).\n"
            "Save it again as xlsx with no password. If it is a zip archive, it is damaged."
        ) from None
    layout = find_layout(rows[:SAMPLE_ROWS], file, "row")
    width = len(layout.header)
    body = {place: cells for place, cells in rows if place >= layout.first_row}
    for place, cells in body.items():
        if any(cells[width:]):
            raise InputError(
                f"{file.source}, row {place} has a cell to the right of the table.\nRemove it."
            )
    cut = [cells[:width] for cells in body.values()]
    frame = pd.DataFrame(cut, index=list(body), columns=layout.names, dtype="str")
    if file.known and body:  # a blank row among new rows gets its answer too
        frame = frame.reindex(range(layout.first_row, max(body) + 1), fill_value="")
        frame = frame.drop(index=list(file.options.skip_rows), errors="ignore")
    table = layout.table(file.source, frame, "row")
    table.notices[:0] = notices
    return table


def _check_size(archive: zipfile.ZipFile, source: str) -> None:
    """Refuse a workbook that would not fit in memory.

    Calamine allocates a sheet's whole rectangle, and copies a shared text into every cell that uses
    it. One far-off cell, or one long text, could abort the process.
    """
    unpacked = sum(part.file_size for part in archive.infolist())
    limits.check_bytes(source, unpacked, limits.MAX_WORKBOOK_BYTES)
    names, shared = archive.namelist(), "xl/sharedStrings.xml"
    texts = _SHARED_TEXT.finditer(archive.read(shared) if shared in names else b"")
    lengths = {number: text.end() - text.start() for number, text in enumerate(texts)}
    for name in names:
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            sheet, rows, columns = archive.read(name), 0, 0
            uses = _USE_OF_SHARED_TEXT.finditer(sheet)
            unpacked += sum(lengths.get(int(use[1]), 0) for use in uses)
            limits.check_bytes(source, unpacked, limits.MAX_WORKBOOK_BYTES)
            for cell in _FILLED_CELL.finditer(sheet):
                rows = max(rows, int(cell[2]))
                columns = max(columns, _column_number(cell[1]))
            if rows * columns > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"{source} has a sheet that spans {rows:,} rows and {columns:,} columns, and "
                    f"the limit is {limits.MAX_SHEET_CELLS:,} cells.\n"
                    "Clear any cell far from the table, or save the sheet as CSV."
                )


def _column_number(letters: bytes) -> int:
    """Return the number of a spreadsheet column: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _read_sheet(workbook: CalamineWorkbook, file: DataFile) -> tuple[list[Row], list[Notice]]:
    """Return the rows of the chosen sheet that are not empty, and any notice about the choice."""
    names, wanted = workbook.sheet_names, file.options.sheet
    if not names:
        raise CalamineError("it has no sheets")
    if wanted is None:
        sheet, notices = _largest_sheet(workbook)
    elif wanted in names:
        sheet, notices = workbook.get_sheet_by_name(wanted, load_merged_cells=False), []
    else:
        raise InputError(
            f"{file.source} has no sheet {quoted(wanted)}.\n"
            f"Its sheets are {listed(map(quoted, names), 12)}."
        )
    limits.check_shape(file.source, sheet.height, sheet.width)
    first_row = sheet.start[0] + 1 if sheet.start else 1
    spelt = ([_spelling(cell, file.options.decimal) for cell in row] for row in sheet.to_python())
    skipped = set(file.options.skip_rows)
    rows = enumerate(spelt, first_row)
    return [(at, cells) for at, cells in rows if any(cells) and at not in skipped], notices


def _largest_sheet(workbook: CalamineWorkbook) -> tuple[CalamineSheet, list[Notice]]:
    """Return the largest sheet, preferring visible ones, and a notice if there was a choice."""
    shown = {s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    choice = [sheet for sheet in filled if sheet.name in shown] or filled or sheets
    largest = max(choice, key=lambda sheet: sheet.height * sheet.width)
    if len(filled) < 2:
        return largest, []
    which = "largest sheet" if len(choice) == len(filled) else "largest visible sheet"
    text = f"Read the {which}, {quoted(largest.name)}. --sheet names another."
    return largest, [Notice(NoticeKind.READING, text)]


def _spelling(cell: object, decimal: str | None) -> str:
    """Return a cell as text. 1.234 becomes "1.2340", so that it cannot be taken for thousands."""
    text = cell_text(cell)
    if not isinstance(cell, float):
        return text
    if text[-4:-3] == "." and "e" not in text:
        text += "0"
    return text.replace(".", decimal or ".")
