"""The text-to-semantic model, T2S (paper, section 3.2.2)."""

import torch
from torch import Tensor, nn

from maskgct_plugin.models.attention import upload
from maskgct_plugin.models.config import T2SConfig
from maskgct_plugin.models.masked import Conditioning, MaskedModel


class T2S(MaskedModel):
    """The phones and the prompt's semantic tokens are a prefix, before the masked target."""

    config: T2SConfig
    min_mask_ratio = 0.2

    def __init__(self, config: T2SConfig) -> None:
        super().__init__(config, config.semantic_codes, levels=1)
        self.config = config
        self.phone_embedding = nn.Embedding(config.phones, config.transformer.width)

    def conditioning(
        self, phones: Tensor, semantic: Tensor, target: Tensor, phone_frames: Tensor | None = None
    ) -> Conditioning:
        """A row for each phone, and then one for each frame.

        Args:
            phones: (phones,) ids of the prompt's transcript and of the text.
            semantic: (frames,) tokens. Those under `target` are not read.
            target: (frames,) bool, on the host, true where tokens are to be generated.
            phone_frames: (phones,) on the host, each phone's frame, with `timed_phones`.
        """
        is_known = upload(~target, semantic.device)[:, None]
        known = self.token_embeddings[0](semantic) * is_known
        embeddings = torch.cat([self.condition_mlp(self.phone_embedding(phones)).float(), known])
        positions = torch.arange(len(embeddings), dtype=torch.float32)
        if self.config.timed_phones:
            if phone_frames is None:
                raise ValueError("this T2S model needs the frame of each phone")
            positions = torch.cat([phone_frames.float(), positions[: len(semantic)] + 0.5])
        return Conditioning(embeddings, positions, len(phones) + target.nonzero()[:, 0], level=0)
