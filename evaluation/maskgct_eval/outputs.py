"""A system's outputs: a plain folder of `<id>.wav`, or the folder that `run` fills.

system.json                 what made them
seed<N>/<id>.wav, .json     an output, and a receipt: its inputs' digest, its time or its fault
codec_prompts/<id>.wav      the prompt after the system's codec, for SIM-R
"""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import read_json
from maskgct_plugin.settings import Settings, Stored

SYSTEM_FILE = "system.json"
CODEC_PROMPTS = "codec_prompts"
_SUFFIXES = (".wav", ".WAV", ".flac", ".mp3", ".ogg", ".opus")


class Provenance(Stored):
    format_version: Literal[1]
    name: str
    kind: str | None = None
    revision: str | None = None
    seeds: list[int] = []
    lengths: Literal["estimated", "true", "given", "not stated"] = "not stated"
    settings: dict[str, JsonValue] = {}
    hardware: str | None = None


class Receipt(Settings):
    inputs: str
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
    def open(cls, folder: Path) -> "Outputs":
        if not folder.is_dir():
            raise MaskGCTError(f"{folder} is not a folder")
        prompts = folder / CODEC_PROMPTS if (folder / CODEC_PROMPTS).is_dir() else None
        if not (folder / SYSTEM_FILE).exists():
            system = Provenance(format_version=1, name=folder.resolve().name)
            return cls(system, {None: folder}, prompts)
        system = Provenance.read(folder / SYSTEM_FILE)
        if not system.seeds:
            raise MaskGCTError(f"{folder / SYSTEM_FILE} names no seeds")
        return cls(system, {seed: seed_folder(folder, seed) for seed in system.seeds}, prompts)


def seed_folder(system_folder: Path, seed: int) -> Path:
    return system_folder / f"seed{seed}"


def audio_path(folder: Path, key: str) -> Path:
    paths = [folder / f"{key}{suffix}" for suffix in _SUFFIXES]
    return next((path for path in paths if path.exists()), paths[0])
