"""An audio file that is known to be readable, named by its content."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.formats.lists import Item

MAX_SECONDS = 1800
_LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Clip:
    path: Path
    content: str  # a digest of the samples and their rate, so tags and containers do not count
    seconds: float

    @classmethod
    def open(cls, path: Path) -> "Clip":
        recording = Recording.read(path, MAX_SECONDS, "the file")
        if recording.seconds < _LEAST_SECONDS:
            raise MaskGCTError(f"the file {path} lasts under {_LEAST_SECONDS} s")
        content = hashlib.sha256(b"%d " % recording.rate + recording.samples.tobytes())
        return cls(path, content.hexdigest(), recording.seconds)

    def read(self) -> Recording:
        return Recording.read(self.path, MAX_SECONDS, "the file")


@dataclass(frozen=True)
class Pair(Clip):
    """An output with its real recording, named by the content of both."""

    real: Clip

    @classmethod
    def of(cls, output: Clip, real: Clip) -> "Pair":
        content = hashlib.sha256(f"{output.content}{real.content}".encode()).hexdigest()
        return cls(output.path, content, output.seconds, real)


@dataclass(frozen=True)
class Take:
    """One expected output, and the list's recordings that go with it."""

    item: Item
    seed: int | None
    clip: Clip | None
    fault: str | None = None  # why there is no clip
    prompt: Clip | None = None
    real: Clip | None = None
    codec_prompt: Clip | None = None
    synthesis_seconds: float | None = None


def write_wave(path: Path, audio: Any) -> None:
    """From `(samples, rate)` or a `Speech`, in floats, so that no sample is changed."""
    if hasattr(audio, "sample_rate"):
        audio = audio.audio, audio.sample_rate
    if not (
        isinstance(audio, tuple | list)
        and len(audio) == 2
        and isinstance(audio[1], int | np.integer)
    ):
        raise MaskGCTError(f"expected (samples, rate), and got a {type(audio).__name__}")
    samples = audio[0].detach().cpu() if hasattr(audio[0], "detach") else audio[0]
    recording = Recording.from_array(np.asarray(samples), int(audio[1]))
    soundfile.write(path, recording.samples, recording.rate, "FLOAT", format="WAV")
