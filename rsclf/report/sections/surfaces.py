"""Drawings of the score grids. On Ripley's data they take the numbers of the paper's figures."""

from functools import partial
from typing import Any

from rsclf.analysis.tuning import value_text
from rsclf.report.document import Block, Figure
from rsclf.report.figures import surfaces
from rsclf.report.sections.sweeps import RIPLEY
from rsclf.runs.run import StoredRun

_FIGURE6 = ("rvm", "rm-invsig", "rm-invsig-s")


def blocks(run: StoredRun) -> list[Block]:
    grids = run.score_grids
    if grids is None or grids.dataset not in run.datasets:
        return []
    classes, is_ripley = run.datasets[grids.dataset].classes, grids.dataset == RIPLEY
    fitted = f"Each model was fitted on the first split of {grids.dataset}."
    lines = "The boundary is at a score of 0.5."
    found: list[Block] = []
    first = [label for label in _FIGURE6 if is_ripley and label in grids.scores]
    if first:
        rhos = {label: _drawn_with(run, label).get("rho") for label in first}
        draw = partial(surfaces.boundaries_on_both, grids, classes, rhos)
        copies = " Faint points are the scaled copies of the training rows." * any(rhos.values())
        title = "Figure 6: decision boundaries on the training and test rows"
        found.append(
            Figure(
                "figure6", title, f"{fitted} {lines}{copies} {_settings(run, first)}".strip(), draw
            )
        )
    if rest := [label for label in grids.scores if label not in first]:
        if is_ripley:
            fitted += " The paper drew this figure on biometric data that is not public."
        cut = f"Scores are cut off at {surfaces.LOWEST} and {surfaces.HIGHEST}."
        for number, kind, remark, draw in [
            (12, "boundaries", lines, partial(surfaces.boundaries, grids, classes, rest)),
            (13, "landscapes", cut, partial(surfaces.landscapes, grids, rest)),
        ]:
            name = f"figure{number}" if is_ripley else kind
            title = f"Figure {number}: decision {kind}" if is_ripley else f"Decision {kind}"
            found.append(
                Figure(name, title, f"{fitted} {remark} {_settings(run, rest)}".strip(), draw)
            )
    return found


def _drawn_with(run: StoredRun, label: str) -> dict[str, Any]:
    drawing = (run.manifest.config.get("drawings") or {}).get(label) or {}
    return drawing.get("params") or {}


def _settings(run: StoredRun, labels: list[str]) -> str:
    return " ".join(
        f"{label} has {', '.join(f'{key} = {value_text(v)}' for key, v in params.items())}."
        for label in labels
        if (params := _drawn_with(run, label))
    )
