"""Opening a data file, compressed or not, as bytes or as lines of text."""

import atexit
import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from xopen import xopen

from rsclf.data import limits
from rsclf.data.options import FileOptions
from rsclf.errors import InputError
from rsclf.support.text import detect_encoding, listed, printable, quoted

BLOCK = 2**22
ZIP_MAGIC = b"PK\x03\x04"
TABLE_SUFFIX = (
    r"\.(csv|tsv|tab|data?|arff|libsvm|svm|svmlight|parquet|pq|feather|arrow|jsonl?|ndjson"
    r"|xls[xmb]?|ods|dta|sas7bdat|xpt|z?sav|sqlite3?)"
)
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def on_disk(path: Path) -> Path:
    """Return a path that can be read more than once.

    A pipe is copied to a temporary file, which is removed when the process ends.
    """
    # On macOS, /dev/stdin does not start again when it is reopened, even if it is a file.
    if not (path.is_fifo() or path == Path("/dev/stdin") or path.parent == Path("/dev/fd")):
        return path
    with path.open("rb") as pipe, tempfile.NamedTemporaryFile(prefix="rsclf", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        while chunk := pipe.read(BLOCK):
            limits.check_bytes(printable(path), copy.tell() + len(chunk))
            copy.write(chunk)
    return Path(copy.name)


@dataclass
class DataFile:
    """A file, and how it is to be read.

    ``source`` names it in messages. With ``verbatim``, numbers are kept as text, as they are spelt.
    ``known`` holds a fitted model's column names if the file has new rows for that model. The
    header is then found by those names, and an empty row counts as a row.
    """

    path: Path
    source: str
    options: FileOptions
    verbatim: bool = False
    known: frozenset[str] = frozenset()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield a stream of the bytes, after any decompression."""
        with self.path.open("rb") as named, ExitStack() as stack:
            # Reopened without its name, because xopen would trust the suffix over the content.
            file: IO[bytes] = stack.enter_context(open(named.fileno(), "rb", closefd=False))
            if self._member:
                file = stack.enter_context(zipfile.ZipFile(file).open(self._member))
            yield stack.enter_context(xopen(file, "rb", threads=0))

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Yield a stream of the text."""
        with self.open() as file, io.TextIOWrapper(file, self.encoding) as text:
            yield text

    @cached_property
    def _member(self) -> str | None:
        """The name of the table in a zip archive. None for other files, and for workbooks."""
        with self.path.open("rb") as file:
            if file.read(4) != ZIP_MAGIC or not zipfile.is_zipfile(file):
                return None
            names = zipfile.ZipFile(file).namelist()
        if _WORKBOOK_PARTS.intersection(names):
            return None
        files = [name for name in names if not re.search(r"(^|/)\.[^/]+$|/$", name)]
        tables = [name for name in files if re.search(f"(?i){TABLE_SUFFIX}$", name)] or files
        tables = [name for name in tables if not name.endswith(".json")] or tables  # its metadata
        if len(tables) != 1:
            raise InputError(
                f"{self.source} is a zip archive of {listed(map(quoted, tables)) or 'no file'}, "
                "not of one table.\nUnpack it, and name the file that you want."
            )
        return tables[0]

    def start(self, size: int) -> bytes:
        """Return the first bytes after any decompression, or all of them if ``size`` is -1."""
        with self.open() as file:
            return file.read(size)

    def check_size(self, limit: int | None = None) -> None:
        """Refuse a file that is too large or damaged, by unpacking it without keeping anything."""
        packed, unpacked = self.path.stat().st_size, 0
        limits.check_bytes(self.source, packed, limit)
        try:
            with self.open() as file:
                while chunk := file.read(BLOCK):
                    unpacked += len(chunk)
                    limits.check_bytes(self.source, unpacked, limit)
                    limits.check_expansion(self.source, packed, unpacked)
        except InputError:
            raise
        except Exception as error:  # each decompressor has its own
            raise OSError(getattr(error, "strerror", None) or printable(error)) from None

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user named, or else the one that the bytes show."""
        found = (detect_encoding(chunk) for chunk in self.chunks())
        return self.options.encoding or next((each for each in found if each != "utf-8"), "utf-8")

    def chunks(self) -> Iterator[bytes]:
        """Yield the bytes, some megabytes at a time."""
        with self.open() as file:
            while chunk := file.read(BLOCK):
                # End on a whole character, which in UTF-16 an even size does.
                yield chunk if b"\0" in chunk else chunk + file.readline(BLOCK)

    def blocks(self) -> Iterator[list[str]]:
        """Yield the lines, some megabytes at a time. Each ends in a newline.

        A line that --skip-rows names comes back blank, so that the others keep their numbers.
        """
        first_line = 1
        with self.text() as text:
            while block := text.read(BLOCK):
                rest = text.readline(limits.MAX_LINE_CHARACTERS)
                if len(rest) == limits.MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{self.source} has a line over the limit of {len(rest):,} characters."
                    )
                # A byte-order mark may survive decoding, and DOS ends a file with Ctrl-Z.
                block = (block + rest).removeprefix("\ufeff").removesuffix("\x1a")
                lines = [line + "\n" for line in block.removesuffix("\n").split("\n")]
                for number in self.options.skip_rows:
                    if first_line <= number < first_line + len(lines):
                        lines[number - first_line] = "\n"
                first_line += len(lines)
                yield lines

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, and without the space around it."""
        return enumerate((line.strip() for block in self.blocks() for line in block), 1)
