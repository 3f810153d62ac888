"""Writing files so that each is either whole or absent, and none takes the place of a stranger."""

import glob
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rsclf.errors import InputError
from rsclf.support.text import printable

PARTIAL_SUFFIX = ".rsclf-partial"


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of ``path`` once it is complete."""
    with _temporary_beside(path) as partial:
        with _written_to_disk(partial, path) as file:
            yield file
        partial.replace(path)


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """Yield an ``atomic_file`` for a path that the user named, which may be a link.

    It removes what a killed command left of the same file.
    """
    path = path.resolve() if path.is_symlink() else path
    for leftover in path.parent.glob(f"{glob.escape(_partial_start(path))}*{PARTIAL_SUFFIX}"):
        with suppress(OSError):  # it may be another user's
            leftover.unlink()
    with atomic_file(path) as file:
        yield file


def refuse_to_replace(
    path: Path, option: str, kind: str, is_of_kind: Callable[[Path], bool]
) -> None:
    """Raise InputError if a file is in the way, unless it is empty or of the kind to be written.

    ``kind`` completes "which is not ...", as "a saved model" does.
    """
    if not path.is_file():
        return
    if path.stat().st_size and not is_of_kind(path):
        cause = f"is not {kind}"
    elif not os.access(path, os.W_OK):
        cause = "is read-only"
    else:
        return
    raise InputError(
        f"{option} would replace {printable(path)}, which {cause}.\n"
        "Choose another name, or delete the file first."
    )


def start_of(path: Path, n_bytes: int) -> bytes:
    """Return a file's first bytes, which tell its kind."""
    with path.open("rb") as file:
        return file.read(n_bytes)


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


def _partial_start(path: Path) -> str:
    return f".{path.name[:40]}."


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_partial_start(path)}{uuid.uuid4().hex[:16]}{PARTIAL_SUFFIX}")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _written_to_disk(partial: Path, path: Path) -> Iterator[BinaryIO]:
    try:
        with partial.open("wb") as file:
            _keep_permissions(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if error.errno is None:
            raise
        # A failed write names no file, and a failed open names the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from error


def _keep_permissions(old: Path, new: Path) -> None:
    # There may be no old file, and some disks have no permissions. On Windows the folder decides.
    if os.name == "posix":
        with suppress(OSError):
            shutil.copymode(old, new)
            shutil.chown(new, group=old.stat().st_gid)
            shutil.chown(new, user=old.stat().st_uid)
