"""Sizes past which input is refused at once, instead of exhausting the machine."""

from rsclf.errors import InputError

MAX_BYTES = 8 * 2**30
MAX_WORKBOOK_BYTES = 2**30
MAX_EXPANSION = 100
FREELY_UNPACKED_BYTES = 2**30
MAX_LINE_CHARACTERS = 2**24
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CLASSES = 1_000


def check_bytes(source: str, size: int, limit: int | None = None) -> None:
    """Refuse a file of more than ``limit`` bytes, which defaults to MAX_BYTES."""
    limit = limit or MAX_BYTES
    if size > limit:
        raise InputError(
            f"{source} holds more than {limit / 2**30:g} GB once unpacked, the limit for such a "
            "file.\nUse a sample of its rows."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.\n"
            "Select some features first."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has more than {MAX_CELLS:,} cells, the limit.\nUse a sample of its rows."
        )


def check_expansion(source: str, packed: int, unpacked: int) -> None:
    """Refuse a small file that unpacks to a huge one, long before it reaches MAX_BYTES."""
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{source} unpacks to more than {FREELY_UNPACKED_BYTES / 2**30:g} GB and more than "
            f"{MAX_EXPANSION} times its size, the limit.\nIf it really is a table, unpack it first."
        )
