"""The numbers printed in Toh (2006). ``printed/README.md`` gives the credit and the columns."""

import csv
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from importlib.resources import files

from rsclf.analysis.scores import Tally
from rsclf.metrics import Spread

CITATION = (
    "K.-A. Toh (2006). Training a reciprocal-sigmoid classifier by feature scaling-space. "
    "Machine Learning 65(1), 273-308. doi:10.1007/s10994-006-9455-4."
)
N_DATASETS = 40
PLAIN, SCALED = "RM-InvSig", "RM-InvSig-S"


@dataclass(frozen=True)
class PrintedDataset:
    """A data set as the paper's Table 3 describes it."""

    # Rows, features and classes.
    shape: tuple[int, int, int]
    holdout: bool
    # The surveys of Table 8 that used it, where that could be recovered.
    surveys: list[str]


@dataclass(frozen=True)
class Printed:
    """One printed result. ``spread`` is None where the paper could not compute it."""

    spread: Spread | None
    # "", "not computed", "unreliable" or "other protocol"
    remark: str = ""
    parameters: int | None = None

    @property
    def comparable(self) -> Spread | None:
        """The printed value, unless it was measured in a way that ours cannot be compared with."""
        return None if self.remark == "other protocol" else self.spread


@dataclass(frozen=True)
class Survey:
    """One of the earlier studies in Table 8, with each classifier's mean accuracy."""

    name: str
    n_datasets: int
    accuracies: dict[str, Fraction]


def _rows(name: str) -> list[dict[str, str]]:
    text = (files(__package__) / "printed" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@cache
def datasets() -> dict[int, PrintedDataset]:
    """Return Table 3, by the data set's number."""
    return {
        int(row["number"]): PrintedDataset(
            (int(row["rows"]), int(row["features"]), int(row["classes"])),
            row["holdout"] == "yes",
            row["studies"].split(";"),
        )
        for row in _rows("datasets")
    }


@cache
def results() -> dict[tuple[int, str], Printed]:
    """Return Tables 4 to 7, by the data set's number and the method's printed name."""
    found = {}
    for row in _rows("accuracy"):
        spread = None
        if row["mean"]:
            # Table 5 prints no extremes, and nothing shows them for its methods.
            low, high = (Fraction(row[name] or row["mean"]) for name in ("min", "max"))
            spread = Spread(low, Fraction(row["mean"]), high, float(row["std"]))
        parameters = int(row["parameters"]) if row["parameters"] else None
        found[int(row["number"]), row["method"]] = Printed(spread, row["remark"], parameters)
    return found


@cache
def surveys() -> list[Survey]:
    """Return the studies of Table 8."""
    found: dict[str, Survey] = {}
    for row in _rows("literature"):
        survey = found.setdefault(row["study"], Survey(row["study"], int(row["datasets"]), {}))
        survey.accuracies[row["method"]] = Fraction(row["accuracy"])
    return list(found.values())


@cache
def tallies() -> dict[tuple[str, str], Tally]:
    """Return Table 9: the wins, ties and losses of each pair of methods."""
    return {
        (row["method"], row["against"]): Tally(
            int(row["better"]), int(row["equal"]), int(row["poorer"])
        )
        for row in _rows("wins")
    }
