"""An audio file that is known to be readable, named by its content."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.errors import MaskGCTError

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
