"""The original's way of sampling, on our networks: the yardstick, and no part of synthesis."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn

from maskgct_plugin.models.masked import Conditioning, MaskedModel
from maskgct_plugin.sampling.guidance import guide
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.sampling.sampler import sample
from maskgct_plugin.synthesis.pipeline import Pipeline
from maskgct_plugin.synthesis.utterance import Utterance


def text_to_semantic(pipeline: Pipeline, u: Utterance) -> None:
    model, schedule = pipeline.t2s, pipeline.schedules.t2s
    inputs = functools.partial(model.conditioning, u.phones, u.semantic, u.target, u.phone_frames)
    u.fill_semantic(sample(_SeparatePasses(model, inputs, schedule), [u.noise], schedule)[0])


def semantic_to_acoustic(pipeline: Pipeline, u: Utterance) -> None:
    for level, schedule in enumerate(pipeline.schedules.s2a):
        model = next(model for model in pipeline.s2a if level < model.config.levels)
        inputs = functools.partial(model.conditioning, u.semantic, u.acoustic, u.target, level)
        forward = _SeparatePasses(model, inputs, schedule)
        u.acoustic[u.target_rows(), level] = sample(forward, [u.noise], schedule)[0]
    model.finish(u.semantic, u.acoustic, u.target, None)


class _SeparatePasses:
    """Two passes a step, each from the raw tokens, and logits for every frame."""

    def __init__(
        self, model: MaskedModel, conditioning: Callable[[], Conditioning], schedule: Schedule
    ) -> None:
        self.model, self._conditioning, self._schedule = model, conditioning, schedule
        self.frames = [len(conditioning().target_rows)]
        self.head: nn.Module = nn.Identity()

    def predict(self, step: int, tokens: Tensor, masked: Tensor) -> Tensor:
        conditioning, time = self._conditioning(), torch.tensor([self._schedule.time(step)])
        (states,) = self.model([conditioning], [tokens], [masked], time)
        if self._schedule.guidance:
            (unconditional,) = self.model([conditioning.unconditional()], [tokens], [masked], time)
            states = guide(states, unconditional, self._schedule, torch.zeros_like(tokens), 1)
        return self.model.heads[conditioning.level](states)
