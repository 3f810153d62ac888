"""Which sections a report has, and in what order. It follows from the run's content alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rsclf.analysis.findings import Findings
from rsclf.report.document import Block, Bullets, Document, Figure, Section, Table
from rsclf.report.sections import (
    conclusion,
    curves,
    leaderboard,
    procedure,
    ranking,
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
    return Additions()


def compose(findings: Findings, study: Study = no_study) -> Document:
    run, added = findings.run, study(findings)
    main, sweep_blocks = results.blocks(findings), sweeps.blocks(findings)
    general: dict[str, Sequence[Block]] = {
        "Conclusion": [Bullets(conclusion.sentences(findings, added.conclusions))],
        "Curves and errors": curves.blocks(findings) if findings.has_leaderboard else [],
        "Results": sweep_blocks + main if findings.is_only_sweeps else main + sweep_blocks,
        "Across data sets" if len(run.datasets) > 1 else "Ranks and time": ranking.blocks(findings),
        "Problems and notes": results.problem_blocks(run),
        "Tuning": tuning.blocks(findings),
        "Decision surfaces": surfaces.blocks(run),
    }
    sections = {
        "Leaderboard": leaderboard.blocks(findings) if findings.has_leaderboard else [],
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
    run = findings.run
    protocols = dict.fromkeys(map(procedure.protocol, run.datasets.values()))
    return (
        f"{counted(len(run.methods), 'method')} on "
        f"{counted(len(run.datasets), 'data set')}: {listed(protocols, 4, 'or')}."
    )
