"""Amphion's second reproduction of VALL-E, which has no official code or weights."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from amphion_checkout import enter

_RATE = 16_000
_SAMPLING = {  # as in its demo
    "top_p": 0.9,
    "top_k": 5,
    "temperature": 0.95,
    "repeat_penalty": 1.0,
    "max_length": 2000,
    "num_beams": 1,
}


def load(settings: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    device, folder = enter(settings, "models/tts/valle_v2", "6b1411c"), Path(settings["weights"])
    import librosa
    import soundfile
    import torch
    from models.tts.valle_v2.g2p_processor import G2pProcessor
    from models.tts.valle_v2.valle_inference import ValleInference

    codec = next(folder.rglob("SpeechTokenizer.pt"), None)
    if codec is None:
        raise RuntimeError(f"{folder} has no SpeechTokenizer.pt; it is in amphion/valle on the hub")
    model = ValleInference(
        ar_path=str(folder / "valle_ar_mls_196000.bin"),
        nar_path=str(folder / "valle_nar_mls_164000.bin"),
        speechtokenizer_path=str(codec.parent),
        device=device,
    )
    to_phones = G2pProcessor()

    def speak(request: dict[str, Any]) -> None:
        if request["language"] != "en":
            raise RuntimeError("it speaks English alone")
        torch.manual_seed(request["seed"])
        phones = [i for key in ("prompt_text", "text") for i in to_phones(request[key], "en")[1]]
        prompt, _ = librosa.load(request["prompt"], sr=_RATE)
        batch = {"speech": torch.tensor(prompt)[None], "phone_ids": torch.tensor([phones])}
        wave = model(batch, [{**_SAMPLING, **settings["options"]}])
        soundfile.write(request["out"], wave[0, 0].cpu().numpy(), _RATE)

    return speak
