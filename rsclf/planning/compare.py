"""The defaults of ``rsclf compare``. They depend on the data alone, so a rerun is identical."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rsclf.data.checks import id_columns, with_warnings
from rsclf.data.dataset import Dataset
from rsclf.data.problem import Problem
from rsclf.errors import InputError, suggest
from rsclf.methods.pipeline import Setup
from rsclf.notices import Notice, NoticeKind
from rsclf.planning.config import Config
from rsclf.planning.request import Request, make_request
from rsclf.support.shell import shell_word
from rsclf.support.text import quoted

log = logging.getLogger(__name__)

DEFAULT_METHODS: dict[str, Any] = {
    "majority": {},
    "logistic": {},
    "knn": {},
    "random-forest": {},
    "gradient-boosting": {},
    "svm-rbf": {},
    "adaptive-kernel": {},
    # Without scaling space, which triples the rows and gains nothing once the order is tuned.
    "rm-invsig-tuned": {"use": "rm-invsig", "grid": {"order": [1, 2, 3], "alpha": [1e-4, 0.1]}},
}
_FOLDS = 5
# Repeats steady the scores of a small table, where they are also cheap: (up to this size, repeats).
_REPEATS = ((1_000, 5), (2_000, 3), (4_000, 2))
# A table wider than this counts as one with more rows.
_USUAL_WIDTH = 50
_ENDINGS = re.compile(r"\.[a-z]\w*(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)


def compare_request(
    datasets: Sequence[str],
    methods: Sequence[str] | None,
    keep: Sequence[str],
    options: Mapping[str, Any],
) -> Request:
    config = {"methods": DEFAULT_METHODS, "datasets": list(datasets)}
    request = make_request(config, datasets, methods, options)
    stem = _ENDINGS.sub("", Path(datasets[0]).name)
    stem = re.sub(r"[^\w-]+", "-", stem).strip("-")[:60]
    name = f"compare-{stem}" if stem and len(request.datasets or ()) == 1 else "compare"
    out = request.out if request.config.out else Path("results", name)
    return replace(request, name=name, out=out, command="compare", keep=tuple(keep))


def sized_for(dataset: Dataset, config: Config) -> Config:
    """Choose the repeats and folds that the user did not."""
    n_rows, n_columns = dataset.X.shape
    size = n_rows * max(n_columns / _USUAL_WIDTH, 1)
    units = n_rows if dataset.groups is None else dataset.groups.nunique()
    if config.splits == "forward":
        units = n_rows - 1
    chosen = {
        "folds": max(min(_FOLDS, units), 2),
        "repeats": next((repeats for most, repeats in _REPEATS if size <= most), 1),
    }
    if config.splits == "subsample":
        chosen["repeats"] *= _FOLDS
    unset = {key: value for key, value in chosen.items() if key not in config.model_fields_set}
    return config.model_copy(update=unset)


def with_default_metric(
    request: Request, problems: Iterable[Problem], setups: Iterable[Setup | None]
) -> Request:
    if request.command != "compare" or "metric" in request.config.model_fields_set:
        return request
    if reason := _why_no_auc(problems, [setup.estimator for setup in setups if setup]):
        log.info("%s, so balanced accuracy stands in for ROC AUC.", reason)
    metric = "balanced-accuracy" if reason else "roc-auc"
    return replace(request, config=request.config.model_copy(update={"metric": metric}))


def _why_no_auc(problems: Iterable[Problem], estimators: Sequence[Any]) -> str | None:
    for problem in problems:
        if not any(np.ptp(problem.codes[split.test]) for split in problem.splits):
            return "No test fold holds two classes"
    scorers = ("predict_proba", "decision_function")
    if not any(hasattr(one, name) for one in estimators for name in scorers):
        return "No method gives probabilities or decision values"
    return None


def columns_to_keep(request: Request, datasets: Sequence[Dataset]) -> set[str]:
    """Those that --keep names, and those that --nominal does, which are meant as features."""
    known = {name for dataset in datasets for name in dataset.X}

    def names(given: Iterable[str]) -> list[str]:
        parts = [part for item in given for part in ([item] if item in known else item.split(","))]
        tidy = [" ".join(part.split()) for part in parts if part.strip()]
        return [
            name for part in tidy for name in ([part] if part in known else _at(part, datasets))
        ]

    for name in names(request.keep):
        if name not in known:
            raise InputError(
                f"There is no feature {quoted(name)}, which --keep names.{suggest(name, known)}\n"
                "`rsclf datasets show FILE` lists the columns."
            )
    return set(names([*request.keep, *request.config.nominal]))


def _at(position: str, datasets: Sequence[Dataset]) -> list[str]:
    """The files' columns at this position, from 1. If there are none, the text itself."""
    headers = [dataset.reading.columns for dataset in datasets if dataset.reading]
    found = [name for names in headers for at, name in enumerate(names, 1) if str(at) == position]
    return found or [position]


def without_ids(dataset: Dataset, keep: set[str]) -> tuple[Dataset, list[str]]:
    ids = [] if dataset.paper else [name for name in id_columns(dataset) if name not in keep]
    if not ids or len(ids) == dataset.X.shape[1]:
        return dataset, []
    left_out = [
        Notice(
            NoticeKind.COLUMN_LEFT_OUT,
            f"Left out {quoted(name)}, which looks like an id or free text. "
            f"To keep it, pass --keep {shell_word(name)}.",
            name,
        )
        for name in ids
    ]
    # Rows that differed only in their ids are duplicates too, so they are counted again.
    still_true = [
        notice
        for notice in dataset.notices
        if notice.kind is not NoticeKind.DUPLICATE_ROWS
        and not (notice.is_warning and notice.subject in ids)
    ]
    smaller = replace(dataset, X=dataset.X.drop(columns=ids))
    duplicates = [
        notice
        for notice in with_warnings(smaller.with_notices(())).notices
        if notice.kind is NoticeKind.DUPLICATE_ROWS
    ]
    return smaller.with_notices([*still_true, *left_out, *duplicates]), ids
