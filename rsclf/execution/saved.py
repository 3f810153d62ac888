"""Finished results, and the finished parts of others, saved so that a run can be taken up again."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rsclf.errors import InputError
from rsclf.evaluation.task import Outcome, Task
from rsclf.flags import Flag
from rsclf.metrics import OutputKind
from rsclf.predictions import InnerScore, Predictions
from rsclf.runs.arrays import open_arrays, write_arrays
from rsclf.runs.fingerprints import digest
from rsclf.runs.folder import private_folder
from rsclf.support.atomic import atomic_file

# Characters of a digest in a part's path, which Windows wants short.
_SHORT = 24


class SavedOutcomes:
    """The outcomes that a run folder holds for reuse, each under its result's key.

    A key covers everything that a result depends on, so a saved one is never out of date. A *part*
    is the outcome of one task of a result that is not yet finished.
    """

    def __init__(self, run_folder: Path) -> None:
        self._results = private_folder(run_folder) / "cells"
        self._parts = private_folder(run_folder) / "parts"

    def __contains__(self, key: str) -> bool:
        return (self._results / f"{key}.npz").is_file()

    def save(self, key: str, outcome: Outcome) -> None:
        if outcome.status == "ok":
            _write(self._results / f"{key}.npz", outcome)
            self.forget_parts(key)
        else:
            # An earlier success under this key must not come back in place of the failure.
            (self._results / f"{key}.npz").unlink(missing_ok=True)

    def load(self, key: str) -> Outcome | None:
        return _read(self._results / f"{key}.npz")

    def save_part(self, key: str, task: Task, outcome: Outcome) -> None:
        _write(self._part(key, task), outcome)

    def load_parts(self, key: str, tasks: Sequence[Task]) -> dict[Task, Outcome]:
        """Return the saved outcome of each of these tasks that has one."""
        if not (self._parts / key[:_SHORT]).is_dir():
            return {}
        return {task: found for task in tasks if (found := _read(self._part(key, task)))}

    def forget_parts(self, key: str) -> None:
        shutil.rmtree(self._parts / key[:_SHORT], ignore_errors=True)

    def _part(self, key: str, task: Task) -> Path:
        piece = digest([task.splits.start, task.splits.stop, task.candidates])
        return self._parts / key[:_SHORT] / f"{piece[:_SHORT]}.npz"


def share_saved(earlier: Path, new: Path) -> None:
    """Let a new run folder reuse what an earlier one has saved, if the disk has hard links."""
    # A saved file is only ever replaced or deleted, so neither folder can change the other's.
    for kind in ("cells", "parts"):
        with suppress(OSError):
            source, target = (private_folder(folder) / kind for folder in (earlier, new))
            shutil.copytree(source, target, copy_function=os.link)


def _write(path: Path, outcome: Outcome) -> None:
    found = outcome.predictions
    splits = [
        {**vars(one), "at": at, "flags": list(one.flags)}
        | {"classes": len(one.classes), "scores": 0 if one.scores is None else len(one.scores)}
        for at, one in found.items()
    ]
    details = {**vars(outcome), "predictions": splits, "left_out": [*outcome.left_out.items()]}
    scores = [one.scores.ravel() for one in found.values() if one.scores is not None]
    arrays = {
        "details": np.frombuffer(json.dumps(details).encode(), dtype=np.uint8),
        "classes": np.concatenate([np.empty(0, np.uint8), *(p.classes for p in found.values())]),
        "scores": np.concatenate([np.empty(0), *scores]),
    }
    with atomic_file(path) as file:
        write_arrays(file, arrays.items())


def _read(path: Path) -> Outcome | None:
    """Return a saved outcome, or None if its file is absent or damaged."""
    try:
        with open_arrays(path) as arrays:
            details = json.loads(arrays["details"].tobytes())
            classes, scores = arrays["classes"], arrays["scores"]
    except (InputError, OSError):
        return None
    predictions = {}
    for split in details["predictions"]:
        at, n_rows, width = split.pop("at"), split["classes"], split["scores"]
        split["classes"], classes = classes[:n_rows], classes[n_rows:]
        split["scores"] = scores[: width * n_rows].reshape(width, n_rows) if width else None
        scores = scores[width * n_rows :]
        split["answer"] = OutputKind(split["answer"])
        split["inner_score"] = InnerScore(*split["inner_score"])
        split["flags"] = frozenset(map(Flag, split["flags"]))
        predictions[at] = Predictions(**split)
    details |= {"predictions": predictions, "left_out": dict(details["left_out"])}
    return Outcome(**details)
