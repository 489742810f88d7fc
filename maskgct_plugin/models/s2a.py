"""Semantic tokens to acoustic tokens, one level at a time."""

import torch
from torch import Tensor, nn

from maskgct_plugin.models.config import S2AConfig
from maskgct_plugin.models.masked import Canvas, MaskedModel


class S2A(MaskedModel):
    def __init__(self, config: S2AConfig) -> None:
        super().__init__(config.transformer, config.acoustic_codes, config.levels)
        self.config = config
        self.semantic_embedding = nn.Embedding(config.semantic_codes, config.transformer.width)
        self.level_embedding = nn.Embedding(config.levels, config.transformer.width)

    def canvas(self, semantic: Tensor, acoustic: Tensor, target: Tensor, level: int) -> Canvas:
        """From semantic (frames,) and acoustic (frames, levels or more) tokens.

        Known frames show all of this model's levels; `target` frames, those below `level`.
        """
        in_target = target[:, None]
        base = self.condition_mlp(
            self.semantic_embedding(semantic) + self.level_embedding.weight[level]
        )
        for index, embedding in enumerate(self.token_embeddings):
            embedded = embedding(acoustic[:, index])
            base = base + (embedded if index < level else embedded * ~in_target)
        base = base + (self.config.levels - 1 - level) * self.mask_embedding.weight * in_target
        positions = torch.arange(len(base), dtype=torch.float32, device=base.device)
        return Canvas(base, positions, target.nonzero()[:, 0], level)
