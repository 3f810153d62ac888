"""A run's data, splits and predictions as CSV, for other programs. Every value is exact."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.table import column_names
from rsclf.data.kinds import Date
from rsclf.errors import InputError, RsclfError
from rsclf.metrics import OutputKind
from rsclf.refit.inputs import training_data
from rsclf.runs.frames import PREFIXES, split_keys
from rsclf.runs.run import Run
from rsclf.support.atomic import output_file, refuse_to_replace, start_of
from rsclf.support.paths import folder_names
from rsclf.support.split import Split
from rsclf.support.text import listed, printable, quoted

log = logging.getLogger(__name__)

_ANSWERS = ["method", "repeat", "fold", "row", "true", "predicted"]
# How each file begins, which tells an earlier export from a user's own file.
_BEGINNINGS = {
    "data.csv": b"row,",
    "splits.csv": b"repeat,fold,row,set",
    "predictions.csv": b"method,repeat,fold,row,true,",
    "decision_values.csv": b"method,repeat,fold,row,true,",
}


def export_run(
    run: Run, folder: Path, moved: Sequence[str], sources: Mapping[str, Any]
) -> Iterator[Path]:
    """Yield each data set's folder once it is written. ``moved`` are paths of data that moved."""
    found = (training_data(run, path, sources) for path in moved)
    datasets = {record.name: dataset for record, dataset in found}
    lacking: dict[str, RsclfError] = {}
    folders = {name: folder / safe for name, safe in folder_names(run.datasets).items()}
    for into in folders.values():
        _refuse_to_replace(into)
    for name, into in folders.items():
        _write(into / "splits.csv", [_splits_frame(run.require_truth(name)[1])])
        _write_predictions(run, name, into)
        try:
            dataset = datasets.get(name) or training_data(run, name, sources)[1]
        except RsclfError as error:
            lacking[name] = error
            _warn_if_stale(into / "data.csv")
        else:
            _write(into / "data.csv", [_data_frame(dataset)])
        yield into
    if lacking:
        raise InputError(
            f"There is no data.csv for {printable(listed(lacking))}; the other files are written. "
            f"{next(iter(lacking.values()))}"
        )


def _refuse_to_replace(into: Path) -> None:
    """Raise InputError if the export would replace a file that no earlier export wrote."""
    for name in _BEGINNINGS:
        refuse_to_replace(into / name, "--to", "from an earlier export", _is_exported)


def _is_exported(path: Path) -> bool:
    # A table of the user's may well begin with "row,", but every export starts with the splits.
    beginning = _BEGINNINGS[path.name]
    return path.with_name("splits.csv").exists() and start_of(path, len(beginning)) == beginning


def _warn_if_stale(path: Path) -> None:
    """Warn of an earlier export's file, which is kept because it may be the data's last copy."""
    if path.exists():
        log.warning("%s is from an earlier export, and may be of other data.", printable(path))


def _data_frame(dataset: Dataset) -> pd.DataFrame:
    """Return data.csv: the row's number, the features and the target, under distinct names."""
    dates = {
        name: pd.to_datetime((dataset.X[name] * 1e6).round(), unit="us")
        for name, kind in dataset.kinds.items()
        if isinstance(kind, Date)
    }
    frame = pd.concat([dataset.X.assign(**dates), dataset.y], axis=1).reset_index(drop=True)
    frame = frame.set_axis(range(frame.shape[1]), axis=1).reset_index()
    given = ["row", *dataset.X, dataset.y.name or "y"]
    names = column_names(given)
    if "row" in given[1:]:
        renamed = quoted(names[given.index("row", 1)])
        log.info('%s: Its column "row" is %s in data.csv.', printable(dataset.name), renamed)
    return frame.set_axis(names, axis=1)


def _splits_frame(splits: Sequence[Split]) -> pd.DataFrame:
    parts = []
    for split in splits:
        parts.append(pd.DataFrame(split_keys([split], [split.test])).assign(set="test"))
        if not split.trains_on_the_rest:
            parts.append(pd.DataFrame(split_keys([split], [split.train])).assign(set="train"))
    return pd.concat(parts)


def _write_predictions(run: Run, dataset: str, into: Path) -> None:
    results = [c for c in run.manifest.results if c.dataset == dataset and c.status == "ok"]
    classes = run.datasets[dataset].classes

    def frames(methods: list[str], answer: OutputKind, names: list[str]) -> Iterator[pd.DataFrame]:
        columns = [*_ANSWERS, *(PREFIXES[answer] + name for name in names)]
        yield pd.DataFrame(columns=columns)
        for method in methods:
            frame = run.predictions(dataset, method)
            yield frame.assign(method=method).reindex(columns=columns)

    def giving(answer: OutputKind) -> list[str]:
        return [
            result.method for result in results if result.scores_kept and result.answer is answer
        ]

    with_probabilities = classes if giving(OutputKind.PROBABILITIES) else []
    everyone = [result.method for result in results]
    _write(into / "predictions.csv", frames(everyone, OutputKind.PROBABILITIES, with_probabilities))
    path = into / "decision_values.csv"
    path.unlink(missing_ok=True)
    if deciding := giving(OutputKind.DECISION_VALUES):
        names = classes if len(classes) > 2 else classes[1:]
        _write(path, frames(deciding, OutputKind.DECISION_VALUES, names))


def _write(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    """Write the frames as one CSV file, under the first frame's header."""
    with output_file(path) as file:
        for number, frame in enumerate(frames):
            # With these line ends, the csv module quotes a lone carriage return too.
            text = frame.to_csv(index=False, header=number == 0, lineterminator="\r\n")
            file.write(text.encode())
