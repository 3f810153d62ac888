"""Values that are planted in a table must be in neither a saved model nor a run's folder."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import rsclf
from rsclf.data.privacy import aliases_for, are_shareable, blurred

QUICK = {"repeats": 1, "folds": 2, "offline": True, "jobs": 1, "out": "run"}
WORDS = ["secret", "Zanzibar", "Jane Roe", "PAT-"]
NUMBERS = ["987654", "987,654", "12345", "17/03/1931", "1931-03-17", "17 March 1931", "-1224201600"]


@pytest.fixture
def table():
    """A table in which each kind of column has a value that points to one person."""
    random, n_rows = np.random.default_rng(0), 180
    person = np.arange(n_rows) // 6
    is_ill = (person % 2 == 0) ^ (random.random(n_rows) < 0.1)
    born = pd.Timestamp("1960-01-02") + pd.to_timedelta(random.integers(9000, size=n_rows), "D")
    table = pd.DataFrame(
        {
            "contact": [f"secret{one}@example.org" for one in person],
            "patient_id": [f"PAT-{one:03}" for one in person],
            "town": random.choice(["Leeds", "York", "Zurich"], n_rows),
            "note": [f"{['well', 'ill'][ill]} at visit {at}" for at, ill in enumerate(is_ill * 1)],
            "wage": [f"${wage:,}" for wage in random.integers(20_000, 60_000, n_rows)],
            "born": born.strftime("%d/%m/%Y"),
            "y": np.where(is_ill, "yes", "no"),
        }
    )
    table.loc[:1, "town"] = ["Zanzibar", "Aberdeen secret"]
    table.loc[:5, "note"] = "Jane Roe tested positive"
    table.loc[0, ["wage", "born"]] = "$987,654", "17/03/1931"
    table.loc[1, "wage"] = "$12345"
    table.to_csv("t.csv", index=False)
    with threadpool_limits(1):
        yield table


def secrets_in(content):
    """Digits are sought only as a number of their own, since a long fraction may hold any."""
    text = content.decode("latin-1")
    numbers = [one for one in NUMBERS if re.search(rf"(?<![\w.]){one}(?!\w)", text)]
    return numbers + [one for one in WORDS if one in text]


@pytest.mark.parametrize(
    "method", ["logistic", "random-forest", "compact-blend", "lightgbm", "xgboost"]
)
def test_a_model_holds_no_private_value_and_answers_as_one_that_does(table, method):
    if method in ("lightgbm", "xgboost"):
        pytest.importorskip(method)
    options = {"text": "note", "dates": "born", "format": "csv", "splits": "holdout"}
    run = rsclf.run_benchmark(datasets="t.csv", methods=method, **options, **QUICK)
    run.save("m.rsclf", method=method)
    with zipfile.ZipFile("m.rsclf") as archive:
        found = secrets_in(b"".join(map(archive.read, archive.namelist())))
    # LightGBM's own model records each column's least and greatest number.
    assert found == (["987654", "12345"] if method == "lightgbm" else [])
    model = rsclf.load_model("m.rsclf")
    assert model.card.holds_training_rows is False
    assert model.card.columns["town"]["levels"] == ["Leeds", "York", "Zurich"]
    rows = table.assign(town=table.town.str.upper())
    expected = run.refit(method=method).predict_proba(rows)
    np.testing.assert_array_equal(model.predict_proba(rows), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_text_that_recurs_still_counts_as_a_category(table):
    run = rsclf.run_benchmark(datasets="t.csv", methods="glm", text="note", format="csv", **QUICK)
    expander = run.save("m.rsclf", method="glm").pipeline["expand"]
    rows = pd.DataFrame({"note": pd.Categorical([table.note[0], "new", None, table.note[0]])})
    first, new, gap, again = expander.transform(rows)["note_text"]
    assert (first == again != new, new, pd.isna(gap)) == (True, "(rare)", True)


def test_the_run_folder_holds_no_private_value_although_the_terminal_quotes_cells(cli, table):
    options = ["--repeats", 1, "--folds", 2, "--jobs", 1, "--text", "note", "--dates", "born"]
    shown = cli("bench", "-d", "t.csv", "-m", "logistic", *options, "--out", "run").stderr
    assert "987,654" in shown
    assert "17/03/1931" in shown
    result = cli("explain", "run", "--by", "contact,patient_id,town,note,wage,born")
    assert result.exit_code == 0, result.stderr
    assert "Leeds" in Path("run/report.md").read_text(encoding="utf-8")
    for path in Path("run").rglob("*.*"):
        if path.suffix in (".json", ".csv", ".md", ".tex", ".html", ".svg"):
            text = path.read_bytes()
            # Pictures are embedded as base64, which holds any short word by chance.
            words = b" ".join(word for word in text.split() if len(word) < 200)
            assert not secrets_in(words), path


def test_training_rows_are_saved_only_if_their_method_is_named(cli):
    """The classes are a ring and its middle, which the neighbours find and a line does not."""
    x = np.random.default_rng(0).normal(size=(200, 2))
    pd.DataFrame(x, columns=["a", "b"]).assign(y=np.hypot(*x.T) + x[:, 0] / 2 > 1.1).to_csv(
        "t.csv", index=False
    )
    run = rsclf.run_benchmark(datasets="t.csv", methods="knn,logistic", format="csv", **QUICK)
    result = cli("fit", "run", "--out", "m.rsclf")
    assert (result.exit_code, Path("m.rsclf").exists()) == (2, False)
    for method in ("knn", "logistic"):
        assert f"rsclf fit run --out m.rsclf -m {method}" in result.stderr
    with pytest.raises(rsclf.RsclfError, match="keeps training rows"):
        run.save("m.rsclf")
    assert run.save("m.rsclf", method="knn").card.holds_training_rows
    assert cli("predict", "run", "t.csv").exit_code == 0


def test_a_level_of_one_group_is_private_unless_it_has_many_rows():
    codes = np.repeat([0, 1, 2, 3], [6, 6, 4, 200])
    groups = np.repeat([0, 1, 2, 3, 4], [6, 3, 3, 4, 200])
    assert are_shareable("x", list("abcd"), codes).tolist() == [True, True, False, True]
    assert are_shareable("x", list("abcd"), codes, groups).tolist() == [False, True, False, True]


def test_aliases_sort_as_their_levels_do():
    levels = [" ", "a", "a b", "a!", "ab", "b", "é"]
    for seed in range(20):
        private = set(np.random.default_rng(seed).choice(levels, 4).tolist())
        names = aliases_for(levels, private)
        assert sorted(levels, key=names.get) == sorted(levels)
        assert {level for level in levels if names[level] != level} == private


def test_only_values_that_few_rows_share_are_rounded():
    column = np.r_[[1234.5] * 5, 30185, 0.012345, -777.7, 0, np.nan]
    expected = np.r_[[1234.5] * 5, 30000, 0.012, -780, 0, np.nan]
    np.testing.assert_array_equal(blurred(column, column, is_date=False), expected)
    years = np.arange(1995.0, 2021)
    np.testing.assert_array_equal(blurred(years, years, is_date=False), years)


def test_a_library_s_error_is_stored_without_the_cell_that_it_quotes(table):
    entry = {"use": "sklearn.svm:SVC", "preprocessing": "raw"}
    rsclf.run_benchmark(datasets="t.csv", methods={"svm": entry}, format="csv", **QUICK)
    reason = rsclf.load_run("run").manifest.results[0].reason
    assert "could not convert string to float" in reason
    assert "secret" not in reason
