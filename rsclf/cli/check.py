"""``rsclf check``"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options
from rsclf.cli.output import printing_to_stderr
from rsclf.cli.predict import saved_model
from rsclf.cli.trust import trust_option
from rsclf.support.atomic import output_file, refuse_to_replace, start_of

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


@click.command(short_help="Fail if a run, or a saved model on new rows, has got worse.")
@click.argument("source", metavar="RUN_OR_MODEL", type=click.Path(path_type=Path))
@click.option(
    "--baseline",
    metavar="RUN_OR_MODEL",
    type=click.Path(path_type=Path),
    help="The run or the model to compare with. A run needs only run.json, folds.csv and "
    "summary.csv.",
)
@click.option(
    "--on",
    "rows",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="New rows with their labels, on which to check a saved model.",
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
@trust_option
@file_options
def check(
    source: Path,
    baseline: Path | None,
    rows: Path | None,
    metrics: tuple[str, ...],
    tolerance: Fraction | None,
    junit: Path | None,
    accept: bool,
    trust: Sequence[str],
    file: Mapping[str, Any],
) -> None:
    """Fail if a run is worse than a baseline, or if a saved model no longer works.

    A run needs --baseline. A result is one method's score on one data set. The check exits with
    status 1 if a result got worse by more than the tolerance, now predicts only one class, failed,
    was skipped or is missing. It also fails if the two runs cannot be compared. Better results and
    new ones pass, and so does a fall in a randomised method that its seeds could explain.

    A model needs --on. It fails if it is significantly worse there than its card promised or than
    a --baseline model, or if it is no better than using no model.

    The output is Markdown.

    \b
    Examples:
      rsclf check results/current --baseline baseline
      rsclf check churn.rsclf --on july.csv
    """
    if junit is not None:
        refuse_to_replace(
            junit, "--junit", "JUnit XML", lambda path: b"<testsuite" in start_of(path, 500)
        )
    if rows is not None:
        if metrics or tolerance is not None or accept:
            raise click.UsageError(
                "--metric, --tolerance and --accept are for a run, not for --on."
            )
        passed = _check_model(source, baseline, rows, junit, trust, file)
    elif source.is_file():
        raise click.UsageError("To check a saved model, give new labelled rows with --on FILE.")
    elif baseline is None:
        raise click.UsageError("Missing option '--baseline', the run to compare with.")
    elif file or trust:
        raise click.UsageError("--trust and the options for reading a file need --on FILE.")
    else:
        passed = _check_run(source, baseline, metrics, tolerance, junit, accept=accept)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _check_model(
    path: Path,
    baseline: Path | None,
    rows: Path,
    junit: Path | None,
    trust: Sequence[str],
    file: Mapping[str, Any],
) -> bool:
    from rsclf.data.options import FileOptions
    from rsclf.model.predict_file import check_on_file
    from rsclf.report.model_check import verdict_junit, verdict_markdown
    from rsclf.support.yaml_files import validate

    options = validate(file, FileOptions, "File options")
    model = saved_model(path, trust)
    old = None if baseline is None else saved_model(baseline, trust)
    with printing_to_stderr():
        verdict, shifts, remarks = check_on_file(model, old, rows, options)
    click.echo(verdict_markdown(verdict, shifts, remarks), nl=False)
    if junit is not None:
        with output_file(junit) as stream:
            stream.write(verdict_junit(verdict, path.name))
    return not verdict.has_failed


def _check_run(
    run: Path,
    baseline: Path,
    metrics: tuple[str, ...],
    tolerance: Fraction | None,
    junit: Path | None,
    *,
    accept: bool,
) -> bool:
    from rsclf.analysis.gate import check_run, has_metrics
    from rsclf.report.gate import check_junit, check_markdown
    from rsclf.runs.folder import MANIFEST
    from rsclf.runs.run import Run

    new = Run(run)
    if tolerance and tolerance >= 1 and set(metrics or [new.manifest.metric]) != {"cost"}:
        raise _bad_tolerance(f"{float(tolerance):g}")
    if accept and not (baseline / MANIFEST).exists():
        _accept(new, baseline)
        return True
    old = Run(baseline)
    # Accepting is how an older baseline gets its metrics.csv.
    result = check_run(new, old, tolerance, () if accept and not has_metrics(old) else metrics)
    if run.samefile(baseline):
        click.echo("Warning: the run and the baseline are the same folder.", err=True)
    click.echo(check_markdown(result), nl=False)
    if junit is not None:
        with output_file(junit) as file:
            file.write(check_junit(result))
    if accept:
        _accept(new, baseline)
    return accept or result.passed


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
