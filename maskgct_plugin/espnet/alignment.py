"""When each phone is spoken, learned from the semantic tokens themselves.

A hidden Markov model with one state for each symbol emits tokens, and is trained by
expectation-maximisation from a flat start. It needs no recogniser and no lexicon. A word gap
is a state that may be skipped, so it takes up the pauses.
"""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)

_STAY, _STAY_IN_GAP, _SKIP_GAP = 0.7, 0.9, 0.7
_EDGE_FRAMES = 5  # at each end of a clip, taken for silence before the first iteration
_BATCH = 32


def align(
    symbols: Sequence[NDArray], tokens: Sequence[NDArray], gap: int, iterations: int = 12
) -> list[NDArray]:
    """The expected frames of each symbol of each utterance; they sum to its length.

    Every utterance must begin and end with `gap`, and have a frame for each symbol.
    """
    end_symbol = max(int(s.max()) for s in symbols) + 1
    end_token = max(int(t.max()) for t in tokens) + 1
    overall = np.bincount(np.concatenate(tokens), minlength=end_token) + 1.0
    overall /= overall.sum()
    counts = np.zeros((end_symbol + 1, end_token + 1))
    for row in tokens:
        np.add.at(counts[gap], np.r_[row[:_EDGE_FRAMES], row[-_EDGE_FRAMES:]], 1)

    order = np.argsort([len(row) for row in tokens])
    durations: list[NDArray] = [np.empty(0)] * len(tokens)
    for iteration in range(iterations):
        emissions = np.zeros_like(counts)
        emissions[:-1, :-1] = counts[:-1, :-1] + 10 * overall
        emissions[-1, -1] = 1
        emissions /= emissions.sum(1, keepdims=True)
        counts = np.zeros_like(counts)
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            states = _pad([symbols[i] for i in batch], end_symbol)
            frames = _pad([tokens[i] for i in batch], end_token)
            occupancy = _forward_backward(states, frames, emissions, gap)
            cells = states * (end_token + 1) + frames.T[:, :, None]
            counts += np.bincount(cells.ravel(), occupancy.ravel(), counts.size).reshape(
                counts.shape
            )
            for index, row in zip(batch, occupancy.sum(0), strict=True):
                durations[index] = row[: len(symbols[index])]
        fit = np.average(np.log(emissions[:-1, :-1] / overall), weights=counts[:-1, :-1])
        log.info("alignment %d: symbols explain %.3f nats a frame", iteration + 1, fit)
    return durations


def _pad(rows: Sequence[NDArray], value: int) -> NDArray:
    """Every row gets at least one `value`: the end state, or the token that only it emits."""
    width = max(map(len, rows)) + 1
    return np.stack(
        [np.pad(row.astype(int), (0, width - len(row)), constant_values=value) for row in rows]
    )


def _forward_backward(states: NDArray, frames: NDArray, emissions: NDArray, gap: int) -> NDArray:
    """(batch, states) and (batch, frames) -> the chance of each state, (frames, batch, states)"""
    likelihood = emissions[states, frames.T[:, :, None]]
    stay = np.where(states == gap, _STAY_IN_GAP, _STAY)
    stay[states == len(emissions) - 1] = 1
    skip = (1 - stay[:, :-2]) * _SKIP_GAP * (states[:, 1:-1] == gap)
    step = 1 - stay[:, :-1]
    step[:, :-1] -= skip

    occupancy = np.zeros_like(likelihood)
    ahead = np.zeros(states.shape)
    ahead[:, :2] = 0.5
    for now, emitted in zip(occupancy, likelihood, strict=True):
        now[:] = _normalised(ahead * emitted)
        ahead = now * stay
        ahead[:, 1:] += now[:, :-1] * step
        ahead[:, 2:] += now[:, :-2] * skip

    behind = np.ones(states.shape)
    for now, emitted in zip(occupancy[::-1], likelihood[::-1], strict=True):
        now[:] = _normalised(now * behind)
        later = _normalised(behind * emitted)
        behind = later * stay
        behind[:, :-1] += later[:, 1:] * step
        behind[:, :-2] += later[:, 2:] * skip
    return occupancy


def _normalised(rows: NDArray) -> NDArray:
    return rows / np.maximum(rows.sum(1, keepdims=True), 1e-300)
