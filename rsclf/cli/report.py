"""``rsclf report``"""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from rsclf.cli.options import format_option, rule_options
from rsclf.support.text import listed

if TYPE_CHECKING:
    from rsclf.decisions import RuleRequest


@click.command(short_help="Write a run's report again, with other options.")
@click.argument("run", type=click.Path(path_type=Path))
@format_option
@click.option("--control", metavar="METHOD", help="Test the others against this method.")
@click.option(
    "--metric", metavar="NAME", help="Rank and test by this metric, such as roc-auc or f1."
)
@click.option("--leaderboard", is_flag=True, help="Add a leaderboard and curves for each data set.")
@click.option(
    "--digits",
    type=click.IntRange(1, 6),
    metavar="N",
    help="Decimals of the scores in tables, from 1 to 6.  [default: 4]",
)
@click.option(
    "--bold",
    type=click.Choice(["best", "tied"]),
    help="Bold only the best score, or also those statistically tied with it.  "
    "[default: tied, unless most are]",
)
@rule_options
def report(
    run: Path,
    formats: tuple[str, ...],
    control: str | None,
    metric: str | None,
    leaderboard: bool,
    digits: int | None,
    bold: Literal["best", "tied"] | None,
    rule: "RuleRequest",
) -> None:
    """Rebuild the tables, figures and reports of a stored run.

    RUN is a folder that `rsclf bench` or `rsclf compare` wrote. Nothing is fitted again, and the
    stored results stay as they are. The control and the metric default to the run's own.

    One of --costs, --threshold, --precision and --recall sets the rule that turns probabilities
    into classes. The report then says what that rule achieves, and --costs also ranks by cost.
    """
    from rsclf.analysis.findings import Findings
    from rsclf.report.build import write_report
    from rsclf.report.terminal import terminal_summary
    from rsclf.runs.folder import claim, private_folder
    from rsclf.runs.run import Run, read_manifest
    from rsclf.studies import all_studies
    from rsclf.support.formats import formats_named

    chosen = formats_named(formats)
    if not private_folder(run).is_dir():
        read_manifest(run)  # Claiming would turn a mistyped path into a new folder.
    with claim(run):
        findings = Findings(
            Run(run), control=control, metric=metric, leaderboard=leaderboard, asked=rule
        )
        written = write_report(findings, all_studies, formats=chosen, digits=digits, bold=bold)
        if rule.option or metric:
            click.echo(f"{terminal_summary(findings, all_studies)}\n")
            needed = listed(filter(None, [metric and "the method with -m", rule.option]))
            click.echo(f"The run is unchanged, so give {needed} to fit or predict too.\n")
    for path in dict.fromkeys(p if p.parent == run else p.parent for p in written):
        click.echo(path)
