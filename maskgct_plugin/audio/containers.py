"""The sound of M4A, WebM and video files, by FFmpeg's libraries."""

from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.errors import MaskGCTError

# Playlists and the like are left out: they would make FFmpeg open other files and addresses.
SELF_CONTAINED = {"format_whitelist": "mov,matroska,aac,amr,asf,avi,mpegts,ogg,wav,mp3,caf,flac"}


def decode_container(file: BinaryIO, max_seconds: float, name: str) -> tuple[NDArray, int]:
    """The first audio track as (samples, channels), and its rate."""
    try:
        with av.open(file, "r", options=SELF_CONTAINED) as container:
            if not container.streams.audio:
                raise MaskGCTError(f"{name} has no sound")
            resampler, blocks, seconds, rate = av.AudioResampler("fltp"), [], 0.0, 0
            for decoded in container.decode(audio=0):
                for frame in resampler.resample(decoded):
                    blocks.append(frame.to_ndarray().T)
                    seconds, rate = seconds + frame.samples / frame.rate, frame.rate
                if seconds > max_seconds:
                    raise MaskGCTError(f"{name} lasts longer than the limit of {max_seconds:g} s")
    except (av.FFmpegError, ValueError) as error:
        raise MaskGCTError(
            f"cannot read {name} as WAV, FLAC, MP3, Ogg or M4A: it is damaged, or not audio"
        ) from error
    if not blocks:
        raise MaskGCTError(f"{name} is empty")
    return np.concatenate(blocks), rate
