"""A dub's finished lines and voices, kept on disk under all that went into them."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from maskgct_plugin import __version__
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, check_folder, write_text
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.voice import Voice

_OURS = re.compile(r"[0-9a-f]{32}\.(line|voice)")


class Takes:
    """With no folder, nothing is kept. What cannot be read is made again."""

    def __init__(self, folder: Path | None, checkpoint: Checkpoint) -> None:
        self._folder, self._used, self._model = folder, set[str](), ""
        if folder:
            check_folder(folder)
            weights = sorted(checkpoint.fetch().rglob("*.safetensors"))
            stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, weights)]
            self._model = f"{__version__} {checkpoint.config.model_dump_json()} {stamps}"

    def seed(self, given: int | None) -> int:
        """One that is not given is drawn once, so that a rerun finds its lines."""
        if self._folder is None:
            return choose_seed(given)
        path = self._folder / "seed"
        with contextlib.suppress(OSError, ValueError):
            given = int(path.read_text()) if given is None else given
        write_text(path, f"{(seed := choose_seed(given))}\n")
        return seed

    def key(self, *parts: object) -> str:
        digest = hashlib.sha256(self._model.encode())
        for part in parts:
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
        return digest.hexdigest()[:32]

    def line(self, key: str) -> NDArray | None:
        if path := self._path(f"{key}.line"):
            with contextlib.suppress(OSError, KeyError, SafetensorError):
                return load_file(path)["audio"].astype(np.float32)
        return None

    def keep(self, key: str, audio: NDArray) -> NDArray:
        """Returns the audio as it will be read back."""
        stored = audio.astype(np.float16)
        if path := self._path(f"{key}.line"):
            with atomic_path(path) as scratch:
                scratch.write_bytes(save({"audio": stored}))
        return stored.astype(np.float32)

    def voice(self, key: str, make: Callable[[], Voice]) -> Voice:
        if not (path := self._path(f"{key}.voice")):
            return make()
        with contextlib.suppress(MaskGCTError):
            return Voice.load(path)
        (voice := make()).save(path)
        return voice

    def drop_unused(self) -> None:
        for path in self._folder.iterdir() if self._folder else ():
            if _OURS.fullmatch(path.name) and path.name not in self._used:
                path.unlink()

    def _path(self, name: str) -> Path | None:
        self._used.add(name)
        return self._folder / name if self._folder else None
