"""The first steps of the pipelines that release 0.2.0 refitted. Its pickles name them here."""

from typing import Any

from rsclf.data.dataset import Reading
from rsclf.data.kinds import Nominal
from rsclf.methods.preprocessing import AsNumbers
from rsclf.model import steps
from rsclf.numerics.scaling import Scaling


class TableStep(steps.TypedColumns):
    """The step that typed new rows in release 0.2.0.

    It does the work of ``TypedColumns``, and then that of ``AsNumbers`` if it has a ``scaling``.
    """

    def __init__(self, reading: Reading, scaling: Scaling | None = None) -> None:
        super().__init__(reading)
        self.scaling = scaling

    def __setstate__(self, state: dict[str, Any]) -> None:
        reading = state["features"].as_reading() if "features" in state else state["reading"]
        TableStep.__init__(self, reading, state["scaling"])

    def transform(self, X: Any) -> Any:
        frame, kinds = super().transform(X), enumerate(self.reading.kinds.values())
        levels = {at: kind.levels for at, kind in kinds if isinstance(kind, Nominal)}
        return frame if self.scaling is None else AsNumbers(self.scaling, levels).transform(frame)


class RawColumns(steps.RawColumns):
    """The step that picked raw columns in release 0.2.0, which stored only their names."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        RawColumns.__init__(self, state["columns"], [], Reading((), ""))
