import numpy as np

from maskgct_plugin.espnet.alignment import align

GAP = 0


def test_planted_durations_are_recovered_from_noisy_tokens():
    random = np.random.default_rng(0)
    symbols, tokens, planted = [], [], []
    for _ in range(80):
        row = [GAP]
        for _ in range(random.integers(2, 7)):
            row += [*(1 + random.permutation(8)[:3]), GAP]
        row = np.array(row)
        frames = np.where(
            row == GAP, random.choice([0, 0, 12], len(row)), random.integers(2, 8, len(row))
        )
        frames[[0, -1]] = 8
        spoken = np.repeat(row, frames)
        clean = 3 * spoken + random.integers(3, size=len(spoken))
        noise = random.integers(27, size=len(spoken))
        tokens.append(np.where(random.random(len(spoken)) < 0.05, noise, clean))
        symbols.append(row)
        planted.append(frames)

    found = align(symbols, tokens, GAP)
    np.testing.assert_allclose([row.sum() for row in found], list(map(len, tokens)), atol=1e-6)
    assert np.abs(np.concatenate(found) - np.concatenate(planted)).mean() < 0.3
