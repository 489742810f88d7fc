"""Hours of mono audio at 24 kHz, kept in a temporary file so that they take no memory."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from maskgct_plugin.audio.reading import read_blocks
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS, Audio, Sound, downmix
from maskgct_plugin.audio.units import BLOCK_SAMPLES, SAMPLE_RATE, samples_to_seconds
from maskgct_plugin.errors import MaskGCTError

_SAMPLE_BYTES = 4


class Track:
    def __init__(self) -> None:
        with _naming_the_disk():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.length = 0  # in samples; those that were never written are silence

    @classmethod
    def open(cls, audio: Audio, role: str) -> "Track":
        """A file or an array, mixed to mono and resampled block by block."""
        track = cls()
        with ExitStack() as stack:
            if isinstance(audio, str | os.PathLike):
                source = stack.enter_context(read_blocks(Path(audio), MAX_RECORDING_SECONDS, role))
            else:
                source = Sound.open(audio, MAX_RECORDING_SECONDS, role).in_blocks()
            resample = soxr.ResampleStream(source.rate, SAMPLE_RATE, 1).resample_chunk
            for block in downmix(source.blocks):
                track.mix(track.length, block if source.rate == SAMPLE_RATE else resample(block))
            track.mix(track.length, resample(np.zeros(0, np.float32), last=True))
        return track

    @property
    def seconds(self) -> float:
        return samples_to_seconds(self.length)

    def read(self, start: int, end: int) -> NDArray[np.float32]:
        """Past the track's end there is silence."""
        samples = np.zeros(end - start, np.float32)
        self._file.seek(start * _SAMPLE_BYTES)
        self._file.readinto(samples.data)
        return samples

    def mix(self, start: int, samples: NDArray[np.float32]) -> None:
        """Add `samples` to what is there, and grow if need be."""
        mixed = self.read(start, start + len(samples)) + samples
        with _naming_the_disk():
            self._file.seek(start * _SAMPLE_BYTES)
            self._file.write(mixed.astype(np.float32, copy=False).data)
            self._file.flush()
        self.length = max(self.length, start + len(samples))

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[NDArray[np.float32]]:
        for start in range(0, self.length, size):
            yield self.read(start, min(start + size, self.length))


@contextmanager
def _naming_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MaskGCTError(
            f"cannot write to {tempfile.gettempdir()}: {error.strerror}; see TMPDIR"
        ) from error
