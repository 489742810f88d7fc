"""The semantic-to-acoustic model, S2A (paper, section 3.2.3)."""

import torch
from torch import Tensor, nn

from maskgct_plugin.models.attention import owners, upload
from maskgct_plugin.models.config import S2AConfig
from maskgct_plugin.models.masked import Conditioning, MaskedModel


class S2A(MaskedModel):
    """Generates one RVQ level at a time, from the coarsest, as SoundStorm does."""

    config: S2AConfig

    def __init__(self, config: S2AConfig) -> None:
        super().__init__(config, config.acoustic_codes, config.levels)
        self.config = config
        self.semantic_embedding = nn.Embedding(config.semantic_codes, config.transformer.width)
        self.level_embedding = nn.Embedding(config.levels, config.transformer.width)

    def conditioning(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, level: int
    ) -> Conditioning:
        """A row for each frame: the sum of its tokens' embeddings.

        Args:
            semantic: (frames,) tokens.
            acoustic: (frames, levels or more) tokens. Prompt frames show all of this model's
                levels, and target frames those below `level`.
            target: (frames,) bool, on the host, true where tokens are to be generated.
            level: The RVQ level to generate, from 0.
        """
        in_target = upload(target, semantic.device)
        return _in_order(self._embed(semantic, acoustic, in_target, level), target, level)

    def conditionings(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, level: int, lengths: list[int]
    ) -> list[Conditioning]:
        """Of utterances that lie end to end. No row depends on another, so one call serves all."""
        embeddings = self.conditioning(semantic, acoustic, target, level).embeddings
        items = zip(embeddings.split(lengths), target.split(lengths), strict=True)
        return [_in_order(*item, level) for item in items]

    def mixed_conditionings(
        self,
        semantic: Tensor,
        acoustic: Tensor,
        target: Tensor,
        levels: list[int],
        lengths: list[int],
    ) -> list[Conditioning]:
        """For training: as `conditionings`, with a level for each utterance."""
        of_row = upload(torch.tensor(levels)[owners(lengths)], semantic.device)
        embeddings = self._embed(semantic, acoustic, upload(target, semantic.device), of_row)
        return list(map(_in_order, embeddings.split(lengths), target.split(lengths), levels))

    def _embed(
        self, semantic: Tensor, acoustic: Tensor, in_target: Tensor, level: int | Tensor
    ) -> Tensor:
        """`level` is one for all rows, or (frames,)."""
        of_level = (
            self.level_embedding(level)
            if isinstance(level, Tensor)
            else self.level_embedding.weight[level]
        )
        embeddings = self.condition_mlp(self.semantic_embedding(semantic) + of_level)
        shown = torch.where(in_target, level, self.config.levels)[:, None]
        is_shown = shown > torch.arange(self.config.levels, device=shown.device)
        for embedding, tokens, keeps in zip(
            self.token_embeddings, acoustic.T, is_shown.T, strict=False
        ):
            embeddings = embeddings.addcmul(embedding(tokens), keeps[:, None])
        return (
            embeddings + (self.config.levels - 1 - shown).clamp(min=0) * self.mask_embedding.weight
        )

    def finish(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, source: Tensor | None
    ) -> None:
        """Fill, in `acoustic`, the levels that this model predicts without sampling. Here, none.

        In voice conversion, `source` may hold the recording's own (target frames, levels).
        """


def _in_order(embeddings: Tensor, target: Tensor, level: int) -> Conditioning:
    positions = torch.arange(len(target), dtype=torch.float32)
    return Conditioning(embeddings, positions, target.nonzero()[:, 0], level)
