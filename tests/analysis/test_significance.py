from fractions import Fraction

import numpy as np
import pytest
import scikit_posthocs
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from rsclf.analysis import significance


def hundredths(values):
    return [Fraction(int(value), 100) for value in values]


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=40))
def test_corrected_t_is_the_paired_t_with_a_wider_variance(values):
    assume(len(set(values)) > 1)
    plain = stats.ttest_1samp(values, 0)
    assert significance.corrected_t_test(hundredths(values), 0) == pytest.approx(plain.pvalue)
    shrunk = plain.statistic / np.sqrt(1 + len(values) / 9)
    expected = 2 * stats.t.sf(abs(shrunk), len(values) - 1)
    assert significance.corrected_t_test(hundredths(values), 1 / 9) == pytest.approx(expected)


@pytest.mark.parametrize(("t", "is_significant"), [(2.3, False), (2.42, True)])
def test_tests_that_share_a_method_take_dunnetts_critical_value(t, is_significant):
    # Five tests with correlations of exactly 0.5 and 24 degrees of freedom: Dunnett gives 2.36.
    basis = np.linalg.qr(np.c_[np.ones(25), np.random.RandomState(0).randn(25, 6)])[0].T
    p = stats.t.sf(t, 24)
    assert p * 5 > significance.LEVEL
    assert significance.is_significant_among(p, basis[2:] - basis[1]) == is_significant


def test_a_constant_difference_is_no_proof_with_few_folds():
    assert significance.corrected_t_test(hundredths([1, 1]), 1) == pytest.approx(0.5)
    assert significance.corrected_t_test(hundredths([-1] * 10), 1 / 9) == pytest.approx(2**-9)


def test_identical_results_give_p_of_one():
    zeros = hundredths([0] * 10)
    assert significance.corrected_t_test(zeros, 1 / 9) == 1
    assert significance.sign_test(0, 0) == 1
    assert significance.wilcoxon(zeros) == (1, 0)
    assert significance.friedman([significance.ranks(zeros)] * 5) == 1


@pytest.mark.parametrize("n", [1, 2, 6, 15, 40])
def test_wilcoxon_without_ties_equals_scipys_exact_test(n):
    values = np.arange(1, n + 1) * np.random.RandomState(n).choice([-1, 1, 1], n)
    p, balance = significance.wilcoxon(hundredths(values))
    assert p == pytest.approx(stats.wilcoxon(values, method="exact").pvalue)
    assert balance == values.sum()


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=7))
def test_wilcoxon_with_ties_and_zeros_equals_scipys_full_permutation_test(values):
    assume(np.count_nonzero(values) > 1)
    expected = stats.wilcoxon([v for v in values if v], method=stats.PermutationMethod()).pvalue
    assert significance.wilcoxon(hundredths(values))[0] == pytest.approx(expected)


def test_differences_that_only_floats_tell_apart_are_tied():
    assert 0.3 - 0.2 != 0.2 - 0.1
    tenth = [Fraction(3, 10) - Fraction(2, 10), Fraction(1, 10) - Fraction(2, 10)]
    assert significance.wilcoxon(tenth)[1] == 0


def test_wilcoxon_holm_equals_scikit_posthocs():
    scores = np.random.RandomState(0).rand(4, 16) + 0.2 * np.arange(4)[:, None]
    expected = scikit_posthocs.posthoc_wilcoxon(scores, p_adjust="holm").to_numpy()
    raw = {
        (i, j): significance.wilcoxon([Fraction(gap) for gap in scores[i] - scores[j]])[0]
        for i in range(4)
        for j in range(i)
    }
    assert significance.holm(raw) == pytest.approx({pair: expected[pair] for pair in raw})


def test_holm_rejects_nothing_after_it_keeps_a_hypothesis():
    assert significance.holm({"late": 0.04, "first": 0.03}) == {"first": 0.06, "late": 0.06}


@pytest.mark.parametrize("comparisons", [1, 2, 7, 28])
def test_fewest_datasets_is_where_a_clean_sweep_first_rejects(comparisons):
    def rejects(n):
        p, _ = significance.wilcoxon(hundredths(range(1, n + 1)))
        return p * comparisons <= significance.LEVEL

    needed = significance.fewest_datasets(comparisons)
    assert rejects(needed)
    assert not rejects(needed - 1)
