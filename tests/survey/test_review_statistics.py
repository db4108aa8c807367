"""Figures marked statsmodels were computed with its version 0.15."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.review_intervals import coverage
from survey.review.statistics import Shares, difference, holm, mean_of, trend


@pytest.mark.parametrize("successes", [0, 3, 11, 20])
def test_one_answer_each_gives_wilsons_interval(successes):
    estimate = Shares(np.arange(20) < successes).estimate()
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 20)) - 1
    wilson = stats.binomtest(successes, 20).proportion_ci(level, "wilson")
    assert (estimate.low, estimate.high) == pytest.approx(wilson, abs=1e-6)


def test_many_people_give_the_cluster_robust_interval():
    totals = np.repeat(np.arange(9), [10, 12, 15, 20, 25, 33, 35, 30, 20])
    estimate = Shares(totals / 8).estimate()
    assert (estimate.low, estimate.high) == pytest.approx((0.5527, 0.6310), abs=1e-3)  # statsmodels


def test_a_few_people_who_agree_prove_nothing():
    assert Shares([1, 1, 1]).estimate().p > 0.05
    estimate = Shares([0.75] * 3).estimate()
    assert estimate.low < 0.5 < 0.75 < estimate.high
    assert Shares([1]).estimate().low is None
    assert difference(Shares([1]), Shares([0, 0])).p is None


def test_intervals_agree_with_their_tests():
    rng = np.random.default_rng(0)
    for _ in range(200):
        people = rng.integers(2, 30)
        first, second = (Shares(rng.binomial(4, p, people) / 4) for p in (0.65, 0.5))
        for estimate, null in ((first.estimate(), 0.5), (difference(first, second), 0)):
            assert (estimate.p < 0.05) == (not estimate.low <= null <= estimate.high)


def test_a_difference_between_large_groups_is_welchs():
    rng = np.random.default_rng(1)
    first, second = (Shares(rng.binomial(8, p, n) / 8) for p, n in ((0.6, 300), (0.55, 200)))
    welch = stats.ttest_ind(first.values, second.values, equal_var=False).confidence_interval()
    estimate = difference(first, second)
    assert (estimate.low, estimate.high) == pytest.approx(welch, abs=1e-3)


def test_a_trend_has_the_hc3_interval():
    x = [12, 15, 20, 22, 25, 31, 34, 40, 41, 48, 55, 60]
    y = np.array([2, 4, 3, 4, 2, 6, 4, 5, 8, 4, 7, 6]) / 8
    slope = trend(x, y)
    expected = (0.01038579, 0.00357774, 0.01719385, 0.00678177)  # statsmodels
    assert (slope.value, slope.low, slope.high, slope.p) == pytest.approx(expected, rel=1e-4)
    assert trend(x[:5], y[:5]) is None
    assert trend([20] * 12, y) is None
    assert trend([20] * 11 + [21], y) is None
    assert trend(x, [1] * 12) is None


def test_a_mean_has_students_interval():
    gains = [0.05, -0.02, 0.11, 0.04, 0.07]
    truth, estimate = stats.ttest_1samp(gains, 0), mean_of(gains)
    expected = (*truth.confidence_interval(), truth.pvalue)
    assert (estimate.low, estimate.high, estimate.p) == pytest.approx(expected, rel=1e-4)
    assert mean_of([0.1, 0.1]).p is mean_of([0.1]).p is None


def test_holm():
    assert holm([0.04, 0.001, 0.03, 0.5]) == pytest.approx([0.09, 0.004, 0.09, 0.5])  # statsmodels
    assert holm([]) == []


@pytest.mark.parametrize("people", [4, 30])
def test_intervals_cover_the_truth_where_ignoring_people_does_not(people):
    held = coverage(people, share=0.7, alike=0.6, studies=300)
    assert min(held["share"], held["difference"], held["trend"]) > 0.92
    assert held["unclustered"] < 0.8


def test_people_who_share_a_seed_count_as_one_cluster():
    rng, seeds = np.random.default_rng(0), np.arange(120) % 12
    gains = rng.normal(0, 0.1, 12)[seeds] + rng.normal(0.05, 0.1, 120)
    truth = stats.ttest_1samp(np.bincount(seeds, gains) / 10, 0)
    estimate = mean_of(gains, seeds=seeds)
    expected = (*truth.confidence_interval(), truth.pvalue)
    assert (estimate.low, estimate.high, estimate.p) == pytest.approx(expected)

    rejected = np.zeros(2)
    for _ in range(1000):
        shares = rng.binomial(4, rng.uniform(0.3, 0.7, 12)[seeds]) / 4
        rejected += [Shares(shares, each).estimate().p < 0.05 for each in (seeds, None)]
    assert 30 <= rejected[0] <= 70 < 150 < rejected[1]
