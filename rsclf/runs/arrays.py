"""The stored NumPy files. None holds a pickle.

Keys hold positions in ``run.json``'s lists, never names, so any name is safe.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rsclf.errors import InputError
from rsclf.support.split import Rows, Split

PREDICTIONS = "predictions.npz"
SCORES = "scores.npz"
SCORE_GRIDS = "score_grids.npz"

Entries = Iterator[tuple[str, NDArray[Any]]]


@dataclass(frozen=True, eq=False)
class ScoreGrids:
    """Some methods' scores over a mesh of points, for drawing their decision boundaries.

    The methods were fitted on the first split of a data set with two features and two classes.
    ``scores[label][i, j]`` is the second class's score at ``(xs[j], ys[i])``, on a scale where the
    classes are 0 and 1 and the boundary is 0.5.
    """

    dataset: str
    feature_names: list[str]
    xs: NDArray[np.float64]
    ys: NDArray[np.float64]
    scores: dict[str, NDArray[np.float64]]
    train_points: NDArray[np.float64]
    train_classes: Rows
    test_points: NDArray[np.float64]
    test_classes: Rows


_GRID_ARRAYS = ("xs", "ys", "train_points", "train_classes", "test_points", "test_classes")


def write_arrays(file: BinaryIO, entries: Iterable[tuple[str, NDArray[Any]]]) -> None:
    """Write an ``.npz`` one array at a time, with light compression of whole numbers."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in entries:
            # Compressing scores would take longer than computing them, and save a twentieth.
            is_real = array.dtype.kind == "f"
            archive.compression = zipfile.ZIP_STORED if is_real else zipfile.ZIP_DEFLATED
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """Yield the arrays of an ``.npz`` by key. A damaged file or an absent key is an InputError."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            yield arrays
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or belongs to another run: {error}\n"
            "Delete it, or run `rsclf bench` again."
        ) from None


def split_entries(
    position: int, true_classes: Rows, splits: Sequence[Split], groups: Rows | None
) -> Entries:
    """Yield the keys and arrays that store one data set's classes, groups and splits."""
    listed = [split.listed_train for split in splits if split.listed_train is not None]
    index = [
        (s.repeat, s.fold, len(s.test), -1 if s.listed_train is None else s.n_train) for s in splits
    ]
    yield f"dataset{position}_true", true_classes
    if groups is not None:
        yield f"dataset{position}_groups", groups.astype(np.int32)
    yield f"dataset{position}_splits", np.array(index, dtype=np.int64)
    yield f"dataset{position}_test", np.concatenate([s.test for s in splits], dtype=np.int32)
    yield f"dataset{position}_train", np.concatenate([*listed, np.empty(0, int)], dtype=np.int32)


def read_splits(arrays: Mapping[str, NDArray[Any]], position: int, n_rows: int) -> list[Split]:
    """Return the splits that ``split_entries`` stored for the data set at this position."""
    index = arrays[f"dataset{position}_splits"]
    tests = np.split(arrays[f"dataset{position}_test"], np.cumsum(index[:, 2]))
    trains = np.split(arrays[f"dataset{position}_train"], np.cumsum(index[:, 3].clip(0)))
    return [
        Split(n_rows, (tests[at],), None if n_train < 0 else trains[at], repeat, fold)
        for at, (repeat, fold, _, n_train) in enumerate(index.tolist())
    ]


def grid_entries(grids: ScoreGrids) -> Entries:
    """Yield the keys and arrays that store the score grids."""
    yield "dataset", np.array(grids.dataset)
    yield "feature_names", np.array(grids.feature_names)
    yield "labels", np.array(list(grids.scores), dtype=str)
    yield "scores", np.array(list(grids.scores.values()))
    for name in _GRID_ARRAYS:
        yield name, getattr(grids, name)


def read_grids(arrays: Mapping[str, NDArray[Any]]) -> ScoreGrids:
    """Return the score grids that ``grid_entries`` stored."""
    return ScoreGrids(
        dataset=str(arrays["dataset"]),
        feature_names=arrays["feature_names"].tolist(),
        scores=dict(zip(arrays["labels"].tolist(), arrays["scores"], strict=True)),
        **{name: arrays[name] for name in _GRID_ARRAYS},
    )
