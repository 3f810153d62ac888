"""Acting on the audit: choosing the test that fits, or saying why the given one misleads."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsclf.audit.candidates import date_columns, with_copies_together
from rsclf.audit.probe import Gap
from rsclf.audit.questions import Audit, Copies, Drift, Groups, Leak, audit
from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import with_roles
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.split import Rows, Split
from rsclf.support.text import capital, counted, listed, printable, quoted, shell_word

# A split keeps groups apart, or goes forward, if at most this share of its test rows break that.
_TOLERATED = 0.02
_TO_SHUFFLE = "pass --splits stratified"


@dataclass(frozen=True)
class Choice:
    """A data set with the groups and the time that its test respects, and notices that say why."""

    dataset: Dataset
    keeps_copies_together: bool = False
    # Why the test would mislead all the same, or nothing if it would not.
    misleads: str = ""


def choose_test(
    dataset: Dataset,
    kept: Collection[str],
    given_splits: Callable[[Dataset], Sequence[Split]] | None,
    *,
    stops_at_a_leak: bool,
) -> Choice:
    """Audit a data set, and return how to test it.

    ``given_splits`` makes the splits that the user asked for, which are obeyed. Without it, the
    audit chooses.
    """
    found = audit(dataset, kept, is_forward=dataset.in_time_order)
    if found.leak and stops_at_a_leak:
        source = dataset.source or printable(dataset.name)
        raise InputError(f"{source}: " + "\n".join(_about_a_leak(found.leak)))
    reasons = [capital(" ".join(_about_a_leak(found.leak)))] if found.leak else []
    if given_splits is None:
        if found.groups and dataset.groups is not None:
            reasons.append(_unheeded_groups(found.groups))
            found = replace(found, groups=None)
        return Choice(_cautious(dataset, found), bool(found.copies), " ".join(reasons))
    if found.copies or found.groups or found.drift:
        reasons += _ignored(found, given_splits(dataset))
    return Choice(dataset, misleads=" ".join(reasons))


def _cautious(dataset: Dataset, found: Audit) -> Dataset:
    """Return the data set with groups and a time that respect all that was found."""
    said = []
    if found.groups:
        grouping, (one, many) = found.groups.grouping, _nouns(found.groups)
        dataset = with_roles(dataset, groups=grouping.column, group_pattern=grouping.pattern)
        keep = f"--keep {shell_word(grouping.column)}"
        same = f" If new rows will come from the same {many}, pass {keep}."
        said.append(
            f"{_about_groups(found.groups)} Each {one}'s rows stay in one fold, so the scores are "
            f"for new {many}. {_mixed_and_apart(many, found.groups.gap)} To mix them anyway, "
            f"{_TO_SHUFFLE}.{'' if grouping.pattern else same}"
        )
    if found.drift:
        if column := found.drift.column:
            dataset = with_roles(dataset, time=column, features=[column] * (column in dataset.X))
        dataset = _forward_by_its_time(dataset)
        said.append(
            f"{_about_drift(found.drift)} Each split trains on earlier rows and tests on later "
            f"ones, so the scores are for the future. {_shuffled_and_forward(found.drift.gap)} To "
            f"shuffle them anyway, {_TO_SHUFFLE}."
        )
    if found.copies:
        dataset = with_copies_together(dataset)
        said.append(
            f"{_about_copies(found.copies)} A row and its copies stay in one fold, so the scores "
            f"are for new rows. {_mixed_and_apart('copies', found.copies.gap)} To mix them anyway, "
            f"{_TO_SHUFFLE}."
        )
    notices = [*dataset.notices, *(Notice(NoticeKind.AUDIT, text) for text in said)]
    return dataset.with_notices(notices)


def _ignored(found: Audit, splits: Sequence[Split]) -> Iterator[str]:
    """Yield each thing that was found and that these splits do not respect."""
    if found.copies and _mix(found.copies.groups, splits):
        yield (
            f"{_about_copies(found.copies)} The splits test on copies of training rows. "
            f"{_mixed_and_apart('copies', found.copies.gap)} For a fair test, pass --splits auto."
        )
    if found.groups and _mix(found.groups.grouping.groups, splits):
        yield _unheeded_groups(found.groups)
    if found.drift:
        times = found.drift.times
        late = [np.mean(times[one.test] < np.nanmax(times[one.train])) for one in splits[:5]]
        if np.mean(late) > _TOLERATED:
            column = found.drift.column
            yield (
                f"{_about_drift(found.drift)} The splits train on the future. "
                f"{_shuffled_and_forward(found.drift.gap)} For a fair test, pass "
                f"{f'--time {shell_word(column)}' if column else '--splits forward'}."
            )


def _mix(groups: Rows, splits: Sequence[Split]) -> bool:
    seen = [np.isin(groups[split.test], groups[split.train]).mean() for split in splits[:5]]
    return bool(np.mean(seen) > _TOLERATED)


def in_time_order(dataset: Dataset) -> Dataset:
    """Return the data set ready for forward splits: by its time, its dates, or its order."""
    if dataset.time is not None:
        return _forward_by_its_time(dataset)
    dates = date_columns(dataset)
    if len(dates) > 1:
        ordered = [n for n, times in dates.items() if (np.diff(times[~np.isnan(times)]) >= 0).all()]
        if not ordered:
            choices = listed((f"--time {shell_word(name)}" for name in dates), word="or")
            raise InputError(
                f"{dataset.source or printable(dataset.name)} has several columns of dates, so "
                f"forward splits cannot tell which rows are earlier.\nPass {choices}."
            )
        dates = {ordered[0]: dates[ordered[0]]}
    if column := next(iter(dates), None):
        dataset = with_roles(dataset, time=column, features=[column] * (column in dataset.X))
        text = f"Forward splits go by {quoted(column)}. --time names another column."
    elif unfit := dataset.schema.looking_like("dates"):
        raise InputError(
            f"{dataset.source or printable(dataset.name)}: forward splits cannot tell whether "
            f"{quoted(unfit[0])} says when each row happened.\nIf it does, pass --time "
            f"{shell_word(unfit[0])}. Otherwise give --time a column that orders the rows."
        )
    else:
        text = "It has no dates, so forward splits take the rows as they come, oldest first."
    return _forward_by_its_time(
        dataset.with_notices([*dataset.notices, Notice(NoticeKind.AUDIT, text)])
    )


def _forward_by_its_time(dataset: Dataset) -> Dataset:
    dataset = replace(dataset, in_time_order=True)
    if dataset.time is None or not (n_undated := int(dataset.time.isna().sum())):
        return dataset
    text = (
        f"The splits leave out {counted(n_undated, 'row')} with no {quoted(dataset.time.name)}. "
        "A model is still fitted on them."
    )
    return dataset.with_notices([*dataset.notices, Notice(NoticeKind.ROWS_LEFT_OUT, text)])


def _nouns(found: Groups) -> tuple[str, str]:
    return ("person", "people") if found.grouping.is_of_people else ("group", "groups")


def _about_groups(found: Groups) -> str:
    grouping = found.grouping
    return (
        f"The {len(grouping.groups):,} rows come from {grouping.groups.max() + 1:,} "
        f"{_nouns(found)[1]}, going by {'the start of ' * bool(grouping.pattern)}"
        f"{quoted(grouping.column)}."
    )


def _unheeded_groups(found: Groups) -> str:
    grouping, (one, many) = found.grouping, _nouns(found)
    column = shell_word(grouping.column)
    fix = "--splits auto" if grouping.pattern else f"--groups {column}"
    return (
        f"{_about_groups(found)} The splits put one {one}'s rows on both sides. "
        f"{_mixed_and_apart(many, found.gap)} For a fair test, pass {fix}. If new rows will come "
        f"from the same {many}, pass --keep {column}."
    )


def _about_copies(found: Copies) -> str:
    n_rows = len(found.groups)
    return f"Of the {n_rows:,} rows, {n_rows - found.groups.max() - 1:,} are copies of others."


def _about_drift(found: Drift) -> str:
    if found.column is None:
        return "Neighbouring rows are alike, as they are in a file that is in the order of time."
    return f"The rows drift in time, going by {quoted(found.column)}."


def _mixed_and_apart(many: str, gap: Gap) -> str:
    digits = 3 if gap.fall < 0.03 else 2
    return (
        f"With {many} mixed, a quick model scores {gap.plain:.{digits}f}, and with them apart "
        f"{gap.cautious:.{digits}f}."
    )


def _shuffled_and_forward(gap: Gap) -> str:
    return f"Shuffled, a quick model scores {gap.plain:.2f}, and going forward {gap.cautious:.2f}."


def _about_a_leak(leak: Leak) -> tuple[str, str]:
    """Return the cause and the fix."""
    column = shell_word(leak.column)
    return (
        f"column {quoted(leak.column)} alone predicts the label (ROC AUC {leak.alone:.2f}; all the "
        f"others, {leak.others:.2f}).",
        f"If it is known only after the outcome, pass --drop {column}. If new rows will have it, "
        f"pass --keep {column}.",
    )
