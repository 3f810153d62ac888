"""Bringing the ``run.json`` of an older format up to date. This happens once, as a run is opened.

No other code asks which format a run has. The files on disk stay as they are.
"""

import re
from pathlib import Path
from typing import Any

from rsclf.notices import NoticeKind

Json = dict[str, Any]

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
_LEFT_OUT = {
    r'Left out "(.*)", which looks like an id': "id",
    r'Left out column "(.*)", which holds dates': "left-out",
}


_FORMER_KINDS = {
    **dict.fromkeys(["unused-text", "unused-dates"], NoticeKind.READING),
    **dict.fromkeys(
        ["leak", "duplicate-rows", "time-order", "out-of-time-order"], NoticeKind.WARNING
    ),
}


def upgraded(manifest: Json) -> Json:
    """Return a stored manifest, changed in place to what today's format would hold."""
    steps = (_from_version_1, _from_version_2, _from_version_3)
    for step in steps[max(manifest["format_version"] - 1, 0) :]:
        step(manifest)
    return manifest


def _from_version_1(manifest: Json) -> None:
    """Version 1 has no scores, and only its config says where each data set came from."""
    for dataset in manifest["datasets"]:
        dataset["origin"] = _origin_in_config(manifest["config"], dataset["name"])
    for result in manifest["cells"]:
        result["predates_scores"] = True


def _origin_in_config(config: Json, name: str) -> Json:
    for entry in config.get("datasets", []):
        keys = entry if isinstance(entry, dict) else {"path": entry}
        path = str(keys.get("path") or keys.get("name"))
        if name not in (keys.get("name"), path, Path(path).stem, Path(Path(path).stem).stem):
            continue
        if not Path(path).suffix:
            return {"reference": path}
        options = {k: v for k, v in (config | keys).items() if k in _FILE_OPTIONS_OF_VERSION_1}
        return {"reference": path, "from_run": path, "options": options}
    return {"reference": name}


def _from_version_2(manifest: Json) -> None:
    """Version 2 has notices as plain text, no hashes of source, and a leaderboard for compare."""
    for dataset in manifest["datasets"]:
        dataset["notices"] = [
            {"kind": kind, "text": str(text)}
            for kind, key in [(NoticeKind.NOTE, "notes"), (NoticeKind.WARNING, "warnings")]
            for text in dataset.get(key) or []
        ]
    for method in manifest["methods"]:
        method["sources"] = None
    manifest["leaderboard"] = manifest.get("command") == "compare"


def _from_version_3(manifest: Json) -> None:
    """Version 3 has no schemas, other kinds of notice, and samples that top up a rare class."""
    for dataset in manifest["datasets"]:
        dataset["columns"] = {"roles": _roles_of_columns_left_out(dataset)}
        if dataset.get("sample"):
            dataset["sample"]["rows_of_a_rare_class"] = 100
        for notice in dataset.get("notices", []):
            notice["kind"] = _FORMER_KINDS.get(notice["kind"], notice["kind"])
    for result in manifest["cells"]:
        if result.get("predates_scores"):
            result["why_no_scores"] = "the run is in format version 1, which holds no scores"


def _roles_of_columns_left_out(dataset: Json) -> dict[str, str]:
    """Return the ids and the dates that a data set's origin and notices say were left out."""
    roles = dict.fromkeys((dataset.get("origin") or {}).get("ids", ()), "id")
    for notice in dataset.get("notices", ()):
        for pattern, role in _LEFT_OUT.items():
            if found := re.match(pattern, notice["text"]):
                roles[notice.get("subject") or found[1]] = role
    return roles
