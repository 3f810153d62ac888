"""A method's record in ``run.json``, and the method that a record stands for."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from rsclf.methods.method import Method
from rsclf.methods.spec import MethodSpec
from rsclf.runs.fingerprints import plain
from rsclf.runs.records import TRAIN_SIZE, MethodRecord, Result


def record_of(method: Method) -> MethodRecord:
    """Return what a run stores of a method."""
    settings = {"params": method.configured_params, "grid": method.configured_grid}
    json_changes_them = repr(plain(settings)) != repr(settings)
    size = method.train_size
    on_a_curve = {TRAIN_SIZE: int(size) if size >= 1 else size} if size else {}
    restriction = method.spec.datasets
    return MethodRecord(
        label=method.label,
        use=method.use,
        description=method.entry.description if method.entry else "",
        **plain(settings),
        preprocessing=method.spec.preprocessing,
        datasets=None if restriction is None else list(restriction),
        family=method.family,
        swept=plain(on_a_curve | method.swept),
        is_object=method.is_object,
        predictions=method.spec.predictions,
        literal=repr(settings) if json_changes_them and not method.is_object else None,
        trials=method.spec.trials,
        libraries=method.provenance.libraries,
        sources=method.provenance.sources,
    )


def method_of(record: MethodRecord, result: Result, folder: Path) -> Method:
    """Return the method that gave a result. ``folder`` is its config's, and may hold its module."""
    spec = MethodSpec.model_validate(
        {
            **_settings(record, result),
            "preprocessing": record.preprocessing,
            "trials": record.trials,
        }
    )
    return Method(
        record.label,
        record.family,
        record.use,
        spec,
        folders=(folder, Path()),
        train_size=record.swept.get(TRAIN_SIZE),
    )


def _settings(record: MethodRecord, result: Result) -> dict[str, Any]:
    if record.literal:
        with suppress(ValueError, SyntaxError):  # It names an object, which the caller finds out.
            return dict(ast.literal_eval(re.sub(r"\binf\b(?=[],})])", "1e999", record.literal)))
    params = record.params
    if record.is_object:
        # Its plain settings can be set again. The caller checks that there were no others.
        params = {n: v for n, v in result.params.items() if not isinstance(v, dict | list)}
    return {"params": params, "grid": record.grid}
