"""Checkpoints with the tensor names and shapes of the official SIM-O and UTMOS files.

Their weights are drawn from each tensor's name, so any implementation can be given the same ones.
"""

import math
import zlib

import numpy as np
import torch


def wave(seconds=1.5, rate=24_000):
    time = np.arange(round(seconds * rate)) / rate
    chirp = np.sin(2 * np.pi * (120 * time + 400 * time**2)) * (1.2 + np.sin(7 * time))
    return (0.2 * chirp + 0.02 * np.random.default_rng(0).standard_normal(len(time))).astype("f4")


def verifier():
    prefix = "feature_extract.model."
    shapes = {prefix + name: shape for name, shape in _fairseq(1024, 24).items()}
    for index in range(7):
        shapes |= _affine(f"{prefix}feature_extractor.conv_layers.{index}.2.1", 512)
    for index in range(24):
        attention = f"{prefix}encoder.layers.{index}.self_attn."
        shapes |= {attention + "grep_a": (1, 16, 1, 1), **_affine(attention + "grep_linear", 8, 64)}
    shapes[f"{prefix}encoder.layers.0.self_attn.relative_attention_bias.weight"] = (320, 16)
    shapes |= {"feature_weight": (25,), "loss_calculator.projection.weight": (5994, 256)}
    shapes |= _affine("layer1.conv", 512, 1024, 5) | _batch_norm("layer1.bn", 512)
    for block in ("layer2", "layer3", "layer4"):
        for unit in (f"{block}.Conv1dReluBn1", f"{block}.Conv1dReluBn2"):
            shapes |= _affine(f"{unit}.conv", 512, 512, 1) | _batch_norm(f"{unit}.bn", 512)
        for index in range(7):
            shapes |= _affine(f"{block}.Res2Conv1dReluBn.convs.{index}", 64, 64, 3)
            shapes |= _batch_norm(f"{block}.Res2Conv1dReluBn.bns.{index}", 64)
        shapes |= _affine(f"{block}.SE_Connect.linear1", 128, 512)
        shapes |= _affine(f"{block}.SE_Connect.linear2", 512, 128)
    shapes |= (
        _affine("conv", 1536, 1536, 1) | _batch_norm("bn", 3072) | _affine("linear", 256, 3072)
    )
    shapes |= _affine("pooling.linear1", 128, 1536, 1) | _affine("pooling.linear2", 1536, 128, 1)
    return {name: _draw(name, shape) for name, shape in shapes.items()}


def utmos():
    shapes = {f"wav2vec2.{name}": shape for name, shape in _fairseq(768, 12).items()}
    shapes |= _affine("wav2vec2.feature_extractor.conv_layers.0.2", 512)
    shapes |= {"domain_emb": (1, 128), "judge_emb": (1, 128)}
    for way in ("l0", "l0_reverse"):
        shapes |= {f"blstm.weight_ih_{way}": (2048, 1024), f"blstm.weight_hh_{way}": (2048, 512)}
        shapes |= {f"blstm.bias_ih_{way}": (2048,), f"blstm.bias_hh_{way}": (2048,)}
    shapes |= _affine("projection.0", 2048, 1024) | _affine("projection.2", 1, 2048)
    return {name: _draw(name, shape) for name, shape in shapes.items()}


def _fairseq(width, layers):
    shapes = {"mask_emb": (width,), "encoder.pos_conv.0.bias": (width,)}
    shapes["encoder.pos_conv.0.weight_g"] = (1, 1, 128)
    shapes["encoder.pos_conv.0.weight_v"] = (width, width // 16, 128)
    for index, kernel in enumerate((10, 3, 3, 3, 3, 2, 2)):
        shapes[f"feature_extractor.conv_layers.{index}.0.weight"] = (
            512,
            512 if index else 1,
            kernel,
        )
    shapes |= _affine("layer_norm", 512) | _affine("post_extract_proj", width, 512)
    shapes |= _affine("encoder.layer_norm", width)
    for layer in (f"encoder.layers.{index}" for index in range(layers)):
        for name in ("q", "k", "v", "out"):
            shapes |= _affine(f"{layer}.self_attn.{name}_proj", width, width)
        shapes |= _affine(f"{layer}.fc1", 4 * width, width)
        shapes |= _affine(f"{layer}.fc2", width, 4 * width)
        shapes |= _affine(f"{layer}.self_attn_layer_norm", width)
        shapes |= _affine(f"{layer}.final_layer_norm", width)
    return shapes


def _affine(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _batch_norm(name, width):
    statistics = {"running_mean": (width,), "running_var": (width,), "num_batches_tracked": ()}
    return _affine(name, width) | {f"{name}.{key}": shape for key, shape in statistics.items()}


def _draw(name, shape):
    if not shape:
        return torch.tensor(0)
    values = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32) * 2 - 1
    if name.endswith(("running_var", "weight_g", "grep_a")) or (
        len(shape) == 1 and name.endswith(".weight")
    ):
        values = 1 + values / 2
    elif len(shape) > 1:
        values *= math.sqrt(3 / math.prod(shape[1:]))
    elif name != "feature_weight":
        values /= 10
    return torch.from_numpy(values)
