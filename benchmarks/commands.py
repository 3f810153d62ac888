"""The time of whole commands, beside an earlier release's or a plain script's.

--release is that release's `rsclf` program, with its `python` in the same folder. --tables is a
folder with telco.csv and adult.csv. A row that lacks either is left out, and --only names rows.
-d and --repeats make the work smaller.

The sides take turns, and each time is the best of --tries. A long row is tried once. "share" is
our time over the peer's, and "aim" is the most that it should be.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import table4
from common import ONE_THREAD, OURS, cells, run_ours, run_program, show, start, timed

PEERS = Path(__file__).with_name("peers")
BASELINES = "majority,logistic,knn,random-forest,gradient-boosting"
ONE_ROW = """
import pathlib, sys, timeit, pandas, rsclf
model, row = rsclf.load_model(sys.argv[1]), pandas.read_csv(sys.argv[2], nrows=1)
seconds = min(timeit.repeat(lambda: model.predict_proba(row), number=5, repeat=5)) / 5
pathlib.Path(sys.argv[3]).write_text(str(seconds))
"""


class Side:
    """One version of rsclf, with a folder for its runs."""

    def __init__(self, options, program, folder, environment):
        self.options, self.program, self.folder = options, program, folder
        self.environment = environment

    def rsclf(self, *arguments):
        return run_program([*self.program, *arguments], env=self.environment)

    def python(self, *arguments, **variables):
        python = sys.executable if self.program == OURS else self.program[0].with_name("python")
        return run_program([python, *arguments], env=self.environment | variables)

    def table(self, name):
        return Path(self.options.tables, f"{name}.csv")

    def bench(self, config, *more):
        smaller = given(dataset=self.options.datasets, repeats=self.options.repeats)
        if config == "ripley":
            smaller = given(repeats=self.options.repeats)
        return self.rsclf(
            "bench", config, *smaller, *more, "--fresh", "--out", self.folder / config
        )

    def compare(self, table, *more, out=None):
        smaller = given(repeats=self.options.repeats)
        out = self.folder / (out or table)
        return self.rsclf("compare", self.table(table), *smaller, *more, "--fresh", "--out", out)

    def compared(self, table, methods=None):
        """Return the folder of a comparison, which is run if no earlier row has run it."""
        name = f"{table}-{methods}" if methods else table
        if not (self.folder / name).exists():
            self.compare(table, *given(method=methods), out=name)
        return self.folder / name

    def benched(self, config):
        if not (self.folder / config).exists():
            self.bench(config)
        return self.folder / config

    def fit(self):
        model = self.folder / "blend.rsclf"
        return self.rsclf("fit", self.compared("telco"), "-m", "blend", "--out", model)

    def model(self):
        if not (self.folder / "blend.rsclf").exists():
            self.fit()
        return self.folder / "blend.rsclf"


def given(**options):
    """Return the command-line options that have a value."""
    return [part for name, value in options.items() if value for part in (f"--{name}", value)]


def explain(table, method, side):
    return side.rsclf("explain", side.compared(table), *(["-m", method] if method else []))


def predict(side):
    return side.rsclf("predict", side.model(), side.table("telco"), "--out", side.folder / "p.csv")


def check(side):
    return side.rsclf("check", side.benched("ci"), "--baseline", side.benched("ci"))


def one_row(side):
    answer = side.folder / "seconds"
    side.python("-P", "-c", ONE_ROW, side.model(), side.table("telco"), answer)
    return {"seconds": float(answer.read_text())}


def ridge_script(side):
    smaller = side.options.datasets or "", side.options.repeats or 10
    return side.python(PEERS / "ridge_script.py", side.folder / "ridge.csv", *smaller, **ONE_THREAD)


def engine(work, side):
    results = cells("paper", table4.METHODS, side.options.datasets)
    with warnings.catch_warnings(action="ignore"):  # Ridge warns of every ill-conditioned fold
        return {"seconds": sum(timed(work, result)[1] for result in results)}


def baselines_script(side):
    side.rsclf("export", side.compared("telco", BASELINES), "--to", side.folder / "export")
    (splits,) = (side.folder / "export").glob("*/splits.csv")
    return side.python(PEERS / "on_a_table.py", side.table("telco"), "customerID", splits)


class Row(NamedTuple):
    """Some work that a side can time. Its peer is the release, unless it has a script."""

    aim: float
    work: Callable
    table: str | None = None
    is_long: bool = False
    script: Callable | None = None


ROWS = {
    "compare-telco": Row(1, lambda side: side.compare("telco"), "telco"),
    "compare-adult": Row(1, lambda side: side.compare("adult"), "adult", is_long=True),
    "explain-telco": Row(1 / 2, partial(explain, "telco", None), "telco"),
    "explain-telco-blend": Row(1 / 2, partial(explain, "telco", "blend"), "telco"),
    "explain-telco-kernel": Row(1 / 2, partial(explain, "telco", "adaptive-kernel"), "telco"),
    "explain-adult": Row(1 / 3, partial(explain, "adult", None), "adult"),
    "explain-adult-trees": Row(1 / 3, partial(explain, "adult", "boosted-trees"), "adult"),
    "fit": Row(1, Side.fit, "telco"),
    "predict": Row(1, predict, "telco"),
    "one-row": Row(1 / 4, one_row, "telco"),
    "ci": Row(1, lambda side: side.bench("ci")),
    "report": Row(1, lambda side: side.rsclf("report", side.benched("ci"))),
    "check": Row(1, check),
    "paper": Row(0.6, lambda side: side.bench("paper"), is_long=True),
    "nested": Row(1 / 2, lambda side: side.bench("nested"), is_long=True),
    "ripley": Row(1 / 2, lambda side: side.bench("ripley"), is_long=True),
    "table4": Row(
        1 / 10,
        lambda side: side.bench("paper", "-m", table4.METHODS, "--jobs", 1, "--format", "csv"),
        is_long=True,
        script=ridge_script,
    ),
    "engine": Row(
        1 / 30,
        partial(engine, run_ours),
        is_long=True,
        script=partial(engine, partial(table4.with_ridge, fold_rho_zero=False)),
    ),
    "baselines": Row(
        1,
        lambda side: side.compare("telco", "-m", BASELINES, out=f"telco-{BASELINES}"),
        "telco",
        script=baselines_script,
    ),
}


def sides(options, folder):
    """Return our side and the release's, if there is one, each with its modules compiled."""
    # Compiling the libraries' modules at every start would double the time of a short command.
    ours = {"PYTHONPYCACHEPREFIX": str(folder / "compiled"), **os.environ}
    ours.pop("PYTHONDONTWRITEBYTECODE", None)
    theirs = {name: value for name, value in ours.items() if name != "PYTHONPATH"}
    found = [Side(options, OURS, folder / "ours", ours)]
    if options.release:
        found.append(Side(options, [Path(options.release)], folder / "theirs", theirs))
    for side in found:
        side.rsclf("bench", "-d", "iris", "-m", "logistic", "--out", side.folder / "first")
    return found


def race(row, ours, release, tries):
    """Return the best times of our side and of its peer."""
    peer = partial(row.script, ours) if row.script else partial(row.work, release)
    rounds = [(peer(), row.work(ours)) for _ in range(1 if row.is_long else tries)]
    theirs, own = (min(side, key=lambda one: one["seconds"]) for side in zip(*rounds, strict=True))
    return {
        "peer": "scikit-learn" if row.script else "the release",
        "peer s": theirs["seconds"],
        "ours s": own["seconds"],
        "share": own["seconds"] / theirs["seconds"],
        "aim": row.aim,
        "peer CPU s": theirs.get("CPU seconds"),
        "ours CPU s": own.get("CPU seconds"),
    }


def main():
    options = start(__doc__, release="", tables=".", only=",".join(ROWS), tries=2, repeats=0)
    if unknown := set(options.only.split(",")) - set(ROWS):
        sys.exit(f"There is no row {', '.join(unknown)}. Choose from {', '.join(ROWS)}.")
    found = []
    with tempfile.TemporaryDirectory() as folder:
        ours, release, *_ = *sides(options, Path(folder)), None
        for name in options.only.split(","):
            row = ROWS[name]
            if row.table and not ours.table(row.table).exists():
                print(f"Left out {name}: --tables has no {row.table}.csv.")
            elif not (row.script or release):
                print(f"Left out {name}: it needs --release.")
            else:
                found.append({"row": name} | race(row, ours, release, options.tries))
                print(f"{name}: {found[-1]['share']:.3f}", file=sys.stderr)
    show(found, ".3f")


if __name__ == "__main__":
    main()
