"""Build a checkpoint's networks and fill them with its weights."""

import functools
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.codec import AcousticCodec, SemanticCodec, Standardizer
from maskgct_plugin.models.config import RvqVocosConfig, VqVaeConfig
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.source_filter.codec import SourceFilterCodec
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.models.units import Units
from maskgct_plugin.runtime import published
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.config import CodecsConfig
from maskgct_plugin.runtime.downloads import amphion_file
from maskgct_plugin.runtime.origin import native_origin
from maskgct_plugin.runtime.weights import Weights

STATISTICS_FILE = "wav2vec2bert_stats.pt"


@dataclass(frozen=True)
class Codecs:
    """Always fp32: one flipped prompt token changes the whole result."""

    standardizer: Standardizer
    semantic_codec: SemanticCodec
    acoustic_codec: AcousticCodec

    @classmethod
    def build(cls, config: CodecsConfig) -> "Codecs":
        # Imported on demand: vocos brings torchaudio, which fails beside some builds of torch.
        semantic: SemanticCodec
        if isinstance(config.semantic_codec, VqVaeConfig):
            from maskgct_plugin.models.vq_vae import VqVae

            semantic = VqVae(config.semantic_codec)
        else:
            semantic = Units(config.semantic_codec)
        acoustic: AcousticCodec
        if isinstance(config.acoustic_codec, RvqVocosConfig):
            from maskgct_plugin.models.rvq_vocos import RvqVocos

            acoustic = RvqVocos(config.acoustic_codec)
        else:
            acoustic = SourceFilterCodec(config.acoustic_codec)
        return cls(Standardizer(config.semantic_codec.feature_width), semantic, acoustic)

    @classmethod
    def load(
        cls, config: CodecsConfig, folder: Path, device: torch.device, is_published: bool = False
    ) -> "Codecs":
        with torch.device("meta"):
            codecs = cls.build(config)
        parts = dict(vars(codecs))
        if is_published:
            _load_statistics(parts.pop("standardizer"), folder, device)
        _load(_find(parts, folder, is_published), device, torch.float32)
        return codecs


@dataclass(frozen=True)
class Generators:
    t2s: T2S
    s2a: list[S2A]
    dtype: torch.dtype

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> "Generators":
        t2s, s2a, weights = _find_generators(checkpoint)
        _load(weights, device, dtype)
        return cls(t2s, s2a, dtype)


def check_files(checkpoint: Checkpoint) -> None:
    """Fetch a checkpoint and check all its names and shapes, reading only the codecs."""
    folder, is_published = checkpoint.fetch(), checkpoint.is_published_layout
    Codecs.load(checkpoint.config, folder, torch.device("cpu"), is_published)
    _find_generators(checkpoint)


def _find_generators(checkpoint: Checkpoint) -> tuple[T2S, list[S2A], list[Weights]]:
    with torch.device("meta"):
        t2s, s2a = T2S(checkpoint.config.t2s), [S2A(c) for c in checkpoint.config.s2a]
    parts = {"t2s": t2s, **dict(zip(checkpoint.s2a_parts, s2a, strict=True))}
    return t2s, s2a, _find(parts, checkpoint.fetch(), checkpoint.is_published_layout)


def _find(parts: Mapping[str, nn.Module], folder: Path, is_published: bool) -> list[Weights]:
    origin = published.origin if is_published else native_origin
    unused = published.UNUSED_TENSORS if is_published else ()
    return [
        Weights(module, folder, functools.partial(origin, part), unused)
        for part, module in parts.items()
    ]


def _load(checked: list[Weights], device: torch.device, dtype: torch.dtype) -> None:
    total = sum(weights.size for weights in checked)
    with tqdm(total=total, desc="Loading", unit="", unit_scale=True, delay=1, leave=False) as bar:
        for weights in checked:
            weights.load(device, dtype, bar.update)


def _load_statistics(standardizer: nn.Module, folder: Path, device: torch.device) -> None:
    path = amphion_file(STATISTICS_FILE, folder)
    try:
        statistics = torch.load(path, map_location=device, weights_only=True)
        standardizer.load_state_dict(statistics, assign=True)
    except (OSError, RuntimeError, EOFError, TypeError, LookupError, pickle.PickleError) as error:
        raise MaskGCTError(f"{path} is damaged, or holds more than a mean and a var") from error
