"""Accuracy against the number of coefficients that matter, as a parameter is swept."""

from dataclasses import dataclass
from functools import partial

from rsclf.analysis.findings import Findings
from rsclf.report import canvas, entries
from rsclf.report.canvas import Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Table
from rsclf.runs.records import Result

STRETCHY = ("stretchy", "stretchy-exact")
_MATTER = "A coefficient matters if it is at least 1% of the largest."
_PANELS_ACROSS = 3


@dataclass(frozen=True)
class Step:
    """The result at one value of the swept parameter. Both figures are means over the splits."""

    value: str
    accuracy: float
    active: float
    record: Result


@dataclass(frozen=True)
class SparsityPath:
    """One method's results on one data set, in the order of the swept parameter.

    ``is_wide`` says whether the models have more terms than training rows.
    """

    name: str
    dataset: str
    parameter: str
    steps: list[Step]
    is_wide: bool

    @property
    def solver(self) -> str | None:
        """The stretchy classifier's solver, if the path sweeps its k."""
        record = self.steps[0].record
        is_stretchy = self.parameter == "k" and record.use in STRETCHY
        return record.params.get("solver") if is_stretchy else None


def find_paths(findings: Findings) -> list[SparsityPath]:
    """Return a path for each data set and each swept method that counts its coefficients."""
    paths, scores = [], findings.accuracy
    for dataset, data in findings.run.datasets.items():
        for sweep in findings.sweeps:
            for curve in sweep.curves:
                steps = []
                for value in filter(curve.points.__contains__, sweep.values):
                    key = dataset, curve.points[value].method
                    record = findings.run.results.get(key)
                    if record and record.active_terms is not None and key in scores.spreads:
                        steps.append(
                            Step(value, float(scores.mean(*key)), record.active_terms, record)
                        )
                if steps:
                    is_wide = (steps[0].record.terms or 0) > data.mean_train_rows
                    paths.append(SparsityPath(curve.name, dataset, sweep.parameter, steps, is_wide))
    return paths


def blocks(paths: list[SparsityPath]) -> list[Block]:
    """Return the figure of the paths, a table of each one's best point, and a table of them all."""
    caption = (
        "Each line joins one method's results as its parameter changes: k for the stretchy "
        "classifier, whose lowest k is the large marker, and the penalty for the others. Higher "
        f"and further left is better. {_MATTER} The stretchy classifier is our reconstruction."
    )
    title = "Accuracy against the coefficients that matter"
    best = [(path, max(path.steps, key=lambda step: step.accuracy)) for path in paths]
    flattered = "The value was chosen on the test rows, which flatters every method a little."
    every = [(path, step) for path in paths for step in path.steps]
    return [
        Figure("sparseness", title, caption, partial(_draw, paths)),
        _table(
            "sparseness-best", "Each method at its most accurate", best, f"{flattered} {_MATTER}"
        ),
        _table("sparseness", "Every point of the figure", every, _MATTER, is_appendix=True),
    ]


def _table(
    name: str,
    title: str,
    points: list[tuple[SparsityPath, Step]],
    caption: str,
    is_appendix: bool = False,
) -> Table:
    columns = [Column(heading, is_text=True) for heading in ("Data set", "Method", "At")]
    columns += [Column("Accuracy"), Column("Coefficients that matter"), Column("Terms")]
    rows = [
        [
            *map(Entry, (path.dataset, path.name, f"{path.parameter} = {step.value}")),
            entries.number(step.accuracy),
            entries.number(step.active, 1),
            entries.number(step.record.terms or 0, 0),
        ]
        for path, step in points
    ]
    return Table(name, title, columns, rows, caption=caption, n_keys=2, is_appendix=is_appendix)


def _draw(paths: list[SparsityPath], figure: Canvas) -> None:
    datasets = list(dict.fromkeys(path.dataset for path in paths))
    names = list(dict.fromkeys(path.name for path in paths))
    across = min(len(datasets), _PANELS_ACROSS)
    down = -(-len(datasets) // across)
    figure.set_size_inches(canvas.WIDTH, 1.0 + 2.4 * down)
    handles = {}
    for number, dataset in enumerate(datasets, 1):
        axes = figure.add_subplot(down, across, number)
        for path in paths:
            if path.dataset == dataset:
                look = canvas.line(names.index(path.name))
                # A model with no coefficient left is drawn at 1, since the axis is logarithmic.
                x = [max(step.active, 1.0) for step in path.steps]
                y = [step.accuracy for step in path.steps]
                (handles[path.name],) = axes.plot(x, y, markersize=3, **look)
                if path.solver:
                    axes.plot(x[:1], y[:1], markersize=7, **look)
        canvas.log_axis(axes, "x")
        axes.set_title(canvas.label(dataset))
        axes.grid()
    figure.supxlabel("Coefficients that matter", size="medium")
    figure.supylabel("Test accuracy", size="medium")
    labels = [canvas.label(name) for name in handles]
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=_PANELS_ACROSS)
