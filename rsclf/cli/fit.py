"""``rsclf fit``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import rule_options, run_method_options, source_options
from rsclf.cli.trust import trust_option
from rsclf.support.text import counted, decimal, listed, printable, shell_word

if TYPE_CHECKING:
    from rsclf.decisions import RuleRequest
    from rsclf.model.card import ModelCard

_ABOUT_ROWS = {
    False: "",
    True: "It holds training rows, which this method needs. Guard it as you do the data.",
    None: "It may hold training rows. If your class keeps them, guard it as you do the data.",
}
_ABOUT_A_SKEWED_SAMPLE = (
    "The run's sample has extra rows of a rare class, so of its scores only ROC AUC holds for new "
    "rows."
)


@click.command(short_help="Save a run's recommended method as a model, in one file.")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="MODEL",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The file to write, such as churn.rsclf, or churn.onnx for any ONNX runtime.",
)
@run_method_options
@rule_options
@trust_option
@source_options
def fit(
    run: Path,
    out: Path,
    method: str | None,
    dataset: str | None,
    rule: "RuleRequest",
    trust: Sequence[str],
    sources: Mapping[str, Any],
) -> None:
    """Fit a run's recommended method on all its rows, and save it in one file.

    `rsclf predict MODEL FILE` and `rsclf.load_model` then need neither the run nor its data. The
    model keeps the decision rule: the one given here, or else that of the run's costs.

    \b
    Example:
      rsclf fit results/compare-churn --out churn.rsclf --recall 0.8
    """
    from rsclf.model.storage import as_trust_option
    from rsclf.refit.onnx_export import is_onnx
    from rsclf.refit.training import Refit
    from rsclf.runs.run import Run

    refit = Refit(Run(run, trust=trust), dataset, method, sources=sources, asked=rule)
    model, unknown_types = refit.save(out)
    assert model.card is not None
    click.echo(f"Saved {printable(out)}.\n{_describe(model.card)}")
    if is_onnx(out):
        click.echo("To use it, give any ONNX runtime one input for each column.")
        return
    consent = f" {as_trust_option(unknown_types)}" if unknown_types else ""
    if consent:
        click.echo("It needs code from outside rsclf, which whoever loads it must have and trust.")
    click.echo(f"To use it: rsclf predict {printable(shell_word(str(out)))} NEW.csv{consent}")


def _describe(card: "ModelCard") -> str:
    from rsclf.metrics import METRICS

    scores = (f"{METRICS[name].title} {decimal(value)}" for name, value in card.expected.items())
    lines = [
        f"Method: {card.method}, fitted on {counted(card.rows, 'row')} of {card.dataset}.",
        f"Columns that it expects: {listed(card.columns)}.",
        f"Rule: {card.decision}.",
        f"In cross-validation: {listed(scores)}." if card.expected else "",
        *card.how_it_was_tested,
        _ABOUT_A_SKEWED_SAMPLE if card.sample_is_skewed else "",
        _ABOUT_ROWS[card.holds_training_rows],
    ]
    return "\n".join(printable(line) for line in lines if line)
