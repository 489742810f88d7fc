"""A head start for short training: codes that sound alike begin with similar embeddings."""

import math

import torch
from torch import Tensor, nn

from maskgct_plugin.espnet.parts import CodecsFolder
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.s2a import S2A

_EMBEDDING_RMS, _HEAD_RMS = 0.5, 0.03


@torch.no_grad()
def start_from_codebooks(model: MaskedModel, codecs: CodecsFolder) -> None:
    """Only k-means codecs have such codes; with learned ones the start stays random."""
    config = codecs.config
    if (config.semantic_codec.kind, config.acoustic_codec.kind) != ("kmeans", "source_filter"):
        return
    width = model.transformer.config.width
    semantic, shapes = (
        codecs.part(name).quantizer.centroids for name in ("semantic_codec", "acoustic_codec")
    )
    tables = list(_project(semantic, width))
    if isinstance(model, S2A):
        model.semantic_embedding.weight.copy_(2 * tables[0])
        nn.init.normal_(model.level_embedding.weight, std=_EMBEDDING_RMS)
        angles = torch.linspace(0, math.pi, shapes.shape[1])[:, None] * torch.arange(1, 13)
        pitch = torch.cat([angles.sin(), angles.cos()], dim=1) / torch.arange(1, 13).repeat(2)
        tables = [*_project(pitch[None], width), *_project(shapes, width)]
    for embedding, head, table in zip(model.token_embeddings, model.heads, tables, strict=False):
        embedding.get_parameter("weight").copy_(table)
        head.get_parameter("weight").copy_(table * _HEAD_RMS / table.std())
    nn.init.normal_(model.mask_embedding.weight, std=0.1)
    for name, parameter in model.transformer.named_parameters():
        if name.endswith((".out.weight", ".down.weight")):
            parameter.zero_()


def _project(centroids: Tensor, width: int) -> Tensor:
    """(levels, codes, any) -> (levels, codes, width), by one half-whitening map for all levels.

    A frame's summed embeddings are then a projection of the frame that its codes decode to.
    """
    centroids = centroids - centroids.mean(1, keepdim=True)
    left, spread, _ = torch.linalg.svd(centroids.flatten(0, 1), full_matrices=False)
    components = (left * spread.sqrt())[:, :width]
    rotation = nn.init.orthogonal_(torch.empty(components.shape[1], width))
    tables = (components @ rotation).unflatten(0, centroids.shape[:2])
    return tables * _EMBEDDING_RMS / tables[0].std()
