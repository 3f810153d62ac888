"""``predict --reasons`` and ``Model.reasons``."""

import io
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rsclf
from rsclf.model.profile import ColumnProfile
from rsclf.model.reasons import effects_of
from tests.helpers import write_table

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = {"repeats": 1, "folds": 2, "offline": True, "jobs": 1, "out": "run"}


def chance(rows):
    """A probability in which three columns act together."""
    x = np.asarray(rows, float)
    return expit(x @ np.cos(np.arange(x.shape[1])) + x[:, 0] * x[:, 1] * x[:, -1])


def effects(x, calls=None):
    def probabilities(rows):
        (calls if calls is not None else []).append(len(rows))
        return chance(rows)[None]

    rows = pd.DataFrame(x).rename(columns=str)
    profile = dict.fromkeys(rows, ColumnProfile(0.0))
    return effects_of(probabilities, rows, profile, np.zeros(len(x), int))


def by_definition(row, orders):
    places = np.argsort(orders, axis=1)
    steps = np.stack([chance(row * (places < n)) for n in range(len(row) + 1)], axis=1)
    return np.take_along_axis(np.diff(steps), places, axis=1).mean(axis=0)


@pytest.mark.parametrize("n_columns", [2, 5, 8])
def test_few_columns_get_the_exact_shapley_values(n_columns):
    x = np.random.default_rng(0).normal(size=(3, n_columns))
    x[1, 0] = x[2] = 0
    orders = np.array(list(permutations(range(n_columns))))
    np.testing.assert_allclose(effects(x), [by_definition(row, orders) for row in x], atol=1e-12)


def test_more_columns_get_nearly_the_same():
    random = np.random.default_rng(0)
    x = random.normal(size=(10, 9))
    orders = np.array([random.permutation(9) for _ in range(20_000)])
    exact = np.array([by_definition(row, orders) for row in x])
    assert abs(effects(x) - exact).mean() < 0.1 * abs(exact).mean()


@pytest.mark.parametrize("n_columns", [8, 9, 40, 300])
def test_effects_sum_to_the_difference_with_bounded_work_whatever_the_other_rows(n_columns):
    x, calls = np.random.default_rng(0).normal(size=(90, n_columns)) / 3, []
    found = effects(x, calls)
    np.testing.assert_allclose(found.sum(axis=1), chance(x) - 0.5, atol=1e-12)
    assert sum(calls) <= len(x) * max(288, 2 * n_columns + 2)
    np.testing.assert_allclose(effects(x[-1:]), found[-1:], atol=1e-12)


def test_the_true_causes_are_found_and_named_as_the_user_wrote_them(cli):
    random, n_rows = np.random.default_rng(0), 1500
    table = pd.DataFrame(random.normal(size=(n_rows, 10)).round(2)).add_prefix("noise")
    plan, debt = random.choice(["a", "a", "a", "=risky"], n_rows), random.integers(10, size=n_rows)
    is_bad = random.random(n_rows) < expit(3 * (plan == "=risky") + 0.6 * (debt - 5) - 1)
    table = table.assign(plan=plan, debt=[f"${one}" for one in debt], y=is_bad)
    table.to_csv("t.csv", index=False)
    run = rsclf.run_benchmark(datasets="t.csv", methods="logistic", positive="true", **QUICK)
    model = run.save("m.rsclf")
    rows = table[(plan == "=risky") & (debt == 9)]
    found = rsclf.load_model("m.rsclf").reasons(rows, n=2)
    assert found.index.equals(rows.index)
    assert {*found.reason1, *found.reason2} == {"plan = =risky", "debt = $9"}
    assert (found.effect1 >= found.effect2).all()
    assert (found.effect2 > 0.1).all()

    rows.to_csv("new.csv", index=False)
    printed = pd.read_csv(io.StringIO(cli("predict", "m.rsclf", "new.csv", "--reasons", 2).stdout))
    assert list(printed)[3:] == ["reason1", "effect1", "reason2", "effect2"]
    pd.testing.assert_frame_equal(printed.iloc[:, 3:], found.reset_index(drop=True))
    typical = pd.DataFrame({name: [one.typical] for name, one in model.card.profile.items()})
    difference = model.predict_proba(rows)[:, 1] - model.predict_proba(typical)[0, 1]
    np.testing.assert_allclose(
        model.reasons(rows, 13).filter(like="effect").sum(axis=1), difference
    )
    assert model.reasons(typical).reason1.tolist() == [""]
    assert model.reasons(rows.head(0)).shape == (0, 6)


def test_a_raw_pipeline_has_reasons_too(cli, mylab, tmp_path):
    table = pd.read_csv(write_table(tmp_path / "t.csv"))
    entry = {"use": "mylab:by_column_name", "preprocessing": "raw"}
    run = rsclf.run_benchmark(datasets="t.csv", methods={"m": entry}, **QUICK)
    model = run.save("m.rsclf", method="m")
    sums = model.reasons(table, 4).filter(like="effect").sum(axis=1)
    at = model.card.positive_position
    assert np.ptp(model.predict_proba(table)[:, at] - sums) < 1e-9 < sums.std()


def test_a_model_of_the_release_says_to_fit_again(cli):
    folder = Path(__file__).with_name("release_0.3.0")
    result = cli("predict", folder / "logistic.rsclf", folder / "new.csv", "--reasons", 3)
    assert (result.exit_code, result.stdout, "Fit it again" in result.stderr) == (2, "", True)
