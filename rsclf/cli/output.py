"""Where the commands' output goes: --out, standard output, and the report's files."""

import ctypes
import io
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import BinaryIO

from rsclf.support.atomic import output_file

log = logging.getLogger(__name__)


def report_to_open(run: Path) -> Path:
    """Return the most readable form of the report that a run folder has, or else the folder."""
    forms = (run / name for name in ("report.html", "report.md", "report.tex", "tables"))
    return next(filter(Path.exists, forms), run)


def is_device(out: Path) -> bool:
    """Return whether a path names a pipe, a device or an open stream, such as /dev/stdout."""
    place = out.absolute()
    is_stream = place.parent in (Path("/dev"), Path("/dev/fd"))
    return is_stream or (out.exists() and not out.is_file())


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
    elif is_device(out):
        with out.open("wb") as stream:  # a pipe or a device is written to, not replaced
            yield stream
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        # The system deletes a temporary file even if the command is killed.
        with tempfile.TemporaryFile(dir=out.resolve().parent) as answers:
            yield answers
            answers.seek(0)
            with output_file(out) as stream:
                shutil.copyfileobj(answers, stream)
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
