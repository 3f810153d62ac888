"""What --text and --dates gain on two real tables, beside scikit-learn's usual ways to use text.

--tables is a folder with midwest_survey and employee_salaries as CSV files, compressed or not,
whose labels are in the column "target". They are OpenML's data sets 42805 and 42125.

Each table is shuffled, cut to 8,000 rows and split into five stratified folds. The score is the
mean over classes of the AUC against the rest, on the first --folds of them. Times are CPU seconds
for one fold, on one thread, with the work on the text included.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import start
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

from rsclf import load_dataset
from rsclf.methods import text_scores
from rsclf.methods.method import Method
from rsclf.methods.spec import MethodSpec

COLUMNS = {
    "midwest_survey": {"text": ["What_would_you_call_the_part_of_the_country_you_live_in_now"]},
    "employee_salaries": {
        "text": ["division", "employee_position_title"],
        "dates": ["date_first_hired"],
    },
}
MOST_ROWS = 8000
COMPONENTS = 30


def read(folder, name):
    path = next(Path(folder).glob(f"{name}.csv*"), None)
    if path is None:
        sys.exit(f"Name the folder that holds {name}.csv with --tables.")
    table = pd.read_csv(path)
    return table.sample(min(len(table), MOST_ROWS), random_state=0)


def with_components(table, names, train):
    """Return the table with the leading components of each text column's TF-IDF beside it."""
    added = {}
    for name in names:
        words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2, sublinear_tf=True)
        steps, text = (
            make_pipeline(words, TruncatedSVD(COMPONENTS, random_state=0)),
            table[name].fillna(""),
        )
        components = steps.fit(text.iloc[train]).transform(text)
        added |= {f"{name} {at}": values for at, values in enumerate(components.T)}
    return table.assign(**added)


def score(way, method, table, columns, train, test):
    """Return one fold's AUC and CPU time."""
    text_scores._memory.clear()  # so that no method gains from an earlier one
    started = time.process_time()
    if way == "components":
        table = with_components(table, columns["text"], train)
    problem = load_dataset(table, target="target", **columns if way == "flags" else {}).packed()
    setup = Method(method, method, method, MethodSpec())
    X = setup.table(problem)
    probabilities = setup.fit(problem, X, train, {}).predict_proba(X.take(test))
    auc = roc_auc_score(problem.codes[test], probabilities, multi_class="ovr")
    return auc, time.process_time() - started


def main():
    options = start(__doc__, tables="", folds=5, methods="adaptive-kernel,boosted-trees")
    ways = {
        "plain": "Without the flags",
        "components": f"{COMPONENTS} SVD components",
        "flags": "--text and --dates",
    }
    rows = []
    for name in options.datasets.split(",") if options.datasets else COLUMNS:
        table = read(options.tables, name)
        splitter = StratifiedKFold(5, shuffle=True, random_state=0)
        folds = list(splitter.split(table, table["target"]))[: options.folds]
        for method in options.methods.split(","):
            rows.append({"Table": name, "Method": method})
            for way, title in ways.items():
                results = np.array([score(way, method, table, COLUMNS[name], *f) for f in folds])
                auc, seconds = results.mean(axis=0)
                rows[-1][title] = f"{auc:.3f} ({seconds:.1f} s)"
            rows[-1]["With the flags, by fold"] = " ".join(f"{one:.3f}" for one in results[:, 0])
    print(tabulate(rows, headers="keys", tablefmt="github"))


if __name__ == "__main__":
    main()
