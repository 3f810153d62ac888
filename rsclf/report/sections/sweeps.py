"""A table and a figure for each swept parameter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import nan

import numpy as np

from rsclf.analysis.findings import Findings
from rsclf.analysis.sweeps import Curve, Point, Sweep
from rsclf.metrics import METRICS
from rsclf.report import canvas, entries
from rsclf.report.canvas import Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Note, Table
from rsclf.runs.records import TRAIN_SIZE
from rsclf.runs.run import Run
from rsclf.support.text import datasets_among, listed

_BEST = Note("best", "The best value for that method. It is not tested against the others.")


Height = Callable[[Point], Fraction | float | None]


def blocks(findings: Findings) -> list[Block]:
    """Return the table and the figure of each sweep."""
    found: list[Block] = []
    for sweep in findings.sweeps:
        found.append(table(findings.run, sweep, f"Test {findings.metric_name}"))
        if drawn := [curve for curve in sweep.curves if curve.best]:
            metric = f"Mean {findings.metric_name}"
            draw = partial(sweep_curves, sweep, drawn, lambda point: point.mean, metric)
            caption = "The values are spaced evenly. A gap is a value that lacks a result."
            title = f"{metric} against {sweep.parameter}"
            if sweep.parameter == TRAIN_SIZE:
                title = f"Learning curves on {listed(sweep.datasets, 3)}"
                draw = partial(draw, band=lambda point: point.std)
                caption = f"A band is one standard deviation over the splits. {caption}"
            found.append(Figure(sweep.name, title, caption, draw))
    return found


def table(run: Run, sweep: Sweep, quantity: str, digits: int | None = None) -> Table:
    """Return a sweep with a row for each curve. ``quantity`` names what its numbers are."""
    metric = METRICS[sweep.metric]
    is_learning_curve = sweep.parameter == TRAIN_SIZE
    has_repeats = len(sweep.datasets) == 1 and run.datasets[sweep.datasets[0]].repeats > 1
    with_std = has_repeats or is_learning_curve

    def entry(curve: Curve, value: str) -> Entry:
        point = curve.points.get(value)
        if point is None:
            return Entry()
        results = [result for result in run.results.values() if result.method == point.method]
        if point.mean is None:
            if results and all(
                result.status == "ok" and not result.answer.covers(metric.needs)
                for result in results
            ):
                return entries.no_value(run, results[0], metric)
            return Entry(next((c.status for c in results if c.status != "ok"), "incomplete"))
        std = point.std if with_std else None
        notes = entries.flag_notes(result for result in results if result.dataset in sweep.datasets)
        if value in curve.best:
            notes = (_BEST, *notes)
        return replace(entries.number(point.mean, digits), deviation=std, notes=notes)

    over = datasets_among(len(sweep.datasets), len(run.datasets))
    if len(sweep.datasets) == 1:
        over = f"the {'splits' if is_learning_curve else 'repeats'} on {sweep.datasets[0]}"
    shown = "Mean ± standard deviation" if with_std else "Mean"
    return Table(
        sweep.name,
        f"{quantity} by {sweep.parameter}",
        [entries.METHOD, *(Column(value, sweep.parameter) for value in sweep.values)],
        [[Entry(c.name), *(entry(c, value) for value in sweep.values)] for c in sweep.curves],
        caption=f"{shown} over {over}.",
    )


def sweep_curves(
    sweep: Sweep,
    curves: Sequence[Curve],
    height: Height,
    quantity: str,
    figure: Canvas,
    *,
    band: Height | None = None,
    log: bool = False,
) -> None:
    """Draw each point's ``height`` against the parameter, and optionally ± ``band``.

    The values are spaced evenly, since they may be powers of ten, or not numbers at all.
    """
    figure.set_size_inches(canvas.WIDTH, 3.6)
    axes = figure.subplots()
    handles = []
    for number, curve in enumerate(curves):
        look = canvas.line(number)
        places = [at for at, value in enumerate(sweep.values) if value in curve.points]
        points = [curve.points[sweep.values[at]] for at in places]
        heights = _floats(height, points)
        handles += axes.plot(places, heights, **look)
        if band is not None:
            low, high = heights - _floats(band, points), heights + _floats(band, points)
            axes.fill_between(places, low, high, color=look["color"], alpha=0.16, linewidth=0)
    axes.set_xticks(*canvas.spaced_ticks(sweep.values))
    if sum(len(tick.get_text()) + 2 for tick in axes.get_xticklabels()) > 70:
        axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlabel=canvas.label(sweep.parameter), ylabel=quantity)
    if log:
        canvas.log_axis(axes, "y")
    axes.grid()
    canvas.legend(figure, handles, [canvas.label(curve.name) for curve in curves], beside=True)


def _floats(height: Height, points: Sequence[Point]) -> np.ndarray:
    return np.array([nan if value is None else float(value) for value in map(height, points)])
