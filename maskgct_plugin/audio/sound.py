"""Audio as it came, with its channels and its depth, from a file or an array."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from maskgct_plugin.audio.units import samples_to_seconds, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError

MAX_CHANNELS = 16
RATES = range(4_000, 384_001)
MAX_RECORDING_SECONDS = 6 * 3600  # of one to be dubbed, edited or converted
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Audio = str | os.PathLike[str] | tuple[NDArray, int]


@dataclass(frozen=True)
class Sound:
    samples: NDArray  # (samples, channels) floats, full scale at 1
    rate: int
    subtype: str = "FLOAT"  # how a file held them, in libsndfile's terms

    @classmethod
    def open(cls, audio: Audio, max_seconds: float, role: str) -> "Sound":
        if isinstance(audio, str | os.PathLike):
            return cls.read(Path(audio), max_seconds, role)
        if not (isinstance(audio, tuple) and len(audio) == 2):
            raise MaskGCTError(f"{role} must be a file's path, or a pair (samples, sample rate)")
        sound = cls.from_array(*audio, role)
        _check_length(len(sound.samples), sound.rate, max_seconds, role)
        return sound

    @classmethod
    def from_array(cls, array: NDArray, rate: int, name: str) -> "Sound":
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
        columns = array.reshape(len(array), -1)
        return cls(
            columns.T if columns.shape[1] > max(MAX_CHANNELS, len(columns)) else columns, int(rate)
        )

    @classmethod
    def read(cls, path: Path, max_seconds: float, role: str) -> "Sound":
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
    def decode(cls, file: BinaryIO, max_seconds: float, name: str) -> "Sound":
        try:
            with soundfile.SoundFile(file) as sound:
                rate, subtype = sound.samplerate, sound.subtype
                _check_length(sound.frames, rate, max_seconds, name)
                exact = "float64" if subtype in ("PCM_32", "DOUBLE") else "float32"
                samples = sound.read(dtype=exact, always_2d=True)
        except soundfile.LibsndfileError:
            from maskgct_plugin.audio.containers import decode_container

            file.seek(0)
            (samples, rate), subtype = decode_container(file, max_seconds, name), "FLOAT"
        return dataclasses.replace(cls.from_array(samples, rate, name), subtype=subtype)


def _check_length(samples: int, rate: int, max_seconds: float, name: str) -> None:
    if samples > seconds_to_samples(max_seconds, rate):
        seconds = samples_to_seconds(samples, rate)
        raise MaskGCTError(f"{name} lasts {seconds:.1f} s; the limit is {max_seconds:g} s")
