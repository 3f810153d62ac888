"""A run as a notebook shows it: the heart of its report, and its leaderboard as a data frame."""

from html import escape

import pandas as pd

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.errors import RsclfError
from rsclf.metrics import METRICS
from rsclf.report import canvas
from rsclf.report.document import Block, Bullets, Document, Figure, Section
from rsclf.report.formats import html
from rsclf.report.outline import headline
from rsclf.report.sections import conclusion, curves, leaderboard, problems, recommendation, results
from rsclf.runs.run import Run


def leaderboard_frame(run: Run) -> pd.DataFrame:
    """Return a row for each result, as ``Run.leaderboard`` describes."""
    findings = Findings(run, leaderboard=True)
    main = findings.scores.metric
    measured = set(run.metrics["metric"])
    names = [main, *(name for name in METRICS if name in measured and name != main)]
    rows = []
    for dataset, leaders in findings.leaders.items():
        advice = advise(findings, dataset)
        recommended = advice.method if advice and advice.is_recommended else None
        means = {name: findings.means(dataset, name) for name in names}
        methods = (method for name, method in run.results if name == dataset)
        for method in dict.fromkeys([*leaders.order, *methods]):
            row = {
                "dataset": dataset,
                "method": method,
                "recommended": method == recommended,
                "tied": method in (*leaders.order[:1], *leaders.tied),
                **{name: means[name].get(method) for name in names},
                "seconds": findings.scores.seconds([dataset], method),
                "fit_seconds": run.results[dataset, method].fit_seconds,
                "predict_seconds": run.results[dataset, method].predict_seconds,
                "status": run.results[dataset, method].status,
            }
            rows.append(row)
    return pd.DataFrame(rows).astype(
        dict.fromkeys([*names, "seconds", "fit_seconds", "predict_seconds"], float)
    )


def as_html(run: Run) -> str:
    """Return the run as a notebook shows it, or the reason that it cannot be shown."""
    try:
        return _overview(Findings(run, leaderboard=True))
    except RsclfError as error:
        return f"<pre>{escape(str(error))}</pre>"


def _overview(findings: Findings) -> str:
    """Return the leaderboard, the conclusion and the plots, to be styled by the notebook."""
    run = findings.run
    blocks: list[Block]
    if len(run.datasets) > leaderboard.MOST_DATASETS:
        blocks = [results.main_table(findings), Bullets(conclusion.sentences(findings, ()))]
    else:
        blocks = leaderboard.blocks(findings)
        caveats = problems.about_the_test(run, with_objections=False)
        if caveats := caveats + problems.about_the_results(run) + problems.about_the_data(run):
            blocks.append(Bullets(caveats))
        blocks += recommendation.blocks(findings)
        blocks += [block for block in curves.blocks(findings) if isinstance(block, Figure)]
    return blocks_as_html(str(run.path), headline(findings), blocks)


def blocks_as_html(title: str, subtitle: str, blocks: list[Block]) -> str:
    """Return some of a report's blocks, with their figures drawn."""
    document = Document(title, subtitle, [Section("", blocks)])
    pictures = {
        figure.name: canvas.render(figure.draw, ["png"])["png"] for figure in document.figures
    }
    return html.render(document, pictures, template="notebook.html.jinja")
