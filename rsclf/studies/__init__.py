"""Published studies. Each adds its own sections to the report of a run that repeats it."""

from dataclasses import fields
from typing import Any

from rsclf.analysis.findings import Findings
from rsclf.report.outline import Additions
from rsclf.studies import toh2006, toh2018


def all_studies(findings: Findings) -> Additions:
    """Return what the studies add. Neither adds to a run that has none of its data or methods."""
    first, second = toh2006.study(findings), toh2018.study(findings)
    merged: dict[str, Any] = {}
    for field in fields(Additions):
        a, b = getattr(first, field.name), getattr(second, field.name)
        merged[field.name] = a | b if isinstance(a, dict) else [*a, *b]
    return Additions(**merged)
