"""``rsclf methods``."""

import shutil
import textwrap
from collections.abc import Mapping

import click

_INDENT = 21  # where the descriptions start


@click.command(short_help="List the methods and the metrics.")
def methods() -> None:
    """List the methods that -m takes by name, and the metrics that --metric takes."""
    from rsclf.methods.catalogue import CATALOGUE
    from rsclf.metrics import METRICS

    general: dict[str, str] = {}
    from_papers: dict[str, str] = {}
    for name, entry in CATALOGUE.items():
        extra = f' (needs the extra "{entry.extra}")' if entry.extra else ""
        (general if entry.baseline else from_papers)[name] = entry.description + extra
    metrics = {
        name: metric.meaning + (" (lower is better)" if metric.lower_is_better else "")
        for name, metric in METRICS.items()
    }
    _echo_list("General methods", general)
    _echo_list("Methods of Toh's papers, and their rivals there", from_papers)
    _echo_list("Metrics", metrics)
    click.echo("-m also takes any scikit-learn classifier, as module:Class.")


def _echo_list(title: str, descriptions: Mapping[str, str]) -> None:
    """Print names beside their descriptions, which wrap to fit the window."""
    width = max(shutil.get_terminal_size(fallback=(120, 24)).columns - _INDENT, 40)
    click.echo(f"{title}:")
    for name, description in descriptions.items():
        lines = textwrap.wrap(description, width, break_on_hyphens=False)
        click.echo(f"  {name} ".ljust(_INDENT) + ("\n" + " " * _INDENT).join(lines))
    click.echo()
