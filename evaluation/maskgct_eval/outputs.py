"""A system's outputs: a plain folder of `<id>.wav`, or the folder that `run` fills.

system.json                 what made them
not_run/<share>.txt         why the system did not run, while that is so
seed<N>/<id>.wav, .json     an output, and a receipt: its fingerprints, its time or its fault
codec_prompts/<id>.wav      the prompt after the system's codec, for SIM-R
"""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import JsonValue

from maskgct_plugin.errors import MaskGCTError, SomeFailedError
from maskgct_plugin.files import read_json
from maskgct_plugin.origin import Origin
from maskgct_plugin.settings import Settings, Stored

SYSTEM_FILE = "system.json"
CODEC_PROMPTS = "codec_prompts"
NOT_RUN = "not_run"
_SUFFIXES = (".wav", ".WAV", ".flac", ".mp3", ".ogg", ".opus")


class NotRunError(SomeFailedError):
    """Such a system has no score: one of 100% WER would flatter all that it is set beside."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} did not run, and has no score: {cause}")
        self.name, self.cause = name, cause


class Provenance(Stored):
    format_version: Literal[1]
    name: str
    kind: str | None = None
    revision: str | None = None
    seeds: list[int] = []
    lengths: Literal["estimated", "true", "given", "not stated"] = "not stated"
    settings: dict[str, JsonValue] = {}
    resolved: dict[str, JsonValue] = {}  # all that it ran with, its defaults included
    hardware: str | None = None
    fingerprint: str | None = None  # of its settings, weights and code, if `run` made the outputs


class Receipt(Settings):
    inputs: str  # a fingerprint of the system and the request
    system: str | None = None  # and of the system alone
    seconds: float | None = None  # that synthesis took
    error: str | None = None
    hardware: str | None = None

    @classmethod
    def beside(cls, audio: Path) -> "Receipt | None":
        with contextlib.suppress(MaskGCTError):
            return cls.parse(read_json(audio.with_suffix(".json")), audio)
        return None


@dataclass(frozen=True)
class Outputs:
    system: Provenance
    folders: dict[int | None, Path]  # by seed
    codec_prompts: Path | None

    @classmethod
    def open(cls, folder: Path, ids: Iterable[str] = ()) -> "Outputs":
        """If `maskgct batch` made all outputs of these ids alike, that is their provenance."""
        if not folder.is_dir():
            raise MaskGCTError(f"{folder} is not a folder")
        check_has_run(folder)
        prompts = folder / CODEC_PROMPTS if (folder / CODEC_PROMPTS).is_dir() else None
        if not (folder / SYSTEM_FILE).exists():
            system = Provenance(format_version=1, name=folder.resolve().name)
            if not (batch := _made_by_batch(folder, ids)):
                return cls(system, {None: folder}, prompts)
            return cls(system.model_copy(update=batch), {batch["seeds"][0]: folder}, prompts)
        system = Provenance.read(folder / SYSTEM_FILE)
        if not system.seeds:
            raise MaskGCTError(f"{folder / SYSTEM_FILE} names no seeds")
        return cls(system, {seed: seed_folder(folder, seed) for seed in system.seeds}, prompts)


def synthesis_seconds(audio: Path) -> float | None:
    record = Receipt.beside(audio) or Origin.of(audio)
    return record.seconds if record else None


def _made_by_batch(folder: Path, ids: Iterable[str]) -> dict[str, Any] | None:
    found = [Origin.of(path) for key in ids if (path := audio_path(folder, key)).exists()]
    origins = [origin for origin in found if origin]
    shared = {"revision", "seed", "lengths", "settings"}
    if len(origins) < len(found) or len({o.model_dump_json(include=shared) for o in origins}) != 1:
        return None
    first, hardware = origins[0], "; ".join(sorted({origin.hardware for origin in origins}))
    return {
        "revision": first.revision,
        "seeds": [first.seed],
        "lengths": first.lengths,
        "resolved": first.settings,
        "hardware": hardware,
    }


def check_has_run(system_folder: Path) -> None:
    causes = sorted(system_folder.glob(f"{NOT_RUN}/*.txt"))
    if causes and (cause := causes[0].read_text(encoding="utf-8")):
        raise NotRunError(system_folder.resolve().name, cause)


def seed_folder(system_folder: Path, seed: int) -> Path:
    return system_folder / f"seed{seed}"


def audio_path(folder: Path, key: str) -> Path:
    paths = [folder / f"{key}{suffix}" for suffix in _SUFFIXES]
    return next((path for path in paths if path.exists()), paths[0])
