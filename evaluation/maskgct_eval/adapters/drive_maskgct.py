"""This package's MaskGCT."""

from collections.abc import Callable
from typing import Any

from maskgct_eval.adapters.drive_codec import round_trip
from maskgct_plugin import MaskGCT
from maskgct_plugin.checkpoints.checkpoint import Checkpoint


def load(
    settings: dict[str, Any],
) -> tuple[Callable[[dict[str, Any]], Callable[[], None]], dict[str, Any]]:
    tts = MaskGCT(Checkpoint.open(settings["model"]), settings["device"], settings["precision"])
    s2a = {**settings["s2a"], **dict(enumerate(settings["levels"]))}
    preset = tts.preset(settings["preset"]).replace(t2s=settings["t2s"], s2a=s2a)
    tts.get_ready(preset)

    def speak(request: dict[str, Any]) -> Callable[[], None]:
        tts.forget_prompts()  # its peers encode the prompt every time
        keys = "text", "prompt", "prompt_text", "prompt_language", "duration", "seed", "language"
        given = {key: request[key] for key in keys}
        tts.synthesize(**given, preset=preset, best_of=settings["best_of"]).save(request["out"])
        return lambda: round_trip(
            tts.pipeline(preset).codec, tts.device, request["prompt"], request["codec_prompt"]
        )

    return speak, {"preset": preset.model_dump(mode="json"), "precision": tts.precision}
