"""The paper's Figures 6 to 11 and 14, and our results against the printed ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from rsclf.report import canvas
from rsclf.report.canvas import Canvas
from rsclf.report.sections import surfaces
from rsclf.runs.arrays import ScoreGrids
from rsclf.studies.toh2006.reproduction import CLOSE, Gap, Reproduction

_PAPER: dict[str, Any] = {"marker": "D", "markersize": 3.8, "color": canvas.BLACK, "linestyle": ""}
_HOLLOW: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.1, "linestyle": ""}


def gaps_by_dataset(panels: Mapping[str, Sequence[Gap]], with_rho: bool, figure: Canvas) -> None:
    """Draw our differences as bars and the paper's as diamonds, with a row for each data set."""
    papers = {gap.dataset.name: gap.dataset.paper for gaps in panels.values() for gap in gaps}
    numbered = sorted((row.number, name, row.rho) for name, row in papers.items() if row)
    rows = {name: at for at, (_, name, _) in enumerate(numbered)}
    pattern = "{} (ρ = {:g})" if with_rho else "{}"
    names = [pattern.format(canvas.label(name), rho) for _, name, rho in numbered]
    handles: dict[str, Any] = {}
    all_axes = canvas.panels_of_rows(figure, names, len(panels))
    for axes, (title, gaps) in zip(all_axes, panels.items(), strict=True):
        places, ours = [rows[gap.dataset.name] for gap in gaps], [float(100 * g.ours) for g in gaps]
        handles["Ours"] = axes.hlines(places, 0, ours, canvas.SKY, linewidth=7)
        printed = [
            (float(100 * gap.theirs), rows[gap.dataset.name])
            for gap in gaps
            if gap.theirs is not None
        ]
        if printed:
            (handles["Paper"],) = axes.plot(*zip(*printed, strict=True), **_PAPER)
        axes.axvline(0, color=canvas.BLACK, linewidth=0.8)
        axes.set(title=title, xlabel="Percentage points")
    canvas.legend(figure, list(handles.values()), list(handles), beside=False)


def accuracies(reproduction: Reproduction, methods: Sequence[str], figure: Canvas) -> None:
    """Draw each method's mean accuracy, with a row for each data set."""
    results = {method: reproduction.results(method) for method in methods}
    names = [name for name in reproduction.datasets if any(name in r for r in results.values())]
    (axes,) = canvas.panels_of_rows(figure, [canvas.label(name) for name in names], 1)
    handles = [
        axes.plot(
            [float(spread.mean) for spread in found.values()],
            [names.index(name) for name in found],
            **_HOLLOW | canvas.marker(at),
        )[0]
        for at, found in enumerate(results.values())
    ]
    axes.set_xlabel("Mean accuracy")
    canvas.legend(figure, handles, methods, beside=False)


def against_size(reproduction: Reproduction, figure: Canvas) -> None:
    """Draw the accuracy and the gain from scaling space against the size of the data."""
    figure.set_size_inches(canvas.WIDTH, 5.2)
    panels = figure.subplot_mosaic("ab;cc")
    points = [
        (reproduction.datasets[name], float(spread.mean))
        for name, spread in reproduction.results("RM-InvSig-S").items()
    ]
    dots = canvas.marker(0) | _HOLLOW
    panels["a"].plot([record.rows for record, _ in points], [y for _, y in points], **dots)
    panels["b"].plot([record.features for record, _ in points], [y for _, y in points], **dots)
    by_features = defaultdict(list)
    for record, accuracy in sorted(points, key=lambda point: point[0].features):
        by_features[record.features].append(accuracy)
    for summarise, dashes in (max, "--"), (fmean, "-"), (min, ":"):
        heights = [summarise(values) for values in by_features.values()]
        panels["b"].plot(list(by_features), heights, dashes, color=canvas.GREY, linewidth=0.9)
    panels["a"].set(xlabel="Rows", ylabel="Accuracy of RM-InvSig-S")
    panels["b"].set(xlabel="Features")

    gaps = reproduction.gaps("RM-InvSig-S", "RM-InvSig")
    ratios = [gap.dataset.rows / gap.dataset.features for gap in gaps]
    printed = [float("nan") if gap.theirs is None else float(100 * gap.theirs) for gap in gaps]
    panels["c"].axhline(0, color=canvas.BLACK, linewidth=0.8)
    panels["c"].plot(ratios, printed, label="Paper", **_PAPER)
    panels["c"].plot(ratios, [float(100 * gap.ours) for gap in gaps], label="Ours", **dots)
    panels["c"].set(
        xlabel="Rows per feature", ylabel="RM-InvSig-S − RM-InvSig\n(percentage points)"
    )
    panels["c"].legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, borderaxespad=0)
    for axes in panels.values():
        canvas.log_axis(axes, "x")
        axes.grid()


def against_paper(reproduction: Reproduction, methods: Sequence[str], figure: Canvas) -> None:
    """Draw our accuracies against the printed ones, and the differences for each method."""
    figure.set_size_inches(canvas.WIDTH, 3.5)
    scatter, strips = figure.subplots(1, 2)
    extremes = []
    for at, method in enumerate(methods):
        pairs = reproduction.pairs[method].values()
        points = [(float(p.theirs.mean), float(p.ours.mean)) for p in pairs if p.ours and p.theirs]
        gaps = [float(100 * pair.difference) for pair in pairs if pair.difference is not None]
        look = canvas.marker(at) | {"linestyle": "", "markersize": 4, "alpha": 0.75}
        scatter.plot(*zip(*points, strict=True), **look)
        # Spread by position, not at random, so that the figure is the same each time.
        strips.plot(gaps, [at + 0.12 * ((row + 2) % 5 - 2) for row in range(len(gaps))], **look)
        extremes += [value for point in points for value in point]
    limits = (min(extremes) - 0.02, max(extremes) + 0.02)
    scatter.plot(limits, limits, color=canvas.GREY, linewidth=0.8, zorder=1)
    scatter.set(xlim=limits, ylim=limits, xlabel="The paper's accuracy", ylabel="Our accuracy")
    scatter.locator_params(nbins=6)
    scatter.grid()
    strips.axvspan(float(-100 * CLOSE), float(100 * CLOSE), color=canvas.FAINT, zorder=0)
    strips.axvline(0, color=canvas.GREY, linewidth=0.8, zorder=1)
    strips.set_yticks(range(len(methods)), methods)
    strips.set(ylim=(len(methods) - 0.5, -0.5), xlabel="Ours − paper (percentage points)")


def boundaries_on_both(
    grids: ScoreGrids, classes: Sequence[str], rhos: Mapping[str, float | None], figure: Canvas
) -> None:
    """Draw each method's boundary twice: over the training rows, and over the test rows.

    ``rhos`` gives each method's ρ. If it has one, the scaled copies of the training rows are drawn
    too.
    """
    figure.set_size_inches(canvas.WIDTH, 0.6 + 2.5 * len(rhos))
    panels = figure.subplots(len(rhos), 2, squeeze=False, sharex=True, sharey=True)
    for row, (label, rho) in zip(panels, rhos.items(), strict=True):
        for factor in (1 - rho, 1 + rho) if rho else ():
            surfaces.scatter(row[0], factor * grids.train_points, grids.train_classes, 3, 0.3)
        for axes, is_test in zip(row, (False, True), strict=True):
            surfaces.boundary(axes, grids, label, is_test)
            axes.set_title(f"{canvas.label(label)}, {'test' if is_test else 'training'} rows")
    surfaces.legend(figure, classes)
