"""The networks on their device: utterances in, tokens and audio out."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.choices import REFERENCE_PRESET
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.device import choose_device, choose_dtype
from maskgct_plugin.runtime.networks import Codecs, Generators, Parts, load_parts
from maskgct_plugin.sampling.noise import Noise, ReferenceNoise
from maskgct_plugin.sampling.sampler import require_finite
from maskgct_plugin.sampling.stages import Utterance, fill_acoustic, fill_semantic
from maskgct_plugin.synthesis.length import Plan
from maskgct_plugin.synthesis.timer import Timer
from maskgct_plugin.synthesis.voice import Voice


class Engine:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device,
        precision: str,
        parts: Parts | None,
    ) -> None:
        self.checkpoint, self.device = checkpoint, choose_device(device)
        self._precision, self._dtype = precision, choose_dtype(precision, self.device)
        parts = parts or load_parts(checkpoint, checkpoint.config.parts, self.device, self._dtype)
        self.codecs, self.timer = Codecs.of(parts), Timer.of(parts)
        self._generators: Generators | None = Generators.of(parts)

    @property
    def precision(self) -> str:
        return "fp32" if self._dtype == torch.float32 else "bf16"

    def generators(self, preset: str) -> Generators:
        """Where `auto` chose half precision, `reference` has the weights read again in fp32."""
        as_original = preset == REFERENCE_PRESET
        if as_original and self._precision == "bf16":
            raise MaskGCTError(f"the preset {REFERENCE_PRESET} needs precision fp32 or auto")
        dtype = torch.float32 if as_original else self._dtype
        if self._generators is None or self._generators.dtype != dtype:
            self._generators = None  # free one copy before loading the other
            names = self.checkpoint.config.generator_parts
            self._generators = Generators.of(load_parts(self.checkpoint, names, self.device, dtype))
        return self._generators

    def continuation(self, voice: Voice, plan: Plan, seed: int, preset: str) -> Utterance:
        """The voice's frames, and after them the planned ones to be filled."""
        known, device = len(voice.semantic_tokens), self.device
        phone_frames = [
            *(time * known for time in plan.prompt_times),
            *(known + time * plan.frames for time in plan.target_times),
        ]
        return Utterance(
            phones=torch.tensor(plan.prompt_ids + plan.target_ids, device=device),
            phone_frames=torch.tensor(phone_frames, device=device),
            semantic=functional.pad(voice.semantic_tokens.to(device), (0, plan.frames)),
            acoustic=functional.pad(voice.acoustic_tokens.to(device), (0, 0, 0, plan.frames)),
            target=torch.arange(known + plan.frames, device=device) >= known,
            noise=(ReferenceNoise if preset == REFERENCE_PRESET else Noise)(seed, device),
        )

    def fill(self, utterances: Sequence[Utterance], preset: str) -> None:
        generators, schedules = (
            self.generators(preset),
            getattr(self.checkpoint.config.presets, preset),
        )
        fill_semantic(generators.t2s, utterances, schedules.t2s)
        fill_acoustic(generators.s2a, utterances, schedules.s2a)

    @torch.inference_mode()
    def decode(self, acoustic: Tensor, timbre: Tensor) -> NDArray[np.float32]:
        wave = self.codecs.acoustic_codec.decode(acoustic, timbre).cpu()
        require_finite(wave, "samples")
        return wave.numpy()
