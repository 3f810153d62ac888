"""How often `rsclf check MODEL --on FILE` fails, if the world is unchanged and if it is not.

Each world draws a training table, compares methods on it and saves the best one. The model
is then judged on new tables.
"""

import tempfile
from collections import defaultdict
from contextlib import chdir

import numpy as np
import pandas as pd
from common import show, start
from scipy.special import expit

import rsclf
from rsclf.model.scoring import LabelledRows
from rsclf.model.verdict import Outcome, judge

COSTS = "miss=200,false-alarm=20,hit=20"
# The run's options, the model's rule, the share of rows that is about positive, and a group's rows.
CASES = {
    "ROC AUC": ({"metric": "roc-auc"}, {}, 0.25, 1),
    "accuracy": ({"metric": "accuracy"}, {}, 0.5, 1),
    "cost": ({"metric": "cost", "costs": COSTS}, {}, 0.15, 1),
    "recall of 0.8": ({"metric": "roc-auc"}, {"recall": 0.8}, 0.25, 1),
    "rare class": ({"metric": "average-precision"}, {}, 0.03, 1),
    "groups of 10": ({"metric": "roc-auc", "groups": "group"}, {}, 0.4, 10),
}
NEW_ROWS = [100, 500, 3000]


def table(random, n_rows, share, group_size, strength=1.0):
    group = np.arange(n_rows) // group_size
    x, luck = random.normal(size=(group[-1] + 1, 6))[group], random.normal(size=n_rows)[group]
    x = x + 0.3 * random.normal(size=x.shape)
    odds = (
        strength * (1.3 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2])
        + luck
        + 1.4 * np.log(share / (1 - share))
    )
    labels = np.where(random.random(n_rows) < expit(odds), "yes", "no")
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(group=group, y=labels) if group_size > 1 else frame.assign(y=labels)


def saved(rows, options, rule):
    quick = {"repeats": 1, "folds": 5, "jobs": 1, "format": "csv", "positive": "yes"}
    run = rsclf.run_benchmark(datasets=rows, methods="logistic,glm", out="run", **quick, **options)
    return run.save("model.rsclf", method=run.leaderboard.method[0], **rule)


def answers(model, rows):
    found = model.answer_typed(model.first_step.transform(rows))
    units = rows.group.to_numpy() if "group" in rows else np.arange(len(rows))
    return LabelledRows((rows.y == "yes").to_numpy(int), found, units)


def main():
    options = start(__doc__, worlds=60, training_rows=1000, first_seed=0)
    lines = []
    for title, (settings, rule, *world) in CASES.items():
        failed = defaultdict(list)
        for seed in range(options.first_seed, options.first_seed + options.worlds):
            random = np.random.default_rng(seed)
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                model = saved(table(random, options.training_rows, *world), settings, rule)
            trials = {f"same, {n_rows} rows": (n_rows, 1) for n_rows in NEW_ROWS}
            trials |= {"half the signal, 3000": (3000, 0.5), "no signal, 500": (500, 0)}
            for name, (n_rows, strength) in trials.items():
                rows = answers(model, table(random, n_rows, *world, strength))
                failed[name].append(judge(model.card, rows).outcome is Outcome.FAILED)
        lines.append({"case": title} | {n: f"{sum(f)} of {len(f)}" for n, f in failed.items()})
    show(lines)


if __name__ == "__main__":
    main()
