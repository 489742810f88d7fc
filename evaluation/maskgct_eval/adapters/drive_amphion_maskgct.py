"""The original MaskGCT, from a checkout of Amphion."""

from __future__ import annotations

import json
import os
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from amphion_checkout import enter
from resolving import hub_weights, with_defaults

_RATE = 24_000
_FILES = {  # by the pipeline's names for its networks
    "semantic_codec": "semantic_codec/model.safetensors",
    "codec_encoder": "acoustic_codec/model.safetensors",
    "codec_decoder": "acoustic_codec/model_1.safetensors",
    "t2s_model": "t2s_model/model.safetensors",
    "s2a_model_1layer": "s2a_model/s2a_model_1layer/model.safetensors",
    "s2a_model_full": "s2a_model/s2a_model_full/model.safetensors",
}


def load(settings: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], None], dict[str, Any]]:
    device, amphion = _import(settings)
    import soundfile
    import torch
    from safetensors.torch import load_model
    from utils.util import JsonHParams, override_config

    folder = weights = settings.get("weights")
    if not folder:
        folder, weights = hub_weights("amphion/MaskGCT", list(_FILES.values()))
    config = json.loads(Path("models/tts/maskgct/config/maskgct.json").read_bytes())
    if (own := Path(folder, "maskgct.json")).exists():  # of weights that have other sizes
        config = override_config(config, json.loads(own.read_bytes()))
    sizes = JsonHParams(**config).model
    networks = (
        amphion.build_semantic_codec(sizes.semantic_codec, device),
        *amphion.build_acoustic_codec(sizes.acoustic_codec, device),
        amphion.build_t2s_model(sizes.t2s_model, device),
        amphion.build_s2a_model(sizes.s2a_model.s2a_1layer, device),
        amphion.build_s2a_model(sizes.s2a_model.s2a_full, device),
    )
    parts = dict(zip(_FILES, networks))
    for name, file in _FILES.items():
        for buffer in parts[name].buffers():  # safetensors refuses a view, as an STFT's window is
            buffer.data = buffer.clone()
        load_model(parts[name], os.path.join(folder, file))
    encoder, mean, deviation = amphion.build_semantic_model(device)
    pipeline = amphion.MaskGCT_Inference_Pipeline(
        semantic_model=encoder, semantic_mean=mean, semantic_std=deviation, device=device, **parts
    )

    # w2v-BERT draws a number for each layer even at inference. Sampling starts at the seed itself,
    # as this package's `reference` does, if those draws do not count.
    pipeline.extract_semantic_code = torch.random.fork_rng(devices=[])(
        pipeline.extract_semantic_code
    )

    def speak(request: dict[str, Any]) -> None:
        torch.manual_seed(request["seed"])
        wave = pipeline.maskgct_inference(
            request["prompt"],
            request["prompt_text"],
            request["text"],
            language=request["prompt_language"],
            target_language=request["language"],
            target_len=request["duration"],
            **settings["options"],
        )
        soundfile.write(request["out"], wave, _RATE)

    options = with_defaults(pipeline.maskgct_inference, settings["options"])
    return speak, {
        "weights": weights,
        "options": {k: v for k, v in options.items() if "language" not in k},
    }


def rehearse(settings: dict[str, Any]) -> None:
    _import(settings)[1].g2p_("Good morning.", "en")


def _import(settings: dict[str, Any]) -> tuple[str, Any]:
    device = enter(settings, "models/tts/maskgct", "d3de90f")
    # The releases of LangSegment that work have been withdrawn. Amphion sets it up on import,
    # and calls it only for the language "auto", which no request has.
    sys.modules["LangSegment"] = types.SimpleNamespace(setfilters=lambda _: None)  # type: ignore[assignment]
    from models.tts.maskgct import maskgct_utils

    return device, maskgct_utils
