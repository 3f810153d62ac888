"""Writing files so that each is either whole or absent, even if the disk fills up."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".rsclf-partial"


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of ``path`` once it is complete."""
    with _temporary_beside(path) as partial:
        with _written_to_disk(partial, path) as file:
            yield file
        partial.replace(path)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes, so that the file is either whole or as it was before."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def copy_together(sources: Mapping[Path, Path]) -> None:
    """Copy a source to each path. None is replaced until all the copies are safely on the disk."""
    with ExitStack() as stack:
        partials = {path: stack.enter_context(_temporary_beside(path)) for path in sources}
        for path, partial in partials.items():
            with sources[path].open("rb") as source, _written_to_disk(partial, path) as file:
                shutil.copyfileobj(source, file)
        for path, partial in partials.items():
            partial.replace(path)


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _written_to_disk(partial: Path, path: Path) -> Iterator[BinaryIO]:
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if error.errno is None:
            raise
        # A failed write names no file, and a failed open names the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from error
