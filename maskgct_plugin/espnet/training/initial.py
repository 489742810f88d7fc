"""A head start for short training: codes that sound alike begin with similar embeddings."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor, nn

from maskgct_plugin.espnet.data.dump import Dump
from maskgct_plugin.espnet.parts import CodecsFolder
from maskgct_plugin.models.kmeans import ResidualKMeans
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.s2a import S2A

_EMBEDDING_RMS, _HEAD_RMS = 0.5, 0.03
_MOST_UTTERANCES = 2_000


@torch.no_grad()
def start_from_codebooks(model: MaskedModel, codecs: CodecsFolder) -> None:
    """Only k-means codecs have such codes; with learned ones the start stays random."""
    config = codecs.config
    if (config.semantic_codec.kind, config.acoustic_codec.kind) != ("kmeans", "source_filter"):
        return
    if isinstance(model, S2A):
        _start_s2a(model, codecs)
    else:
        units = _centred(codecs.part("semantic_codec").quantizer.centroids)
        _start_level(model, 0, units[0] @ _projection(units, model.transformer.config.width))
        nn.init.normal_(model.mask_embedding.weight, std=0.1)
    for name, parameter in model.transformer.named_parameters():
        if name.endswith((".out.weight", ".down.weight")):
            parameter.zero_()


def _start_s2a(model: S2A, codecs: CodecsFolder) -> None:
    """A frame's input starts as its unit's usual sound less the levels that are known.

    That is what the next level has to encode, so the heads make a fair guess from the first step.
    """
    width, quantizer = model.transformer.config.width, codecs.part("acoustic_codec").quantizer
    shapes = _centred(quantizer.centroids)
    projection = _projection(shapes, width)
    sounds = _usual_sounds(Dump(codecs.folder.parent), quantizer, model.config.semantic_codes)
    model.semantic_embedding.weight.copy_(
        (sounds - quantizer.centroids.mean(1).sum(0)) @ projection
    )
    for level, table in enumerate(shapes[: model.config.levels - 1] @ projection, 1):
        _start_level(model, level, table, gain=-1)

    angles = torch.linspace(0, math.pi, shapes.shape[1])[:, None] * torch.arange(1, 13)
    pitch = torch.cat([angles.sin(), angles.cos()], dim=1) / torch.arange(1, 13).repeat(2)
    pitch = _centred(pitch[None])
    _start_level(model, 0, pitch[0] @ _projection(pitch, width), gain=0.3)
    nn.init.normal_(model.level_embedding.weight, std=0.2)
    nn.init.normal_(model.mask_embedding.weight, std=0.03)
    _start_as_identity(model.condition_mlp)


def _start_level(model: MaskedModel, level: int, table: Tensor, gain: float = 1) -> None:
    model.token_embeddings[level].get_parameter("weight").copy_(gain * table)
    spread = table.std().clamp(min=1e-3)  # a small corpus may leave a level nothing to encode
    model.heads[level].get_parameter("weight").copy_(table * _HEAD_RMS / spread)


def _start_as_identity(feed_forward: Any) -> None:
    """silu(x) - silu(-x) = x"""
    first, _, second = feed_forward
    identity = torch.eye(first.in_features)
    both = torch.cat([identity, -identity])
    for parameter in (first.bias, second.weight, second.bias):
        parameter.zero_()
    first.weight[: len(both)], second.weight[:, : len(both)] = both, both.T


def _usual_sounds(dump: Dump, quantizer: ResidualKMeans, units: int) -> Tensor:
    """(units, width): the mean of the frames of each semantic token."""
    streams = ((s.arrays("semantic"), s.arrays("acoustic")) for s in dump.shards("train"))
    utterances = ((one[key], other[key]) for one, other in streams for key in one)
    sums, counts = torch.zeros(units, quantizer.centroids.shape[2]), torch.zeros(units)
    for arrays in itertools.islice(utterances, _MOST_UTTERANCES):
        semantic, acoustic = (torch.tensor(array).long() for array in arrays)
        sums.index_add_(0, semantic, quantizer.decode(acoustic[:, 1:]))
        counts += torch.bincount(semantic, minlength=units)
    return sums / counts[:, None].clamp(min=1)


def _centred(centroids: Tensor) -> Tensor:
    return centroids - centroids.mean(1, keepdim=True)


def _projection(centroids: Tensor, width: int) -> Tensor:
    """One half-whitening map (any, width) for all levels of `centroids` (levels, codes, any)."""
    _, spread, axes = torch.linalg.svd(centroids.flatten(0, 1), full_matrices=False)
    components = (axes.T * spread.clamp(min=spread[0] / 100).rsqrt())[:, :width]
    projection = components @ nn.init.orthogonal_(torch.empty(components.shape[1], width))
    return projection * _EMBEDDING_RMS / (centroids[0] @ projection).std()
