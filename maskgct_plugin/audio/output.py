"""Write audio whole or not at all, and marked as synthetic."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from maskgct_plugin import __version__
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, check_folder

MAX_SECONDS = 86_400  # a WAV file holds little more
SYNTHETIC = "Synthetic speech, made by MaskGCT"

_FORMATS = {".wav": "WAV", ".flac": "FLAC", ".mp3": "MP3", ".ogg": "OGG"}
_LINEAR = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_LOSSY_PEAK = 0.89  # -1 dBFS: a lossy decoder overshoots
_BLOCK = 1 << 16  # libvorbis keeps a whole block on the stack


def check_output(path: Path) -> None:
    """Refuse a path that cannot be written, before any work is spent on it."""
    if os.path.isdir(path):
        raise MaskGCTError(f"cannot write {path}: it is a folder")
    if path.suffix.lower() not in _FORMATS:
        raise MaskGCTError(
            f"cannot write {path}: its name must end in one of {', '.join(_FORMATS)}"
        )
    check_folder(path.parent)


@contextmanager
def audio_writer(
    path: Path, rate: int, channels: int = 1, subtype: str = "PCM_16"
) -> Iterator[Callable[[NDArray], None]]:
    """Yield a function that appends samples. The file appears when the block ends well.

    A lossless file gets `subtype` if it can hold that, and else 24 bits.
    """
    check_output(path)
    kind = _FORMATS[path.suffix.lower()]
    is_kept = subtype in _LINEAR and soundfile.check_format(kind, subtype)
    depth = None if kind in ("MP3", "OGG") else subtype if is_kept else "PCM_24"
    with atomic_path(path) as scratch:
        try:
            with soundfile.SoundFile(scratch, "w", rate, channels, depth, format=kind) as file:
                file.comment, file.software = SYNTHETIC, f"maskgct-plugin {__version__}"

                def append(samples: NDArray) -> None:
                    for start in range(0, len(samples), _BLOCK):
                        file.write(samples[start : start + _BLOCK])

                yield append
        except soundfile.LibsndfileError as error:
            raise MaskGCTError(f"cannot write {path}: {error.error_string}") from error


def write_audio(path: Path, samples: NDArray[np.float32], rate: int) -> None:
    """Audio beyond full scale is turned down, not clipped."""
    ceiling = _LOSSY_PEAK if path.suffix.lower() in (".mp3", ".ogg") else 1.0
    with audio_writer(path, rate) as append:
        append(samples * (ceiling / np.abs(samples).max(initial=ceiling)))
