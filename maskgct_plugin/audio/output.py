"""Write audio whole, or not at all."""

import io
import os
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, check_folder

_FORMATS = {".wav": "WAV", ".flac": "FLAC"}


def check_output(path: Path) -> None:
    """Refuse a path that cannot be written, before any work is spent on it."""
    if os.path.isdir(path):
        raise MaskGCTError(f"cannot write {path}: it is a folder")
    if path.suffix.lower() not in _FORMATS:
        raise MaskGCTError(f"cannot write {path}: its name must end in {' or '.join(_FORMATS)}")
    check_folder(path.parent)


def write_audio(path: Path, samples: NDArray[np.float32], rate: int) -> None:
    """Write 16-bit PCM. Audio beyond full scale is turned down, not clipped."""
    check_output(path)
    encoded = io.BytesIO()
    samples = samples / np.abs(samples).max(initial=1.0)
    soundfile.write(encoded, samples, rate, "PCM_16", format=_FORMATS[path.suffix.lower()])
    with atomic_path(path) as scratch:
        scratch.write_bytes(encoded.getbuffer())
