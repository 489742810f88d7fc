"""The duration model: flow matching on each phone's log(1 + frames) (paper, appendix A.5)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from maskgct_plugin.models.attention import upload
from maskgct_plugin.models.config import DurationConfig
from maskgct_plugin.models.transformer import Segment, Transformer

_MEAN, _SPREAD = 1.2, 0.7  # of log(1 + frames) in read speech
_MOST_FRAMES = 100


class DurationModel(nn.Module):
    def __init__(self, config: DurationConfig) -> None:
        super().__init__()
        self.config, width = config, config.transformer.width
        self.phone_embedding = nn.Embedding(config.phones, width)
        self.value_embedding = nn.Linear(3, width)
        self.transformer = Transformer(config.transformer)
        self.head = nn.Linear(width, 1)

    def forward(
        self,
        phones: Sequence[Tensor],
        values: Sequence[Tensor],
        known: Sequence[int],
        times: Tensor,
    ) -> list[Tensor]:
        """Each item's velocity (phones - known,), from its ids and values (phones,).

        The first `known` values are the prompt's true ones. `times` is (1,) or (items,).
        """
        segments = []
        for its_phones, its_values, count in zip(phones, values, known, strict=True):
            positions = torch.arange(len(its_phones), dtype=torch.float32)
            is_known = upload((positions < count).float(), its_phones.device)
            columns = torch.stack([is_known, its_values * is_known, its_values * (1 - is_known)], 1)
            embedded = self.phone_embedding(its_phones)
            segments.append(Segment(embedded + self.value_embedding(columns), positions))
        states = self.transformer.forward_segments(segments, times).split(list(map(len, phones)))
        return [self.head(s[count:])[:, 0].float() for s, count in zip(states, known, strict=True)]

    def loss(
        self, phones: Sequence[Tensor], frames: Sequence[Tensor], known: Sequence[int]
    ) -> Tensor:
        """The squared error of the velocity, on the straight path from noise to the truth."""
        times = torch.rand(len(phones))
        values, velocities = [], []
        for truth, count, time in zip(map(_to_values, frames), known, times.tolist(), strict=True):
            noise = upload(torch.randn(len(truth) - count), truth.device)
            values.append(torch.cat([truth[:count], noise.lerp(truth[count:], time)]))
            velocities.append(truth[count:] - noise)
        predicted = self(phones, values, known, times)
        return functional.mse_loss(torch.cat(predicted), torch.cat(velocities))

    def predict(self, phones: Tensor, known_frames: Tensor) -> Tensor:
        """The expected frames of the phones after the known ones: the mean of a few draws.

        The draws are always the same, so a text's length does not depend on the seed.
        """
        known, steps, pairs = _to_values(known_frames), self.config.steps, self.config.draw_pairs

        def predicted(draws: Tensor, time: float, prompt: int) -> Tensor:
            """With the last `prompt` of the known phones."""
            start, count = len(known) - prompt, len(draws)
            values = [torch.cat([known[start:], draw]) for draw in draws]
            items = [phones[start:]] * count, values, [prompt] * count
            return torch.stack(self(*items, torch.tensor([time])))

        def velocity(draws: Tensor, time: float) -> Tensor:
            """Classifier-free guidance drops the prompt, as training sometimes does."""
            prompted = predicted(draws, time, len(known))
            if not (self.config.guidance and len(known)):
                return prompted
            return prompted + self.config.guidance * (prompted - predicted(draws, time, 0))

        generator = torch.Generator().manual_seed(0)
        noise = torch.randn(pairs, len(phones) - len(known), generator=generator).to(known)
        draws = torch.cat([noise, -noise])  # antithetic draws lower the mean's variance
        for step in range(steps):
            midpoint = draws + velocity(draws, step / steps) / (2 * steps)
            draws = draws + velocity(midpoint, (step + 0.5) / steps) / steps
        return (draws * _SPREAD + _MEAN).expm1().clamp(0, _MOST_FRAMES).mean(0)


def _to_values(frames: Tensor) -> Tensor:
    return (frames.clamp(max=_MOST_FRAMES).log1p() - _MEAN) / _SPREAD
