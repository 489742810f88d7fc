"""The paper's baseline, "AR + SoundStorm": T2S as a language model (paper, section 4.2)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from maskgct_plugin.models.attention import packed_rows, upload
from maskgct_plugin.models.config import T2SConfig
from maskgct_plugin.models.masked import loss_and_accuracy
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.models.transformer import Segment


class AutoregressiveT2S(T2S):
    """The same networks under a causal mask, at a time that is always 0.

    The mask's embedding opens the speech, and one more code ends it.
    """

    def __init__(self, config: T2SConfig) -> None:
        super().__init__(config)
        self.end_code = config.semantic_codes
        self.heads[0] = nn.Linear(config.transformer.width, self.end_code + 1)

    def segment(self, phones: Tensor, semantic: Tensor) -> Segment:
        """Its last row predicts the token after `semantic`."""
        text = self.condition_mlp(self.phone_embedding(phones)).float()
        inputs = torch.cat([text, self.mask_embedding.weight, self.token_embeddings[0](semantic)])
        return Segment(inputs, torch.arange(len(inputs), dtype=torch.float32))

    def next_token_loss(
        self, phones: Sequence[Tensor], semantic: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Cross-entropy and accuracy on every frame, and on the end."""
        segments = list(map(self.segment, phones, semantic))
        states = self.transformer.forward_segments(segments, torch.zeros(1), is_causal=True)
        lengths = [len(segment.inputs) for segment in segments]
        spoken = list(map(torch.arange, map(len, phones), lengths))
        hidden = states.index_select(0, upload(packed_rows(spoken, lengths), states.device))
        end = semantic[0].new_full((1,), self.end_code)
        truth = torch.cat([part for tokens in semantic for part in (tokens, end)])
        return loss_and_accuracy(self.heads[0](hidden), truth)
