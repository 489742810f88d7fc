"""Write audio whole or not at all, and marked as synthetic."""

import io
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from maskgct_plugin.audio.units import BLOCK_SAMPLES
from maskgct_plugin.choices import VERSION
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, check_folder

MAX_SECONDS = 86_400  # a WAV file holds little more
SYNTHETIC = "Synthetic speech, made by MaskGCT"
LOSSY_PEAK = 0.89  # -1 dBFS: a lossy decoder overshoots

_FORMATS = {".wav": "WAV", ".flac": "FLAC", ".mp3": "MP3", ".ogg": "OGG"}
_LINEAR = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_MOST_WAV_BYTES = 2**32 - 2**16  # its sizes have 32 bits


def check_output(path: Path) -> None:
    """Refuse a path that cannot be written, before any work is spent on it."""
    if os.path.isdir(path):
        raise MaskGCTError(f"cannot write {path}: it is a folder")
    if path.suffix.lower() not in _FORMATS:
        raise MaskGCTError(
            f"cannot write {path}: its name must end in one of {', '.join(_FORMATS)}"
        )
    check_folder(path.parent)


def check_capacity(path: Path, rate: int, channels: int) -> None:
    """Refuse a format that cannot hold such audio, as MP3 cannot hold 5.1."""
    try:
        kind = _FORMATS[path.suffix.lower()]
        soundfile.SoundFile(io.BytesIO(), "w", rate, channels, format=kind).close()
    except soundfile.LibsndfileError as error:
        raise MaskGCTError(
            f"{path} cannot hold {channels} channel{'s' * (channels > 1)} at {rate} Hz; "
            "a .wav file can"
        ) from error


@contextmanager
def audio_writer(
    path: Path, rate: int, channels: int = 1, subtype: str = "PCM_16", samples: int = 0
) -> Iterator[Callable[[NDArray], None]]:
    """Yield a function that appends samples. The file appears when the block ends well.

    A lossless file gets `subtype` if it can hold that, and else 24 bits. A WAV file becomes
    RF64 if `samples`, the length to come, is too much for it.
    """
    check_output(path)
    check_capacity(path, rate, channels)
    kind = _FORMATS[path.suffix.lower()]
    is_kept = subtype in _LINEAR and soundfile.check_format(kind, subtype)
    depth = None if kind in ("MP3", "OGG") else subtype if is_kept else "PCM_24"
    sample_bytes = {"PCM_16": 2, "PCM_24": 3, "DOUBLE": 8}.get(depth or "", 4)
    if kind == "WAV" and samples * channels * sample_bytes > _MOST_WAV_BYTES:
        kind = "RF64"
    # libsndfile writes by calling back into Python, where the main thread would lose an interrupt.
    with atomic_path(path) as scratch, _WatchedFile(scratch) as disk, ThreadPoolExecutor(1) as pool:

        def call(function: Callable[..., Any], *arguments: object, **options: object) -> Any:
            try:
                result = pool.submit(function, *arguments, **options).result()
            except soundfile.LibsndfileError as error:
                raise MaskGCTError(f"cannot write {path}: {error.error_string}") from error
            if disk.error:
                raise disk.error
            return result

        def append(samples: NDArray) -> None:
            for start in range(0, len(samples), BLOCK_SAMPLES):
                call(file.write, samples[start : start + BLOCK_SAMPLES])

        file = pool.submit(_open, disk, rate, channels, depth, kind).result()
        try:
            yield append
        finally:
            call(file.close)


def write_audio(path: Path, samples: NDArray[np.float32], rate: int) -> None:
    """Audio beyond full scale is turned down, not clipped."""
    with audio_writer(path, rate) as append:
        append(samples * headroom_gain(path, np.abs(samples).max(initial=0)))


def headroom_gain(path: Path, peak: float, subtype: str = "PCM_16") -> float:
    """The gain under which audio with this peak does not clip in that file."""
    if subtype in ("FLOAT", "DOUBLE") and path.suffix.lower() == ".wav":
        return 1.0
    ceiling = LOSSY_PEAK if path.suffix.lower() in (".mp3", ".ogg") else 1.0
    return ceiling / max(float(peak), ceiling)


def is_recording(path: Path) -> bool:
    """Whether it is audio that this package did not write."""
    try:
        with soundfile.SoundFile(path) as file:
            return bool(file.comment != SYNTHETIC)
    except soundfile.LibsndfileError:
        return False


def _open(disk: "_WatchedFile", rate: int, channels: int, depth: str | None, kind: str) -> Any:
    try:
        file = soundfile.SoundFile(disk, "w", rate, channels, depth, format=kind)
    except soundfile.LibsndfileError as error:
        raise OSError(error.error_string) from error
    file.comment, file.software = SYNTHETIC, f"maskgct-plugin {VERSION}"
    return file


class _WatchedFile(io.FileIO):
    """libsndfile hides the cause of a failed write, and overlooks one in a file's last block."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)
