"""Whisper, with its default decoding."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.pretrained.loading import load_model, quietly


class Whisper:
    """It takes waves at 16 kHz."""

    def __init__(self, name: str, device: torch.device, revision: str | None = None) -> None:
        from transformers import WhisperForConditionalGeneration as Network

        self._name, self._device = name, device
        self._model, self._processor = load_model(Network, name, device, revision)
        tokens = getattr(self._model.generation_config, "lang_to_id", None) or {}
        self._languages = {index: token.strip("<|>") for token, index in tokens.items()}

    @torch.inference_mode()
    def detect_language(self, wave: NDArray) -> str:
        if not self._languages:
            return "en"
        with quietly():
            (index,) = self._model.detect_language(self._inputs([wave]).input_features).tolist()
        return self._languages[index]

    @torch.inference_mode()
    def transcribe(self, waves: Sequence[NDArray], language: str) -> list[str]:
        """Those that fit its window of 30 s go through as one batch."""
        language = language.partition("-")[0]
        if language not in (self._languages.values() or ["en"]):
            raise MaskGCTError(f"the ASR model {self._name} does not know the language {language}")
        options = {"language": language, "task": "transcribe"} if self._languages else {}
        window = self._processor.feature_extractor.n_samples
        short = [index for index, wave in enumerate(waves) if len(wave) <= window]
        groups = [short, *([index] for index, wave in enumerate(waves) if len(wave) > window)]
        recognised: dict[int, str] = {}
        for group in filter(None, groups):
            is_long = group is not short
            whole = {"truncation": False, "padding": "longest"} if is_long else {}
            inputs = self._inputs([waves[index] for index in group], **whole)
            with quietly():
                tokens = self._model.generate(**inputs, **options, return_timestamps=is_long)
                texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
            recognised |= zip(group, texts, strict=True)
        return [recognised[index].strip() for index in range(len(waves))]

    def _inputs(self, waves: Sequence[NDArray], **options: Any) -> Any:
        options |= {"return_tensors": "pt", "return_attention_mask": True}
        return self._processor(waves, sampling_rate=FEATURE_SAMPLE_RATE, **options).to(self._device)
