"""A prompt as tokens: encoded once, and never decoded. It can be saved."""

import gc
import hashlib
import json
import os
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, SAMPLE_RATE
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.files import atomic_path
from maskgct_plugin.runtime.config import CheckpointConfig
from maskgct_plugin.runtime.networks import Codecs
from maskgct_plugin.runtime.speech_encoder import SpeechEncoder
from maskgct_plugin.settings import Stored

_REMEMBERED_PROMPTS = 32
_METADATA_KEY = "maskgct_voice"
_MAX_FILE_BYTES = 64 << 20  # 20 s at the highest rate take half of this
_TENSORS = ("semantic_tokens", "acoustic_tokens", "timbre")


class _Description(Stored):
    format_version: Literal[1]
    text: str
    language: str
    sample_rate: int = Field(gt=0)
    codecs: str


@dataclass(frozen=True, eq=False)
class Voice:
    """It keeps its audio, so a model with other codecs can encode it again."""

    recording: Recording  # as it was encoded
    text: str  # what is said in it
    language: str
    semantic_tokens: Tensor  # (frames,)
    acoustic_tokens: Tensor  # (frames, levels)
    timbre: Tensor
    codecs: str  # a fingerprint of those that made the tokens

    @property
    def seconds(self) -> float:
        return self.recording.seconds

    def save(self, path: str | os.PathLike[str]) -> None:
        tensors = {name: getattr(self, name).cpu().contiguous() for name in _TENSORS}
        description = _Description(
            format_version=1,
            text=self.text,
            language=self.language,
            sample_rate=self.recording.rate,
            codecs=self.codecs,
        )
        metadata = {_METADATA_KEY: description.model_dump_json()}
        with atomic_path(Path(path)) as scratch:
            scratch.write_bytes(
                save({**tensors, "audio": torch.tensor(self.recording.samples)}, metadata)
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Voice":
        try:
            if os.path.getsize(path) > _MAX_FILE_BYTES:
                raise ValueError(f"it is over the limit of {_MAX_FILE_BYTES >> 20} MB")
            with safe_open(path, "pt") as file:
                if _METADATA_KEY not in (file.metadata() or {}):
                    raise ValueError("it holds other tensors")
                about = _Description.parse(json.loads(file.metadata()[_METADATA_KEY]), path)
                audio, *tokens = (file.get_tensor(name) for name in ("audio", *_TENSORS))
        except (OSError, ValueError, RecursionError, SafetensorError) as error:
            reason = getattr(error, "strerror", None) or first_line(error)
            raise MaskGCTError(
                f"cannot read {path} as a voice that `maskgct voice` saved: {reason}"
            ) from error
        recording = Recording.from_array(audio.float().numpy(), about.sample_rate, str(path))
        semantic, acoustic, timbre = tokens
        return cls(recording, about.text, about.language, semantic, acoustic, timbre, about.codecs)


class VoiceEncoder:
    def __init__(self, config: CheckpointConfig, codecs: Codecs, device: torch.device) -> None:
        self._config, self._codecs, self._device = config, codecs, device
        self._fingerprint = _fingerprint(config, codecs)
        self._loaded: SpeechEncoder | None = None
        self._recent: OrderedDict[tuple[bytes, int], tuple[Tensor, Tensor, Tensor]] = OrderedDict()

    def __call__(self, recording: Recording, text: str, language: str) -> Voice:
        key = hashlib.sha256(recording.samples.tobytes()).digest(), recording.rate
        self._recent[key] = encoded = self._recent.pop(key, None) or self._encode(recording)
        if len(self._recent) > _REMEMBERED_PROMPTS:
            self._recent.popitem(last=False)
        return Voice(recording, text, language, *encoded, self._fingerprint)

    def adopt(self, voice: Voice) -> Voice:
        """The voice in this model's tokens."""
        if voice.codecs == self._fingerprint and self._fits(voice):
            return voice
        return self(voice.recording, voice.text, voice.language)

    def semantic_tokens(self, recording: Recording) -> Tensor:
        features = self.speech_encoder()(recording.at_rate(FEATURE_SAMPLE_RATE))
        with torch.inference_mode():
            return self._codecs.semantic_codec.encode(self._codecs.standardizer(features))

    def forget(self) -> None:
        self._recent.clear()

    def release(self) -> None:
        self._loaded = None
        gc.collect()

    def speech_encoder(self) -> SpeechEncoder:
        self._loaded = self._loaded or SpeechEncoder(self._config.speech_encoder, self._device)
        return self._loaded

    def _fits(self, voice: Voice) -> bool:
        semantic, acoustic = self._config.semantic_codec, self._config.acoustic_codec
        frames = voice.semantic_tokens.numel()
        return all(
            (tokens.shape, tokens.dtype) == (shape, torch.int64)
            and 0 <= int(tokens.min()) <= int(tokens.max()) < codes
            for tokens, shape, codes in (
                (voice.semantic_tokens, (frames or 1,), semantic.codes),
                (voice.acoustic_tokens, (frames or 1, acoustic.levels), acoustic.codes),
            )
        )

    def _encode(self, recording: Recording) -> tuple[Tensor, Tensor, Tensor]:
        semantic = self.semantic_tokens(recording)
        wave = torch.tensor(recording.at_rate(SAMPLE_RATE), device=self._device)
        with torch.inference_mode():
            acoustic, timbre = self._codecs.acoustic_codec.encode(wave)
        frames = min(len(semantic), len(acoustic))  # the two often differ by one
        return semantic[:frames], acoustic[:frames], timbre


def _fingerprint(config: CheckpointConfig, codecs: Codecs) -> str:
    """Of the start of every tensor, which training would not leave as it was."""
    digest = hashlib.sha256(str(config.speech_encoder.layer).encode())
    for network in vars(codecs).values():
        for tensor in network.state_dict().values():
            digest.update(tensor.flatten()[:256].half().cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
