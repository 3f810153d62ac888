"""Where the commands' output goes: --out, standard output, and the report's files."""

import ctypes
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import BinaryIO

from rsclf.support.atomic import atomic_file

log = logging.getLogger(__name__)


def report_to_open(run: Path) -> Path:
    """Return the most readable form of the report that a run folder has, or else the folder."""
    forms = (run / name for name in ("report.html", "report.md", "report.tex", "tables"))
    return next(filter(Path.exists, forms), run)


@contextmanager
def csv_stream(out: Path | None) -> Iterator[BinaryIO]:
    """Yield the stream for the CSV. A file appears only once it is complete."""
    if out is None:
        try:
            descriptor = os.dup(sys.stdout.fileno())
        except io.UnsupportedOperation:  # a program that calls us has captured it
            yield sys.stdout.buffer
            return
        # Unlike sys.stdout under PYTHONUNBUFFERED, a buffered file never writes only a part.
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
    elif out.absolute().is_relative_to("/dev") or (out.exists() and not out.is_file()):
        with out.open("wb") as stream:  # a pipe or a device is written to, not replaced
            yield stream
    else:
        with atomic_file(out.resolve() if out.is_symlink() else out) as stream:
            yield stream
        log.info("Wrote %s.", out)


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep whatever a model prints out of the CSV, even if it prints from C, as libsvm does."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(original, 1)
        os.close(original)
