"""The networks that the stages of a recipe leave behind, before they are one checkpoint."""

import functools
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import CODEC_PARTS, CodecsConfig, native_file, native_origin
from maskgct_plugin.checkpoints.loading import build_codec, load_parts
from maskgct_plugin.checkpoints.weights import Weights, save_weights
from maskgct_plugin.data.dump import Dump, read_stored
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.models.codecs.base import Codecs

log = logging.getLogger(__name__)

CPU = torch.device("cpu")
TRAINED_FILE = "trained.json"  # in a training folder: the network's config, and what it met


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise MaskGCTError(f"cannot read {path}: {first_line(error)}") from error


def fill(module: nn.Module, folder: Path, name: str, device: torch.device = CPU) -> Any:
    Weights(module, folder, functools.partial(native_origin, name)).load(device)
    return module


@dataclass(frozen=True)
class CodecsFolder:
    """`codecs.json` and a file for each codec: what a dump's tokens mean."""

    folder: Path

    @classmethod
    def of(cls, dump: Dump) -> "CodecsFolder":
        return cls(dump.folder / "codecs")

    @property
    def config_file(self) -> Path:
        return self.folder / "codecs.json"

    @property
    def config(self) -> CodecsConfig:
        return CodecsConfig.parse(read_stored(self.config_file)["config"], self.config_file)

    @property
    def pretrained(self) -> str | None:
        """The model that they were taken from."""
        return read_stored(self.config_file)["pretrained"]

    def stamp(self) -> str:
        return fingerprint(self.config_file, *(self.folder / native_file(p) for p in CODEC_PARTS))

    def part(self, name: str, device: torch.device = CPU) -> Any:
        with torch.device("meta"):
            module = build_codec(self.config, name)
        return fill(module, self.folder, name, device)

    def save(self, name: str, module: nn.Module) -> None:
        """Networks may have been trained on the weights that this replaces, so those are kept."""
        path, new = self.folder / native_file(name), self.folder / f".{native_file(name)}"
        save_weights(module, new)
        if path.exists() and (old := fingerprint(path)) != fingerprint(new):
            (kept := self.folder / "replaced" / old).mkdir(parents=True, exist_ok=True)
            path.replace(kept / path.name)
            log.warning("the %s has changed; the old one is now in %s", name, kept)
        new.replace(path)

    def load(self, device: torch.device = CPU) -> Codecs:
        return Codecs(*(self.part(name, device) for name in CODEC_PARTS))


def pretrained_part(pretrained: Checkpoint, name: str, device: torch.device = CPU) -> Any:
    if name not in pretrained.config.parts:
        raise MaskGCTError(f"{pretrained.source} has no part {name}")
    return load_parts(pretrained, [name], device)[name]
