import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy import stats

from rsclf.analysis.gate import check_run
from rsclf.metrics import METRICS, OutputKind
from tests.report.scenarios import HOSTILE
from tests.report.synthetic import ENVIRONMENT, make_run

BASE = {"x": {"a": 10, "b": 20}, "y": {"a": 10, "b": 20}}
# 1,000 predictions a cell, so the default tolerance is 0.003.
SIZES = {"x": {"rows": 500}, "y": {"rows": 500}}


@pytest.fixture
def check(cli):
    def run(errors, *args, baseline=BASE, **options):
        make_run(Path("old"), baseline, datasets=SIZES)
        make_run(Path("new"), errors, **{"datasets": SIZES} | options)
        for name in ("confusion.csv", "predictions.npz"):
            Path("old", name).unlink()
            Path("new", name).unlink()
        return cli("check", "new", "--baseline", "old", *args)

    return run


def changed(wrong):
    return BASE | {"y": {"a": 10, "b": wrong}}


def test_an_equal_run_passes(check):
    result = check(BASE, "--tolerance", "0")
    assert result.exit_code == 0
    assert "None of 4 results got worse in accuracy. Outcomes: 4 unchanged." in result.stdout
    assert "Software: no change." in result.stdout


@pytest.mark.parametrize(
    ("errors", "status", "words"),
    [
        (changed([20, 23]), 0, "1 within tolerance"),
        (changed([21, 23]), 1, "1 fell"),
        (changed(2), 0, "1 rose"),
        (changed("failed"), 1, "It broke."),
        (changed("skipped"), 1, "1 skipped"),
        (BASE | {"y": {"a": 10}}, 1, "1 vanished"),
        ({"x": BASE["x"]}, 1, "2 vanished"),
        (BASE | {"z": {"a": 90}}, 0, "1 new"),
        (BASE | {"z": {"a": "failed"}}, 1, "1 failed"),
        ({"z": {"a": 0}}, 1, "cannot be compared"),
    ],
)
def test_outcomes(check, errors, status, words):
    result = check(errors)
    assert (result.exit_code, words in result.stdout) == (status, True)


def test_a_failure_in_the_baseline_excuses_none_in_the_run(check):
    assert check(changed("failed"), baseline=changed("failed")).exit_code == 1
    mended = check(BASE, baseline=changed("failed"))
    assert (mended.exit_code, "1 mended" in mended.stdout) == (0, True)


def test_a_fall_of_exactly_the_tolerance_passes(check):
    assert check(changed(35), "--tolerance", "0.03").exit_code == 0
    assert check(changed([35, 36]), "--tolerance", "0.03").exit_code == 1


@pytest.mark.parametrize(("rows", "allowed"), [(50, 1), (500, 3), (10_000, 10)])
def test_the_default_tolerance_suits_small_and_large_sets(cli, rows, allowed):
    for name, wrong in ("old", 0), ("edge", allowed), ("over", allowed + 1):
        make_run(Path(name), {"x": {"a": [0, wrong]}}, datasets={"x": {"rows": rows}})
    assert cli("check", "edge", "--baseline", "old").exit_code == 0
    assert cli("check", "over", "--baseline", "old").exit_code == 1


def flagged(flag):
    return {("x", "a"): {"flags": [flag]}}


@pytest.mark.parametrize("flag", ["ridge-floor", "round-off"])
@pytest.mark.parametrize("side", ["old", "new"])
def test_a_cell_that_round_off_decides_may_fall_by_its_allowance(cli, flag, side):
    def check(wrong, *args):
        for name, errors in ("old", 0), ("new", wrong):
            cells = flagged(flag) if name == side else {}
            make_run(Path(name), {"x": {"a": errors}}, datasets=SIZES, cells=cells)
        return cli("check", "new", "--baseline", "old", *args)

    edge = check(5)
    assert (edge.exit_code, f"Flagged {flag}" in edge.stdout) == (0, True)
    assert check([5, 6]).exit_code == 1
    assert check(5, "--tolerance", "0.005").exit_code == 1


@pytest.mark.parametrize(
    ("flag", "metric", "errors", "status"),
    [
        ("round-off", "macro-f1", {"a": 7, "b": 0}, 0),
        ("round-off", "macro-f1", {"a": 8, "b": 0}, 1),
        ("round-off", "accuracy", {"a": 0, "b": 5}, 1),
        ("ill-conditioned", "accuracy", {"a": 5, "b": 0}, 1),
    ],
)
def test_the_allowance_depends_on_the_metric_the_cell_and_the_flag(
    cli, flag, metric, errors, status
):
    options = {"datasets": SIZES, "cells": flagged(flag), "metric": metric}
    make_run(Path("old"), {"x": {"a": 0, "b": 0}}, **options)
    make_run(Path("new"), {"x": errors}, **options)
    assert cli("check", "new", "--baseline", "old").exit_code == status


def test_another_metric_is_judged_by_its_own_score(cli):
    for name, wrong in ("old", 0), ("near", [0, 1]), ("far", 20):
        make_run(Path(name), {"x": {"a": wrong}}, datasets=SIZES, metric="balanced-accuracy")
    assert cli("check", "near", "--baseline", "old").exit_code == 0
    far = cli("check", "far", "--baseline", "old")
    assert (far.exit_code, "Balanced accuracy" in far.stdout) == (1, True)


def test_the_folds_that_moved_are_named(cli):
    make_run(Path("old"), {"x": {"a": 0}})
    folds = make_run(Path("new"), {"x": {"a": [0, 1]}}).folds
    (fold,) = folds[folds["correct"] < folds["total"]]["fold"]
    assert f"1 fold moved: r1 f{fold} -1." in cli("check", "new", "--baseline", "old").stdout


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"datasets": SIZES | {"y": {"rows": 500, "fingerprint": "new"}}}, "The data of y changed"),
        ({"datasets": SIZES | {"y": {"rows": 500, "split_fingerprint": "new"}}}, "splits of y"),
        ({"datasets": SIZES | {"y": {"rows": 500, "repeats": 1}}}, "splits of y"),
        ({"metric": "macro-f1"}, "The run's metric is macro-f1"),
    ],
)
def test_runs_that_cannot_be_compared_do_not_pass(check, options, reason):
    result = check(BASE, "--tolerance", "0.9", **options)
    assert result.exit_code == 1
    assert "cannot be compared" in result.stdout
    assert reason in result.stdout


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "reason"),
    [
        ("summary.csv", r"0\.980000", "0.990000", "gives 0.990000 for a on x"),
        ("summary.csv", r"0\.980000", "", "has no score"),
        ("summary.csv", r"y,b,.*\n", "", "lacks b on y"),
        ("summary.csv", ",ok,", ",failed,", "differ on the status"),
        ("summary.csv", r"(y,b,.*\n)", r"\1\1", "a result twice"),
        ("folds.csv", r"y,b,1,4,.*\n", "", "has 9 folds of b on y"),
        ("folds.csv", r"(y,b,1,4,.*\n)", r"\1\1", "a fold twice"),
        ("folds.csv", ",100,\n", ",0,\n", "impossible count"),
        ("folds.csv", "y,b,", "y,c,", "does not describe c on y"),
    ],
)
def test_files_that_disagree_do_not_pass(check, cli, side, file, pattern, replacement, reason):
    assert check(BASE).exit_code == 0
    path = Path(side, file)
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    result = cli("check", "new", "--baseline", "old")
    assert result.exit_code == 1
    assert reason in result.stdout


def test_changed_parameters_and_libraries_are_named(check):
    environment = ENVIRONMENT.model_copy(update={"libraries": {"rsclf": "0.1.0", "numpy": "9.9"}})
    result = check(BASE, environment=environment, cells={("y", "b"): {"params": {"order": 4}}})
    assert result.exit_code == 0
    assert "numpy was 2.2.0, and is 9.9" in result.stdout
    assert "b: order was absent, and is 4 (on y)" in result.stdout


@pytest.mark.parametrize("tolerance", ["nan", "-0.1", "inf", "1", "2%", ""])
def test_a_bad_tolerance_is_bad_usage(check, tolerance):
    result = check(BASE, "--tolerance", tolerance)
    assert result.exit_code == 2
    assert "not a number from 0 up to 1" in result.stderr


def test_an_unreadable_folder_is_bad_input(check, cli):
    check(BASE)
    Path("old/folds.csv").unlink()
    for baseline, cause in ("old", "folds.csv is missing"), ("nowhere", "no such folder"):
        result = cli("check", "new", "--baseline", baseline)
        assert (result.exit_code, cause in result.stderr) == (2, True)


def test_junit_is_well_formed_for_any_name(check):
    names = [*HOSTILE, "]]>\ufffe"]
    before, after = ({name: {name: wrong} for name in names} for wrong in (1, 9))
    result = check(after | {"x": {"a": 1}}, "--junit", "out/gate.xml", baseline=before)
    suite = ElementTree.parse("out/gate.xml").getroot()[0]
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert result.exit_code == 1
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(suite), len(names))
    assert len(failed) == len(names)
    assert HOSTILE[1] in failed
    assert "<script>" not in result.stdout
    assert "\x1b" not in result.stdout


def test_junit_fails_when_the_runs_cannot_be_compared(check):
    check(BASE, "--junit", "gate.xml", metric="macro-f1")
    assert "macro-f1" in ElementTree.parse("gate.xml").find(".//failure").get("message")


def as_version_1(folder, *lost):
    path = Path(folder, "run.json")
    manifest = json.loads(path.read_text()) | {"format_version": 1}
    for cell in manifest["cells"]:
        del cell["one_class"]
    path.write_text(json.dumps(manifest))
    for name in ("metrics.csv", "fold_metrics.csv", *lost):
        Path(folder, name).unlink()


@pytest.mark.parametrize("old_files", [None, (), ("confusion.csv",)])
def test_a_cell_that_has_come_to_predict_one_class_fails_though_its_accuracy_rose(cli, old_files):
    make_run(Path("old"), {"x": {"model": 30, "guess": "one class"}})
    make_run(Path("new"), {"x": {"model": "one class", "guess": "one class"}})
    make_run(Path("same"), {"x": {"model": 30, "guess": "one class"}})
    if old_files is not None:
        as_version_1("old", *old_files)
    result = cli("check", "new", "--baseline", "old")
    assert result.exit_code == 1
    assert "1 did not pass for another reason. Outcomes: 1 one class, 1 unchanged." in result.stdout
    assert "+0.050000" in result.stdout
    assert cli("check", "same", "--baseline", "old").exit_code == 0


def test_confusion_counts_tell_a_version_1_run_that_gives_one_class(cli):
    for name, wrong in ("old", 30), ("new", "one class"):
        make_run(Path(name), {"x": {"a": wrong}})
        as_version_1(name)
    assert "1 one class" in cli("check", "new", "--baseline", "old").stdout


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_is_gated_in_its_own_direction(cli, metric):
    own = {"metric": metric} if metric == "cost" else {}
    for name, wrong in ("good", 2), ("bad", 40):
        make_run(Path(name), {"x": {"a": wrong}}, answers={"a": OutputKind.PROBABILITIES}, **own)
    fell = cli("check", "bad", "--baseline", "good", "--metric", metric)
    rose = cli("check", "good", "--baseline", "bad", "--metric", metric)
    assert (fell.exit_code, "1 fell" in fell.stdout) == (1, True)
    assert (rose.exit_code, "1 rose" in rose.stdout) == (0, True)


def test_a_metric_may_be_absent_but_not_lost(cli):
    errors, both = {"x": {"a": 5, "b": 5}}, ["--metric", "roc-auc", "--metric", "brier"]
    make_run(Path("old"), errors, answers={"a": OutputKind.PROBABILITIES})
    make_run(Path("same"), errors, answers={"a": OutputKind.PROBABILITIES})
    make_run(Path("new"), errors, answers={"a": OutputKind.DECISION_VALUES})
    same = cli("check", "same", "--baseline", "old", *both)
    assert (same.exit_code, "over 2 metrics: 2 no value" in same.stdout) == (0, True)
    lost = cli("check", "new", "--baseline", "old", *both, "--junit", "gate.xml")
    assert (lost.exit_code, "The method gives no probabilities." in lost.stdout) == (1, True)
    assert ElementTree.parse("gate.xml").find(".//failure/..").get("name") == "a (brier)"
    nothing = cli("check", "same", "--baseline", "new", "--metric", "brier")
    assert (nothing.exit_code, "cannot be compared" in nothing.stdout) == (1, True)


def test_a_named_metric_needs_the_baselines_own_metrics_file(check, cli):
    check(changed(2))
    command = ["check", "new", "--baseline", "old", "--metric", "f1"]
    shutil.copy("new/metrics.csv", "old")
    stale = cli(*command)
    assert (stale.exit_code, "metrics.csv and summary.csv differ" in stale.stdout) == (1, True)
    Path("old/metrics.csv").unlink()
    absent = cli(*command)
    assert (absent.exit_code, "old has no metrics.csv" in absent.stderr) == (2, True)
    assert cli(*command, "--accept").exit_code == 0
    assert "4 unchanged" in cli(*command).stdout


def test_accepting_prints_the_check_and_replaces_the_baseline(cli):
    make_run(Path("old"), BASE)
    make_run(Path("new"), changed(40))
    result = cli("check", "new", "--baseline", "old", "--accept")
    assert (result.exit_code, "1 fell" in result.stdout) == (0, True)
    assert all(
        p.read_bytes() == Path("new", p.name).read_bytes() for p in Path("old").glob("*.csv")
    )
    assert cli("check", "new", "--baseline", "first/one", "--accept").exit_code == 0
    names = {path.name for path in Path("first/one").iterdir()}
    assert names == {"run.json", "folds.csv", "summary.csv", "metrics.csv", "fold_metrics.csv"}


def test_accepting_refuses_failed_cells_and_a_strangers_files(check, cli):
    refused = check(changed("failed"), "--accept")
    assert (refused.exit_code, "results failed: b on y" in refused.stderr) == (1, True)
    assert "failed" not in Path("old/summary.csv").read_text()
    Path("mine").mkdir()
    Path("mine/summary.csv").write_text("mine")
    assert cli("check", "old", "--baseline", "mine", "--accept").exit_code == 2
    assert Path("mine/summary.csv").read_text() == "mine"


def test_roc_auc_is_checked_wherever_both_runs_have_it(cli):
    for name in ("old", "new"):
        make_run(Path(name), {"x": {"a": 5, "b": 5}}, answers={"a": OutputKind.PROBABILITIES})
    command = ["check", "new", "--baseline", "old"]
    assert "None of 2 results got worse in accuracy or ROC AUC" in cli(*command).stdout
    path = Path("new/metrics.csv")
    path.write_text(re.sub(r"roc-auc,.*", "roc-auc,0.002,0.002,0.002,0", path.read_text()))
    result = cli(*command)
    assert (result.exit_code, "1 fell, 2 unchanged" in result.stdout) == (1, True)
    assert cli(*command, "--metric", "accuracy").exit_code == 0
    Path("old/metrics.csv").unlink()
    assert cli(*command).exit_code == 0


def test_roc_auc_is_checked_for_a_method_that_lacks_the_runs_metric(cli):
    answers = {"a": OutputKind.PROBABILITIES, "b": OutputKind.DECISION_VALUES}
    for name, wrong in ("old", 5), ("new", 40):
        make_run(Path(name), {"x": {"a": 5, "b": wrong}}, answers=answers, metric="log-loss")
    assert "1 fell" in cli("check", "new", "--baseline", "old").stdout


def test_roc_auc_that_is_gone_is_named_but_passes(cli):
    make_run(Path("old"), {"x": {"a": 5}}, answers={"a": OutputKind.PROBABILITIES})
    make_run(Path("new"), {"x": {"a": 5}})
    result = cli("check", "new", "--baseline", "old")
    assert (result.exit_code, "gives neither probabilities" in result.stdout) == (0, True)


def test_runs_on_different_tables_say_that_the_data_changed(check):
    result = check({"z": BASE["x"]}, baseline={"x": BASE["x"]})
    assert result.exit_code == 1
    assert "The data changed: x is only in the baseline and z is only in the run" in result.stdout
    assert "Data: no change" not in result.stdout


def seeded(name, wrong, *, is_randomised=True, names="x", **sizes):
    return make_run(
        Path(name),
        {dataset: {"a": wrong} for dataset in names},
        datasets={dataset: {"rows": 500} | sizes for dataset in names},
        cells={(dataset, "a"): {"is_randomised": is_randomised} for dataset in names},
        answers={"a": OutputKind.PROBABILITIES},
    )


@pytest.mark.parametrize("sizes", [{}, {"split_kind": "fixed", "repeats": 1, "folds": 1}])
@pytest.mark.parametrize("lost", [(), ("fold_metrics.csv",)])
def test_only_a_randomised_result_may_fall_by_its_noise(cli, lost, sizes):
    seeded("old", 50, is_randomised=False, **sizes)
    for name in ("predictions.npz", "scores.npz", "confusion.csv", *lost):
        Path("old", name).unlink()
    seeded("noise", 54, **sizes)
    seeded("exact", 54, is_randomised=False, **sizes)
    seeded("worse", 110, **sizes)
    noise = cli("check", "noise", "--baseline", "old")
    assert (noise.exit_code, "within noise" in noise.stdout) == (0, True)
    assert "The smallest fall that could have been found" in noise.stdout
    assert ("So would a new baseline" in noise.stdout) == bool(lost and not sizes)
    assert cli("check", "exact", "--baseline", "old").exit_code == 1
    assert "2 fell" in cli("check", "worse", "--baseline", "old").stdout


def test_the_noise_is_that_of_the_paired_t_test_shared_among_results(cli):
    old, new = seeded("old", 50, names="xy"), seeded("new", 54, names="xy")
    results = check_run(new, old).results
    after, before = (
        run.folds.query("dataset == 'x'").eval("correct / total") for run in (new, old)
    )
    interval = stats.ttest_rel(after, before, alternative="less").confidence_interval(1 - 0.05 / 4)
    assert results[0].allowed == pytest.approx(interval.high - float(results[0].change))
