"""Finished speech and voices, kept on disk under their fingerprints for a later run."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, write_text
from maskgct_plugin.fingerprint import fingerprint, name_or_content
from maskgct_plugin.locks import lock_folder
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.reuse import model_fingerprint
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.synthesis.voice import Voice

_OURS = re.compile(r"[0-9a-f]{16,32}\.(line|voice)")


class SpeechCache:
    """With no folder, nothing is kept. What cannot be read is made again.

    Several jobs may share a folder. Each lists the files that it uses, and a file goes when no
    list has it.
    """

    def __init__(self, folder: Path | None, job: str, model: str, force: bool) -> None:
        self._folder, self._model, self._force = folder, model, force
        self._list = f"{fingerprint(job)}.uses"
        self._used: set[str] = set()

    def key(self, *parts: object) -> str:
        return fingerprint(self._model, *parts)

    def has(self, key: str) -> bool:
        return bool((path := self._find(f"{key}.line")) and path.exists())

    def load(self, key: str) -> dict[str, NDArray] | None:
        if path := self._find(f"{key}.line"):
            with contextlib.suppress(OSError, SafetensorError):
                return load_file(path)
        return None

    def store(self, key: str, **arrays: NDArray) -> None:
        if self._folder:
            with atomic_path(self._folder / f"{key}.line") as scratch:
                scratch.write_bytes(save(arrays))

    def voice(self, key: str, make: Callable[[], Voice]) -> Voice:
        if path := self._find(f"{key}.voice"):
            with contextlib.suppress(MaskGCTError):
                return Voice.load(path)
        voice = make()
        if self._folder:
            voice.save(self._folder / f"{key}.voice")
        return voice

    def drop_unused(self) -> None:
        if not self._folder:
            return
        write_text(self._folder / self._list, "".join(f"{name}\n" for name in sorted(self._used)))
        used = {name for its in self._folder.glob("*.uses") for name in its.read_text().split()}
        for path in self._folder.iterdir():
            if _OURS.fullmatch(path.name) and path.name not in used:
                path.unlink()

    def _find(self, name: str) -> Path | None:
        if not self._folder:
            return None
        if name not in self._used:
            self._used.add(name)
            with (self._folder / self._list).open("a") as listed:  # now, in case the run is stopped
                print(name, file=listed)
            if self._force:
                (self._folder / name).unlink(missing_ok=True)
        return self._folder / name


@contextlib.contextmanager
def open_cache(
    synthesizer: Synthesizer, preset: Preset, folder: Path | None, job: str, force: bool
) -> Iterator[SpeechCache]:
    """Hold the folder for `job`. With `force`, nothing of an earlier run is used."""
    model = ""
    with lock_folder(folder) if folder else contextlib.nullcontext():
        if folder:
            checkpoint, precision = synthesizer.checkpoint, synthesizer.networks.asked_precision
            model = model_fingerprint(checkpoint, synthesizer.device, precision, preset)
            model = fingerprint(model, name_or_content(synthesizer.asr.name))
        yield (cache := SpeechCache(folder, job, model, force))
        cache.drop_unused()
