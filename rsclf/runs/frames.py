"""A stored run's predictions as data frames, with the classes by name."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.support.split import Rows, Split

# A column of scores is named by one of these and its class.
PREFIXES = {OutputKind.PROBABILITIES: "p:", OutputKind.DECISION_VALUES: "d:"}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def split_keys(splits: Sequence[Split], rows: Sequence[Rows]) -> dict[str, Rows]:
    """Return the columns ``repeat``, ``fold`` and ``row`` for the given rows of each split."""
    sizes = [len(each) for each in rows]
    return {
        "repeat": np.repeat([split.repeat for split in splits], sizes),
        "fold": np.repeat([split.fold for split in splits], sizes),
        "row": np.concatenate(rows).astype(np.int64),
    }


def predictions_frame(
    folds: Sequence[tuple[Split, Rows, Predictions]], classes: list[str]
) -> pd.DataFrame:
    """Return a row for each test row of each split, as ``Run.predictions`` describes."""
    splits, true, found = zip(*folds, strict=True)
    are_numbers = all(map(_WHOLE_NUMBER.fullmatch, classes))
    labels = pd.Index(map(int, classes) if are_numbers else classes)
    columns = {
        **split_keys(splits, [split.test for split in splits]),
        "true": labels[np.concatenate(true)],
        "predicted": labels[np.concatenate([one.classes for one in found])],
    }
    if found[0].scores is not None:
        scores = np.hstack([np.asarray(one.scores) for one in found])
        titles = [PREFIXES[found[0].answer] + name for name in classes[-len(scores) :]]
        columns |= dict(zip(titles, scores, strict=True))
    return pd.DataFrame(columns)
