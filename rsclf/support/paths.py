"""Paths: those that a user types, the shipped files' folder, and names that any disk accepts."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

# What Linux, macOS or Windows refuses in a file's name.
_UNSAFE = re.compile(
    r'[<>:"/\\|?*]|^[. ]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)',
    re.IGNORECASE,
)
_MOST_BYTES = 120


def user_path(typed: str | os.PathLike[str], base: Path | None = None) -> Path:
    """Return the path that a user means. It may start with ~, and is relative to ``base``."""
    # Path.expanduser would raise an error for a file whose name merely starts with ~.
    return (base or Path()) / os.path.expanduser(typed)  # noqa: PTH111


def shipped_folder() -> Path:
    """Return the folder of ``datasets.yaml`` and ``configs/``, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_shipped"
    return in_wheel if in_wheel.is_dir() else package.parent


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """Return a folder name for each name.

    That is the name itself, unless it is unsafe, or a disk that ignores case would confuse it with
    another.
    """
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        is_safe = name.isprintable() and 0 < len(name.encode()) <= _MOST_BYTES
        folded = unicodedata.normalize("NFC", name).casefold()
        if is_safe and not _UNSAFE.search(name) and folded not in taken:
            folders[name] = name
        else:
            stem = re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "data"
            folders[name] = f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        taken.add(folded)
    return folders


def file_digest(path: Path) -> str:
    """Return a short hash of a text file, whatever its line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:12]
