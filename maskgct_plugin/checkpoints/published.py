"""The layout of `amphion/MaskGCT`, which is read as it is: its sizes, files and tensor names."""

import re
from collections.abc import Sequence
from typing import Any

from maskgct_plugin.checkpoints.config import FORMAT_VERSION, Origin
from maskgct_plugin.text.languages import PUBLISHED

NOTICE = (
    "Downloading amphion/MaskGCT: 6.6 GB, and 2.3 GB for its speech encoder. "
    "Its licence, CC BY-NC 4.0, allows non-commercial use only."
)
SIZES_FILE = "maskgct.json"  # the original's config; the hub repository has none
_ENCODER_FILE = "acoustic_codec/model.safetensors"
_FILE_OF_PART = {
    "semantic_codec": "semantic_codec/model.safetensors",
    "acoustic_codec": "acoustic_codec/model_1.safetensors",
    "t2s": "t2s_model/model.safetensors",
    "s2a_0": "s2a_model/s2a_model_1layer/model.safetensors",
    "s2a_1": "s2a_model/s2a_model_full/model.safetensors",
}
FILES = (_ENCODER_FILE, *_FILE_OF_PART.values())
UNUSED_TENSORS = frozenset({"diff_estimator.embed_tokens.weight"})  # empty, in both S2A files

_SHARED_SIZES = {"num_layers": 16, "num_heads": 16, "cond_codebook_size": 8192}
_S2A_SIZES = {"hidden_size": 1024, "codebook_size": 1024, **_SHARED_SIZES}
SIZES: dict[str, Any] = {
    "t2s_model": {"hidden_size": 1536, **_SHARED_SIZES},
    "s2a_model": {
        "s2a_1layer": {**_S2A_SIZES, "num_quantizer": 1},
        "s2a_full": {**_S2A_SIZES, "num_quantizer": 12},
    },
    "semantic_codec": {
        "codebook_size": 8192,
        "hidden_size": 1024,
        "codebook_dim": 8,
        "vocos_dim": 384,
        "vocos_intermediate_dim": 2048,
        "vocos_num_layers": 12,
    },
    "acoustic_codec": {
        "encoder": {"d_model": 96, "up_ratios": [3, 4, 5, 8], "out_channels": 256},
        "decoder": {
            "num_quantizers": 12,
            "codebook_size": 1024,
            "codebook_dim": 8,
            "vocos_dim": 512,
            "vocos_intermediate_dim": 4096,
            "vocos_num_layers": 30,
            "n_fft": 1920,
        },
    },
}

# Our name to the published one, applied in order. Braces list the tensors that we fuse.
_TRANSFORMER_NAMES = (
    (r"^transformer\.", "diff_estimator."),
    (r"^condition_mlp", "diff_estimator.cond_mlp"),
    (r"time_mlp", "diff_step_mlp"),
    (r"attention_norm", "input_layernorm"),
    (r"mlp_norm", "post_attention_layernorm"),
    (r"\.gain\.", ".to_weight."),
    (r"\.qkv\.", ".self_attn.{q,k,v}_proj."),
    (r"\.out\.", ".self_attn.o_proj."),
    (r"\.gate_up\.", ".mlp.{gate,up}_proj."),
    (r"\.down\.", ".mlp.down_proj."),
    (r"^mask_embedding", "mask_emb"),
)
_QUANTIZER_NAMES = (
    (r"^quantizer\.", "quantizer.quantizers."),
    (r"_project\.weight$", "_project.weight_{g,v}"),
)
_NAMES = {
    "t2s": (
        *_TRANSFORMER_NAMES,
        (r"^phone_embedding", "phone_emb"),
        (r"^token_embeddings\.0", "cond_emb"),
        (r"^heads\.0", "to_logit"),
    ),
    "s2a": (
        *_TRANSFORMER_NAMES,
        (r"^semantic_embedding", "cond_emb"),
        (r"^level_embedding", "layer_emb"),
        (r"^token_embeddings", "token_emb"),
        (r"^heads", "to_logits"),
    ),
    "semantic": _QUANTIZER_NAMES,
    "acoustic": (
        *_QUANTIZER_NAMES,
        (r"^(backbone|head)", r"model.\1"),
        (r"^(encoder.*)\.weight$", r"\1.weight_{g,v}"),
        (r"^encoder((?:\.\d+)+)", lambda m: m[1].replace(".", ".block.")[1:]),
    ),
}


def origin(part: str, key: str) -> Origin:
    in_encoder = part == "acoustic_codec" and key.startswith("encoder.")
    file = _ENCODER_FILE if in_encoder else _FILE_OF_PART[part]
    for ours, theirs in _NAMES[part.partition("_")[0]]:
        key = re.sub(ours, theirs, key)
    if "{" not in key:
        return Origin(file, (key,))
    head, choices, tail = re.split("[{}]", key)
    return Origin(file, tuple(head + c + tail for c in choices.split(",")), choices == "g,v")


def config(sizes: dict[str, Any], tokens: Sequence[str]) -> dict[str, Any]:
    """The values of our config, from the `model` section of the original's."""
    t2s, semantic = sizes["t2s_model"], sizes["semantic_codec"]
    encoder, decoder = sizes["acoustic_codec"]["encoder"], sizes["acoustic_codec"]["decoder"]
    levels = decoder["num_quantizers"]
    return {
        "format_version": FORMAT_VERSION,
        "speech_encoder": {"name": "facebook/w2v-bert-2.0", "layer": 17},
        "semantic_codec": {
            "kind": "vq_vae",
            "feature_width": semantic["hidden_size"],
            "codes": semantic["codebook_size"],
            "code_width": semantic["codebook_dim"],
            "backbone": _backbone(semantic),
        },
        "acoustic_codec": {
            "kind": "rvq_vocos",
            "levels": levels,
            "codes": decoder["codebook_size"],
            "code_width": decoder["codebook_dim"],
            "encoder_width": encoder["d_model"],
            "strides": encoder["up_ratios"],
            "latent_width": encoder["out_channels"],
            "backbone": _backbone(decoder),
            "fft_size": decoder["n_fft"],
        },
        "t2s": {
            "transformer": _transformer(t2s),
            "phones": 1024,
            "semantic_codes": t2s["cond_codebook_size"],
        },
        "s2a": [
            {
                "transformer": _transformer(s2a),
                "semantic_codes": s2a["cond_codebook_size"],
                "acoustic_codes": s2a["codebook_size"],
                "levels": s2a["num_quantizer"],
            }
            for s2a in (sizes["s2a_model"]["s2a_1layer"], sizes["s2a_model"]["s2a_full"])
        ],
        **decoding(levels),
        "vocabulary": {"tokens": tokens, "languages": PUBLISHED},
    }


def decoding(levels: int) -> dict[str, Any]:
    """The published model's window and presets, for a codec of so many levels."""
    released = _preset(levels, {"steps": 25, "temperature": 0.9}, 25, 10)
    paper = _preset(levels, {"steps": 50, "temperature": 1.5, "top_k": 20}, 40, 16)
    for level in paper["s2a"][2:]:
        level["greedy_single_step"] = True
    presets = {"reference": released, "studio": released, "paper": paper, "fast": _fast(levels)}
    return {"window_seconds": 30, "presets": presets}


def _transformer(sizes: dict[str, Any]) -> dict[str, int]:
    width, layers, heads = (sizes[key] for key in ("hidden_size", "num_layers", "num_heads"))
    return {"width": width, "layers": layers, "heads": heads}


def _backbone(sizes: dict[str, Any]) -> dict[str, int]:
    return {
        "width": sizes["vocos_dim"],
        "inner_width": sizes["vocos_intermediate_dim"],
        "layers": sizes["vocos_num_layers"],
    }


def _preset(levels: int, t2s: dict[str, float], *first_steps: int) -> dict[str, Any]:
    guidance = {"guidance": 2.5, "rescale": 0.75}
    steps = [*first_steps, *[1] * levels][:levels]
    return {
        "t2s": {**t2s, **guidance},
        "s2a": [{"steps": count, "temperature": 1.5, **guidance} for count in steps],
    }


def _fast(levels: int) -> dict[str, Any]:
    t2s = {"steps": 8, "temperature": 0.9, "guided_steps": 3, "prompt_every": 8}
    preset = _preset(levels, t2s, 8)
    first, *later = preset["s2a"]
    s2a = [first | {"guided_steps": 2, "prompt_every": 8}]
    s2a += [level | {"guidance": 0, "inherits_prompt": True} for level in later]
    return {**preset, "s2a": s2a}
