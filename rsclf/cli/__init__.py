"""The ``rsclf`` command. A command imports its numerical libraries only when it runs."""

import gc

import click

from rsclf.cli.bench import bench
from rsclf.cli.check import check
from rsclf.cli.compare import compare
from rsclf.cli.datasets import datasets
from rsclf.cli.explain import explain
from rsclf.cli.export import export
from rsclf.cli.fit import fit
from rsclf.cli.merge import merge
from rsclf.cli.messages import FriendlyGroup
from rsclf.cli.methods import methods
from rsclf.cli.predict import predict
from rsclf.cli.report import report
from rsclf.cli.ripley import ripley


@click.group(
    cls=FriendlyGroup,
    commands=[
        compare,
        explain,
        fit,
        predict,
        bench,
        report,
        check,
        merge,
        export,
        datasets,
        methods,
        ripley,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rsclf", message="rsclf %(version)s")
def main() -> None:
    """Find the classifier to use on your table, or reproduce Toh's 2006 study.

    \b
    To go from a table to predictions:
      rsclf compare churn.csv --target left
      rsclf explain results/compare-churn
      rsclf fit results/compare-churn --out churn.rsclf
      rsclf predict churn.rsclf new.csv --out scored.csv

    compare and bench store their results and report in a folder, which the other commands call a
    RUN. Each command has a --help of its own.

    \b
    Exit status:
      0    success
      1    a method or a check failed, or work was skipped under --strict
      2    bad usage or bad input
      130  interrupted (143 by SIGTERM)
    """
    # Imports and drawing make many objects and little garbage, so look for garbage less often.
    gc.set_threshold(1_000_000)
