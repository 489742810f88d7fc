"""95% intervals that resample whole speakers, since one speaker's items are not independent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from maskgct_plugin.settings import Settings

RESAMPLES = 10_000
FEW_SPEAKERS = 10  # with fewer, an interval holds the truth less often than it says
_TAIL = 0.025
_NUMBERS_AT_ONCE = 1_000_000
_ROUNDING = 1e-10


class Estimate(Settings):
    value: float
    low: float
    high: float
    count: int  # of the figures behind it


def weighted_mean(
    values: ArrayLike,
    weights: ArrayLike,
    speakers: Sequence[str] | NDArray,
    signs: ArrayLike = 1,
    resamples: int = RESAMPLES,
) -> Estimate:
    """The weighted mean of the values with sign 1, less that of the values with sign -1.

    A speaker's values of both signs are drawn together, which pairs the difference.
    """
    values, weights, signs = np.broadcast_arrays(values, weights, signs)
    _, group = np.unique(speakers, return_inverse=True)
    sides = np.unique(signs)
    tops, bottoms = (
        np.stack([np.bincount(group, column * (signs == side)) for side in sides])
        for column in (values * weights, weights)
    )
    count = tops.shape[1]

    def statistic(drawn: NDArray) -> tuple[NDArray, NDArray]:
        """For (draws, speakers): each draw's value, and its standard error by linearisation."""
        top, bottom = tops[:, drawn], bottoms[:, drawn]
        total = bottom.sum(-1, keepdims=True)
        means = top.sum(-1, keepdims=True) / total
        influence = np.tensordot(sides, (top - means * bottom) / total, 1)
        return np.tensordot(sides, means[..., 0], 1), np.linalg.norm(influence, axis=-1)

    everyone = np.arange(count)
    (value,), (error,) = statistic(everyone[None])
    low = high = value
    if error > _ROUNDING:
        generator, rounds = np.random.default_rng(0), -(-resamples * count // _NUMBERS_AT_ONCE)
        shape = -(-resamples // rounds), count
        draws = [statistic(generator.integers(count, size=shape)) for _ in range(rounds)]
        drawn_values, drawn_errors = np.concatenate(draws, axis=1)
        # Studentised, since percentiles of the values themselves are too narrow for skewed rates.
        t = (drawn_values - value) / np.maximum(drawn_errors, _ROUNDING)
        ends = value - error * np.quantile(t, [1 - _TAIL, _TAIL])
        # A draw of equal speakers has no spread at all, and would send an end to infinity.
        each, _ = statistic(everyone[:, None])
        low, high = np.clip(ends, min(each.min(), value), max(each.max(), value))
    return Estimate(value=value, low=low, high=high, count=int((signs > 0).sum()))


def crossed_mean(grid: NDArray, resamples: int = RESAMPLES) -> Estimate:
    """The mean of ratings (items, raters), with items and raters both resampled."""
    generator = np.random.default_rng(0)
    items, raters = (generator.multinomial(n, [1 / n] * n, resamples) / n for n in grid.shape)
    means = ((items @ grid) * raters).sum(1)
    tail = _widened_tail(min((n for n in grid.shape if n > 1), default=2))
    low, high = np.quantile(means, [tail, 1 - tail])
    return Estimate(value=grid.mean(), low=low, high=high, count=grid.size)


def _widened_tail(count: int) -> float:
    """A bootstrap of few draws is too narrow by what Student's t adds (Hesterberg, 2015)."""
    spread = np.sqrt(count / (count - 1)) * stats.t.ppf(_TAIL, count - 1)
    return max(float(stats.norm.cdf(spread)), 1e-3)
