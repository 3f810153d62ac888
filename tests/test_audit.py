"""The audit chooses the test that fits a table, and whatever is done with the run follows it."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.audit import probe
from rsclf.estimators import boosted_trees
from rsclf.planning.plan import make_plan
from rsclf.planning.request import compare_request, make_request

QUICK = {"methods": "majority,knn", "repeats": 1, "format": "csv", "jobs": 1}


def table_of(X, is_yes, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(**columns, y=np.where(is_yes, "yes", "no"))


def plain(n=240, seed=0):
    random = np.random.RandomState(seed)
    X = random.normal(size=(n, 3))
    return table_of(X, 2 * X[:, 0] + random.logistic(size=n) > 0)


def people(spell=lambda person, visit: f"P{person}", column="patient_id", signal=0):
    """Each label is a coin toss for its person, whose rows are alike."""
    random, person = np.random.RandomState(1), np.arange(240) // 6
    own = random.normal(size=(40, 4))[person]
    ids = [spell(one, at % 6) for at, one in enumerate(person)]
    X = own[:, :3] + 0.1 * random.normal(size=(240, 3))
    return table_of(X, own[:, 3] + signal * own[:, 0] > 0, **{column: ids})


def drifting(n=300, rows_a_day=1):
    random = np.random.RandomState(2)
    walks = random.normal(size=(n, 3)).cumsum(axis=0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(n) // rows_a_day, "D")
    return table_of(walks, np.arange(n) // 15 % 2 == 0, day=days.strftime("%Y-%m-%d"))


def planned(table, **options):
    plan = make_plan(compare_request(table, "knn", {"repeats": 1, "target": "y", **options}))
    return plan.records[0], plan.datasets["data"]


def keeps_apart(splits, groups):
    groups = np.asarray(groups)
    return not any(np.isin(groups[one.test], groups[one.train]).any() for one in splits)


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (people(), {}, 'from 40 people, going by "patient_id"'),
        (people(), {"drop": "patient_id"}, 'going by "patient_id"'),
        (people(lambda person, _: 1000 + person), {}, 'going by "patient_id"'),
        (people(lambda person, at: f"rec_S{person}_{at}", "name"), {}, 'the start of "name"'),
        (people(lambda person, _: f"p{person}@example.org", "to"), {}, 'people, going by "to"'),
        (people(lambda person, _: f"w{person}", "tank"), {}, "from 40 groups"),
    ],
)
def test_the_rows_of_one_person_stay_together(table, options, said):
    record, dataset = planned(table, **options)
    assert said in record.about_the_test[0]
    assert keeps_apart(dataset.splits, np.arange(240) // 6)
    assert list(dataset.X) == ["x0", "x1", "x2"]


def test_copies_stay_together_even_with_a_time_stamp_and_an_id():
    table = pd.concat([plain(100)] * 3, ignore_index=True)
    stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.RandomState(0).rand(300), "W")
    record, dataset = planned(table.assign(loaded=stamps, id=[f"r{n}" for n in range(300)]))
    assert "200 are copies" in record.about_the_test[0]
    assert keeps_apart(dataset.splits, np.arange(300) % 100)


@pytest.mark.parametrize(
    "table",
    [
        plain(),
        plain().assign(customer_id=np.random.RandomState(0).randint(50, size=240)),
        plain().assign(day=drifting(240).day),
        plain().sort_values("y"),
        plain().sort_values("x0"),
        plain(2000).round(0),
        plain(2000).assign(y=["yes"] * 3 + ["no"] * 1997),
    ],
    ids=["plain", "an id", "a date", "by class", "by a column", "few patterns", "a rare class"],
)
def test_an_ordinary_table_is_left_alone(table):
    record, _ = planned(table)
    assert (record.split_kind, record.about_the_test) == ("stratified", [])


@pytest.mark.parametrize("options", [{}, {"splits": "forward"}, {"time": "day"}])
def test_drift_is_tested_forward_whatever_the_order_of_the_file(options):
    table = drifting(rows_a_day=4)
    runs = [
        rsclf.compare(one, "y", **QUICK, **options)
        for one in (table, table.sample(frac=1, random_state=0))
    ]
    pd.testing.assert_frame_equal(runs[0].metrics, runs[1].metrics)
    splits = runs[0].splits("data")
    assert len(splits) == 5
    assert all(table.day[train].max() < table.day[test].min() for train, test in splits)


def test_a_file_in_time_order_with_no_dates_is_tested_forward():
    record, _ = planned(drifting().drop(columns="day"))
    assert record.split_kind == "forward"


def test_a_date_of_birth_is_not_taken_for_the_time():
    record, _ = planned(
        drifting().rename(columns={"day": "date_of_birth"}).sample(frac=1, random_state=0)
    )
    assert record.split_kind == "stratified"


def test_forward_splits_stop_if_they_cannot_tell_which_date_counts():
    table = drifting().sample(frac=1, random_state=0)
    with pytest.raises(rsclf.RsclfError, match="Pass --time day or --time paid"):
        planned(table.assign(paid=table.day.to_numpy()[::-1]), splits="forward")


def test_groups_and_time_can_both_apply_where_every_group_keeps_coming_back():
    table = drifting().assign(shop=np.arange(300) % 12)
    table.loc[5, "day"] = None
    record, dataset = planned(table, groups="shop", time="day")
    assert (record.split_kind, record.folds) == ("forward", 5)
    assert keeps_apart(dataset.splits, table.shop)
    for split in dataset.splits:
        assert split.train.max() < split.test.min()
        assert 5 not in split.train


LEAKS = {
    "a copy": lambda table: table.y,
    "a number": lambda table: (table.y == "yes") + np.random.RandomState(0).rand(len(table)),
    "its gaps": lambda table: table.x1.where(table.y == "yes"),
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_leak_is_a_stop_until_it_is_dropped_or_kept(leak):
    table = plain().assign(refund=leak(plain()))
    with pytest.raises(rsclf.RsclfError, match=r'(?s)"refund" alone.*--drop refund.*--keep refund'):
        planned(table)
    assert planned(table, drop="refund")[0].features == 3
    record, _ = planned(table, keep="refund")
    assert (record.features, record.misleads) == (4, "")
    (benched,) = make_plan(make_request({}, table, "knn", {"target": "y"})).records
    assert '"refund" alone predicts' in benched.misleads


def test_given_splits_are_obeyed_but_give_no_recommendation(cli):
    people(signal=1).to_csv("t.csv", index=False)
    options = ["-m", "majority,knn", "--repeats", 1, "--format", "md", "--out", "run"]
    said = cli("compare", "t.csv", *options, "--splits", "stratified")
    assert "--groups patient_id" in " ".join(said.stdout.split())
    run = rsclf.load_run("run")
    assert run.datasets["t"].split_kind == "stratified"
    assert not run.leaderboard.recommended.any()
    assert "one person's rows on both sides" in Path("run/report.md").read_text()
    assert cli("fit", "run", "--out", "m.rsclf").exit_code == 2
    cli("compare", "t.csv", *options, "--keep", "patient_id")
    assert rsclf.load_run("run").datasets["t"].about_the_test == []


def test_the_choice_is_said_everywhere_and_never_made_again(cli, monkeypatch):
    people(signal=2).to_csv("t.csv", index=False)
    options = ["-m", "majority,logistic", "--repeats", 1, "--format", "md", "--out", "run"]
    outputs = [
        cli("datasets", "show", "t.csv").stdout,
        cli("compare", "t.csv", *options, "--dry-run").stderr,
        cli("compare", "t.csv", *options).stderr,
        Path("run/report.md").read_text().partition("## Recommendation")[0],
    ]
    monkeypatch.delattr(probe.Probe, "__init__")
    for command in ("fit run --out m.rsclf -m logistic", "explain run", "export run --to out"):
        assert cli(*command.split()).exit_code == 0
    with zipfile.ZipFile("m.rsclf") as archive:
        outputs.append(" ".join(json.loads(archive.read("model.json"))["how_it_was_tested"]))
    for text in outputs:
        assert "come from 40 people" in " ".join(text.split())


def test_a_model_is_fitted_on_the_rows_in_time_order(monkeypatch):
    table, seen = drifting(90).sample(frac=1, random_state=0), []
    options = {**QUICK, "methods": "boosted-trees", "folds": 2}
    run = rsclf.compare(table.assign(step=table.index + 0.5), "y", time="day", **options)
    fit = boosted_trees.BoostedTreesClassifier.fit

    def noting(self, X, y, groups=None, in_time_order=False):
        seen.append((in_time_order, X.step.is_monotonic_increasing))
        return fit(self, X, y, in_time_order=in_time_order)

    monkeypatch.setattr(boosted_trees.BoostedTreesClassifier, "fit", noting)
    run.refit(method="boosted-trees")
    assert seen == [(True, True)]


def test_a_large_table_is_probed_on_whole_groups_with_enough_of_a_rare_class():
    groups = np.arange(50_000) // 5
    codes = (groups % 100 == 0).astype(int)
    rows = probe.sample_rows(codes, groups)
    assert len(rows) == probe.MOST_ROWS
    assert codes[rows].sum() == codes.sum()
    assert set(np.bincount(groups[rows])) == {0, 5}


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["no", "yes"], "yes"),
        ([0, 1], "1"),
        ([False, True], "true"),
        (["No", "Yes"], "Yes"),
        (["a", "b"], "a"),
    ],
)
def test_yes_is_the_positive_class_even_where_it_is_the_commoner(classes, positive):
    table = plain(60).assign(y=np.array(classes)[(np.arange(60) % 4 > 0).astype(int)])
    assert planned(table)[0].positive == positive
    assert (
        planned(table, positive=str(classes[0]).upper())[0].positive.lower()
        == str(classes[0]).lower()
    )


@pytest.mark.parametrize("is_named", [True, False])
def test_groups_can_be_given_beside_x_and_y(is_named):
    table = people(column="ward", signal=2)
    X = table.drop(columns=["y"] if is_named else ["y", "ward"])
    run = rsclf.compare(X, table.y, groups="ward" if is_named else table.ward, **QUICK)
    assert run.datasets["data"].features == 3
    assert not any(set(table.ward[a]) & set(table.ward[b]) for a, b in run.splits("data"))
    assert run.refit(method="knn").score(X, table.y) > 0.8
