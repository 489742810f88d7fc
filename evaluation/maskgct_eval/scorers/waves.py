"""Waves as the published scripts of the neural metrics feed them."""

from typing import TYPE_CHECKING

from numpy.typing import NDArray

from maskgct_eval.clips import Clip
from maskgct_eval.scorers.base import RATE

if TYPE_CHECKING:
    import torch

_WINDOW_SECONDS = 60  # attention's memory grows with the square of the length


def by_torchaudio(clip: Clip) -> NDArray:
    """At 16 kHz. Its resampler lets through more aliasing than soxr's, and the figures show it."""
    import torch
    import torchaudio

    recording = clip.read()
    return torchaudio.functional.resample(
        torch.tensor(recording.samples), recording.rate, RATE
    ).numpy()


def windows(wave: NDArray, device: "torch.device") -> tuple["torch.Tensor", ...]:
    """A long wave in equal parts."""
    import torch

    return torch.tensor(wave, device=device).tensor_split(-(-len(wave) // (_WINDOW_SECONDS * RATE)))
