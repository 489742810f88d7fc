"""A head start for short training: codes that sound alike begin with similar embeddings."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor, nn

from maskgct_plugin.data.dump import Dump
from maskgct_plugin.data.parts import CodecsFolder
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.nano.envelope_s2a import EnvelopeS2A

_EMBEDDING_RMS, _HEAD_RMS = 0.5, 0.03
_MOST_UTTERANCES = 1_000


@torch.no_grad()
def start_from_codebooks(model: MaskedModel, codecs: CodecsFolder) -> None:
    """Only k-means codecs have such codes."""
    if isinstance(model, EnvelopeS2A):
        _start_s2a(model, codecs)
    else:
        units = _centred(codecs.part("semantic_codec").quantizer.centroids)
        _start_table(model, units[0] @ _projection(units, model.transformer.config.width))
    nn.init.normal_(model.mask_embedding.weight, std=0.1)
    for name, parameter in model.transformer.named_parameters():
        if name.endswith((".out.weight", ".down.weight")):
            parameter.zero_()


def _start_s2a(model: EnvelopeS2A, codecs: CodecsFolder) -> None:
    """Each unit's usual envelope is the first guess, and the network starts by changing nothing."""
    width = model.transformer.config.width
    model.quantizer.centroids.copy_(codecs.part("acoustic_codec").quantizer.centroids)
    _find_usual_shapes(model, Dump(codecs.folder.parent))
    vectors = codecs.part("semantic_codec").quantizer.centroids[0]
    both = [_centred(rows[None])[0] for rows in (vectors, model.usual_shapes)]
    keys = torch.cat([rows / rows.var(0).sum().sqrt() for rows in both], dim=1)
    axes = torch.linalg.svd(keys).Vh[: model.keys.shape[1]]
    model.keys[:, : len(axes)] = keys @ axes.T
    model.semantic_embedding.weight.copy_(keys @ _projection(keys[None], width))
    for parameter in (*model.shape_head.parameters(), model.recall_embedding.weight):
        parameter.zero_()
    model.known_embedding.weight.mul_(0.2)

    angles = torch.linspace(0, math.pi, model.config.acoustic_codes)[:, None] * torch.arange(1, 13)
    pitch = torch.cat([angles.sin(), angles.cos()], dim=1) / torch.arange(1, 13).repeat(2)
    pitch = _centred(pitch[None])
    _start_table(model, pitch[0] @ _projection(pitch, width), gain=0.6)
    _start_as_identity(model.condition_mlp)


def _start_table(model: MaskedModel, table: Tensor, gain: float = 1) -> None:
    model.token_embeddings[0].get_parameter("weight").copy_(gain * table)
    spread = table.std().clamp(min=1e-3)  # a small corpus may leave a level nothing to encode
    model.heads[0].get_parameter("weight").copy_(table * _HEAD_RMS / spread)


def _start_as_identity(feed_forward: Any) -> None:
    """silu(x) - silu(-x) = x"""
    first, _, second = feed_forward
    identity = torch.eye(first.in_features)
    both = torch.cat([identity, -identity])
    for parameter in (first.bias, second.weight, second.bias):
        parameter.zero_()
    first.weight[: len(both)], second.weight[:, : len(both)] = both, both.T


def _find_usual_shapes(model: EnvelopeS2A, dump: Dump) -> None:
    """The mean of the frames of each unit, in the first utterances."""
    streams = ((s.arrays("semantic"), s.arrays("acoustic")) for s in dump.shards("train"))
    utterances = ((one[key], other[key]) for one, other in streams for key in one)
    counts = torch.zeros(len(model.usual_shapes))
    for arrays in itertools.islice(utterances, _MOST_UTTERANCES):
        semantic, acoustic = (torch.tensor(array).long() for array in arrays)
        model.usual_shapes.index_add_(0, semantic, model.envelopes(acoustic))
        counts += torch.bincount(semantic, minlength=len(counts))
    model.usual_shapes.div_(counts.clamp(min=1)[:, None])


def _centred(centroids: Tensor) -> Tensor:
    return centroids - centroids.mean(1, keepdim=True)


def _projection(centroids: Tensor, width: int) -> Tensor:
    """One half-whitening map (any, width) for all levels of `centroids` (levels, codes, any)."""
    _, spread, axes = torch.linalg.svd(centroids.flatten(0, 1), full_matrices=False)
    components = (axes.T * spread.clamp(min=spread[0] / 100).rsqrt())[:, :width]
    projection = components @ nn.init.orthogonal_(torch.empty(components.shape[1], width))
    return projection * _EMBEDDING_RMS / (centroids[0] @ projection).std()
