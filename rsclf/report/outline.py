"""Which sections a report has, and in what order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rsclf.analysis.findings import Findings
from rsclf.report.document import Block, Bold, Bullets, Document, Figure, Paragraph, Section, Table
from rsclf.report.sections import (
    conclusion,
    curves,
    decision,
    explanation,
    leaderboard,
    problems,
    procedure,
    ranking,
    recommendation,
    results,
    surfaces,
    sweeps,
    tuning,
)
from rsclf.support.text import counted, listed


@dataclass(frozen=True)
class Additions:
    """What a study adds to the report of one run."""

    # Sections by their titles: those that come first, and those that follow the results.
    opening: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    sections: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    # What is shown in place of the general table and figure of each name.
    replacements: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    # Sentences for three of the general sections.
    conclusions: Sequence[str] = ()
    methods: Sequence[str] = ()
    credits: Sequence[str] = ()
    terminal_tables: Sequence[Table] = ()
    terminal_remarks: Sequence[str] = ()

    def replace_in(self, blocks: Iterable[Block]) -> list[Block]:
        """Return the blocks, with the study's own in place of those that it replaces."""
        pending = dict(self.replacements)
        shown: list[Block] = []
        for block in blocks:
            if isinstance(block, Table | Figure) and block.name in self.replacements:
                shown += pending.pop(block.name, [])
            else:
                shown.append(block)
        return shown


Study = Callable[[Findings], Additions]


def no_study(findings: Findings) -> Additions:
    """Add nothing to the report."""
    return Additions()


def compose(findings: Findings, study: Study = no_study, bold: Bold | None = None) -> Document:
    """Return a run's whole report. A section with nothing to show is left out."""
    run, added = findings.run, study(findings)
    main, sweep_blocks = results.blocks(findings, bold), sweeps.blocks(findings)
    of_the_test = problems.about_the_test(run, with_objections=not findings.has_leaderboard)
    opening: dict[str, Sequence[Block]] = {"How it was tested": list(map(Paragraph, of_the_test))}
    if findings.has_leaderboard:
        opening["Recommendation"] = recommendation.blocks(findings)
        opening["Leaderboard"] = leaderboard.blocks(findings, bold) + problems.blocks(run)
    # After a recommendation, a "conclusion" that names the top score would read as other advice.
    summing_up = "What the tests show" if findings.has_leaderboard else "Conclusion"
    general: dict[str, Sequence[Block]] = {
        summing_up: [Bullets(conclusion.sentences(findings, added.conclusions))],
        "Decisions and thresholds": decision.blocks(findings),
        "What the model relies on": explanation.blocks(run),
        "Curves and errors": curves.blocks(findings) if findings.has_leaderboard else [],
        "Results": sweep_blocks + main if findings.is_only_sweeps else main + sweep_blocks,
        "Problems and notes": [] if findings.has_leaderboard else problems.blocks(run),
        "Across data sets" if len(run.datasets) > 1 else "Score and time": ranking.blocks(findings),
        "Tuning": tuning.blocks(findings),
        "Decision surfaces": surfaces.blocks(run),
    }
    sections = {
        **opening,
        **added.opening,
        **{title: added.replace_in(blocks) for title, blocks in general.items()},
        **added.sections,
        "Methods": procedure.blocks(findings, added.methods),
        "Credits": procedure.credit_blocks(run, added.credits),
    }
    return Document(
        f"rsclf report: {run.manifest.name}",
        headline(findings),
        [Section(title, blocks) for title, blocks in sections.items() if blocks],
    )


def headline(findings: Findings) -> str:
    """Return one sentence on what the run compared, and how it split the data."""
    run = findings.run
    protocols = dict.fromkeys(map(procedure.protocol, run.datasets.values()))
    return (
        f"{counted(len(run.methods), 'method')} on "
        f"{counted(len(run.datasets), 'data set')}: {listed(protocols, 4, 'or')}."
    )
