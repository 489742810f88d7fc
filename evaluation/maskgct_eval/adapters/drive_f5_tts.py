"""F5-TTS, through its package's API."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def load(settings: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    import soundfile
    from f5_tts.api import F5TTS
    from f5_tts.infer.utils_infer import preprocess_ref_audio_text

    device = None if settings["device"] == "auto" else settings["device"]
    model = F5TTS(device=device, **settings["load"])

    def speak(request: dict[str, Any]) -> None:
        prompt, options = (request["prompt"], request["prompt_text"]), dict(settings["options"])
        if request["duration"]:
            # Its duration counts the prompt too, as it is after F5-TTS has trimmed and padded it.
            trimmed, _ = preprocess_ref_audio_text(*prompt)
            options["fix_duration"] = soundfile.info(trimmed).duration + request["duration"]
        model.infer(
            *prompt, request["text"], file_wave=request["out"], seed=request["seed"], **options
        )

    return speak
