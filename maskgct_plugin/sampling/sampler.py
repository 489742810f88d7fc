"""Fill the target frames of a batch of utterances, at one level, in a fixed number of steps."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.masked import Canvas, MaskedModel
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.presets import Schedule

_TOP_SHARE = 0.02
_SINGLE_STEP_TEMPERATURE = 0.2


@torch.inference_mode()
def sample(
    model: MaskedModel, canvases: Sequence[Canvas], noises: Sequence[Noise], schedule: Schedule
) -> list[Tensor]:
    """The tokens (target frames,) of each canvas. Lengths and masks may all differ."""
    items = [_Item(canvas, noise) for canvas, noise in zip(canvases, noises, strict=True)]
    for step in range(schedule.steps):
        active = [item for item in items if item.masked_count]
        if not active:
            break
        time = _time(step, schedule)
        for item, states in zip(active, _predict(model, active, time, schedule), strict=True):
            item.advance(model.heads[item.canvas.level](states).float(), step, schedule)
    for item in items:
        require_finite(item.logit_sum, "predictions")
    return [item.tokens for item in items]


def require_finite(values: Tensor, what: str) -> None:
    if not values.isfinite().all():
        raise MaskGCTError(
            f"the model gave NaN or infinite {what}: try precision fp32; "
            "if that is in use, the checkpoint is damaged"
        )


class _Item:
    def __init__(self, canvas: Canvas, noise: Noise) -> None:
        self.canvas, self.unconditional, self.noise = canvas, canvas.unconditional(), noise
        self.tokens = torch.zeros_like(canvas.target_rows)
        self.masked = torch.ones_like(self.tokens, dtype=torch.bool)
        self.masked_count = len(self.tokens)
        # A NaN would otherwise pass as an ordinary token. It is read once, at the end.
        self.logit_sum = torch.zeros((), device=self.tokens.device)

    def advance(self, logits: Tensor, step: int, schedule: Schedule) -> None:
        """Choose a token for each masked frame, then mask the least confident again."""
        frames, codes = logits.shape
        time = _time(step, schedule)
        kept, candidates = logits.topk(min(codes, schedule.top_k or math.ceil(_TOP_SHARE * codes)))
        self.logit_sum += kept.sum()

        scores = kept
        if schedule.steps == 1 or step < schedule.steps - 1:
            heat = schedule.temperature * time if schedule.steps > 1 else _SINGLE_STEP_TEMPERATURE
            scores = kept / max(heat, 1e-3) + self.noise.for_candidates(candidates, codes)
        choice = scores.argmax(1, keepdim=True)
        self.tokens = torch.where(self.masked, candidates.gather(1, choice)[:, 0], self.tokens)

        confidence = kept.softmax(1).gather(1, choice)[:, 0] + time * self.noise.for_frames(frames)
        # In fp32, as the original counts it.
        next_time = torch.tensor(_time(step + 1, schedule), dtype=torch.float32)
        self.masked_count = int(frames * torch.sin(next_time * math.pi / 2))
        doubt = (1 - confidence).masked_fill(~self.masked, -math.inf)
        again = doubt.topk(self.masked_count).indices
        self.masked = torch.zeros_like(self.masked).index_fill_(0, again, True)


def _time(step: int, schedule: Schedule) -> float:
    return 1 - step * (1 / schedule.steps) if step < schedule.steps else 0.0


def _predict(
    model: MaskedModel, items: Sequence[_Item], time: float, schedule: Schedule
) -> list[Tensor]:
    """Each item's hidden states. Both passes of guidance go through the model as one."""
    canvases = [item.canvas for item in items]
    tokens, masked = [item.tokens for item in items], [item.masked for item in items]
    times = torch.tensor([time], dtype=torch.float32)
    if not schedule.guidance:
        return model(canvases, tokens, masked, times)
    states = model(canvases + [item.unconditional for item in items], tokens * 2, masked * 2, times)
    pairs = zip(states[: len(items)], states[len(items) :], strict=True)
    return [_guide(c.float(), u.float(), schedule).to(c.dtype) for c, u in pairs]


def _guide(conditional: Tensor, unconditional: Tensor, schedule: Schedule) -> Tensor:
    guided = conditional + schedule.guidance * (conditional - unconditional)
    rescaled = guided * conditional.std() / guided.std()
    return schedule.rescale * rescaled + (1 - schedule.rescale) * guided
