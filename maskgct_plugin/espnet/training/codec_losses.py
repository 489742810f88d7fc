"""The acoustic codec's reconstruction losses (paper, appendix A.4)."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchaudio.functional import melscale_fbanks

from maskgct_plugin.audio.units import SAMPLE_RATE, SAMPLES_PER_FRAME

_MEL_SCALES = [(32 << octave, 5 << octave) for octave in range(7)]  # FFT size, bands
_MEL_FLOOR = 1e-5
FRAME_BANDS = 80

FeatureMaps = Sequence[Sequence[Tensor]]  # of each discriminator; the last is its verdict


def mel_loss(fake: Tensor, real: Tensor) -> Tensor:
    """The L1 distance of log mel spectrograms, summed over the scales, for (batch, samples)."""
    return torch.stack(
        [functional.l1_loss(_log_mel(fake, *s), _log_mel(real, *s)) for s in _MEL_SCALES]
    ).sum()


def relative_feature_loss(of_fake: FeatureMaps, of_real: FeatureMaps) -> Tensor:
    """The mean over all hidden layers of their L1 distance, as a share of the real one's size."""
    layers = (
        pair
        for fakes, reals in zip(of_fake, of_real, strict=True)
        for pair in zip(fakes[:-1], reals[:-1], strict=True)
    )
    return torch.stack(
        [
            functional.l1_loss(fake, real) / real.abs().mean().clamp(min=1e-6)
            for fake, real in layers
        ]
    ).mean()


def frame_mels(waves: Tensor) -> Tensor:
    """The log mel spectrum around each of the codec's frames: (batch, frames, FRAME_BANDS)."""
    spectra = _log_mel(waves, 2 * SAMPLES_PER_FRAME, FRAME_BANDS)  # two to a frame
    return spectra[:, 1::2].clamp(min=-4) + 2


def _log_mel(waves: Tensor, size: int, bands: int) -> Tensor:
    window, filters = _analysis(size, bands, waves.device)
    spectrum = torch.stft(waves.float(), size, size // 4, window=window, return_complex=True)
    return (spectrum.abs().mT @ filters).clamp(min=_MEL_FLOOR).log10()


@functools.cache
def _analysis(size: int, bands: int, device: torch.device) -> tuple[Tensor, Tensor]:
    filters = melscale_fbanks(
        size // 2 + 1, 0, SAMPLE_RATE / 2, bands, SAMPLE_RATE, norm="slaney", mel_scale="slaney"
    )
    return torch.hann_window(size, device=device), filters.to(device)
