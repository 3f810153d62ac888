"""Preparing each loaded data set for a run: its audit, its sample, its splits and its record."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rsclf.audit.choice import Choice, choose_test, in_time_order
from rsclf.data.dataset import Dataset
from rsclf.data.files.raw import own_labels, raw_frame
from rsclf.data.sampling import require_enough, sampled
from rsclf.errors import InputError, suggest
from rsclf.methods.encoder import ROWS_TO_RECUR, id_like_columns
from rsclf.methods.method import Method
from rsclf.notices import Notice, NoticeKind, log_notices
from rsclf.planning.config import AUTO, Config
from rsclf.planning.dataset_list import Loaded, columns_to_keep
from rsclf.planning.pitfalls import (
    about_accuracy,
    about_one_class_folds,
    about_overlap,
    copies,
)
from rsclf.planning.request import Request
from rsclf.planning.splits import make_splits, split_fingerprint
from rsclf.runs.records import DatasetRecord, Origin, Sample, SplitKind
from rsclf.support.text import listed, printable, quoted

log = logging.getLogger(__name__)


def prepare_all(
    loaded: list[Loaded], request: Request, methods: Sequence[Method]
) -> tuple[list[DatasetRecord], dict[str, Dataset]]:
    """Split each data set, and warn of what could mislead. Return the records, and the sets.

    This empties ``loaded`` as it goes, so that no data set is held in memory twice for long.
    """
    fitted = [method for method in methods if method.can_be_fitted]
    one_hot = any(method.preprocessing.encodes for method in fitted)
    records, datasets = [], {}
    kept = columns_to_keep(request.config.keep, [dataset for dataset, _ in loaded])
    while loaded:
        dataset, origin = loaded.pop(0)
        choice = _audited(dataset, kept, request)
        dataset, sample, positive = _sampled(choice.dataset, request.config)
        record, dataset = _describe(dataset, origin, request, one_hot, positive)
        records.append(
            record.model_copy(
                update={
                    "sample": sample,
                    "keeps_copies_together": choice.keeps_copies_together,
                    "misleads": choice.misleads,
                }
            )
        )
        needs_raw = any(m.preprocessing.needs_raw and m.applies_to(record.name) for m in fitted)
        datasets[record.name] = for_fitting(dataset, needs_raw=needs_raw)
    _check_positive(records, request.config.positive)
    return _with_copies_named(records, datasets), datasets


def for_fitting(dataset: Dataset, *, needs_raw: bool) -> Dataset:
    """Return the data set packed, with what its methods need of the user's own table."""
    raw = raw_frame(dataset) if needs_raw else None
    return replace(dataset, raw=raw, own_labels=own_labels(dataset)).packed()


def _audited(dataset: Dataset, kept: set[str], request: Request) -> Choice:
    """Return how to test a data set, and say so. Splits that the user asked for are obeyed."""
    config, said = request.config, dataset.notices
    if dataset.time is not None and config.splits in ("holdout", "subsample"):
        raise InputError(
            f"--time splits forward, and --splits asks for {config.splits}.\nKeep one."
        )
    if not dataset.splits and (config.splits == "forward" or dataset.time is not None):
        dataset = in_time_order(dataset)
    if dataset.paper and config.splits != AUTO:
        choice = Choice(dataset)
    else:
        once = config.model_copy(update={"repeats": 1})
        is_free = config.splits == AUTO and not dataset.splits
        choice = choose_test(
            dataset,
            kept,
            None if is_free else lambda data: make_splits(data, once)[1],
            stops_at_a_leak=request.command == "compare",
        )
    name = printable(dataset.name)
    log_notices(log, name, (one for one in choice.dataset.notices if one not in said))
    if choice.misleads:
        log.warning(
            "%s: This test will mislead, so no method will be recommended. %s",
            name,
            choice.misleads,
        )
    return choice


def _sampled(dataset: Dataset, config: Config) -> tuple[Dataset, Sample | None, str | None]:
    """Return the rows to compare on, what they are a sample of, and the positive class's name.

    The rarer class of a sample need not be that of all the rows, so all the rows decide.
    """
    if config.sample is not None:
        require_enough(dataset, config.sample)
    if config.sample is None or (sample := sampled(dataset, config.sample, config.seed)) is dataset:
        return dataset, None, config.positive
    log_notices(
        log, printable(dataset.name), (n for n in sample.notices if n not in dataset.notices)
    )
    drawn = Sample(size=config.sample, all_rows=len(dataset.y), fingerprint=dataset.fingerprint())
    positive = dataset.position_of(config.positive)
    return sample, drawn, None if positive is None else str(dataset.classes[positive])


def _describe(
    dataset: Dataset, origin: Origin | None, request: Request, one_hot: bool, positive: str | None
) -> tuple[DatasetRecord, Dataset]:
    config = request.config
    by_accuracy = config.metric == "accuracy"
    shows_auc = config.leaderboard or config.metric in (AUTO, "roc-auc", "average-precision")
    kind, splits = make_splits(dataset, config)
    classes, position = list(map(str, dataset.classes)), dataset.position_of(positive)
    costs = request.costs.matrix(dataset.name, classes, position) if request.costs else None
    dataset = replace(dataset, splits=splits, positive=position, costs=costs)
    notices = list(_coding_notes(dataset)) if one_hot else []
    notices += about_accuracy(dataset) if by_accuracy and not dataset.paper else []
    notices += about_overlap(splits) if kind == "fixed" else []
    notices += about_one_class_folds(dataset) if shows_auc else []
    log_notices(log, printable(dataset.name), notices)
    return _record(dataset, kind, origin, [*dataset.notices, *notices]), dataset


def _record(
    dataset: Dataset,
    kind: SplitKind,
    origin: Origin | None,
    notices: list[Notice],
) -> DatasetRecord:
    splits = dataset.splits
    repeats = len({split.repeat for split in splits})
    return DatasetRecord(
        name=dataset.name,
        rows=len(dataset.codes),
        features=dataset.X.shape[1],
        nominal_features=len(dataset.levels),
        missing_cells=int(np.isnan(dataset.values).sum()),
        classes=[str(label) for label in dataset.classes],
        class_counts=np.bincount(dataset.codes).tolist(),
        fingerprint=dataset.fingerprint(),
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
        positive=None if dataset.positive is None else str(dataset.classes[dataset.positive]),
        costs=dataset.costs,
        origin=origin,
        columns=dataset.schema.stored(),
    )


def _coding_notes(dataset: Dataset) -> Iterator[Notice]:
    for name in id_like_columns(dataset):
        yield Notice(
            NoticeKind.LEVELS_LEFT_OUT,
            f"One-hot coding leaves out the levels of {quoted(name)} that have fewer than "
            f"{ROWS_TO_RECUR} training rows, because it has so many.",
            name,
        )


def _with_copies_named(
    records: list[DatasetRecord], datasets: Mapping[str, Dataset]
) -> list[DatasetRecord]:
    """Mark each data set that holds the same rows as an earlier one, and warn of it."""
    originals = copies(datasets)
    for first in dict.fromkeys(originals.values()):
        names = [first, *(name for name in originals if originals[name] == first)]
        log.warning(
            "%s are copies of one data set, and count once across data sets.",
            printable(listed(names, None)),
        )
    return [one.model_copy(update={"copy_of": originals.get(one.name)}) for one in records]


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
