"""Which sections a report has, and in what order. It follows from the run's content alone."""

from rsclf.analysis.findings import Findings
from rsclf.report import words
from rsclf.report.document import Block, Bullets, Document, Section
from rsclf.report.sections import (
    conclusion,
    methods,
    paper,
    ranking,
    results,
    surfaces,
    sweeps,
    tuning,
)


def compose(findings: Findings) -> Document:
    run = findings.run
    main, sweep_blocks = results.blocks(findings), sweeps.blocks(findings)
    sections: dict[str, list[Block]] = {
        "Conclusion": [Bullets(conclusion.sentences(findings))],
        "Results": sweep_blocks + main if findings.is_only_sweeps else main + sweep_blocks,
        "Across data sets" if len(run.datasets) > 1 else "Ranks and time": ranking.blocks(findings),
        "Problems and notes": results.problem_blocks(run),
        "Tuning": tuning.blocks(findings),
        "Decision surfaces": surfaces.blocks(run),
        "Beside the paper": paper.blocks(findings.reproduction),
        "Methods": methods.blocks(findings),
        "Credits": methods.credit_blocks(findings),
    }
    return Document(
        f"rsclf report: {run.manifest.name}",
        headline(findings),
        [Section(title, blocks) for title, blocks in sections.items() if blocks],
    )


def headline(findings: Findings) -> str:
    run = findings.run
    protocols = dict.fromkeys(words.protocol(record) for record in run.datasets.values())
    return (
        f"{words.count(len(run.methods), 'method')} on "
        f"{words.count(len(run.datasets), 'data set')}: {words.listing(protocols, 3, 'or')}."
    )
