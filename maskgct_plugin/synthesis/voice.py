"""A prompt as tokens: encoded once, and never decoded."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import Tensor

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, SAMPLE_RATE
from maskgct_plugin.runtime.config import SpeechEncoderConfig
from maskgct_plugin.runtime.networks import Codecs
from maskgct_plugin.runtime.speech_encoder import SpeechEncoder
from maskgct_plugin.text.tokenizer import Reading

_REMEMBERED_PROMPTS = 32


@dataclass(frozen=True, eq=False)
class Voice:
    """It belongs to the model that made it."""

    reading: Reading  # of the transcript
    seconds: float
    semantic_tokens: Tensor  # (frames,)
    acoustic_tokens: Tensor  # (frames, levels)
    timbre: Tensor
    model: str


class VoiceEncoder:
    def __init__(
        self, model: str, config: SpeechEncoderConfig, codecs: Codecs, device: torch.device
    ) -> None:
        self._model, self._config, self._codecs, self._device = model, config, codecs, device
        self._loaded: SpeechEncoder | None = None
        self._recent: OrderedDict[tuple[bytes, int], tuple[Tensor, Tensor, Tensor]] = OrderedDict()

    def __call__(self, recording: Recording, reading: Reading) -> Voice:
        key = hashlib.sha256(recording.samples.tobytes()).digest(), recording.rate
        self._recent[key] = encoded = self._recent.pop(key, None) or self._encode(recording)
        if len(self._recent) > _REMEMBERED_PROMPTS:
            self._recent.popitem(last=False)
        return Voice(reading, recording.seconds, *encoded, self._model)

    def forget(self) -> None:
        self._recent.clear()

    def speech_encoder(self) -> SpeechEncoder:
        self._loaded = self._loaded or SpeechEncoder(self._config, self._device)
        return self._loaded

    def _encode(self, recording: Recording) -> tuple[Tensor, Tensor, Tensor]:
        features = self.speech_encoder()(recording.at_rate(FEATURE_SAMPLE_RATE))
        wave = torch.tensor(recording.at_rate(SAMPLE_RATE), device=self._device)
        with torch.inference_mode():
            semantic = self._codecs.semantic_codec.encode(self._codecs.standardizer(features))
            acoustic, timbre = self._codecs.acoustic_codec.encode(wave)
        frames = min(len(semantic), len(acoustic))  # the two often differ by one
        return semantic[:frames], acoustic[:frames], timbre
