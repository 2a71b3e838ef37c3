"""The sequential test, the marginal scores and the calibrated test."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rfbridge.stats.calibration import LowerTail, calibrated_pvalues, tail_survival
from rfbridge.stats.marginal_scores import MarginalScores
from rfbridge.stats.outcomes import Classes, log_rank_scores
from rfbridge.stats.pvalues import ENOUGH, SequentialTest, adjust, membership, random_set_test
from rfbridge.study.design import Design


@given(st.lists(st.integers(0, 9), min_size=1, max_size=300), st.integers(0, 9))
def test_batches_do_not_change_the_sequential_p_value(losses, observed):
    whole, batched = SequentialTest(observed), SequentialTest(observed)
    whole.add(np.array(losses))
    while count := batched.wanted(len(losses)):
        batched.add(np.array(losses[batched.done : batched.done + count]))
    assert batched == whole
    assert 1 / (len(losses) + 1) <= whole.pvalue <= 1


def test_ties_and_missing_scores_count_against_significance():
    test = SequentialTest(0.3)
    test.add(np.array([0.1 + 0.2, np.nan] * 50))
    assert (test.done, test.pvalue) == (ENOUGH, 1)


def test_z_is_the_exact_standard_score_among_all_sets_of_a_size():
    scores = np.random.default_rng(0).exponential(size=7)
    z, _ = random_set_test(membership([np.array(s) for s in itertools.combinations(range(7), 3)], 7), scores)
    np.testing.assert_allclose([z.mean(), z.std()], [0, 1], atol=1e-12)


def test_a_set_of_all_genes_has_no_z_and_does_not_spoil_the_fdr():
    _, pvalues = random_set_test(membership([np.arange(4), np.arange(2)], 4), np.arange(4.0))
    np.testing.assert_array_equal(adjust(pvalues), [np.nan, pvalues[1]])


def test_the_marginal_score_is_the_sum_of_squared_chi_squares():
    random = np.random.default_rng(1)
    x, order = random.normal(size=(40, 3)), random.permutation(40)
    residuals, hazard = log_rank_scores(random.exponential(size=40).round(1), random.integers(0, 2, 40))
    assert residuals.sum() == pytest.approx(0, abs=1e-12)
    left = x[None] <= np.quantile(x, np.linspace(0.04, 0.96, 11), axis=0, method="lower")[:, None]
    sums, share = (np.einsum("cng,n->cg", left, v[order]) for v in (residuals[:, 0], hazard / hazard.sum()))
    ratio = MarginalScores(x, residuals, hazard)(order[None])[0] / np.square(sums**2 / (share * (1 - share))).sum(
        axis=0
    )
    np.testing.assert_allclose(ratio, ratio[0], rtol=5e-3)


@pytest.mark.parametrize("shape", [0.0, 0.2])
def test_the_tail_fit_recovers_a_known_tail(shape):
    excesses = stats.genpareto.ppf((np.arange(2000) + 0.5) / 2000, shape)
    assert tail_survival(excesses, stats.genpareto.isf(1e-3, shape)) == pytest.approx(1e-3, rel=0.1)


@given(st.integers(0, 1000), st.sampled_from([1, 3, 15, 100]))
def test_a_tail_is_fitted_to_all_the_draws_however_they_are_batched(seed, batches):
    draws, observed = np.random.default_rng(seed).normal(size=(4, 3000)), np.array([0, -2.8, -1.9, -3.2])
    null = LowerTail(observed, 3000)
    for batch in np.split(draws, batches, axis=1):
        null.add(batch)
    expected = (1 + (draws <= observed[:, None]).sum(axis=1)) / 3001
    for row in (1, 3):
        *tail, edge = np.sort(draws[row])[:61]
        expected[row] = max(0.02 * tail_survival(edge - np.array(tail), edge - observed[row]), 1 / 300_000)
    np.testing.assert_allclose(null.pvalues(), expected, rtol=1e-12)


def correlated_noise(random):
    x = np.repeat(random.normal(size=(40, 30)), 8, axis=1) + 0.5 * random.normal(size=(40, 240))
    y = random.normal(size=(40, 1))
    depths = -(np.abs(stats.zscore(x).T @ stats.zscore(y))[:, 0] ** 2)
    return MarginalScores(x, y - y.mean(), None), membership(list(np.arange(240).reshape(30, 8)), 240), depths


def test_correlated_genes_fool_the_published_test_and_not_the_calibrated_one():
    random, ours, published = np.random.default_rng(2), [], []
    for trial in range(30):
        marginal, members, depths = correlated_noise(random)
        ours += list(
            calibrated_pvalues(marginal, members, depths, shuffle=Design(40).random_shuffles, seed=trial, most=400)[0]
        )
        published += list(random_set_test(members, depths)[1])
    assert 0.025 <= np.mean(np.array(ours) < 0.05) <= 0.07
    assert np.mean(np.array(published) < 0.05) > 0.1


def test_threads_change_nothing_and_no_p_value_is_zero():
    marginal, members, depths = correlated_noise(np.random.default_rng(3))
    depths[:8] = -1e4
    one, two = (
        calibrated_pvalues(marginal, members, depths, shuffle=Design(40).random_shuffles, seed=1, most=2100, threads=n)[
            0
        ]
        for n in (1, 2)
    )
    np.testing.assert_array_equal(one, two)
    assert one.argmin() == 0
    assert one.min() > 0


def test_few_samples_cannot_give_a_p_value_below_their_arrangements():
    assert Design(6).smallest_p(Classes("y", np.repeat([0, 1], 3), ("a", "b"))) == pytest.approx(2 / 20)


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.05, np.nan]), max_size=30))
def test_false_discovery_rates_are_scipys(values):
    pvalues = np.array(values, float)
    known, expected = ~np.isnan(pvalues), np.full(len(values), np.nan)
    expected[known] = stats.false_discovery_control(pvalues[known])
    np.testing.assert_allclose(adjust(pvalues), expected, rtol=1e-14, atol=1e-300)
