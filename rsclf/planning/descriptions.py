"""Preparing each loaded data set for a run: its sample, its splits, its arrays and its record."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.data.files.raw import own_labels, raw_frame
from rsclf.data.problem import Problem
from rsclf.data.sampling import sampled
from rsclf.errors import InputError, suggest
from rsclf.methods.encoder import ROWS_TO_RECUR, id_like_columns
from rsclf.methods.method import Method
from rsclf.methods.pipeline import MethodSetup
from rsclf.notices import Notice, NoticeKind, log_notices
from rsclf.planning.config import AUTO, Config
from rsclf.planning.dataset_list import Loaded
from rsclf.planning.pitfalls import (
    about_accuracy,
    about_one_class_folds,
    about_overlap,
    about_time,
    copies,
)
from rsclf.planning.request import Request
from rsclf.planning.splits import make_splits, split_fingerprint
from rsclf.runs.records import DatasetRecord, Origin, Sample, SplitKind
from rsclf.support.text import listed, printable, quoted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Described:
    """A data set that is ready to run: its record for ``run.json``, and its arrays and splits."""

    record: DatasetRecord
    problem: Problem
    # Each label as its owner would write it.
    own_labels: dict[Any, Any]


def describe_all(
    loaded: list[Loaded], request: Request, setups: Mapping[Method, MethodSetup | None]
) -> list[Described]:
    """Split each data set, and warn of what could mislead.

    This empties ``loaded`` as it goes, so that no data set is held in memory twice for long.
    """
    one_hot = any(setup and setup.preprocessing.encodes for setup in setups.values())
    taking_raw = [m for m, setup in setups.items() if setup and setup.preprocessing.needs_raw]
    described = []
    while loaded:
        dataset, origin = loaded.pop(0)
        dataset, sample, positive = _sampled(dataset, request.config)
        record, problem = _describe(dataset, origin, request, one_hot, positive)
        record = record.model_copy(update={"sample": sample})
        if any(method.applies_to(record.name) for method in taking_raw):
            problem = replace(problem, raw=raw_frame(dataset))
        described.append(Described(record, problem, own_labels(dataset)))
    _check_positive([one.record for one in described], request.config.positive)
    return _with_copies_named(described)


def _sampled(dataset: Dataset, config: Config) -> tuple[Dataset, Sample | None, str | None]:
    """Return the rows to compare on, what they are a sample of, and the positive class's name.

    The rarer class of a sample need not be that of all the rows, so all the rows decide.
    """
    if config.sample is None or (sample := sampled(dataset, config.sample, config.seed)) is dataset:
        return dataset, None, config.positive
    log_notices(
        log, printable(dataset.name), (n for n in sample.notices if n not in dataset.notices)
    )
    whole = Problem.of(dataset, [], config.positive)
    drawn = Sample(size=config.sample, all_rows=len(dataset.y), fingerprint=whole.fingerprint())
    return sample, drawn, None if whole.positive is None else str(whole.classes[whole.positive])


def _describe(
    dataset: Dataset, origin: Origin | None, request: Request, one_hot: bool, positive: str | None
) -> tuple[DatasetRecord, Problem]:
    config = request.config
    by_accuracy = config.metric == "accuracy"
    shows_auc = config.leaderboard or config.metric in (AUTO, "roc-auc", "average-precision")
    kind, splits = make_splits(dataset, config)
    problem = Problem.of(dataset, splits, positive)
    classes = [str(label) for label in problem.classes]
    costs = request.costs.matrix(dataset.name, classes, problem.positive) if request.costs else None
    problem = replace(problem, is_forward=kind == "forward", costs=costs)
    notices = list(_coding_notes(problem)) if one_hot else []
    if not dataset.paper:
        notices += about_accuracy(problem) if by_accuracy else []
        notices += about_time(dataset, problem, kind)
    notices += about_overlap(splits) if kind == "fixed" else []
    notices += about_one_class_folds(problem) if shows_auc else []
    log_notices(log, printable(dataset.name), notices)
    return _record(dataset, problem, kind, origin, [*dataset.notices, *notices]), problem


def _record(
    dataset: Dataset,
    problem: Problem,
    kind: SplitKind,
    origin: Origin | None,
    notices: list[Notice],
) -> DatasetRecord:
    splits = problem.splits
    repeats = len({split.repeat for split in splits})
    return DatasetRecord(
        name=dataset.name,
        rows=len(problem.codes),
        features=len(problem.columns),
        nominal_features=len(problem.levels),
        missing_cells=int(np.isnan(problem.values).sum()),
        classes=[str(label) for label in problem.classes],
        class_counts=np.bincount(problem.codes).tolist(),
        fingerprint=problem.fingerprint(),
        split_fingerprint=split_fingerprint(splits),
        split_kind=kind,
        repeats=repeats,
        folds=len(splits) // repeats,
        mean_train_rows=sum(split.n_train for split in splits) / len(splits),
        mean_test_rows=sum(len(split.test) for split in splits) / len(splits),
        paper=dataset.paper,
        source=dataset.source,
        credit=dataset.credit,
        licence=dataset.licence,
        unlike_paper=dataset.unlike_paper,
        caveats=list(dataset.caveats),
        notices=notices,
        positive=None if problem.positive is None else str(problem.classes[problem.positive]),
        costs=problem.costs,
        origin=origin,
    )


def _coding_notes(problem: Problem) -> Iterator[Notice]:
    for name in id_like_columns(problem):
        yield Notice(
            NoticeKind.LEVELS_LEFT_OUT,
            f"One-hot coding leaves out the levels of {quoted(name)} that have fewer than "
            f"{ROWS_TO_RECUR} training rows, because it has so many.",
            name,
        )


def _with_copies_named(described: list[Described]) -> list[Described]:
    """Mark each data set that holds the same rows as an earlier one, and warn of it."""
    originals = copies({one.record.name: one.problem for one in described})
    for first in dict.fromkeys(originals.values()):
        names = [first, *(name for name in originals if originals[name] == first)]
        log.warning(
            "%s are copies of one data set, and count once across data sets.",
            printable(listed(names, None)),
        )
    updates = [{"copy_of": originals.get(one.record.name)} for one in described]
    return [
        replace(one, record=one.record.model_copy(update=update))
        for one, update in zip(described, updates, strict=True)
    ]


def _check_positive(records: Sequence[DatasetRecord], positive: str | None) -> None:
    """Refuse a --positive that names no class. Of several data sets, one must have that class."""
    if positive is None:
        return
    classes = list(dict.fromkeys(name for record in records for name in record.classes))
    if not any(
        record.positive and positive.lower() == record.positive.lower() for record in records
    ):
        raise InputError(
            f"There is no class {quoted(positive)}, which --positive names."
            f"{printable(suggest(positive, classes))}\n"
            f"The classes are {listed(map(quoted, classes), 12)}."
        )
