"""Making a stored run's method again. A run folder describes it, but holds no pickles."""

import ast
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclf.errors import InputError
from rsclf.methods.method import Method
from rsclf.methods.pipeline import Setup
from rsclf.methods.spec import MethodSpec
from rsclf.planning.method_list import select_methods
from rsclf.planning.plan import Cell
from rsclf.planning.request import Request
from rsclf.planning.stored_data import config_folder
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import StoredRun
from rsclf.support.text import quoted


def stored_method(run: StoredRun, dataset: str, label: str, request: Request | None) -> Method:
    record = run.methods[label]
    if record.predictions is not None:
        raise InputError(
            f"The predictions of {quoted(label)} came from a file, so rsclf cannot fit it.\n"
            "Choose another method with -m."
        )
    if request is not None:
        return next(method for method in select_methods(request) if method.label == label)
    settings = _settings(run, dataset, label)
    spec = MethodSpec.model_validate({**settings, "preprocessing": record.preprocessing})
    return Method(label, record.family, record.use, spec, folders=(config_folder(run), Path()))


def _settings(run: StoredRun, dataset: str, label: str) -> dict[str, Any]:
    record = run.methods[label]
    if record.literal:
        with suppress(ValueError, SyntaxError):
            return dict(ast.literal_eval(re.sub(r"\binf\b(?=[],})])", "1e999", record.literal)))
    params = record.params
    if record.is_object:
        # Its plain settings can be set again. ``require_same`` checks that there were no others.
        settled = run.cells[dataset, label].params
        params = {n: v for n, v in settled.items() if not isinstance(v, dict | list)}
    return {"params": params, "grid": record.grid}


def stored_setup(run: StoredRun, method: Method, dataset: DatasetRecord) -> Setup:
    """It tunes on as many inner folds as the run's own splits had."""
    manifest = run.manifest
    try:
        setup = method.set_up(dataset.paper, manifest.seed, manifest.metric)
    except InputError:
        if run.methods[method.label].is_object:
            raise _cannot_rebuild(method.label) from None
        raise
    siblings = dataset.folds - 1 if dataset.folds > 2 and dataset.split_kind != "forward" else None
    return replace(setup, inner_folds=manifest.config.get("inner_folds") or siblings)


def require_same(cell: Cell, run: StoredRun) -> None:
    """A user's class may have been edited since."""
    label, now = cell.method.label, cell.params
    stored = run.cells[cell.dataset.name, label].params
    changed = [name for name in stored if name in now and stored[name] != now[name]]
    if changed and run.methods[label].is_object:
        raise _cannot_rebuild(label)
    if changed and cell.method.is_users_code:
        raise InputError(
            f"{quoted(label)} now has another {changed[0]} than it had in {run.path}.\n"
            "Restore it, or run the comparison again."
        )


def _cannot_rebuild(label: str) -> InputError:
    return InputError(
        f"{quoted(label)} was given as an object, and a run folder holds no pickles.\n"
        "Refit it from the Run that run_benchmark returns, or give it as module:name."
    )
