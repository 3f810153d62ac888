"""Reading Excel and OpenDocument workbooks."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from contextlib import closing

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
_PERCENT_STYLE = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*%')
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(file: DataFile) -> RawTable:
    """Return the table on one sheet. Its cells become text, to be typed as those of CSV are."""
    file.check_size(limits.MAX_WORKBOOK_BYTES)
    content = io.BytesIO(file.start(-1))
    try:
        if zipfile.is_zipfile(content):
            _check_size(zipfile.ZipFile(content), file.source)
        content.seek(0)
        sheet, notices = _chosen_sheet(CalamineWorkbook.from_filelike(content), file)
        limits.check_shape(file.source, sheet.height, sheet.width)
        rows = _rows(sheet, _percent_columns(content, sheet.name, file.source), file)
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


def _chosen_sheet(workbook: CalamineWorkbook, file: DataFile) -> tuple[CalamineSheet, list[Notice]]:
    """Return the sheet to read, and any notice about the choice."""
    names, wanted = workbook.sheet_names, file.options.sheet
    if not names:
        raise CalamineError("it has no sheets")
    if wanted is None:
        return _largest_sheet(workbook)
    if wanted not in names:
        raise InputError(
            f"{file.source} has no sheet {quoted(wanted)}.\n"
            f"Its sheets are {listed(map(quoted, names), 12)}."
        )
    return workbook.get_sheet_by_name(wanted, load_merged_cells=False), []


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


def _percent_columns(content: io.BytesIO, sheet: str, source: str) -> dict[int, int]:
    """Map each column that an xlsx sheet shows as percentages to the row in which they start.

    Calamine gives no number formats. openpyxl is much slower, so it reads only the first rows.
    """
    if not zipfile.is_zipfile(content):
        return {}
    archive, styles = zipfile.ZipFile(content), "xl/styles.xml"
    if styles not in archive.namelist() or not _PERCENT_STYLE.search(archive.read(styles)):
        return {}
    import openpyxl  # slow to import

    shown: dict[int, dict[int, bool]] = {}
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about the parts that it would not save
            closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as workbook,
        ):
            workbook[sheet].reset_dimensions()  # some programs write them wrongly
            for row in workbook[sheet].iter_rows(max_row=SAMPLE_ROWS):
                for cell in row:
                    if isinstance(cell.value, int | float):
                        is_percent = "%" in _LITERAL_IN_FORMAT.sub("", cell.number_format)
                        shown.setdefault(cell.column, {})[cell.row] = is_percent
    except Exception as error:  # it meets an odd file with errors of many kinds
        raise InputError(
            f"{source} has number formats that cannot be read ({printable(error)}).\n"
            "Save it again as xlsx, or save the sheet as CSV."
        ) from None
    return {
        column: min(filter(rows.__getitem__, rows))
        for column, rows in shown.items()
        if sum(rows.values()) >= len(rows) / 2
    }


def _rows(sheet: CalamineSheet, percent_columns: dict[int, int], file: DataFile) -> list[Row]:
    """Return the rows that are not empty, as text."""
    top, left = sheet.start or (0, 0)
    rows, skipped, mark = [], set(file.options.skip_rows), file.options.decimal or "."
    for number, row in enumerate(sheet.to_python(), top + 1):
        cells = [_spelling(cell, mark) for cell in row]
        for column, first_row in percent_columns.items():
            cell = row[at := column - 1 - left]
            if number >= first_row and isinstance(cell, int | float):
                cells[at] = _spelling(float(f"{100 * cell:.15g}"), mark) + "%"
        if any(cells) and number not in skipped:
            rows.append((number, cells))
    return rows


def _spelling(cell: object, mark: str) -> str:
    """Return a cell as text. 1.234 becomes "1.2340", so that it cannot be taken for thousands."""
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    text = cell_text(cell)
    if not isinstance(cell, float):
        return text
    if text[-4:-3] == "." and "e" not in text:
        text += "0"
    return text.replace(".", mark)
