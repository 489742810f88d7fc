"""The masked generative model that T2S and S2A share, and its loss (paper, section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.attention import packed_rows, true_rows, upload
from maskgct_plugin.models.config import MaskedConfig
from maskgct_plugin.models.mask_schedules import MASK_SCHEDULES
from maskgct_plugin.models.transformer import Segment, Transformer, feed_forward

NO_PROMPT_CHANCE = 0.15
_INFILL_CHANCE = 0.3


@dataclass(frozen=True)
class Conditioning:
    """Conditioning embeddings of one utterance for one RVQ level; constant over decoding steps."""

    embeddings: Tensor  # (rows, width), to which the target tokens' embeddings are added
    positions: Tensor  # (rows,) for RoPE, on the host
    target_rows: Tensor  # (target frames,) indices into the rows, on the host
    level: int

    def unconditional(self) -> "Conditioning":
        """For classifier-free guidance: the target rows alone, with no phones and no prompt."""
        embeddings = self.embeddings[upload(self.target_rows, self.embeddings.device)]
        every_row = torch.arange(len(embeddings))
        return Conditioning(embeddings, self.target_positions(), every_row, self.level)

    def near_target(self, frames: float) -> Self:
        """Without the rows whose positions are further than that from the target's."""
        own = self.positions[self.target_rows]
        is_near = (self.positions >= own.min() - frames) & (self.positions <= own.max() + frames)
        return replace(
            self,
            embeddings=self.embeddings[true_rows(is_near, self.embeddings.device)],
            positions=self.positions[is_near],
            target_rows=(is_near.cumsum(0) - 1)[self.target_rows],
        )

    def target_positions(self) -> Tensor:
        positions = self.positions[self.target_rows]
        return positions - positions[:1]


class MaskedModel(nn.Module):
    """Predicts the masked tokens of one level, given the other tokens and the conditioning."""

    config: MaskedConfig
    min_mask_ratio = 0.0  # in training

    def __init__(self, config: MaskedConfig, codes: int, levels: int) -> None:
        super().__init__()
        width = config.transformer.width
        self.transformer = Transformer(config.transformer)
        self.condition_mlp = feed_forward(width)
        self.mask_embedding = nn.Embedding(1, width)
        self.token_embeddings = nn.ModuleList(nn.Embedding(codes, width) for _ in range(levels))
        self.heads = nn.ModuleList(nn.Linear(width, codes) for _ in range(levels))

    def initialize(self) -> None:
        """As the original: all but the blocks and norms start at N(0, 0.02), with zero biases."""
        outer = [child for child in self.children() if child is not self.transformer]
        for module in nn.ModuleList([*outer, self.transformer.time_mlp]).modules():
            if isinstance(module, nn.Embedding | nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
            if isinstance(module, nn.Linear) and module.bias is not None:
                nn.init.zeros_(module.bias)

    def forward(
        self,
        conditionings: Sequence[Conditioning],
        tokens: Sequence[Tensor],
        masked: Sequence[Tensor],
        times: Tensor,
    ) -> list[Tensor]:
        """Each item's hidden states (target frames, width).

        `tokens` and `masked` are each item's (target frames,). `times` is (1,) or (items,).
        """
        device, segments = self.transformer.device, []
        for conditioning, its_tokens, its_mask in zip(conditionings, tokens, masked, strict=True):
            embedded = self.embed(conditioning.level, its_tokens, upload(its_mask, device))
            rows = upload(conditioning.target_rows, device)
            inputs = conditioning.embeddings.float().index_add(0, rows, embedded)
            segments.append(Segment(inputs, conditioning.positions))
        states = self.transformer.forward_segments(segments, times)
        targets = [conditioning.target_rows for conditioning in conditionings]
        rows = upload(packed_rows(targets, [len(s.inputs) for s in segments]), device)
        return list(states.index_select(0, rows).split(list(map(len, targets))))

    def embed(self, level: int, tokens: Tensor, masked: Tensor) -> Tensor:
        """(frames,) tokens and mask -> (frames, width)"""
        embedded = self.token_embeddings[level](tokens)
        return torch.where(masked[:, None], self.mask_embedding.weight, embedded)

    def loss(
        self, conditionings: Sequence[Conditioning], tokens: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Cross-entropy and accuracy on the masked frames."""
        states, masked = self.run_masked(conditionings, tokens)
        logits, truths = [], []
        for level in sorted({conditioning.level for conditioning in conditionings}):
            items = [n for n, its in enumerate(conditionings) if its.level == level]
            rows = true_rows(torch.cat([masked[n] for n in items]), states[0].device)
            hidden = torch.cat([states[n] for n in items]).index_select(0, rows)
            logits.append(self.heads[level](hidden))
            truths.append(torch.cat([tokens[n] for n in items])[rows])
        return loss_and_accuracy(torch.cat(logits), torch.cat(truths))

    def run_masked(
        self,
        conditionings: Sequence[Conditioning],
        tokens: Sequence[Tensor],
        zero_time_chance: float = 0.0,
    ) -> tuple[list[Tensor], list[Tensor]]:
        """For training: mask each target at a random time. Returns hidden states and masks.

        With `zero_time_chance` the time is 0, at which a single frame is masked.
        """
        earliest = 1e-5 - zero_time_chance / (1 - zero_time_chance)
        times = torch.empty(len(conditionings)).uniform_(earliest, 1).clamp(min=0)
        masked = []
        for chance, its_tokens in zip(
            MASK_SCHEDULES[self.config.mask_schedule](times), tokens, strict=True
        ):
            draws = torch.rand(len(its_tokens))
            mask = (draws < chance.clamp(min=self.min_mask_ratio)) | (draws == draws.min())
            masked.append(mask)
        return self(conditionings, tokens, masked, times), masked


def loss_and_accuracy(logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    return functional.cross_entropy(logits, truth), (logits.argmax(1) == truth).float().mean()


def draw_target(frames: int, most_known: float) -> Tensor:
    """For training: which frames are the target. The rest is a prefix, or lies on both sides."""
    target = torch.ones(frames, dtype=torch.bool)
    if torch.rand(()) < NO_PROMPT_CHANCE:
        return target
    fewest = min(frames // 4, 5)
    known = int(torch.randint(fewest, max(fewest, int(frames * most_known)) + 1, ()))
    after = int(torch.randint(known + 1, ())) if torch.rand(()) < _INFILL_CHANCE else 0
    target[: known - after] = False
    target[frames - after :] = False
    return target


def require_finite(values: Tensor, what: str) -> None:
    if not values.isfinite().all():
        raise MaskGCTError(
            f"the model gave NaN or infinite {what}: try precision fp32; "
            "if that is in use, the checkpoint is damaged"
        )
