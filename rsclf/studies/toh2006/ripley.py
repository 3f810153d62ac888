"""Section 5: on Ripley's data, sweeps and drawings take the form of the paper's figures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter

from rsclf.analysis.findings import Findings
from rsclf.analysis.sweeps import Curve, Sweep
from rsclf.report.document import Block, Figure
from rsclf.report.sections import surfaces, sweeps
from rsclf.report.sections.sweeps import sweep_curves
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.studies.toh2006 import figures

# The fingerprint of the registry's 1,250 rows. Its name could also be that of a user's own file.
FINGERPRINT = "1e00fa122a85a2dfa9eb643b763d277885459fa37e86dcffde4c64b2ddc3d209"

_ERROR = "Test error (%)"
# The figures of error against order: number, title and catalogue names.
_RIVALS = {"svm-poly", "rvm-poly", "fm-reg-bagging"}
_ERROR_FIGURES = [
    (1, "the effect of the ridge", {"fm", "fm-reg"}),
    (2, "scaling space on the full polynomial", {"fm-reg", "fm-reg-s"}),
    (3, "against SVMs, RVMs and bagging", {*_RIVALS, "fm-reg-s", "rm-invsig-s"}),
    (4, "scaling space on the reciprocal-sigmoid model", {"rm-invsig", "rm-invsig-s"}),
]
_FIGURE6 = ("rvm", "rm-invsig", "rm-invsig-s")


def is_ripleys(record: DatasetRecord) -> bool:
    """Return whether a data set is Ripley's synthetic one, judging by its content."""
    return record.fingerprint == FINGERPRINT


def error_sweep(findings: Findings) -> Sweep | None:
    """Return the sweep over the order on Ripley's data, as percentages of test error."""
    for sweep in findings.sweeps if findings.scores.metric == "accuracy" else []:
        on_ripley = [is_ripleys(findings.run.datasets[name]) for name in sweep.datasets] == [True]
        if on_ripley and sweep.parameter == "order":
            return replace(sweep, curves=[_as_error(curve) for curve in sweep.curves])
    return None


def _as_error(curve: Curve) -> Curve:
    points = dict(curve.points)
    for order, point in points.items():
        if point.mean is not None and point.std is not None:
            points[order] = replace(point, mean=100 * (1 - point.mean), std=100 * point.std)
    return replace(curve, points=points, pick=min)


def sweep_blocks(findings: Findings) -> dict[str, list[Block]]:
    """Return the error table and Figures 1 to 5, by the name of the sweep that they replace."""
    sweep = error_sweep(findings)
    if sweep is None:
        return {}
    return {sweep.name: [sweeps.table(findings.run, sweep, _ERROR, 2), *_sweep_figures(sweep)]}


def _sweep_figures(sweep: Sweep) -> Iterator[Figure]:
    def errors(curves: list[Curve], band: bool = False) -> partial[None]:
        spread = attrgetter("std") if band else None
        return partial(sweep_curves, sweep, curves, lambda p: p.mean, _ERROR, band=spread)

    others = drawn = [curve for curve in sweep.curves if curve.best]
    caption = "Mean test error over the draws of the training rows."
    for number, title, uses in _ERROR_FIGURES:
        chosen = [curve for curve in drawn if curve.first.use in uses]
        if len(chosen) > 1:
            others = [curve for curve in others if curve not in chosen]
            text = f"{caption} The bands are ± one standard deviation." if number == 4 else caption
            draw = errors(chosen, band=number == 4)
            yield Figure(f"figure{number}", f"Figure {number}: {title}", text, draw)
    if others:
        yield Figure(sweep.name, "Test error against order", caption, errors(drawn))
    caption = "The time to fit and test all the draws, on a log scale."
    draw = partial(sweep_curves, sweep, drawn, lambda p: p.seconds, "Seconds", log=True)
    yield Figure("figure5", "Figure 5: compute time", caption, draw)


def surface_blocks(run: Run) -> dict[str, list[Block]]:
    """Return Figures 6, 12 and 13, by the names of the drawings that they replace."""
    grids = run.score_grids
    record = run.datasets.get(grids.dataset) if grids else None
    if grids is None or record is None or not is_ripleys(record):
        return {}
    found: list[Block] = []
    if labels := [label for label in _FIGURE6 if label in grids.scores]:
        rhos = {label: surfaces.drawn_with(run, label).get("rho") for label in labels}
        remark = surfaces.BOUNDARY
        if any(rhos.values()):
            remark += " Faint points are the scaled copies of the training rows."
        title = "Figure 6: decision boundaries on the training and test rows"
        draw = partial(figures.boundaries_on_both, grids, record.classes, rhos)
        found.append(
            Figure("figure6", title, surfaces.caption(run, record.name, labels, remark), draw)
        )
    rest = surfaces.blocks(run, [label for label in grids.scores if label not in labels])
    for number, figure in enumerate(rest, start=12):
        title = f"Figure {number}: {figure.title.lower()}"
        caption = (
            f"{figure.caption} The paper drew this figure on biometric data that is not public."
        )
        found.append(Figure(f"figure{number}", title, caption, figure.draw))
    return {"boundaries": found, "landscapes": []}
