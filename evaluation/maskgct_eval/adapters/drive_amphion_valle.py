"""Amphion's second reproduction of VALL-E, which has no official code or weights."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from amphion_checkout import enter
from resolving import hub_weights

_RATE = 16_000
_AR, _NAR = "valle_ar_mls_196000.bin", "valle_nar_mls_164000.bin"
_SAMPLING = {  # as in its demo
    "top_p": 0.9,
    "top_k": 5,
    "temperature": 0.95,
    "repeat_penalty": 1.0,
    "max_length": 2000,
    "num_beams": 1,
}


def load(settings: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], None], dict[str, Any]]:
    device, to_phones = _import(settings)
    import librosa
    import soundfile
    import torch
    from models.tts.valle_v2.valle_inference import ValleInference

    place = weights = settings.get("weights")
    if not place:
        place, weights = hub_weights(
            "amphion/valle", [_AR, _NAR, "*SpeechTokenizer.pt", "*config.json"]
        )
    folder, options = Path(place), {**_SAMPLING, **settings["options"]}
    codec = next(folder.rglob("SpeechTokenizer.pt"), None)
    if codec is None:
        raise RuntimeError(f"{folder} has no SpeechTokenizer.pt; it is in amphion/valle on the hub")
    model = ValleInference(
        ar_path=str(folder / _AR),
        nar_path=str(folder / _NAR),
        speechtokenizer_path=str(codec.parent),
        device=device,
    )

    def speak(request: dict[str, Any]) -> None:
        if request["language"] != "en":
            raise RuntimeError("it speaks English alone")
        torch.manual_seed(request["seed"])
        phones = [i for key in ("prompt_text", "text") for i in to_phones(request[key], "en")[1]]
        prompt, _ = librosa.load(request["prompt"], sr=_RATE)
        batch = {"speech": torch.tensor(prompt)[None], "phone_ids": torch.tensor([phones])}
        wave = model(batch, [options])
        soundfile.write(request["out"], wave[0, 0].cpu().numpy(), _RATE)

    return speak, {"weights": weights, "options": options}


def rehearse(settings: dict[str, Any]) -> None:
    _import(settings)[1]("Good morning.", "en")
    import models.codec.speechtokenizer.model
    import models.tts.valle_v2.valle_ar
    import models.tts.valle_v2.valle_nar  # noqa: F401


def _import(settings: dict[str, Any]) -> tuple[str, Any]:
    device = enter(settings, "models/tts/valle_v2", "6b1411c")
    import nltk

    # g2p-en asks for its tagger under a name that NLTK no longer reads.
    for folder, name in (("taggers", "averaged_perceptron_tagger_eng"), ("corpora", "cmudict")):
        try:
            nltk.data.find(f"{folder}/{name}")
        except LookupError:
            if not nltk.download(name, quiet=True):
                raise RuntimeError(
                    f"cannot download NLTK's {name}: put it under NLTK_DATA"
                ) from None
    from models.tts.valle_v2.g2p_processor import G2pProcessor

    return device, G2pProcessor()
