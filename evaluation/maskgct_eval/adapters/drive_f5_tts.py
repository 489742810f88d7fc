"""F5-TTS, through its package's API."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from typing import Any

from resolving import with_defaults


def load(settings: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], None], dict[str, Any]]:
    import soundfile
    from f5_tts.api import F5TTS
    from f5_tts.infer.utils_infer import preprocess_ref_audio_text

    device = None if settings["device"] == "auto" else settings["device"]
    model = F5TTS(device=device, **settings["load"])

    scratch = tempfile.TemporaryDirectory()

    def as_wav(path: str) -> str:
        """It reads any other format through the program ffmpeg, which many machines lack."""
        if path.lower().endswith(".wav"):
            return path
        soundfile.write(
            copy := os.path.join(scratch.name, "prompt.wav"), *soundfile.read(path), "PCM_16"
        )
        return copy

    def speak(request: dict[str, Any]) -> None:
        prompt, options = (
            (as_wav(request["prompt"]), request["prompt_text"]),
            dict(settings["options"]),
        )
        if request["duration"]:
            # Its duration counts the prompt too, as it is after F5-TTS has trimmed and padded it.
            trimmed, _ = preprocess_ref_audio_text(*prompt)
            options["fix_duration"] = soundfile.info(trimmed).duration + request["duration"]
        model.infer(
            *prompt, request["text"], file_wave=request["out"], seed=request["seed"], **options
        )

    resolved = {
        "load": with_defaults(F5TTS, settings["load"]),
        "options": with_defaults(model.infer, settings["options"]),
    }
    return speak, resolved


def rehearse(settings: dict[str, Any]) -> None:
    import f5_tts.api  # noqa: F401
    from f5_tts.model.utils import convert_char_to_pinyin

    convert_char_to_pinyin(["Good morning. 你好。"])
