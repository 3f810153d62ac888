from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rsclf import ReciprocalSigmoidClassifier, StretchyClassifier, load_dataset
from rsclf.experiment.methods import Setup
from rsclf.experiment.predictors import Predictor
from rsclf.experiment.preprocessing import Coder, as_in_the_paper, train_transformer
from rsclf.experiment.problem import Problem
from tests.helpers import holdouts_for, write_table


@pytest.fixture
def problem(tmp_path):
    return Problem.of(load_dataset(write_table(tmp_path / "churn.csv")), [])


def test_the_coder_equals_scikit_learns_transformer(problem):
    for one in (problem, Problem.of(load_dataset("tic-tac-toe"), [])):
        coder, frame = Coder(one), one.frame()
        for holdout in holdouts_for(len(frame)):
            plain = train_transformer(one, standardise=False).fit(frame.iloc[holdout.train])
            coded = coder.apply(coder.learn(holdout.train))
            np.testing.assert_array_equal(coded, plain.transform(frame))


def with_a_changed_row(problem, row):
    values = problem.values.copy()
    values[row] = [1e6, np.nan, -1e6, problem.levels[3].index("trial")]
    codes = problem.codes.copy()
    codes[row] = 1 - codes[row]
    return replace(problem, values=values, codes=codes)


@pytest.mark.parametrize("model", [LogisticRegression(), StretchyClassifier()], ids=repr)
def test_changing_a_test_row_never_changes_the_fitted_model(problem, model):
    predictor = Predictor(Setup(model, {}, "train", is_users=False), seed=0)
    for holdout in holdouts_for(60, repeats=1):
        before, after = (
            predictor.fit(one, predictor.table(one), holdout, {})[0]
            for one in (problem, with_a_changed_row(problem, holdout.test[0]))
        )
        np.testing.assert_array_equal(before.coef_, after.coef_)


def test_nor_does_it_change_the_shortcuts_other_predictions(problem):
    predictor = Predictor(Setup(ReciprocalSigmoidClassifier(), {}, "train", False), seed=0)
    holdouts = holdouts_for(60)
    for holdout in holdouts:
        before, after = (
            {found.holdout: found.classes for found in predictor.predict(one, holdouts)}[holdout]
            for one in (problem, with_a_changed_row(problem, holdout.test[0]))
        )
        np.testing.assert_array_equal(before[0, 1:], after[0, 1:])


def test_the_papers_coding_counts_from_one_and_divides_by_the_largest():
    board = load_dataset("tic-tac-toe")
    coded = as_in_the_paper(Problem.of(board, [])).values
    expected = board.X.iloc[:, 0].map({"x": 1 / 3, "o": 2 / 3, "b": 1.0}).astype(float)
    np.testing.assert_allclose(coded[:, 0], expected)
