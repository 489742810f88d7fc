"""Text to semantic tokens."""

import torch
from torch import Tensor, nn

from maskgct_plugin.models.config import T2SConfig
from maskgct_plugin.models.masked import Canvas, MaskedModel


class T2S(MaskedModel):
    least_masked = 0.2

    def __init__(self, config: T2SConfig) -> None:
        super().__init__(config.transformer, config.semantic_codes, levels=1)
        self.config = config
        self.phone_embedding = nn.Embedding(config.phones, config.transformer.width)

    def canvas(
        self, phones: Tensor, semantic: Tensor, target: Tensor, phone_frames: Tensor | None = None
    ) -> Canvas:
        """Phones (phones,), then the frames of `semantic` (frames,), known where not `target`.

        `phone_frames` (phones,) is where each is spoken; only timed phones use it.
        """
        known = self.token_embeddings[0](semantic) * ~target[:, None]
        base = torch.cat([self.condition_mlp(self.phone_embedding(phones)), known])
        positions = torch.arange(len(base), dtype=torch.float32, device=base.device)
        if self.config.timed_phones:
            if phone_frames is None:
                raise ValueError("this T2S model needs the frame of each phone")
            positions = torch.cat([phone_frames.float(), positions[: len(semantic)] + 0.5])
        return Canvas(base, positions, len(phones) + target.nonzero()[:, 0], level=0)
