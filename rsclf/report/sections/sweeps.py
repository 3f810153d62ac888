"""Sweeps. On Ripley's data they take the numbers of the paper's figures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rsclf.analysis.findings import Findings
from rsclf.analysis.sweeps import Curve, Point, Sweep
from rsclf.report import words
from rsclf.report.document import Block, Cell, Column, Figure, Table
from rsclf.report.figures import curves
from rsclf.report.sections import cells

RIPLEY = "ripley"

# The paper's figures of error against order: number, title and catalogue names.
_ERROR_FIGURES = [
    (1, "the effect of the ridge", {"fm", "fm-reg"}),
    (2, "scaling space on the full polynomial", {"fm-reg", "fm-reg-s"}),
    (
        3,
        "against SVMs, RVMs and bagging",
        {"svm-poly", "rvm-poly", "fm-reg-bagging", "fm-reg-s", "rm-invsig-s"},
    ),
    (4, "scaling space on the reciprocal-sigmoid model", {"rm-invsig", "rm-invsig-s"}),
]


def is_ripley_study(findings: Findings, sweep: Sweep) -> bool:
    is_accuracy = findings.scores.metric == "accuracy"
    return is_accuracy and (sweep.datasets, sweep.parameter) == ([RIPLEY], "order")


def blocks(findings: Findings) -> list[Block]:
    found: list[Block] = []
    for at, sweep in enumerate(findings.sweeps):
        name = f"sweep{at + 1}" if at else "sweep"
        found.append(table(findings, sweep, name))
        drawn = [curve for curve in sweep.curves if curve.best]
        if drawn and is_ripley_study(findings, sweep):
            found += _ripley_figures(sweep, drawn, name)
        elif drawn:
            metric = f"Mean {words.METRICS[findings.scores.metric]}"
            draw = partial(curves.sweep_curves, sweep, drawn, lambda point: point.mean, metric)
            title = f"{metric} against {sweep.parameter}"
            caption = "The values are spaced evenly. A gap is a value that lacks a result."
            found.append(Figure(name, title, caption, draw))
    return found


def table(findings: Findings, sweep: Sweep, name: str, *, with_std: bool = True) -> Table:
    run, as_error = findings.run, is_ripley_study(findings, sweep)
    with_std = with_std and len(sweep.datasets) == 1 and run.datasets[sweep.datasets[0]].repeats > 1

    def cell(curve: Curve, value: str) -> Cell:
        point = curve.points.get(value)
        if point is None:
            return Cell()
        records = [c for c in run.cells.values() if c.method == point.method]
        if point.mean is None:
            return Cell(next((c.status for c in records if c.status != "ok"), "incomplete"))
        shown, std = cells.number(point.mean), cells.number(point.std)
        if as_error:
            shown, std = cells.percent(point.error, 2), cells.percent(point.std, 2)
        notes = cells.flag_notes(c for c in records if c.dataset in sweep.datasets)
        return replace(shown, std=std.text * with_std, bold=value in curve.best, notes=notes)

    quantity = "Test error (%)" if as_error else f"Test {words.METRICS[findings.scores.metric]}"
    if len(sweep.datasets) == 1:
        caption = (
            f"Mean{' ± standard deviation' * with_std} over the repeats on {sweep.datasets[0]}."
        )
    else:
        caption = f"Mean over {words.datasets_among(len(sweep.datasets), len(run.datasets))}."
    return Table(
        name,
        f"{quantity} by {sweep.parameter}",
        [cells.METHOD, *(Column(value, sweep.parameter) for value in sweep.values)],
        [[Cell(c.name), *(cell(c, value) for value in sweep.values)] for c in sweep.curves],
        caption=f"{caption} Each method's best is marked.",
    )


def _error(point: Point) -> float | None:
    return None if point.error is None else float(100 * point.error)


def _error_std(point: Point) -> float | None:
    return None if point.std is None else 100 * point.std


def _ripley_figures(sweep: Sweep, drawn: list[Curve], name: str) -> Iterator[Figure]:
    caption = "Mean test error over the draws of the training rows."
    others = drawn
    for number, title, uses in _ERROR_FIGURES:
        chosen = [curve for curve in drawn if curve.use in uses]
        if len(chosen) > 1:
            others = [curve for curve in others if curve not in chosen]
            band = _error_std if number == 4 else None
            yield Figure(
                f"figure{number}",
                f"Figure {number}: {title}",
                caption + " The bands are ± one standard deviation." * (band is not None),
                partial(curves.sweep_curves, sweep, chosen, _error, "Test error (%)", band=band),
            )
    if others:
        draw = partial(curves.sweep_curves, sweep, drawn, _error, "Test error (%)")
        yield Figure(name, "Test error against order", caption, draw)
    yield Figure(
        "figure5",
        "Figure 5: compute time",
        "The time to fit and test all the draws, on a log scale.",
        partial(curves.sweep_curves, sweep, drawn, lambda p: p.seconds, "Seconds", log=True),
    )
