"""What synthesis returns."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.units import samples_to_seconds


@dataclass(frozen=True, eq=False)
class Speech:
    audio: NDArray[np.float32]  # (samples,) mono, without the prompt
    sample_rate: int
    semantic_tokens: NDArray[np.int64]  # (frames,)
    acoustic_tokens: NDArray[np.int64]  # (frames, levels)
    seed: int  # the one given, or the one drawn

    @property
    def seconds(self) -> float:
        return samples_to_seconds(len(self.audio), self.sample_rate)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write WAV or FLAC, by the extension."""
        write_audio(Path(path), self.audio, self.sample_rate)
