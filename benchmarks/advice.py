"""How often `rsclf compare` recommends a model: on pure noise, and on a weak real signal.

Each run draws a new table, and takes compare's default methods unless --methods names others.
With --cache the runs are kept in that folder, so that the rule can be judged again with no refit.
"""

import logging
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from common import show, start

from rsclf import Dataset, run_benchmark
from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.runs.run import Run
from rsclf.support.split import Split

COLUMNS = 5
# The classes differ by this many standard deviations in one column: at best, an AUC of 0.74.
WEAK_SIGNAL = 0.9


@dataclass(frozen=True)
class Case:
    """A kind of table and of split. The rows of a group resemble each other, and share a label."""

    options: dict = field(default_factory=dict)
    positive_share: float = 0.5
    groups: int = 0
    is_fixed: bool = False
    drifts: bool = False


CASES = {
    "stratified": Case(),
    "stratified-rare": Case(positive_share=0.05),
    "grouped": Case(groups=40),
    "grouped-few": Case(groups=12),
    "holdout": Case({"splits": "holdout"}),
    "holdout-rare": Case({"splits": "holdout"}, positive_share=0.05),
    "holdout-groups": Case({"splits": "holdout"}, groups=40),
    "subsample": Case({"splits": "subsample"}),
    "forward": Case({"splits": "forward"}),
    "forward-drift": Case({"splits": "forward"}, drifts=True),
    "fixed": Case(is_fixed=True),
    "fixed-subsample": Case({"splits": "subsample"}, is_fixed=True),
}


def draw_table(case, n_rows, signal, random):
    groups = np.arange(n_rows) % (case.groups or n_rows)
    hidden = random.randn(n_rows, 1 + COLUMNS)
    if case.drifts:
        # Labels and columns each stay alike for some five rows, but owe nothing to each other.
        hidden = pd.DataFrame(hidden).ewm(alpha=0.2).mean().to_numpy() * 3
    hidden = hidden[groups]
    y = hidden[:, 0] > np.quantile(hidden[:, 0], 1 - case.positive_share)
    X = hidden[:, 1:] + (0.3 * random.randn(n_rows, COLUMNS) if case.groups else 0)
    X[:, 0] += signal * y
    own_split = Split(n_rows, (np.arange(n_rows // 2, n_rows),))
    return Dataset(
        "table",
        pd.DataFrame(X).add_prefix("x"),
        pd.Series(y.astype(int)),
        groups=pd.Series(groups) if case.groups else None,
        splits=(own_split,) if case.is_fixed else (),
    )


def stored_run(options, cache, name, signal, seed):
    case = CASES[name]
    folder = cache / f"{options.methods or 'defaults'}-{options.rows}x{options.repeats}"
    folder /= f"{name}-{signal}-{seed}"
    if not (folder / "run.json").exists():
        random = np.random.RandomState([seed, list(CASES).index(name), signal > 0])
        # A subsample's repeat is one split, where that of cross-validation is five.
        repeats = options.repeats * (5 if case.options.get("splits") == "subsample" else 1)
        run_benchmark(
            "compare",
            datasets=[draw_table(case, options.rows, signal, random)],
            methods=options.methods or None,
            out=folder,
            **{"repeats": repeats, "seed": seed, "jobs": 1, "format": "csv"} | case.options,
        )
    return Run(folder)


def main():
    sizes = {"runs": 100, "signal_runs": 100, "first_seed": 0, "rows": 300, "repeats": 5}
    options = start(__doc__, **sizes, methods="", metric="roc-auc", cases=",".join(CASES), cache="")
    logging.getLogger("rsclf").setLevel(logging.ERROR)
    settings = {"noise": (0.0, options.runs), "signal": (WEAK_SIGNAL, options.signal_runs)}
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        cache = Path(options.cache or temporary)
        for name in options.cases.split(","):
            rows.append({"case": name})
            for title, (signal, n_runs) in settings.items():
                recommended = 0
                for seed in range(options.first_seed, options.first_seed + n_runs):
                    run = stored_run(options, cache, name, signal, seed)
                    findings = Findings(run, metric=options.metric)
                    recommended += advise(findings, "table").is_recommended
                rows[-1][f"recommends on {title}"] = f"{recommended} of {n_runs}"
    show(rows)


if __name__ == "__main__":
    main()
