"""The original MaskGCT, from a checkout of Amphion."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from amphion_checkout import enter

_RATE = 24_000
_FILES = {  # by the pipeline's names for its networks
    "semantic_codec": "semantic_codec/model.safetensors",
    "codec_encoder": "acoustic_codec/model.safetensors",
    "codec_decoder": "acoustic_codec/model_1.safetensors",
    "t2s_model": "t2s_model/model.safetensors",
    "s2a_model_1layer": "s2a_model/s2a_model_1layer/model.safetensors",
    "s2a_model_full": "s2a_model/s2a_model_full/model.safetensors",
}


def load(settings: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    device = enter(settings, "models/tts/maskgct", "d3de90f")
    import soundfile
    import torch
    from huggingface_hub import snapshot_download
    from models.tts.maskgct import maskgct_utils as amphion
    from safetensors.torch import load_model

    folder = settings.get("weights") or snapshot_download(
        "amphion/MaskGCT", allow_patterns=list(_FILES.values())
    )
    sizes = amphion.load_config("models/tts/maskgct/config/maskgct.json").model
    networks = (
        amphion.build_semantic_codec(sizes.semantic_codec, device),
        *amphion.build_acoustic_codec(sizes.acoustic_codec, device),
        amphion.build_t2s_model(sizes.t2s_model, device),
        amphion.build_s2a_model(sizes.s2a_model.s2a_1layer, device),
        amphion.build_s2a_model(sizes.s2a_model.s2a_full, device),
    )
    parts = dict(zip(_FILES, networks))
    for name, file in _FILES.items():
        load_model(parts[name], os.path.join(folder, file))
    encoder, mean, deviation = amphion.build_semantic_model(device)
    pipeline = amphion.MaskGCT_Inference_Pipeline(
        semantic_model=encoder, semantic_mean=mean, semantic_std=deviation, device=device, **parts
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

    return speak
