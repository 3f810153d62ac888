"""Bringing the ``run.json`` of an older format up to date. This happens once, as a run is opened.

The files on disk stay as they are.
"""

from pathlib import Path
from typing import Any

from rsclf.notices import Notice, NoticeKind
from rsclf.runs.records import Manifest, Origin

_FILE_OPTIONS_OF_VERSION_1 = (
    "target",
    "nominal",
    "drop",
    "groups",
    "sep",
    "decimal",
    "encoding",
    "no_header",
    "header",
    "sheet",
)


def upgraded(manifest: Manifest, stored: dict[str, Any]) -> Manifest:
    """Return the manifest with what its format lacks filled in from the ``stored`` JSON."""
    if manifest.format_version < 2:
        manifest = _from_version_1(manifest)
    if manifest.format_version < 3:
        manifest = _from_version_2(manifest, stored)
    return manifest


def _from_version_1(manifest: Manifest) -> Manifest:
    """Version 1 has no scores, and only its config says where each data set came from."""
    datasets = [
        record.model_copy(update={"origin": _origin_in_config(manifest.config, record.name)})
        for record in manifest.datasets
    ]
    cells = [cell.model_copy(update={"predates_scores": True}) for cell in manifest.cells]
    return manifest.model_copy(update={"datasets": datasets, "cells": cells})


def _origin_in_config(config: dict[str, Any], name: str) -> Origin:
    for entry in config.get("datasets", []):
        keys = entry if isinstance(entry, dict) else {"path": entry}
        path = str(keys.get("path") or keys.get("name"))
        if name not in (keys.get("name"), path, Path(path).stem, Path(Path(path).stem).stem):
            continue
        if not Path(path).suffix:
            return Origin(reference=path)
        options = {k: v for k, v in (config | keys).items() if k in _FILE_OPTIONS_OF_VERSION_1}
        return Origin(reference=path, from_run=path, options=options)
    return Origin(reference=name)


def _from_version_2(manifest: Manifest, stored: dict[str, Any]) -> Manifest:
    """Version 2 has notes and warnings as plain text, and a leaderboard only for compare."""
    datasets = []
    for record, keys in zip(manifest.datasets, stored["datasets"], strict=True):
        notices = [
            Notice(kind, str(text))
            for kind, key in [(NoticeKind.NOTE, "notes"), (NoticeKind.WARNING, "warnings")]
            for text in keys.get(key) or []
        ]
        datasets.append(record.model_copy(update={"notices": notices}))
    return manifest.model_copy(
        update={"datasets": datasets, "leaderboard": manifest.command == "compare"}
    )
