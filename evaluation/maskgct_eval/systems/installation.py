"""Where a peer's environment and checkout lie, and what they are pinned to."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.files import user_cache
from maskgct_plugin.fingerprint import fingerprint

PEERS_VARIABLE = "MASKGCT_PEERS"
PINS = Path(__file__).with_name("pins")


@dataclass(frozen=True)
class Pinned:
    title: str
    repository: str | None = None  # if it is not a package
    commit: str = ""


_AMPHION = "https://github.com/open-mmlab/Amphion"
PEERS = {
    "f5-tts": Pinned("F5-TTS"),
    "amphion-maskgct": Pinned(
        "Amphion MaskGCT", _AMPHION, "d3de90f02e7f1c7dbc24b04d52fe1b8ef438effe"
    ),
    "amphion-valle": Pinned("Amphion VALL-E", _AMPHION, "6b1411c7a415af40a775dc940c3b29fc18d37970"),
}


class Installation:
    def __init__(self, kind: str) -> None:
        root = os.path.expanduser(os.environ.get(PEERS_VARIABLE) or user_cache() / "peers")
        self.folder = Path(os.path.abspath(root), kind)
        self.python, self.checkout = self.folder / "env/bin/python", self.folder / "checkout"
        self.pins, self.marker = PINS / f"{kind}.txt", self.folder / "installed"

    @property
    def has_environment(self) -> bool:
        """A whole one, of this release's pins."""
        with contextlib.suppress(OSError):
            return self.marker.read_text() == fingerprint(self.pins) and self.python.exists()
        return False
