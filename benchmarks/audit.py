"""What the audit does: on generated tables whose truth is known, and on real ones.

For each kind of generated table, it gives a random forest's ROC AUC on shuffled folds, on the folds
that the audit chooses, and on rows that are truly new. FILES lists real tables as PATH or
PATH:TARGET, separated by commas.
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common import show, start
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import rsclf
from rsclf.audit.choice import choose_test
from rsclf.data.feature_choice import with_text_and_dates, without_ids
from rsclf.planning.config import Config
from rsclf.planning.splits import make_splits

FEATURES = list("abcde")


def labelled(X, odds, random, **columns):
    is_yes = odds + random.logistic(size=len(X)) > 0
    return pd.DataFrame(X, columns=FEATURES).assign(**columns, y=np.where(is_yes, "yes", "no"))


def dates(days):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")


def independent(n, random):
    X = random.normal(size=(2 * n, 5))
    return labelled(X, 1.5 * X[:, 0] + X[:, 1] * X[:, 2], random)


def harmless(n, random):
    """Independent rows, with an id that recurs, a date and a column of a few values."""
    table = independent(n, random).assign(e=random.randint(3, size=2 * n))
    ids = [f"C{one}" for one in random.randint(n // 5, size=2 * n)]
    return table.assign(customer_id=ids, day=dates(random.randint(900, size=2 * n)))


def people(n, random):
    person = np.arange(2 * n) // 6
    own = random.normal(size=(person.max() + 1, 6))[person]
    X = own[:, :5] + 0.2 * random.normal(size=(2 * n, 5))
    return labelled(X, 2 * own[:, 0] + 4 * own[:, 5], random, patient=[f"P{one}" for one in person])


def copies(n, random):
    table = independent(n, random)
    return table.iloc[np.append(random.randint(n // 3, size=n), np.arange(n, 2 * n))]


def drift(n, random):
    """The features wander, and so does a cause of the label that no column holds."""
    walks = np.zeros((2 * n, 6))
    for row in range(1, 2 * n):
        walks[row] = 0.97 * walks[row - 1] + 0.25 * random.normal(size=6)
    X = np.column_stack([random.normal(size=2 * n), walks[:, :4]])
    return labelled(X, 1.5 * X[:, 0] + 3 * walks[:, 5], random, day=dates(np.arange(2 * n)))


def as_compare_reads(source, **options):
    dataset = rsclf.load_dataset(source, **options)
    return dataset if dataset.paper else without_ids(with_text_and_dates(dataset), ())


def auc(train, test):
    forest = RandomForestClassifier(30, random_state=0).fit(train[FEATURES], train.y)
    return roc_auc_score(test.y, forest.predict_proba(test[FEATURES])[:, 1])


def cross_validated(table, dataset):
    _, splits = make_splits(dataset, Config(folds=5, repeats=1))
    parts = [(table.iloc[one.train], table.iloc[one.test]) for one in splits]
    return np.mean([auc(train, test) for train, test in parts if test.y.nunique() > 1])


def on_generated(make, n_tables, most_rows):
    acted, scores = 0, []
    for seed in range(n_tables):
        random = np.random.RandomState(seed)
        n = int(np.exp(random.uniform(np.log(min(120, most_rows)), np.log(most_rows)))) // 6 * 6
        rows = make(n, random)
        table, new = rows[:n], rows[n:]
        dataset = as_compare_reads(table, target="y")
        choice = choose_test(dataset, (), None, stops_at_a_leak=False)
        acted += bool(choice.misleads or said_by(choice))
        if make not in (independent, harmless):
            shuffled = replace(dataset, groups=None)
            scores.append(
                [cross_validated(table, one) for one in (shuffled, choice.dataset)]
                + [auc(table, new)]
            )
    means = np.mean(scores, axis=0) if scores else []
    names = ["Shuffled", "As audited", "New rows"]
    return {
        "Tables": make.__name__,
        "Acted on": f"{acted} of {n_tables}",
        **dict(zip(names, means, strict=False)),
    }


def said_by(choice):
    return [one.text for one in choice.dataset.notices if one.kind == "audit"]


def on_real(reference):
    path, _, target = reference.partition(":")
    dataset = as_compare_reads(path, **({"target": target} if target else {}))
    started = time.process_time()
    choice = choose_test(dataset, (), None, stops_at_a_leak=False)
    seconds, said = time.process_time() - started, [*said_by(choice), choice.misleads]
    print(
        f"{dataset.name} ({len(dataset.y):,} rows, {seconds:.1f} s):",
        " ".join(said).strip() or "-",
        flush=True,
    )


def main():
    options = start(__doc__, tables=40, rows=1500, files="", large=0)
    if options.tables:
        kinds = (independent, harmless, people, copies, drift)
        show([on_generated(make, options.tables, options.rows) for make in kinds])
    for reference in filter(None, f"{options.datasets or ''},{options.files}".split(",")):
        on_real(reference)
    if options.large:
        random = np.random.RandomState(0)
        table = people(options.large // 2, random)
        dataset = as_compare_reads(
            table.assign(day=dates(random.randint(900, size=len(table)))), target="y"
        )
        started = time.process_time()
        choose_test(dataset, (), None, stops_at_a_leak=False)
        print(
            f"{len(table):,} rows of people with dates: {time.process_time() - started:.1f} CPU s"
        )


if __name__ == "__main__":
    main()
