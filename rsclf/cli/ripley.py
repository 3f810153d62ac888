"""``rsclf ripley``."""

from collections.abc import Mapping
from typing import Any

import click

from rsclf.cli.bench import run_and_print
from rsclf.cli.options import source_options


@click.command(short_help="Reproduce Toh's 2006 study of Ripley's data.")
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many training sets to draw. [default: 1000]",
)
@click.option("--out", metavar="DIR", help="The run folder. [default: results/ripley]")
@source_options
def ripley(repeats: int | None, out: str | None, sources: Mapping[str, Any]) -> None:
    """Reproduce section 5 of Toh's 2006 paper: test error by polynomial order, on Ripley's data.

    This is `rsclf bench ripley`, which has further options. Its relevance vector machines are
    skipped unless rsclf was installed with the extra "rvm".
    """
    from rsclf.planning.request import make_request

    run_and_print(make_request("ripley", options={"repeats": repeats, "out": out, **sources}))
