"""Mel-cepstral distortion in dB (Kubichek, 1993), frame by frame.

It takes coefficients 1 to 24 of WORLD's envelope, on the frames within 40 dB of the real
recording's loudest. Coefficient 0 is the level, and is left out.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.metrics.base import IntrusiveMetric
from maskgct_eval.scorers import world
from maskgct_eval.scorers.weights import packaged

if TYPE_CHECKING:
    import torch


_ORDER = 24
_ALPHA = 0.42  # the all-pass constant that gives a mel scale at 16 kHz
_LEAST_POWER = 1e-4


class Mcd(IntrusiveMetric):
    title, lower_is_better = "MCD dB", True

    def open(self) -> None:
        self.model = packaged("pyworld", self.source)

    def load(self, device: "torch.device") -> Callable[[NDArray, NDArray], float]:
        return lambda output, real: distortion(world.envelope(output), world.envelope(real))


def distortion(output: NDArray, real: NDArray) -> float:
    """Of two power envelopes, (frames, bins)."""
    is_speech = (power := real.sum(1)) >= _LEAST_POWER * power.max()
    gaps = mel_cepstrum(output[is_speech] / real[is_speech])[:, 1:]
    return float(10 / np.log(10) * np.sqrt(2 * (gaps**2).sum(1)).mean())


def mel_cepstrum(power: NDArray) -> NDArray:
    """The cosine series of the log amplitude over warped frequency, as SPTK defines it."""
    omega = np.linspace(0, np.pi, power.shape[1])
    warped = omega + 2 * np.arctan2(_ALPHA * np.sin(omega), 1 - _ALPHA * np.cos(omega))
    slope = (1 - _ALPHA**2) / (1 + _ALPHA**2 - 2 * _ALPHA * np.cos(omega))
    basis = np.cos(np.outer(warped, np.arange(_ORDER + 1))) * slope[:, None] / (len(omega) - 1)
    basis[[0, -1]] /= 2  # the trapezoid rule
    basis[:, 0] /= 2
    return np.log(power) @ basis
