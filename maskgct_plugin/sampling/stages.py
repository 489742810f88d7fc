"""The two stages, each as one operation: fill the target frames, given the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.passes import Memories, Run
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.sampling.sampler import sample

Runs = Mapping[MaskedModel, Run]  # faster ways to run some models' transformers
_PLAIN: Runs = {}


@dataclass
class Utterance:
    """Tokens for every frame. Those under `target` are placeholders, filled in place."""

    phones: Tensor  # (phones,)
    phone_frames: Tensor | None  # (phones,) for a model with timed phones
    semantic: Tensor  # (frames,)
    acoustic: Tensor  # (frames, levels)
    target: Tensor  # (frames,) bool
    noise: Noise


@torch.inference_mode()
def fill_semantic(
    model: T2S, utterances: Sequence[Utterance], schedule: Schedule, runs: Runs = _PLAIN
) -> None:
    canvases = [model.canvas(u.phones, u.semantic, u.target, u.phone_frames) for u in utterances]
    sampled = sample(model, canvases, [u.noise for u in utterances], schedule, runs.get(model))
    for utterance, tokens in zip(utterances, sampled, strict=True):
        utterance.semantic[utterance.target] = tokens


def fill_acoustic(
    models: Sequence[S2A],
    utterances: Sequence[Utterance],
    schedules: Sequence[Schedule],
    runs: Runs = _PLAIN,
) -> None:
    memories: Memories | None = {} if any(s.inherits_prompt for s in schedules) else None
    for level, schedule in enumerate(schedules):
        fill_level(models, utterances, level, schedule, runs, memories)


@torch.inference_mode()
def fill_level(
    models: Sequence[S2A],
    utterances: Sequence[Utterance],
    level: int,
    schedule: Schedule,
    runs: Runs = _PLAIN,
    memories: Memories | None = None,
) -> None:
    """A level is filled by the first of `models` that has it."""
    model = next(model for model in models if level < model.config.levels)
    canvases = [model.canvas(u.semantic, u.acoustic, u.target, level) for u in utterances]
    sampled = sample(
        model, canvases, [u.noise for u in utterances], schedule, runs.get(model), memories
    )
    for utterance, tokens in zip(utterances, sampled, strict=True):
        utterance.acoustic[utterance.target, level] = tokens
