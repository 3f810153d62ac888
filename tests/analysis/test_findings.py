from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

from rsclf.analysis.across_datasets import alike_groups
from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Tally
from rsclf.errors import InputError
from rsclf.metrics import METRICS, OF_SCORES, OutputKind
from rsclf.runs.run import Run
from tests.report.scenarios import nested_run, sweep_run
from tests.report.synthetic import make_run

FIXED = {"split_kind": "fixed", "repeats": 1, "folds": 1}


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("balanced-accuracy", balanced_accuracy_score),
        ("macro-f1", lambda true, predicted: f1_score(true, predicted, average="macro")),
    ],
)
def test_another_metric_equals_scikit_learns(tmp_path, metric, reference):
    run = make_run(tmp_path, {"x": {"a": [11, 30]}})
    folds = run.fold_predictions("x", "a")
    repeats = [
        reference(
            np.concatenate([true for _, true, _ in part]),
            np.concatenate([one.classes for _, _, one in part]),
        )
        for part in (folds[:5], folds[5:])
    ]
    scores = Findings(run, metric=metric).scores
    assert float(scores.mean("x", "a")) == pytest.approx(np.mean(repeats))
    assert scores.spreads["x", "a"].std == pytest.approx(np.std(repeats))
    by_fold = [float(value) for value in scores.by_fold("x", "a").values()]
    assert by_fold == pytest.approx([reference(true, one.classes) for _, true, one in folds])


def test_without_confusion_counts_only_the_stored_metric_and_accuracy_remain(tmp_path):
    exact = Findings(make_run(tmp_path, {"x": {"a": 10}}, metric="macro-f1")).scores.mean("x", "a")
    (tmp_path / "confusion.csv").unlink()
    (tmp_path / "metrics.csv").unlink()
    run = Run(tmp_path)
    assert Findings(run).scores.mean("x", "a") == round(exact, 6)
    assert Findings(run, metric="accuracy").scores.mean("x", "a") == Fraction(9, 10)
    with pytest.raises(InputError, match=r"no confusion\.csv"):
        Findings(run, metric="balanced-accuracy")


def test_confusion_counts_of_another_run_are_refused(tmp_path):
    make_run(tmp_path / "other", {"x": {"a": 11}})
    run = make_run(tmp_path / "run", {"x": {"a": 10}})
    (tmp_path / "other/confusion.csv").replace(run.path / "confusion.csv")
    with pytest.raises(InputError, match="differ on a on x"):
        Findings(run, metric="macro-f1")


def test_folds_are_paired_by_key_and_tested_with_the_real_sizes(tmp_path):
    errors = {"x": {"a": 20, "b": 2, "c": 21}}
    run = make_run(tmp_path, errors, datasets={"x": {"rows": 103, "folds": 4}})
    accuracy = (run.folds["correct"] / run.folds["total"]).to_numpy().reshape(3, 8)
    gaps = accuracy[1] - accuracy[0]
    t = gaps.mean() / np.sqrt((1 / 8 + 1 / 3) * gaps.var(ddof=1))
    header, *lines = (tmp_path / "folds.csv").read_text().splitlines()
    np.random.RandomState(0).shuffle(lines)
    (tmp_path / "folds.csv").write_text("\n".join([header, *lines]))

    verdicts = Findings(Run(tmp_path)).within.verdicts
    assert verdicts["x", "b"].p == pytest.approx(2 * stats.t.sf(t, 7))
    assert verdicts["x", "b"].adjusted_p == pytest.approx(2 * verdicts["x", "b"].p)
    assert (verdicts["x", "b"].outcome, verdicts["x", "c"].outcome) == (1, 0)


def test_a_single_split_takes_mcnemars_test(tmp_path):
    run = make_run(tmp_path, {"x": {"a": 2, "b": 20}}, datasets={"x": FIXED})
    a, b = (true == one.classes for m in "ab" for _, true, one in run.fold_predictions("x", m))
    verdict = Findings(run).within.verdicts["x", "b"]
    assert (verdict.test, verdict.outcome) == ("McNemar", -1)
    assert verdict.p == pytest.approx(stats.binomtest((b & ~a).sum(), (a ^ b).sum()).pvalue)


@pytest.mark.parametrize(
    ("dataset", "control", "metric", "reason"),
    [
        (FIXED, 2, "accuracy", "McNemar's test needs predictions.npz"),
        (FIXED, 2, "macro-f1", "lacks each row's prediction"),
        ({}, 2, "macro-f1", "for each fold needs predictions.npz"),
        ({}, "failed", "accuracy", "the control has no result"),
        ({"split_kind": "subsample", "folds": 1}, 2, "accuracy", "the same test rows"),
    ],
)
def test_a_test_that_does_not_apply_is_left_out(tmp_path, dataset, control, metric, reason):
    run = make_run(tmp_path, {"x": {"a": control, "b": 20}}, datasets={"x": dataset})
    (tmp_path / "predictions.npz").unlink()
    (tmp_path / "fold_metrics.csv").unlink()
    within = Findings(run, metric=metric).within
    assert not within.verdicts
    assert [names for why, names in within.untested.items() if reason in why] == [["x"]]


def test_failed_and_restricted_methods_do_not_distort_the_ranks(tmp_path):
    errors = {
        "w": {"a": 5, "b": 5, "broken": 0, "narrow": 0},
        "x": {"a": 5, "b": 9, "broken": "failed"},
        "y": {"a": [1, 3], "b": 2, "broken": "skipped"},
        "z": {"a": 50, "b": "failed", "broken": "failed"},
    }
    ranking = Findings(make_run(tmp_path, errors, methods={"narrow": {"datasets": ["w"]}})).ranking
    assert (ranking.restricted, ranking.left_out_methods) == (["narrow"], ["broken"])
    assert (ranking.datasets, ranking.left_out_datasets) == (["w", "x", "y"], ["z"])
    assert ranking.standings["a"].mean == Fraction(96, 100)
    assert ranking.standings["a"].rank == Fraction(4, 3)
    assert ranking.standings["b"].against_control == Tally(0, 2, 1)
    assert ranking.standings["b"].seconds == 3 * 1.5


def test_no_bar_joins_a_method_to_a_control_that_it_differs_from(tmp_path):
    # Seven clean sweeps reject in three comparisons, but not in six.
    errors = {f"d{n}": {"a": 1, "b": 2 + n, "c": 12 + n, "d": 22 + n} for n in range(7)}
    across = Findings(make_run(tmp_path, errors)).across
    assert [verdict.outcome for verdict in across.verdicts.values()] == [-1, -1, -1]
    assert across.groups == [["b", "c", "d"]]


def test_nothing_is_significant_unless_friedman_rejects(tmp_path):
    # "b" is always just behind the control; the others swing from first to last.
    others = {f"o{at}": at for at in range(4)}
    errors = {
        f"d{n}": {"a": 10, "b": 11} | {m: 20 * ((n + at) % 2) for m, at in others.items()}
        for n in range(10)
    }
    across = Findings(make_run(tmp_path, errors)).across
    assert across.verdicts["b"].adjusted_p < 0.05 < across.friedman_p
    assert across.verdicts["b"].outcome == 0
    assert [len(group) for group in across.groups] == [6]


@given(st.sets(st.sampled_from(list(combinations("abcdef", 2))), max_size=5))
def test_groups_are_exactly_the_longest_runs_without_a_differing_pair(pairs):
    places = [["a"], ["b", "c"], ["d"], ["e"], ["f"]]
    runs = [
        [name for place in places[start:end] for name in place]
        for start, end in combinations(range(6), 2)
    ]
    alike = [run for run in runs if len(run) > 1 and pairs.isdisjoint(combinations(run, 2))]
    longest = [run for run in alike if not any(set(run) < set(other) for other in alike)]
    assert alike_groups(places, set(map(frozenset, pairs))) == longest


def test_tuned_methods_are_paired_and_their_choices_counted(tmp_path):
    tuning = Findings(nested_run(tmp_path)).tuning
    gains = tuning.gains_from_tuning()
    assert {m: (gain.baseline, 100 * gain.difference) for m, gain in gains.items()} == {
        "plain-both": ("plain", -2),
        "scaled-both": ("scaled", -4),
        "scaled-rho": ("scaled", -3),
    }
    first, second, *_ = tuning.choices
    assert (first.shares["x"], first.fixed["x"]) == ({"2": 0.8, "3": 0.2}, "2")
    assert first.reaches_edge("x")
    assert not second.reaches_edge("x")


def test_degree_and_order_share_a_sweep(tmp_path):
    (sweep,) = Findings(sweep_run(tmp_path)).sweeps
    curves = {curve.name: curve for curve in sweep.curves}
    assert (sweep.parameter, sweep.values) == ("order", ["1", "2", "10"])
    assert curves["svm-1"].points["10"].mean == 1 - Fraction(11, 50)
    assert (curves["svm-1"].best, curves["rvm-1"].best) == (["1"], [])


@pytest.mark.parametrize("metric", METRICS)
def test_ranks_and_tests_follow_each_metrics_direction(tmp_path, metric):
    # "mute" gives only labels, so it has no value of a metric of scores.
    row = {"bad": 40, "good": 2} | ({"mute": 1} if METRICS[metric] in OF_SCORES else {})
    errors = {f"d{n}": row for n in range(7)}
    answers = dict.fromkeys(["bad", "good"], OutputKind.PROBABILITIES)
    own = {"metric": metric} if metric == "cost" else {}
    findings = Findings(make_run(tmp_path, errors, answers=answers, **own), metric=metric)
    assert findings.ranking.best_mean == list(findings.ranking.standings)[:1] == ["good"]
    assert findings.ranking.standings["good"].against_control == Tally(7, 0, 0)
    assert findings.across.verdicts["good"].outcome == 1
    assert findings.within.verdicts["d0", "good"].outcome == 1
    assert findings.leaders["d0"].tied == ["good"]


def test_copies_count_once(tmp_path):
    errors = {"x": {"a": 9, "b": 1}, "y": {"a": 1, "b": 9}}
    copies = {f"x{n}": {"copy_of": "x"} for n in range(8)}
    run = make_run(tmp_path, errors | dict.fromkeys(copies, errors["x"]), datasets=copies)
    findings = Findings(run)
    assert (findings.ranking.datasets, findings.ranking.left_out_datasets) == (["x", "y"], [])
    assert findings.across.verdicts["b"].p == 1


def test_forward_splits_take_the_plain_paired_t_test(tmp_path):
    forward = {"x": {"split_kind": "forward", "repeats": 1}}
    run = make_run(tmp_path, {"x": {"a": 20, "b": 9}}, datasets=forward)
    a, b = (run.folds["correct"] / run.folds["total"]).to_numpy().reshape(2, 5)
    assert Findings(run).within.verdicts["x", "b"].p == pytest.approx(stats.ttest_rel(a, b).pvalue)


@pytest.mark.parametrize("metric", ["f1", "roc-auc", "log-loss"])
def test_the_jackknife_of_a_single_split_holds_its_level_and_finds_a_gap(tmp_path, metric):
    # Each row is wrong with the same chance, so the methods differ by luck alone.
    counts = np.random.RandomState(0).binomial(400, 0.2, 30)
    equal = {f"m{wrong}": int(wrong) for wrong in counts}
    errors = {"x": equal | {"good": 20}}
    answers = dict.fromkeys(errors["x"], OutputKind.PROBABILITIES)
    run = make_run(tmp_path, errors, datasets={"x": FIXED | {"rows": 800}}, answers=answers)
    test = Findings(run, metric=metric).pair_tests["x"]
    assert test.name == "jackknife t"
    assert np.mean([test.run(*pair)[0] <= 0.05 for pair in combinations(equal, 2)]) <= 0.1
    assert all(test.run("good", other) == (pytest.approx(0, abs=0.01), 1) for other in equal)
