"""95% intervals that resample whole speakers, since one speaker's items are not independent."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    span: tuple[float, float] | None = None,
) -> Estimate:
    """The weighted mean of the values with sign 1, less that of the values with sign -1.

    A speaker's values of both signs are drawn together, which pairs the difference. `span` is
    the range of one value, if that is known: values that are all equal then get an interval too.
    """
    values, weights, signs = np.broadcast_arrays(values, weights, signs)
    _, group = np.unique(speakers, return_inverse=True)
    sides = np.unique(signs)
    tops, bottoms = (
        np.stack([np.bincount(group, column * (signs == side)) for side in sides], axis=1)
        for column in (values * weights, weights)
    )
    means = tops.sum(0) / bottoms.sum(0)
    value, residuals = float(means @ sides), tops - means * bottoms
    # A resample's mean and standard error follow from its sums of these, and of their products.
    terms = np.hstack([residuals, bottoms])
    products = (terms[:, :, None] * terms[:, None]).reshape(len(terms), -1)

    def shift_and_error(counts: NDArray) -> NDArray:
        """For (draws, speakers): each draw's distance from `value`, and its linearised error."""
        top, bottom = np.hsplit(counts @ terms, 2)
        slopes = np.hstack([sides / bottom, -sides * top / bottom**2])
        outer = (slopes[:, :, None] * slopes[:, None]).reshape(len(counts), -1)
        variance = (outer * (counts @ products)).sum(1).clip(min=0)
        return np.stack([top / bottom @ sides, np.sqrt(variance)])

    (error,) = shift_and_error(np.ones((1, len(terms))))[1]
    low = high = value
    if error > _ROUNDING or span:
        each = tops / bottoms @ sides
        low, high = (
            _bounds(terms, sides, np.subtract(span or (each.min(), each.max()), value), resamples)
            + value
        )
    if error > _ROUNDING:
        shifts, errors = np.hstack(list(map(shift_and_error, _draws(len(terms), resamples, True))))
        # Studentised, since percentiles of the values themselves are too narrow for skewed rates.
        t = shifts / np.maximum(errors, _ROUNDING)
        ends = value - error * np.quantile(t, [1 - _TAIL, _TAIL])
        low, high = np.clip(ends, low, high)
    low, high = min(low, value), max(high, value)
    return Estimate(value=value, low=low, high=high, count=int((signs > 0).sum()))


def _bounds(terms: NDArray, sides: NDArray, extremes: NDArray, resamples: int) -> NDArray:
    """Gaffke's bounds: a Bayesian bootstrap with one more speaker, at either extreme.

    Where few speakers differ from the rest, many resamples have none of them and so no spread,
    and the studentised interval runs off to infinity. This one does not: for zeros and ones it is
    Clopper and Pearson's.
    """
    ends = []
    for weights in _draws(len(terms) + 1, resamples, False):
        top, bottom = np.hsplit(weights[:, 1:] @ terms, 2)
        share = weights[:, 0] / weights.sum(1)
        ends.append((1 - share) * (top / bottom @ sides) + np.outer(extremes, share))
    lows, highs = np.hstack(ends)
    return np.array([np.quantile(lows, _TAIL), np.quantile(highs, 1 - _TAIL)])


def _draws(count: int, resamples: int, is_whole: bool) -> Iterator[NDArray]:
    """Weights of (draws, speakers), in parts: whole counts, or else exponential ones."""
    rounds = -(-resamples * count // _NUMBERS_AT_ONCE)
    for part in range(rounds):
        yield _part(part, -(-resamples // rounds), count, is_whole).astype(float)


@functools.lru_cache(maxsize=48)  # every column of a table uses the same draws
def _part(seed: int, draws: int, count: int, is_whole: bool) -> NDArray:
    generator = np.random.default_rng([seed, is_whole])
    if not is_whole:
        return generator.standard_exponential((draws, count)).astype(np.float32)
    drawn = generator.integers(count, size=(draws, count)) + count * np.arange(draws)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.uint8)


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
    from scipy import stats

    spread = np.sqrt(count / (count - 1)) * stats.t.ppf(_TAIL, count - 1)
    return max(float(stats.norm.cdf(spread)), 1e-3)
