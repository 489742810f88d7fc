"""Audio that is encoded as it comes, for a reader who cannot wait for its end."""

import struct

import av
import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.output import SYNTHETIC

FORMATS = {  # the container, the codec and the media type
    "mp3": ("mp3", "libmp3lame", "audio/mpeg"),
    "opus": ("ogg", "libopus", "audio/ogg"),
    "aac": ("adts", "aac", "audio/aac"),
    "flac": ("flac", "flac", "audio/flac"),
    "wav": ("wav", "pcm_s16le", "audio/wav"),
    "pcm": ("s16le", "pcm_s16le", "audio/pcm"),
}
STATES_LENGTH = "wav", "flac"
_AT_ONCE = {"flush_packets": "1", "page_duration": "100000"}  # an Ogg page's, in microseconds


class StreamEncoder:
    def __init__(self, kind: str, rate: int, samples: int | None) -> None:
        """`samples` is the whole's length, which a muxer could only write by going back."""
        self._kind, self._samples, self._position = kind, samples, 0
        self._pending = bytearray()
        self._container = av.open(self, "w", FORMATS[kind][0], container_options=_AT_ONCE)
        self._container.metadata["comment"] = SYNTHETIC
        stream = self._container.add_stream(FORMATS[kind][1], rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        self._stream, self._rate = stream, rate

    def encode(self, audio: NDArray[np.float32]) -> bytes:
        samples = np.round(audio * 32_767).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate, frame.pts = self._rate, self._position
        self._container.start_encoding()
        self._container.mux(self._stream.encode(frame))
        if not self._position and self._samples is not None:
            self._state_length(self._samples)
        self._position += len(audio)
        return self._take()

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode(None))
        self._container.close()
        return self._take()

    def write(self, data: bytes) -> None:
        """The muxer calls this."""
        self._pending += data

    def _take(self) -> bytes:
        data, self._pending = bytes(self._pending), bytearray()
        return data

    def _state_length(self, samples: int) -> None:
        header = self._pending
        if self._kind == "wav":
            data = header.index(b"data\xff\xff\xff\xff")
            struct.pack_into("<I", header, 4, data + 2 * samples)
            struct.pack_into("<I", header, data + 4, 2 * samples)
        elif self._kind == "flac":
            struct.pack_into(">I", header, 22, samples)  # the low 32 bits of STREAMINFO's count
