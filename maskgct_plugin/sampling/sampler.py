"""Iterative parallel decoding of one level of tokens, for a batch (paper, sections 3.1 and 4.1).

Each step samples every masked token, keeps the most confident, and masks the others again.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from maskgct_plugin.models.attention import owners, upload
from maskgct_plugin.models.mask_schedules import MASK_SCHEDULES
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.sampling.noise import Noise, gumbel
from maskgct_plugin.sampling.presets import Schedule

_SINGLE_STEP_TEMPERATURE = 0.2  # the released code's


class Forward(Protocol):
    """The network as the sampler sees it; `GuidedForward` is the one that synthesis uses."""

    model: MaskedModel
    frames: list[int]  # of each item's target
    head: nn.Module

    def predict(self, step: int, tokens: Tensor, masked: Tensor) -> Tensor: ...


def sample(forward: Forward, noises: Sequence[Noise], schedule: Schedule) -> tuple[Tensor, Tensor]:
    """All items' tokens, end to end, and a sum that is finite only if every prediction was.

    No step reads a value back from the device.
    """
    state = DecodeState(forward, noises, schedule)
    for step in range(schedule.steps):
        hidden = forward.predict(step, state.tokens, state.masked)
        state.step(forward.head(hidden[state.masked_rows]), step)
    return state.tokens, state.logit_sum


class DecodeState:
    """The tokens and the mask of all items' target frames, between steps."""

    def __init__(self, forward: Forward, noises: Sequence[Noise], schedule: Schedule) -> None:
        self._schedule, self._frames, model = schedule, forward.frames, forward.model
        device, codes = model.transformer.device, model.heads[0].get_parameter("bias").numel()
        self.masked = torch.ones(sum(self._frames), dtype=torch.bool, device=device)
        self.masked_rows = torch.arange(len(self.masked), device=device)
        self.tokens = torch.zeros_like(self.masked_rows)
        self.logit_sum = torch.zeros((), device=device)  # a NaN would pass as an ordinary token

        counts = _masked_counts(self._frames, schedule, model)
        self._totals, self._counts = counts.sum(1).tolist(), upload(counts, device)
        self._owners = upload(owners(self._frames), device)
        self._firsts = upload(torch.tensor([0, *self._frames[:-1]]).cumsum(0), device)

        self._top_k, self._is_for_every_code = (
            schedule.candidates(codes),
            noises[0].is_for_every_code,
        )
        columns = codes if self._is_for_every_code else self._top_k
        self._noises = []
        for noise, frames, its_counts in zip(noises, self._frames, counts.T, strict=True):
            steps = range(int(its_counts.count_nonzero()))
            sizes = [n for s in steps for n in (frames * columns * self._is_sampled(s), frames)]
            # An item that has finished draws nothing more, and its numbers are not read.
            unread = itertools.cycle([frames * columns, frames])
            spare = (self.logit_sum.expand(size) for size in unread)
            self._noises.append(itertools.chain(noise.uniform(sizes), spare))

    def step(self, logits: Tensor, step: int) -> None:
        """Sample from `logits` (masked frames, codes), and mask the least confident again."""
        schedule, rows, time = self._schedule, self.masked_rows, self._schedule.time(step)
        for_codes, for_frames = (torch.cat(list(map(next, self._noises))) for _ in range(2))
        top, candidates = logits.topk(self._top_k)
        self.logit_sum += top.sum()
        scores = top
        if self._is_sampled(step):
            temperature = schedule.temperature * time
            temperature = temperature if schedule.steps > 1 else _SINGLE_STEP_TEMPERATURE
            uniform = for_codes.view(len(self.tokens), -1)[rows]
            uniform = uniform.gather(1, candidates) if self._is_for_every_code else uniform
            scores = top / max(temperature, 1e-3) + gumbel(uniform)
        choice = scores.argmax(1, keepdim=True)
        self.tokens = self.tokens.index_copy(0, rows, candidates.gather(1, choice)[:, 0])
        if step + 1 < schedule.steps:
            confidence = top.softmax(1).gather(1, choice)[:, 0] + time * gumbel(for_frames[rows])
            self._mask_again(1 - confidence, step + 1)

    def _is_sampled(self, step: int) -> bool:
        """The last of several steps is greedy."""
        schedule = self._schedule
        return step < schedule.steps - 1 or not (schedule.steps > 1 or schedule.greedy_single_step)

    def _mask_again(self, doubts: Tensor, step: int) -> None:
        """Each item's most doubtful frames, as many as are masked at `step`."""
        every = doubts.new_full(self.masked.shape, -math.inf).index_copy_(
            0, self.masked_rows, doubts
        )
        order = every.argsort(descending=True)
        order = order[self._owners[order].argsort(stable=True)]  # item by item
        ends = (self._firsts + self._counts[step])[self._owners]
        is_masked = torch.arange(len(order), device=order.device) < ends
        self.masked = torch.empty_like(is_masked).index_copy_(0, order, is_masked)
        self.masked_rows = self.masked.nonzero_static(size=self._totals[step])[:, 0]


def _masked_counts(frames: Sequence[int], schedule: Schedule, model: MaskedModel) -> Tensor:
    """How many frames are masked at the start of each step: (steps, items)."""
    mask_schedule = MASK_SCHEDULES[schedule.mask_schedule or model.config.mask_schedule]
    # In fp32, and one at a time, as the original counts them.
    times = torch.tensor([schedule.time(step) for step in range(1, schedule.steps)])
    ratios = torch.tensor([1.0, *(float(mask_schedule(time)) for time in times)])
    return (ratios[:, None] * torch.tensor(frames)).long().clamp(min=0).cummin(0).values
