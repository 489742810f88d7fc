"""MaskGCT: phones to semantic tokens, to acoustic tokens, to a waveform (paper, section 3.2)."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from maskgct_plugin.models.attention import horizon, true_rows
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.codecs.base import AcousticCodec, without_tf32
from maskgct_plugin.models.masked import MaskedModel, require_finite
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.sampling.autoregressive import continue_speech
from maskgct_plugin.sampling.guidance import GuidedForward, Levels, Runner
from maskgct_plugin.sampling.presets import Schedules
from maskgct_plugin.sampling.sampler import sample
from maskgct_plugin.synthesis.utterance import Utterance
from maskgct_plugin.synthesis.voice import Voice


@dataclass(frozen=True)
class Pipeline:
    t2s: T2S
    s2a: Sequence[S2A]  # an RVQ level goes to the first model that has it
    codec: AcousticCodec
    schedules: Schedules
    graphs: Mapping[MaskedModel, Runner] = field(default_factory=dict)  # on a GPU
    turn: AbstractContextManager = field(default_factory=nullcontext)  # a lock on those
    trims_prompt: bool = False  # whether T2S leaves out the rows that no target row attends to

    def generate(
        self, batch: Sequence[Utterance], voices: Sequence[Voice]
    ) -> list[tuple[Tensor, Tensor, NDArray]]:
        """Each target's semantic tokens, acoustic tokens and waveform. `voices` prompt S2A."""
        semantic = self.text_to_semantic(batch)
        batch = list(map(Utterance.for_s2a, voices, semantic, [u.noise for u in batch]))
        acoustic = self.semantic_to_acoustic(batch)
        waves = decode_batch(self.codec, acoustic, [voice.timbre for voice in voices])
        return list(zip(semantic, acoustic, waves, strict=True))

    def text_to_semantic(self, batch: Sequence[Utterance]) -> list[Tensor]:
        """Fill and return each target's semantic tokens (target frames,).

        An autoregressive T2S may end sooner, and then the utterance ends there too.
        """
        model, schedule, noises = self.t2s, self.schedules.t2s, [u.noise for u in batch]
        runner, frames = self.graphs.get(model), [int(u.target.sum()) for u in batch]
        with torch.inference_mode(), self.turn:
            if isinstance(model, AutoregressiveT2S):
                prefixes = [model.segment(u.phones, u.prefix()) for u in batch]
                runner = runner or model.transformer
                sampled = continue_speech(model, runner, prefixes, frames, noises, schedule)
            else:
                inputs = [
                    model.conditioning(u.phones, u.semantic, u.target, u.phone_frames)
                    for u in batch
                ]
                if self.trims_prompt and (reach := horizon(model.config.transformer)):
                    inputs = [conditioning.near_target(reach) for conditioning in inputs]
                forward = GuidedForward(Levels(model, runner, False), inputs, schedule)
                tokens, logit_sum = sample(forward, noises, schedule)
                require_finite(logit_sum, "predictions")
                sampled = list(tokens.split(frames))
            for u, tokens in zip(batch, sampled, strict=True):
                u.fill_semantic(tokens)
        return sampled

    def semantic_to_acoustic(
        self, batch: Sequence[Utterance], first_level: int = 0
    ) -> list[Tensor]:
        """Fill and return each target's acoustic tokens (target frames, levels), coarse to fine."""
        schedules, lengths = self.schedules.s2a, [len(u.target) for u in batch]
        keeps_prompt = any(schedule.inherits_prompt for schedule in schedules)
        with torch.inference_mode(), self.turn:
            semantic = torch.cat([u.semantic for u in batch])
            acoustic = torch.cat([u.acoustic for u in batch])
            target = torch.cat([u.target for u in batch])
            rows, logit_sums = true_rows(target, semantic.device), []
            levels = None
            for level, schedule in enumerate(schedules[first_level:], first_level):
                model = next(model for model in self.s2a if level < model.config.levels)
                if not levels or levels.model is not model:
                    levels = Levels(model, self.graphs.get(model), keeps_prompt)
                inputs = model.conditionings(semantic, acoustic, target, level, lengths)
                forward = GuidedForward(levels, inputs, schedule)
                acoustic[rows, level], logit_sum = sample(
                    forward, [u.noise for u in batch], schedule
                )
                logit_sums.append(logit_sum)
            require_finite(torch.stack(logit_sums), "predictions")
            for u, filled in zip(batch, acoustic.split(lengths), strict=True):
                model.finish(u.semantic, u.acoustic.copy_(filled), u.target, u.source_acoustic)
        return [u.acoustic[u.target_rows()] for u in batch]


def decode(codec: AcousticCodec, acoustic: Tensor, timbre: Tensor) -> NDArray[np.float32]:
    """Acoustic tokens (frames, levels) -> (frames * 480,) at 24 kHz."""
    return decode_batch(codec, [acoustic], [timbre])[0]


@torch.inference_mode()
@without_tf32()
def decode_batch(
    codec: AcousticCodec, acoustic: Sequence[Tensor], timbres: Sequence[Tensor]
) -> list[NDArray[np.float32]]:
    waves = codec.decode_batch(acoustic, timbres)
    require_finite(joined := torch.cat(waves).cpu(), "samples")
    return [wave.numpy() for wave in joined.split(list(map(len, waves)))]
