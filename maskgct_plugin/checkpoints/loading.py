"""Build a checkpoint's networks and fill them with its weights."""

import contextlib
import functools
import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from tqdm import tqdm

from maskgct_plugin.checkpoints import published
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import (
    CODEC_PARTS,
    CheckpointConfig,
    CodecsConfig,
    native_origin,
)
from maskgct_plugin.checkpoints.downloads import amphion_file
from maskgct_plugin.checkpoints.weights import Weights
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.aligner import Aligner
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.codecs.base import AcousticCodec, SemanticCodec, Standardizer
from maskgct_plugin.models.config import (
    CustomCodecConfig,
    RvqVocosConfig,
    S2AConfig,
    T2SConfig,
    VqVaeConfig,
)
from maskgct_plugin.models.duration import DurationModel
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.nano.envelope_s2a import EnvelopeS2A
from maskgct_plugin.models.nano.source_filter import SourceFilterCodec
from maskgct_plugin.models.nano.student import Student
from maskgct_plugin.models.nano.units import Units
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.registry import Registry
from maskgct_plugin.runtime.linears import replace_linear

STATISTICS_FILE = "wav2vec2bert_stats.pt"
Parts = Mapping[str, Any]  # networks, by the names in `CheckpointConfig.parts`


# Imported on demand: vocos brings torchaudio, which fails beside some builds of torch.
def _rvq_vocos(config: RvqVocosConfig) -> AcousticCodec:
    from maskgct_plugin.models.codecs.rvq_vocos import RvqVocos

    return RvqVocos(config)


def _vq_vae(config: VqVaeConfig) -> SemanticCodec:
    from maskgct_plugin.models.codecs.vq_vae import VqVae

    return VqVae(config)


CodecBuilder = Callable[[Any], AcousticCodec]
_ACOUSTIC_CODECS = Registry[CodecBuilder](
    "acoustic codec", rvq_vocos=_rvq_vocos, source_filter=SourceFilterCodec
)


def register_acoustic_codec(name: str) -> Callable[[CodecBuilder], CodecBuilder]:
    """A decorator that makes a subclass of `AcousticCodec` usable in recipes and checkpoints.

    The class is called with a `CustomCodecConfig`.

    Args:
        name: What `codecs.yaml` gives as the acoustic codec's `kind`.
    """
    return _ACOUSTIC_CODECS.register(name)


def build_codec(config: CodecsConfig, name: str) -> Any:
    semantic, acoustic = config.semantic_codec, config.acoustic_codec
    if name == "standardizer":
        return Standardizer(semantic.feature_width)
    if name == "semantic_codec":
        return _vq_vae(semantic) if isinstance(semantic, VqVaeConfig) else Units(semantic)
    # A registered codec may hold tensors that it does not store, so it is never built as meta.
    with (
        torch.device("cpu") if isinstance(acoustic, CustomCodecConfig) else contextlib.nullcontext()
    ):
        return _ACOUSTIC_CODECS[acoustic.kind](acoustic)


def build_t2s(config: T2SConfig) -> T2S:
    return AutoregressiveT2S(config) if config.autoregressive else T2S(config)


def build_s2a(config: S2AConfig) -> S2A:
    return EnvelopeS2A(config) if config.predicted_levels else S2A(config)


def build_part(config: CheckpointConfig, name: str) -> nn.Module:
    if name in CODEC_PARTS:
        return build_codec(config, name)
    if name == "t2s":
        return build_t2s(config.t2s)
    if name == "aligner":
        return Aligner(config.vocabulary.tokens, config.semantic_codec.codes)
    if name == "duration" and config.duration:
        return DurationModel(config.duration)
    if name == "student" and config.student:
        return Student(config.student)
    return build_s2a(config.s2a[int(name.removeprefix("s2a_"))])


class _NoInitialization(TorchFunctionMode):
    """Any arithmetic on a meta tensor imports torch's compiler, which takes a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        first = (*args, *kwargs.values(), None)[0]
        if re.fullmatch(r"(?!requires_grad)[a-z]\w+_", name) and getattr(first, "is_meta", False):
            return first  # a change in place, of values that it does not have
        is_small = name in ("ones", "hann_window")  # Vocos computes with these
        return func(*args, **kwargs | {"device": "cpu"} if is_small else kwargs)


def load_parts(
    checkpoint: Checkpoint, names: Sequence[str], device: torch.device, backend: str = "fp32"
) -> Parts:
    """Only T2S and S2A take `backend`, a precision or `linears.ONEDNN`.

    The codecs stay in fp32, since one flipped prompt token changes the whole result.
    """
    parts, checked = _find(checkpoint, names, device)
    total = sum(weights.size for weights in checked.values())
    bar = tqdm(None, "Loading", total, leave=False, disable=None, unit="", unit_scale=True, delay=1)
    with bar:
        for name, weights in checked.items():
            its = backend if isinstance(parts[name], MaskedModel) else "fp32"
            absorb = functools.partial(replace_linear, parts[name], its, device=device)
            weights.load(device, bar.update, absorb)
    return parts


def with_backend(config: CheckpointConfig, parts: Parts, name: str, backend: str) -> Any:
    """A loaded T2S or S2A as `load_parts` would give it. What is not converted is shared."""
    with torch.device("meta"), _NoInitialization():
        model = build_part(config, name)
    state = parts[name].state_dict()
    plain = {k: v for k, v in state.items() if not replace_linear(model, backend, k, v)}
    model.load_state_dict(plain, assign=True)
    return model.eval().requires_grad_(False)


def check_files(checkpoint: Checkpoint) -> None:
    """Fetch a checkpoint and check all its names and shapes, without reading the weights."""
    _find(checkpoint, checkpoint.config.parts, torch.device("cpu"))


def _find(
    checkpoint: Checkpoint, names: Sequence[str], device: torch.device
) -> tuple[Parts, dict[str, Weights]]:
    folder, is_published = checkpoint.fetch(), checkpoint.is_published_layout
    origin = published.origin if is_published else native_origin
    unused = published.UNUSED_TENSORS if is_published else ()
    with torch.device("meta"), _NoInitialization():
        parts = {name: build_part(checkpoint.config, name) for name in names}
    checked = {}
    for name, module in parts.items():
        if is_published and name == "standardizer":
            _load_statistics(module, folder, device)
        else:
            checked[name] = Weights(module, folder, functools.partial(origin, name), unused)
    return parts, checked


def _load_statistics(standardizer: nn.Module, folder: Path, device: torch.device) -> None:
    path = amphion_file(STATISTICS_FILE, folder)
    try:
        statistics = torch.load(path, map_location=device, weights_only=True)
        standardizer.load_state_dict(statistics, assign=True)
    except (OSError, RuntimeError, EOFError, TypeError, LookupError, pickle.PickleError) as error:
        raise MaskGCTError(f"{path} is damaged, or holds more than a mean and a var") from error
