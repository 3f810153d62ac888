"""What scaling space gains.

Each method is compared with its twin: the method that differs only in having no scaling space.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from typing import Any

from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Scores, Tally
from rsclf.analysis.sweeps import Curve, Sweep
from rsclf.analysis.tuning import Gain
from rsclf.report import entries
from rsclf.report.document import Block, Column
from rsclf.report.sections import tuning
from rsclf.support.text import counted, listed, signed


def nested_gains(findings: Findings) -> list[tuple[Gain, float | None]]:
    """Return the gain over its twin of each method that tunes ρ, and of its untuned counterpart.

    Each gain comes with its share of the untuned counterpart's gain, or with None if that is not
    positive.
    """
    scores, counterparts = findings.scores, findings.tuning.counterparts
    nested = [label for label, grid in findings.tuning.grids.items() if "rho" in grid]
    fixed = [label for label in map(counterparts.get, nested) if label is not None]
    twins = {label: twin for label in [*fixed, *nested] if (twin := _twin(scores, label))}
    datasets = scores.shared([*twins, *twins.values()])
    if not datasets or twins.keys().isdisjoint(nested):
        return []
    gains = {label: Gain.of(scores, label, twin, datasets) for label, twin in twins.items()}

    def share(gain: Gain) -> float | None:
        whole = gains.get(counterparts.get(gain.method) or "")
        return float(gain.difference / whole.difference) if whole and whole.difference > 0 else None

    return [(gain, share(gain)) for gain in gains.values()]


def _twin(scores: Scores, label: str) -> str | None:
    """Return the method that has the same settings as ``label``, but no ρ."""

    def settings(dataset: str, method: str) -> tuple[Any, ...]:
        result = scores.run.results[dataset, method]
        parts = [{k: v for k, v in p.items() if k != "rho"} for p in (result.params, result.grid)]
        return (result.use.removesuffix("-s"), result.preprocessing, *parts)

    for other in scores.run.methods:
        datasets = scores.shared([label, other])
        if other != label and datasets:
            results = [scores.run.results[dataset, other] for dataset in datasets]
            is_plain = all(c.params.get("rho") is None and "rho" not in c.grid for c in results)
            if is_plain and all(settings(d, label) == settings(d, other) for d in datasets):
                return other
    return None


def swept_gains(sweep: Sweep) -> Iterator[tuple[Curve, Curve, dict[str, Fraction]]]:
    """Yield each curve in scaling space, its twin, and the gain at each value."""

    def settings(curve: Curve) -> tuple[str, dict[str, Any]]:
        method = curve.first
        varying = (next(iter(method.swept)), "rho")
        fixed = {k: v for k, v in (method.params | method.swept).items() if k not in varying}
        return method.preprocessing, fixed

    for scaled, plain in permutations(sweep.curves, 2):
        if scaled.first.use == f"{plain.first.use}-s" and settings(scaled) == settings(plain):
            ours, base = scaled.means, plain.means
            if gains := {value: ours[value] - base[value] for value in ours if value in base}:
                yield scaled, plain, gains


def blocks(findings: Findings) -> list[Block]:
    """Return the table of gains, if the run tunes ρ."""
    gains = nested_gains(findings)
    if not gains:
        return []
    title = "The gain from scaling space, with and without nesting"
    table = tuning.gains_table("scaling-space", title, [gain for gain, _ in gains])
    rows = [
        [*row, entries.percent(share, 0)] for row, (_, share) in zip(table.rows, gains, strict=True)
    ]
    caption = (
        "Each method is set against the one that differs only in having no scaling space. "
        "% kept is a tuned method's gain as a share of that at fixed settings; as a ratio of "
        f"small differences, it is only a rough guide. {table.caption}"
    )
    return [replace(table, columns=[*table.columns, Column("% kept")], rows=rows, caption=caption)]


def conclusions(findings: Findings) -> Iterator[str]:
    """Yield a sentence on the gains with tuning, and one for each swept pair of twins."""
    metric = findings.metric_name
    if gains := nested_gains(findings):
        over = counted(len(gains[0][0].by_dataset), "data set")
        clauses = [_clause(findings, gain, share) for gain, share in gains]
        yield f"Over {over}, scaling space changes the mean {metric} {'; '.join(clauses)}."
    for sweep in findings.sweeps:
        for scaled, plain, by_value in swept_gains(sweep):
            gaps = by_value.values()
            wins = Tally.of(findings.scores.direction * gap for gap in gaps).wins
            yield (
                f"{scaled.name} is ahead of {plain.name} at {wins} of "
                f"{counted(len(gaps), 'value')} of {sweep.parameter}. The difference in {metric} "
                f"runs from {signed(min(gaps))} to {signed(max(gaps))}."
            )


def _clause(findings: Findings, gain: Gain, share: float | None) -> str:
    grid = findings.tuning.grids.get(gain.method)
    how = f"{listed(grid, None)} tuned inside the training folds" if grid else "fixed settings"
    part = ""
    if share is not None:
        part = f", {f'{share:.0%}' if share > 0 else 'none'} of the gain at fixed settings"
    return f"by {signed(gain.difference)} with {how} ({gain.method}{part})"
