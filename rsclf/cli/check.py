"""``rsclf check``"""

from fractions import Fraction
from pathlib import Path

import click

CHECK_FAILED = 1


def _parse_tolerance(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
    if text is None:
        return None
    try:
        if 0 <= float(text) < 1:
            # From the decimal digits, so that a fall of exactly the tolerance passes.
            return Fraction(repr(float(text)))
    except ValueError:
        pass
    raise click.BadParameter(
        f"{text!r} is not a number from 0 up to 1. For half a percentage point, give 0.005."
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
    "--tolerance",
    metavar="T",
    callback=_parse_tolerance,
    help="How far a score may fall, on the scale of 0 to 1.  [default: a few predictions]",
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here."
)
def check(run: Path, baseline: Path, tolerance: Fraction | None, junit: Path | None) -> None:
    """Fail if a run is worse than a baseline.

    Prints Markdown. Exits 1 if a cell fell by more than the tolerance, failed, was skipped or
    vanished, or if the runs cannot be compared. Gains and new cells pass.
    """
    from rsclf.analysis.gate import check_run
    from rsclf.report.gate import check_junit, check_markdown
    from rsclf.runs.run import StoredRun
    from rsclf.support.atomic import write_atomically

    result = check_run(StoredRun(run), StoredRun(baseline), tolerance)
    if run.samefile(baseline):
        click.echo("Warning: the run and the baseline are the same folder.", err=True)
    click.echo(check_markdown(result), nl=False)
    if junit is not None:
        write_atomically(junit, check_junit(result))
    if not result.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
