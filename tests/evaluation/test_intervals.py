"""By simulation: the intervals hold the truth about 95 times in 100."""

import numpy as np
import pytest

from maskgct_eval.intervals import crossed_mean, weighted_mean

TRIALS = 2000
RATE = 0.05


def speakers_and_words(generator, count):
    speakers = np.repeat(np.arange(count), generator.integers(2, 12, count))
    return speakers, generator.integers(8, 30, len(speakers))


def error_rates(generator, speakers, words):
    """Skewed, as real ones are: each speaker has a rate of their own, with mean RATE."""
    own = generator.gamma(2, RATE / 2, speakers.max() + 1)
    return generator.poisson(own[speakers] * words) / words


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize("count", [15, 39])
@pytest.mark.parametrize("is_pooled", [False, True])
def test_both_averages_cover(count, is_pooled):
    generator, estimates = np.random.default_rng(count), []
    for _ in range(TRIALS):
        speakers, words = speakers_and_words(generator, count)
        rates = error_rates(generator, speakers, words)
        estimates.append(weighted_mean(rates, words if is_pooled else 1, speakers, resamples=500))
    assert 0.92 <= coverage(estimates, RATE) <= 0.98


def test_resampling_items_would_not_cover():
    generator, estimates = np.random.default_rng(0), []
    for _ in range(100):
        speakers, words = speakers_and_words(generator, 39)
        rates = error_rates(generator, speakers, words)
        estimates.append(weighted_mean(rates, 1, np.arange(len(rates)), resamples=500))
    assert coverage(estimates, RATE) < 0.88


def test_a_paired_difference_covers_and_is_narrow():
    generator, estimates = np.random.default_rng(1), []
    for _ in range(TRIALS):
        speakers, _ = speakers_and_words(generator, 39)
        one = generator.normal(0.7, 0.1, 39)[speakers]
        other = one + generator.normal(0.01, 0.01, 39)[speakers]
        signs = np.repeat([1, -1], len(one))
        estimates.append(weighted_mean([*other, *one], 1, np.tile(speakers, 2), signs, 500))
    assert 0.92 <= coverage(estimates, 0.01) <= 0.98
    assert max(estimate.high - estimate.low for estimate in estimates) < 0.015


def test_ratings_cover_over_raters_and_items():
    generator, estimates = np.random.default_rng(2), []
    for _ in range(TRIALS):
        items, raters = generator.normal(0, 0.5, (20, 1)), generator.normal(0, 0.5, 12)
        estimates.append(crossed_mean(items + raters + generator.normal(0, 0.7, (20, 12)), 500))
    assert 0.93 <= coverage(estimates, 0) <= 0.99


def test_the_two_averages():
    assert weighted_mean([50, 0], 1, ["a", "b"]).value == 25
    assert weighted_mean([50, 0], [2, 8], ["a", "b"]).value == 10


@pytest.mark.parametrize("values", [[3.0], [0, 0, 0], [0.1, 0.1], [0, 100], [0] * 200 + [100]])
def test_degenerate_samples_give_finite_intervals(values):
    estimate = weighted_mean(values, 1, np.arange(len(values)))
    assert min(values) <= estimate.low <= estimate.value <= estimate.high <= max(values)


def test_two_failures_in_twelve_get_the_binomial_interval():
    """Clopper and Pearson's is 2.1 to 48.4."""
    exact = weighted_mean([0] * 10 + [100] * 2, 1, np.arange(12))
    assert (exact.low, exact.high) == pytest.approx((2.1, 48.4), abs=1)
    rates = weighted_mean([0, 4, 0, 9, 0, 0, 6, 0, 3, 0, 100, 100], 1, np.arange(12))
    assert 2 < rates.low < 6 and 45 < rates.high < 53


def test_a_share_of_none_is_not_certain():
    share = weighted_mean([0] * 30, 1, np.arange(30), span=(0, 100))
    assert (share.low, share.high) == pytest.approx((0, 100 * (1 - 0.025 ** (1 / 30))), abs=0.5)
