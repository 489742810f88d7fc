"""MaskGCT as the `model` of an ESPnet3 inference config."""

from collections.abc import Sequence
from typing import Any

from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, PUBLISHED_MODEL
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.tts import MaskGCT


class MaskGCTInference:
    """It is called as ESPnet3 calls its F5-TTS, so the two can share a data set."""

    sample_rate = SAMPLE_RATE  # of its output

    def __init__(
        self,
        model: str = PUBLISHED_MODEL,
        device: str = "auto",
        precision: str = "auto",
        preset: str = DEFAULT_PRESET,
        settings: Sequence[str] = (),
        language: str = DEFAULT_LANGUAGE,
        seed: int | None = None,
        reference_sample_rate: int = SAMPLE_RATE,
    ) -> None:
        """`settings` are as `--set` takes them. Prompts that are arrays have the given rate."""
        tts = MaskGCT.from_pretrained(model, device=device, precision=precision)
        options: Any = {"preset": tts.preset(preset).with_settings(settings)}
        options |= {"language": language, "seed": seed}

        # A closure, since ESPnet3 rewrites any string among a model's attributes that names a file.
        def synthesize(items: Sequence[tuple[str, Any, str | None]]) -> list[Any]:
            requests = []
            for text, audio, transcript in items:
                prompt = (audio, reference_sample_rate) if hasattr(audio, "shape") else audio
                requests.append(tts.prepare(text, prompt, transcript, **options))
            return [speech.audio for speech in tts.synthesize_batch(requests)]

        self._synthesize = synthesize

    def __call__(
        self, text: str | Sequence[str], reference_speech: Any, reference_text: Any = None
    ) -> dict[str, Any]:
        """One item, or a list of each. A prompt with no transcript gets one by ASR."""
        if isinstance(text, str):
            return {"wav": self._synthesize([(text, reference_speech, reference_text)])[0]}
        transcripts = [None] * len(text) if reference_text is None else reference_text
        if not len(text) == len(reference_speech) == len(transcripts):
            raise MaskGCTError("give as many prompts and transcripts as texts")
        return {
            "wav": self._synthesize(list(zip(text, reference_speech, transcripts, strict=True)))
        }
