"""Finished cells, saved one by one so that a run can be taken up again."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rsclf.errors import InputError
from rsclf.runs.arrays import open_arrays, write_arrays
from rsclf.runs.folder import private_folder
from rsclf.runs.records import Status
from rsclf.runs.writer import CellPredictions
from rsclf.support.atomic import atomic_file


@dataclass(frozen=True, eq=False)
class CellResult:
    status: Status
    reason: str = ""
    seconds: float = 0.0
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Notes that the user should also see while the run goes on.
    warnings: list[str] = field(default_factory=list)
    active_terms: float | None = None
    predictions: CellPredictions | None = None


class SavedCells:
    """A key covers everything that a result depends on, so a saved cell is never stale."""

    def __init__(self, run_folder: Path) -> None:
        self._folder = private_folder(run_folder) / "cells"

    def __contains__(self, key: str) -> bool:
        return (self._folder / f"{key}.npz").is_file()

    def save(self, key: str, result: CellResult) -> None:
        path = self._folder / f"{key}.npz"
        if result.predictions is None:
            # An earlier success under this key must not come back in place of the failure.
            path.unlink(missing_ok=True)
            return
        details = {**vars(result), "predictions": result.predictions.tuned}
        encoded = np.frombuffer(json.dumps(details).encode(), dtype=np.uint8)
        with atomic_file(path) as file:
            write_arrays(file, [("details", encoded), ("predicted", result.predictions.predicted)])

    def load(self, key: str) -> CellResult | None:
        """Return None for a cell that is absent or damaged."""
        try:
            with open_arrays(self._folder / f"{key}.npz") as arrays:
                details = json.loads(arrays["details"].tobytes())
                details["predictions"] = CellPredictions(
                    arrays["predicted"], details["predictions"]
                )
        except (InputError, OSError):
            return None
        return CellResult(**details)
