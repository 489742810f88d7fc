"""Pitch and spectral envelope by the WORLD vocoder, of a wave at 16 kHz."""

import warnings
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.scorers.base import RATE

_FRAME_MS = 10.0
_F0_RANGE = 50.0, 800.0


def pitch(wave: NDArray) -> NDArray:
    """In Hz for each frame, by Harvest; 0 where it is unvoiced."""
    return _pyworld().harvest(wave.astype(float), RATE, *_F0_RANGE, _FRAME_MS)[0]


def envelope(wave: NDArray) -> NDArray:
    """Power, (frames, 513), by CheapTrick."""
    f0 = pitch(wave)
    times = np.arange(len(f0)) * _FRAME_MS / 1000
    return _pyworld().cheaptrick(wave.astype(float), f0, times, RATE, fft_size=1024)


def _pyworld() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # of pkg_resources, which it imports
        import pyworld
    return pyworld
