"""A run folder as a whole: which files it has, who may write to it, and its copy as a baseline."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rsclf.errors import InputError
from rsclf.runs import arrays, tables
from rsclf.support.atomic import PARTIAL_SUFFIX, copy_together

MANIFEST = "run.json"
EXPLANATIONS = "explanations.json"
STORED_FILES = (
    *(table.file_name for table in tables.ALL),
    *(arrays.PREDICTIONS, arrays.SCORES, arrays.SCORE_GRIDS, MANIFEST),
)
_BASELINE = (
    *(one.file_name for one in (tables.FOLDS, tables.SUMMARY, tables.METRICS, tables.FOLD_METRICS)),
    MANIFEST,
)
# macOS and Windows put these in a folder that has merely been looked at.
_LEFT_BY_THE_DESKTOP = {".DS_Store", "Thumbs.db", "desktop.ini"}

log = logging.getLogger(__name__)


def private_folder(folder: Path) -> Path:
    """Return the folder of the lock and the saved results. It also marks a folder as rsclf's."""
    return folder / ".rsclf"


def unfinished_marker(folder: Path) -> Path:
    """Return a file that exists only while the stored files may come from two different runs."""
    return private_folder(folder) / "saving"


def path_from(folder: Path, path: str | Path) -> str:
    """Return a path as seen from a run folder, so that the two can move together."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(path).resolve())


def check_usable(folder: Path) -> None:
    """Raise an error unless the folder is new, empty, or a run folder that may be overwritten."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.\nChoose another place with --out.")
    # Listed first: another run may be making the folder its own at this moment.
    names = {path.name for path in folder.iterdir()}
    if names - _LEFT_BY_THE_DESKTOP and not _is_ours(folder):
        raise InputError(
            f"{folder} holds files that rsclf did not write, so it is left alone.\n"
            "Choose a new or empty folder with --out."
        )


def _is_ours(folder: Path) -> bool:
    if private_folder(folder).is_dir():
        return True
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["tool"] == "rsclf")
    except (OSError, ValueError, KeyError, TypeError):
        return False


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold the folder for writing, after any other run that holds it has finished."""
    check_usable(folder)
    private_folder(folder).mkdir(parents=True, exist_ok=True)
    lock = FileLock(private_folder(folder) / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Another rsclf is writing to %s. Waiting for it to finish.", folder)
        lock.acquire()
    try:
        for depth in ("", "*/", ".rsclf/*/", ".rsclf/parts/*/"):
            for leftover in folder.glob(f"{depth}.*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        yield
    finally:
        lock.release()


def write_baseline(run: Path, baseline: Path) -> None:
    """Copy the files that the gate needs from a run to its baseline.

    Any other stored file that the baseline has is replaced too, so that it holds one run. If the
    disk is full, the old baseline stays whole.
    """
    present = [name for name in STORED_FILES if (baseline / name).exists()]
    if present and MANIFEST not in present:
        raise InputError(
            f"{baseline} holds {present[0]} but no {MANIFEST}, so it is no baseline and is left "
            "alone.\nGive --baseline a new folder."
        )
    names = [name for name in STORED_FILES if name in (*present, *_BASELINE)]
    copy_together({baseline / name: run / name for name in names if (run / name).exists()})
    for name in names:
        if not (run / name).exists():
            (baseline / name).unlink(missing_ok=True)
