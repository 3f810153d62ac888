"""Where ``datasets.yaml`` and ``configs/`` are."""

from pathlib import Path


def shipped_folder() -> Path:
    """Return the wheel's copy, or the checkout in an editable install."""
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_shipped"
    return in_wheel if in_wheel.is_dir() else package.parent
