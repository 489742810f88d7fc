"""Mono audio with its rate, from a file or an array."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from maskgct_plugin.audio.units import samples_to_seconds, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError

MAX_CHANNELS = 16
RATES = range(4_000, 384_001)
_SILENT_PEAK = 2e-4  # -74 dBFS: a few steps of 16-bit dither
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True)
class Recording:
    samples: NDArray[np.float32]  # (samples,), full scale at 1
    rate: int

    @property
    def seconds(self) -> float:
        return samples_to_seconds(len(self.samples), self.rate)

    @property
    def is_silent(self) -> bool:
        return bool(np.ptp(self.samples) < 2 * _SILENT_PEAK)

    def at_rate(self, rate: int) -> NDArray[np.float32]:
        if rate == self.rate:
            return self.samples
        return soxr.resample(self.samples, self.rate, rate, quality="HQ")

    @classmethod
    def from_array(cls, array: NDArray, rate: int, name: str = "the audio") -> "Recording":
        """Take floats or integer PCM, shaped (samples,) or with channels on either axis."""
        array = np.asarray(array)
        if np.ndim(rate):
            raise MaskGCTError(f"{name} must be (samples, sample rate), in that order")
        if rate not in RATES:
            raise MaskGCTError(
                f"{name} has a rate of {rate!r} Hz; {RATES[0]} to {RATES[-1]} Hz can be read"
            )
        if array.size == 0:
            raise MaskGCTError(f"{name} is empty")
        if array.ndim not in (1, 2) or (array.ndim == 2 and min(array.shape) > MAX_CHANNELS):
            raise MaskGCTError(
                f"{name} has shape {array.shape}, not samples by at most {MAX_CHANNELS} channels"
            )
        if array.dtype in (np.int16, np.int32):
            array = array / -float(np.iinfo(array.dtype).min)
        elif array.dtype.kind != "f":
            raise MaskGCTError(f"{name} has type {array.dtype}; give floats, int16 or int32")
        if not np.isfinite(array).all():
            raise MaskGCTError(f"{name} holds NaN or infinite samples")
        if array.ndim == 2:
            array = array.mean(axis=int(np.argmin(array.shape)))
        return cls(array.astype(np.float32), int(rate))

    @classmethod
    def read(cls, path: Path, max_seconds: float, role: str = "audio") -> "Recording":
        """Read a file by its content, whatever its extension. `role` names it in errors."""
        name = f"{role} {path}"
        try:
            # Opened by descriptor, so that soundfile has no extension to guess a format from.
            with open(os.open(path, _READ), "rb") as file:
                if not file.peek(1):
                    raise MaskGCTError(f"{name} is empty")
                if not file.seekable():
                    raise MaskGCTError(f"{name} is a pipe; save it to a file first")
                return cls.decode(file, max_seconds, name)
        except OSError as error:
            raise MaskGCTError(f"cannot read {name}: {error.strerror}") from error

    @classmethod
    def decode(cls, file: BinaryIO, max_seconds: float, name: str) -> "Recording":
        try:
            with soundfile.SoundFile(file) as sound:
                rate = sound.samplerate
                if sound.frames > seconds_to_samples(max_seconds, rate):
                    raise MaskGCTError(
                        f"{name} lasts {samples_to_seconds(sound.frames, rate):.1f} s; "
                        f"the limit is {max_seconds:g} s"
                    )
                samples = sound.read(dtype="float32", always_2d=True)
        except soundfile.LibsndfileError:
            from maskgct_plugin.audio.containers import decode_container

            file.seek(0)
            samples, rate = decode_container(file, max_seconds, name)
        return cls.from_array(samples.mean(axis=1), rate, name)
