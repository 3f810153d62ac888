"""The ``rsclf`` command. A command imports its numerical libraries only when it runs."""

import click

from rsclf.cli.bench import bench
from rsclf.cli.check import check
from rsclf.cli.datasets import datasets
from rsclf.cli.messages import FriendlyGroup
from rsclf.cli.methods import methods
from rsclf.cli.report import report
from rsclf.cli.ripley import ripley


@click.group(
    cls=FriendlyGroup,
    commands=[bench, report, check, datasets, methods, ripley],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rsclf", message="rsclf %(version)s")
def main() -> None:
    """Compare classifiers: reproduce Toh's 2006 study, or run it on your own data and models.

    \b
    Exit status:
      0    success
      1    a cell failed, a check failed, or something was skipped under --strict
      2    bad usage or bad input
      130  interrupted
    """
