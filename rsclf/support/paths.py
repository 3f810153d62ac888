"""Paths: those that a user types, the shipped files' folder, and names that any disk accepts."""

import os
from pathlib import Path


def user_path(typed: str | os.PathLike[str], base: Path | None = None) -> Path:
    """Return the path that a user means. It may start with ~, and is relative to ``base``."""
    # Path.expanduser would raise an error for a file whose name merely starts with ~.
    return (base or Path()) / os.path.expanduser(typed)  # noqa: PTH111


def shipped_folder() -> Path:
    """Return the folder of ``datasets.yaml`` and ``configs/``, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_shipped"
    return in_wheel if in_wheel.is_dir() else package.parent
