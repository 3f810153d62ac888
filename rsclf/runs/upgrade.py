"""Bringing the ``run.json`` of an older format up to date. This happens once, as a run is opened.

The files on disk stay as they are.
"""

from typing import Any

from rsclf.notices import Notice, NoticeKind
from rsclf.runs.records import Manifest


def upgraded(manifest: Manifest, stored: dict[str, Any]) -> Manifest:
    """Return the manifest with what its format lacks filled in from the ``stored`` JSON."""
    if manifest.format_version < 3:
        manifest = _from_version_2(manifest, stored)
    return manifest


def _from_version_2(manifest: Manifest, stored: dict[str, Any]) -> Manifest:
    """Version 2 has notes and warnings as plain text, with no kinds."""
    datasets = []
    for record, keys in zip(manifest.datasets, stored["datasets"], strict=True):
        notices = [
            Notice(kind, str(text))
            for kind, key in [(NoticeKind.NOTE, "notes"), (NoticeKind.WARNING, "warnings")]
            for text in keys.get(key) or []
        ]
        datasets.append(record.model_copy(update={"notices": notices}))
    return manifest.model_copy(update={"datasets": datasets})
