"""``rsclf check``"""

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rsclf.runs.run import Run

CHECK_FAILED = 1


def _parse_tolerance(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
    if text is None:
        return None
    try:
        if 0 <= float(text) < float("inf"):
            # From the decimal digits, so that a fall of exactly the tolerance passes.
            return Fraction(repr(float(text)))
    except ValueError:
        pass
    raise _bad_tolerance(text)


def _bad_tolerance(text: str) -> click.BadParameter:
    return click.BadParameter(
        f"{text!r} is not a number from 0 up to 1. For half a percentage point, give 0.005. It may "
        "be larger if cost is the only metric checked.",
        param_hint="'--tolerance'",
    )


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--baseline",
    required=True,
    metavar="RUN",
    type=click.Path(path_type=Path),
    help="The run to compare with. It needs only run.json, folds.csv and summary.csv.",
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="The metric that decides. Repeat it for several. Both runs need metrics.csv.  [default: "
    "the run's, and roc-auc where both runs have it]",
)
@click.option(
    "--tolerance",
    metavar="T",
    callback=_parse_tolerance,
    help="How much worse a score may get: 0.005 is half a percentage point. For cost, it is an "
    "amount for each row.  [default: about three predictions]",
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here."
)
@click.option("--accept", is_flag=True, help="Make RUN the new baseline, and exit with status 0.")
def check(
    run: Path,
    baseline: Path,
    metrics: tuple[str, ...],
    tolerance: Fraction | None,
    junit: Path | None,
    accept: bool,
) -> None:
    """Fail if a run is worse than a baseline.

    A result is one method's score on one data set. The check exits with status 1 if a result got
    worse by more than the tolerance, now predicts only one class, failed, was skipped or is
    missing. It also fails if the two runs cannot be compared.

    Better results and new ones pass, and so does a fall in a randomised method that its seeds
    could explain. The output is Markdown.

    \b
    Example:
      rsclf check results/current --baseline baseline
    """
    from rsclf.analysis.gate import check_run, has_metrics
    from rsclf.report.gate import check_junit, check_markdown
    from rsclf.runs.folder import MANIFEST
    from rsclf.runs.run import Run
    from rsclf.support.atomic import write_atomically

    new = Run(run)
    if tolerance and tolerance >= 1 and set(metrics or [new.manifest.metric]) != {"cost"}:
        raise _bad_tolerance(f"{float(tolerance):g}")
    if accept and not (baseline / MANIFEST).exists():
        _accept(new, baseline)
        return
    old = Run(baseline)
    # Accepting is how an older baseline gets its metrics.csv.
    result = check_run(new, old, tolerance, () if accept and not has_metrics(old) else metrics)
    if run.samefile(baseline):
        click.echo("Warning: the run and the baseline are the same folder.", err=True)
    click.echo(check_markdown(result), nl=False)
    if junit is not None:
        write_atomically(junit, check_junit(result))
    if accept:
        _accept(new, baseline)
    elif not result.passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _accept(run: "Run", baseline: Path) -> None:
    from rsclf.analysis.findings import Findings
    from rsclf.runs.folder import write_baseline
    from rsclf.support.text import listed, printable

    Findings(run)  # Refuses a run whose files disagree.
    failed = [f"{c.method} on {c.dataset}" for c in run.results.values() if c.status == "failed"]
    if failed:
        raise click.ClickException(
            f"{run.path} is not accepted. These results failed: {printable(listed(failed))}."
            "\nFix them or leave them out, and run it again."
        )
    write_baseline(run.path, baseline)
    click.echo(f"Accepted: {baseline} now holds the results of {run.path}.", err=True)
