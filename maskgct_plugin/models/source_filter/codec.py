"""Tokens for tracks, taken relative to the speaker's median pitch and mean envelope.

A few dozen training voices are too few for S2A to learn every timbre. With the two averages
set aside, it learns how speech moves around them, and the prompt supplies the averages.
"""

import torch
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.models.codec import AcousticCodec
from maskgct_plugin.models.config import SourceFilterConfig
from maskgct_plugin.models.kmeans import ResidualKMeans
from maskgct_plugin.models.source_filter.analysis import analyse
from maskgct_plugin.models.source_filter.rendering import render
from maskgct_plugin.models.source_filter.tracks import BANDS, STEPS_PER_FRAME, Tracks

_PITCH_SPAN_OCTAVES = 1.25  # on each side of the median
_ENVELOPE_FLOOR = -10.0  # 43 dB under the mean: no codes are spent on kinds of silence
_VOICING_WEIGHT = 8.0  # a wrong voicing costs as much as 4 dB in every band


class SourceFilterCodec(AcousticCodec):
    """Level 0 is the pitch, on an even scale. The others refine envelope and voicing."""

    def __init__(self, config: SourceFilterConfig) -> None:
        super().__init__()
        self.codes = config.codes
        width = STEPS_PER_FRAME * (BANDS + 1)
        self.quantizer = ResidualKMeans(config.levels - 1, config.codes, width)

    def encode(self, wave: Tensor) -> tuple[Tensor, Tensor]:
        return self.quantize(analyse(wave.cpu()))

    def quantize(self, tracks: Tracks) -> tuple[Tensor, Tensor]:
        pitch, shapes, timbre = (x.to(self.quantizer.centroids) for x in separate(tracks))
        scale = (pitch / _PITCH_SPAN_OCTAVES).clamp(-1, 1) / 2 + 0.5
        pitch_tokens = (scale * (self.codes - 1)).round().long()
        return torch.cat([pitch_tokens[:, None], self.quantizer.encode(shapes)], dim=1), timbre

    def decode(self, tokens: Tensor, timbre: Tensor) -> Tensor:
        timbre = timbre.cpu()
        pitch = (2 * tokens[:, :1].cpu() / (self.codes - 1) - 1) * _PITCH_SPAN_OCTAVES
        pitch = _smooth(pitch.repeat_interleave(STEPS_PER_FRAME, dim=0))[:, 0]
        shapes = _smooth(self.quantizer.decode(tokens[:, 1:]).cpu().reshape(-1, BANDS + 1))
        voicing = (3 * shapes[:, 0] / _VOICING_WEIGHT - 0.75).clamp(0, 1)
        return render(Tracks(pitch + timbre[0], voicing, shapes[:, 1:] + timbre[1:]))


def separate(tracks: Tracks) -> tuple[Tensor, Tensor, Tensor]:
    """Relative pitch (frames,), relative shapes (frames, width), and the timbre (1 + BANDS,)."""
    voiced = tracks.voicing > 0.5
    if not voiced.any():
        voiced = ~voiced
    median_pitch, mean_envelope = tracks.pitch[voiced].median(), tracks.envelope[voiced].mean(0)
    envelope = torch.logaddexp(tracks.envelope - mean_envelope, torch.tensor(_ENVELOPE_FLOOR))
    shapes = torch.cat([_VOICING_WEIGHT * tracks.voicing[:, None], envelope], dim=1)
    frames = len(shapes) // STEPS_PER_FRAME
    steps = frames * STEPS_PER_FRAME
    return (
        (tracks.pitch[:steps] - median_pitch).reshape(frames, -1).mean(1),
        shapes[:steps].reshape(frames, -1),
        torch.cat([median_pitch[None], mean_envelope]),
    )


def _smooth(track: Tensor) -> Tensor:
    """Soften the steps between codes along (steps, channels)."""
    padded = functional.pad(track.T, (1, 1), mode="replicate").T
    return (padded[:-2] + 2 * track + padded[2:]) / 4
