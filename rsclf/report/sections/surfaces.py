"""Decision boundaries and landscapes, drawn from the scores stored for a grid of points."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rsclf.analysis.tuning import value_text
from rsclf.report import canvas
from rsclf.report.canvas import Axes, Canvas
from rsclf.report.document import Figure
from rsclf.runs.arrays import ScoreGrids
from rsclf.runs.run import Run
from rsclf.support.split import Rows

BOUNDARY = "The boundary is at a score of 0.5."


# Polynomials run off to huge values away from the data, which would flatten everything else.
LOWEST, HIGHEST = -0.25, 1.25

_CLASSES = [(canvas.BLUE, "o"), (canvas.RED, "^")]
_SURFACE = {"cmap": "cividis", "linewidth": 0, "rasterized": True, "antialiased": False}
_LEVELS = {0.25: (":", 1.0), 0.5: ("-", 1.7), 0.75: ("--", 1.0)}


def blocks(run: Run, labels: Sequence[str] | None = None) -> list[Figure]:
    """Return the boundaries and the landscapes of these methods, or by default of all."""
    grids = run.score_grids
    if grids is None or grids.dataset not in run.datasets:
        return []
    labels = list(grids.scores) if labels is None else labels
    if not labels:
        return []
    cut = f"Scores are cut off at {LOWEST} and {HIGHEST}."
    lines = partial(boundaries, grids, run.datasets[grids.dataset].classes, labels)
    heights = partial(landscapes, grids, labels)
    return [
        Figure(name, f"Decision {name}", caption(run, grids.dataset, labels, remark), draw)
        for name, remark, draw in [("boundaries", BOUNDARY, lines), ("landscapes", cut, heights)]
    ]


def drawn_with(run: Run, label: str) -> dict[str, Any]:
    """Return the parameters that the config changed for a method's drawing."""
    drawing = (run.manifest.config.get("drawings") or {}).get(label) or {}
    return drawing.get("params") or {}


def caption(run: Run, dataset: str, labels: Sequence[str], remark: str) -> str:
    """Return a drawing's caption, which names any parameters that differ from the run's."""
    settings = [
        f"{label} has {', '.join(f'{key} = {value_text(v)}' for key, v in params.items())}."
        for label in labels
        if (params := drawn_with(run, label))
    ]
    return " ".join([f"Each model was fitted on the first split of {dataset}.", remark, *settings])


def boundaries(
    grids: ScoreGrids, classes: Sequence[str], labels: Sequence[str], figure: Canvas
) -> None:
    """Draw each method's boundary over the training rows."""
    for axes, label in zip(_panels(figure, len(labels), 2.8), labels, strict=True):
        boundary(axes, grids, label, is_test=False)
        axes.set_title(canvas.label(label))
    legend(figure, classes)


def landscapes(grids: ScoreGrids, labels: Sequence[str], figure: Canvas) -> None:
    """Draw each method's score as a surface."""
    xs, ys = np.meshgrid(grids.xs, grids.ys)
    x_name, y_name = map(canvas.label, grids.feature_names)
    panels = _panels(figure, len(labels), 3.0, projection="3d")
    for axes, label in zip(panels, labels, strict=True):
        scores = grids.scores[label].clip(LOWEST, HIGHEST)
        axes.plot_surface(xs, ys, scores, vmin=LOWEST, vmax=HIGHEST, **_SURFACE)
        axes.set(xlabel=x_name, ylabel=y_name, zlim=(LOWEST, HIGHEST), zticks=[0, 0.5, 1])
        axes.set_title(canvas.label(label))
        axes.locator_params(axis="x", nbins=4)
        axes.locator_params(axis="y", nbins=4)
        axes.tick_params(labelsize=7, pad=0)
        axes.view_init(elev=32, azim=-62)
        axes.set_box_aspect((4, 4, 2.4))


def _panels(figure: Canvas, count: int, height: float, **options: Any) -> list[Any]:
    n_columns, n_rows = min(count, 2), (count + 1) // 2
    figure.set_size_inches(canvas.WIDTH, 0.6 + height * n_rows * (1.5 if count == 1 else 1))
    layout = figure.add_gridspec(n_rows, n_columns)
    return [figure.add_subplot(layout[at], **options) for at in range(count)]


def scatter(axes: Axes, points: np.ndarray, classes: Rows, size: float, opacity: float) -> None:
    """Draw the rows, with a colour and a shape for each class."""
    for at, (colour, shape) in enumerate(_CLASSES):
        xs, ys = points[classes == at].T
        axes.plot(xs, ys, shape, color=colour, markersize=size, alpha=opacity, markeredgewidth=0)


def boundary(axes: Axes, grids: ScoreGrids, label: str, is_test: bool) -> None:
    """Draw one method's contours over the training rows or the test rows."""
    points = grids.test_points if is_test else grids.train_points
    classes = grids.test_classes if is_test else grids.train_classes
    size, opacity = (2.5, 0.55) if len(points) > 300 else (4, 0.85)
    scatter(axes, points, classes, size, opacity)
    dashes, widths = zip(*_LEVELS.values(), strict=True)
    axes.contour(
        grids.xs,
        grids.ys,
        grids.scores[label],
        levels=list(_LEVELS),
        colors=canvas.BLACK,
        linestyles=dashes,
        linewidths=widths,
        zorder=3,
    )
    x_name, y_name = map(canvas.label, grids.feature_names)
    axes.set(xlabel=x_name, ylabel=y_name, xlim=grids.xs[[0, -1]], ylim=grids.ys[[0, -1]])
    axes.locator_params(nbins=5)
    axes.label_outer()


def legend(figure: Canvas, classes: Sequence[str]) -> None:
    """Add a legend for the classes and the contours."""
    axes = figure.axes[0]
    handles = [axes.plot([], [], shape, color=colour)[0] for colour, shape in _CLASSES]
    for dashes, width in _LEVELS.values():
        handles += axes.plot([], [], dashes, color=canvas.BLACK, linewidth=width)
    names = [canvas.label(f"class {name}") for name in classes]
    canvas.legend(figure, handles, [*names, *(f"score {at}" for at in _LEVELS)], beside=False)
