"""Where each channel plays. Ours are in the order of WAV and FFmpeg: left, right, centre, LFE."""

import numpy as np
from numpy.typing import NDArray

# For each of our channels, its place in an Ogg file. libsndfile does not reorder them.
_VORBIS_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 5, 3, 4],
    7: [0, 2, 1, 6, 5, 3, 4],
    8: [0, 2, 1, 7, 5, 6, 3, 4],
}


def pan_to_centre(channels: int) -> NDArray[np.float32]:
    """Each channel's gain for a voice in the centre. The loudness is that of mono."""
    gains = np.zeros(channels, np.float32)
    used = [2] if channels >= 5 else [0, 1][:channels]
    gains[used] = len(used) ** -0.5
    return gains


def from_vorbis_order(block: NDArray) -> NDArray:
    order = _VORBIS_ORDER.get(block.shape[1])
    return block[:, order] if order else block


def to_vorbis_order(block: NDArray) -> NDArray:
    order = _VORBIS_ORDER.get(block.shape[1])
    return block[:, np.argsort(order)] if order else block
