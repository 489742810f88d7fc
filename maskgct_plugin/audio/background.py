"""The sound that lies under a dub. It stays in its file, and only its levels are held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.channels import from_vorbis_order
from maskgct_plugin.audio.reading import read_blocks
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS
from maskgct_plugin.audio.units import FRAME_RATE, samples_to_seconds


@dataclass(frozen=True)
class Levels:
    """Of each frame of about 20 ms."""

    powers: NDArray[np.float32]  # the mean square, summed over the channels
    peaks: NDArray[np.float32]
    samples: int  # in all

    @classmethod
    def measure(cls, blocks: Iterable[NDArray], rate: int) -> "Levels":
        """The blocks are shaped (samples, channels)."""
        hop, powers, peaks, samples = frame_samples(rate), [], [], 0
        for block in in_seconds(blocks, rate):
            frames = np.pad(block, ((0, -len(block) % hop), (0, 0)))
            frames = frames.reshape(len(frames) // hop, -1)
            powers.append(np.einsum("ij,ij->i", frames, frames) / hop)
            peaks.append(np.abs(frames).max(axis=1))
            samples += len(block)
        return cls(np.concatenate(powers), np.concatenate(peaks), samples)


@dataclass(frozen=True)
class Background:
    path: Path
    role: str  # which names it in errors
    rate: int
    channels: int
    subtype: str  # how the file holds its samples, in libsndfile's terms
    levels: Levels

    @classmethod
    def open(cls, path: Path, role: str) -> "Background":
        """Read it through once, so that a damaged file is refused now."""
        rate, channels, subtype = read_format(path, role)
        levels = Levels.measure(_blocks(path, role), rate)
        return cls(path.absolute(), role, rate, channels, subtype, levels)

    @property
    def seconds(self) -> float:
        return samples_to_seconds(self.levels.samples, self.rate)

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        return _blocks(self.path, self.role)


def read_format(path: Path, role: str) -> tuple[int, int, str]:
    """The sample rate, the channels and the subtype."""
    with read_blocks(path, MAX_RECORDING_SECONDS, role) as sound:
        return sound.rate, next(sound.blocks).shape[1], sound.subtype


def frame_samples(rate: int) -> int:
    return rate // FRAME_RATE


def in_seconds(blocks: Iterable[NDArray], rate: int) -> Iterator[NDArray]:
    """The same samples, in blocks of `FRAME_RATE` whole frames. The last may be shorter."""
    size, rest = FRAME_RATE * frame_samples(rate), np.zeros(0)
    for block in blocks:
        rest = np.concatenate([rest, block]) if len(rest) else block
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if len(rest):
        yield rest


def _blocks(path: Path, role: str) -> Iterator[NDArray[np.float32]]:
    with read_blocks(path, MAX_RECORDING_SECONDS, role) as sound:
        for block in sound.blocks:
            in_order = from_vorbis_order(block) if sound.subtype in ("VORBIS", "OPUS") else block
            yield in_order.astype(np.float32, copy=False)
