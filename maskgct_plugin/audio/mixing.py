"""Speech over a ducked background, mixed block by block."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from maskgct_plugin.audio.background import Background, Levels, frame_samples, in_seconds
from maskgct_plugin.audio.channels import pan_to_centre, to_vorbis_order
from maskgct_plugin.audio.output import audio_writer, headroom_gain
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import FRAME_RATE, SAMPLE_RATE, seconds_to_samples

_LEAST_DUCKING_DB = 6.0
_ATTACK_SECONDS, _RELEASE_SECONDS = 0.2, 0.4  # the fades before and after a span
_HOLD_SECONDS = 0.8  # in a shorter gap the background stays down, or it would pump


@dataclass(frozen=True, eq=False)
class Mix:
    """With no background, it is the speech alone: mono, at 24 kHz."""

    speech: Track
    seconds: float
    background: Background | None = None
    spans: Sequence[tuple[float, float]] = ()  # where the background is ducked, in seconds
    margin_db: float = 0.0  # how far below the speech it then lies, at least

    @property
    def rate(self) -> int:
        return self.background.rate if self.background else SAMPLE_RATE

    @property
    def channels(self) -> int:
        return self.background.channels if self.background else 1

    def blocks(self, ceiling: float = 1.0) -> Iterator[NDArray[np.float32]]:
        """Shaped (samples, channels). The whole is turned down if a peak would pass `ceiling`."""
        hop, pan = frame_samples(self.rate), pan_to_centre(self.channels)
        size, nothing = FRAME_RATE * hop, np.zeros((0, self.channels), np.float32)
        speech = in_seconds(self._resampled_speech(), self.rate)
        background = in_seconds(self.background.blocks() if self.background else (), self.rate)
        scale = np.float32(max(self._peak / ceiling, 1))
        for start in range(0, self._samples, size):
            block = np.zeros((size, self.channels), np.float32)
            over, under = next(speech, nothing), next(background, nothing)
            gains = self._gains[start // hop :][: FRAME_RATE + 1]
            fade = np.interp(np.arange(len(under)), hop * np.arange(len(gains)), gains)
            block[: len(under)] = under * fade.astype(np.float32)[:, None]
            block[: len(over)] += over * (pan / self._speech_scale)
            yield np.clip(block[: self._samples - start] / scale, -ceiling, ceiling)  # of rounding

    def save(self, path: Path) -> None:
        is_deep = self.background and self.background.subtype in ("PCM_24", "PCM_32")
        subtype = "PCM_24" if is_deep else "PCM_16"
        with audio_writer(path, self.rate, self.channels, subtype, self._samples) as append:
            for block in self.blocks(ceiling=headroom_gain(path, 1)):
                append(to_vorbis_order(block) if path.suffix.lower() == ".ogg" else block)

    @property
    def _samples(self) -> int:
        return max(seconds_to_samples(self.seconds, self.rate), 1)

    def _resampled_speech(self) -> Iterator[NDArray[np.float32]]:
        resample = soxr.ResampleStream(SAMPLE_RATE, self.rate, 1).resample_chunk
        # A last block of silence flushes the resampler, and stands for a track with no speech.
        for block in itertools.chain(self.speech.blocks(), [np.zeros(SAMPLE_RATE, np.float32)]):
            yield (block if self.rate == SAMPLE_RATE else resample(block))[:, None]

    @functools.cached_property
    def _speech_levels(self) -> Levels:
        return Levels.measure(self._resampled_speech(), self.rate)

    @functools.cached_property
    def _speech_scale(self) -> np.float32:
        """Only cues that overlap can pass full scale, and the background is not to blame."""
        return np.float32(self._speech_levels.peaks.max(initial=1))

    @functools.cached_property
    def _gains(self) -> NDArray[np.float32]:
        """The background's, at the edges of the frames. Each span has a depth of its own."""
        per_second = self.rate / frame_samples(self.rate)
        depths = np.zeros(math.ceil(self.seconds * per_second) + 2, np.float32)
        powers = self._speech_levels.powers / self._speech_scale**2
        if self.background and (voiced := powers[powers > 1e-8]).size:
            allowed = voiced.mean() / 10 ** (self.margin_db / 10)
            fades = [math.ceil(per_second * fade) for fade in (_ATTACK_SECONDS, _RELEASE_SECONDS)]
            for start, end in _held(self.spans):
                first, last = math.floor(per_second * start), math.ceil(per_second * end)
                under = self.background.levels.powers[first:last]
                excess = under.sum() / max(len(under), 1) / allowed
                depth = max(_LEAST_DUCKING_DB, 10 * math.log10(max(excess, 1)))
                corners = first - fades[0], first, last, last + fades[1]
                frames = np.arange(max(corners[0], 0), min(corners[-1], len(depths)))
                ramp = np.interp(frames, corners, (0, depth, depth, 0))
                depths[frames] = np.maximum(depths[frames], ramp)
        return np.power(np.float32(10), -depths / 20)

    @functools.cached_property
    def _peak(self) -> float:
        """A bound from the frames' peaks, so that nothing is mixed twice."""
        gains = np.maximum(self._gains[:-1], self._gains[1:])
        peaks = np.zeros_like(gains)
        if self.background:
            under = self.background.levels.peaks[: len(peaks)]
            peaks[: len(under)] = under * gains[: len(under)]
        over = self._speech_levels.peaks[: len(peaks)] / self._speech_scale
        peaks[: len(over)] += over * pan_to_centre(self.channels).max()
        return float(peaks.max())


def _held(spans: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    """Each lasts until the next, if that is near."""
    for (start, end), (following, _) in itertools.pairwise([*sorted(spans), (math.inf, 0)]):
        yield start, following if 0 < following - end < _HOLD_SECONDS else end
