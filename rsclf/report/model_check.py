"""The verdict on a deployed model, as Markdown for a job summary and as JUnit XML."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

from rsclf.report import entries
from rsclf.report.document import Bullets, Column, Document, Entry, Paragraph, Section, Table
from rsclf.report.formats import markdown
from rsclf.report.gate import junit_xml
from rsclf.support.text import capital

if TYPE_CHECKING:
    from rsclf.model.profile import Shift
    from rsclf.model.verdict import Verdict

_MOST_SHIFTS = 5


def verdict_markdown(
    verdict: "Verdict", shifts: "Sequence[Shift] | None", remarks: Sequence[str]
) -> str:
    """Return the verdict, its comparisons, and the ``shifts``, which are None if unknown."""
    columns = [Column(title, is_text=True) for title in ("Compared with", "Metric", "Outcome")]
    columns += map(Column, ["Model", "Other", "Margin"])
    rows = [
        [
            Entry(capital(one.rival.replace("its card promised", "the card's promise"))),
            Entry(one.metric.title),
            Entry(one.outcome, bold=one.has_failed),
            *(entries.number(None if isnan(x) else x, 4) for x in one.figures),
        ]
        for one in verdict.comparisons
    ]
    caption = (
        "An outcome in bold fails the check. A gap smaller than the margin could be chance, and "
        "more rows narrow it."
    )
    table = Table("check", "The model's scores", columns, rows, caption=caption)
    if shifts is None:
        lines = ["This model does not record its training columns. Fit it again to see shifts."]
    else:
        lines = list(map(str, shifts[:_MOST_SHIFTS])) or ["No column has clearly shifted."]
    sections = [
        Section("Results", [table, *map(Paragraph, remarks)]),
        Section("What has shifted most since training", [Bullets(lines)]),
    ]
    return markdown.render(Document(f"rsclf check: {verdict.outcome}", str(verdict), sections))


def verdict_junit(verdict: "Verdict", model: str) -> bytes:
    """Return XML with a test for each comparison."""
    return junit_xml(
        [
            (
                model,
                f"against {one.rival.name.lower().replace('_', ' ')} ({one.metric.name})",
                f"{capital(one.outcome)}: the model is {one.finding}.",
                one.has_failed,
            )
            for one in verdict.comparisons
        ]
    )
