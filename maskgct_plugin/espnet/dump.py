"""The `dump/<set>` folder: each utterance's features and tracks, before they are quantized."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from numpy.typing import NDArray
from torch import Tensor

from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.files import atomic_path
from maskgct_plugin.models.source_filter.tracks import (
    Tracks,
    band_centres_hz,
    band_of,
    read_between,
)
from maskgct_plugin.runtime.config import CodecsConfig


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise MaskGCTError(f"cannot read {path}: {first_line(error)}") from error


def read_codecs_config(path: Path) -> CodecsConfig:
    config = CodecsConfig.parse(read_yaml(path), path)
    if (config.semantic_codec.kind, config.acoustic_codec.kind) != ("kmeans", "source_filter"):
        raise MaskGCTError(f"{path}: only the kmeans and source_filter codecs can be trained")
    return config


class Dump:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, stream: str, utterance: str) -> Path:
        return self.folder / stream / f"{utterance}.npy"

    def save(self, stream: str, utterance: str, array: NDArray) -> Path:
        path = self.path(stream, utterance)
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.save(file, array)
        return path

    def speech_features(self, utterance: str) -> Tensor:
        return torch.from_numpy(np.load(self.path("speech_features", utterance))).float()

    def save_tracks(self, utterance: str, tracks: Tracks) -> None:
        columns = torch.column_stack([tracks.pitch, tracks.voicing, tracks.envelope])
        self.save("tracks", utterance, columns.half().numpy())

    def tracks(self, utterance: str, formant_shift: float = 1.0) -> Tracks:
        """A shift of 1.1 is the same speech from a vocal tract about a tenth shorter."""
        columns = torch.from_numpy(np.load(self.path("tracks", utterance))).float()
        envelope = read_between(columns[:, 2:], band_of(band_centres_hz() / formant_shift))
        return Tracks(columns[:, 0], columns[:, 1], envelope)
