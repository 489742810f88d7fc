"""What T2S and S2A work on: the tokens of a prompt and of a target, as one sequence."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.models.attention import true_rows, upload
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.synthesis.length import Plan
from maskgct_plugin.synthesis.voice import Voice


@dataclass
class Utterance:
    """Tokens for every frame. Those under `target` are placeholders, and are filled in place."""

    phones: Tensor  # (phones,)
    phone_frames: Tensor | None  # (phones,) on the host, for a model with timed phones
    semantic: Tensor  # (frames,)
    acoustic: Tensor  # (frames, levels)
    target: Tensor  # (frames,) bool, on the host
    noise: Noise
    source_acoustic: Tensor | None = None  # in voice conversion: (target frames, levels)

    @classmethod
    def for_t2s(cls, prompt: Voice, plan: Plan, noise: Noise, device: torch.device) -> "Utterance":
        """The prompt's frames, and after them the planned number of masked ones."""
        known = len(prompt.semantic_tokens)
        utterance = cls.for_s2a(
            prompt, torch.zeros(plan.frames, dtype=torch.int64, device=device), noise
        )
        times = [time * known for time in plan.prompt_times]
        times += [known + time * plan.frames for time in plan.target_times]
        utterance.phones = upload(torch.tensor(plan.prompt_ids + plan.target_ids), device)
        utterance.phone_frames = torch.tensor(times)
        return utterance

    @classmethod
    def for_s2a(cls, prompt: Voice, semantic: Tensor, noise: Noise) -> "Utterance":
        """The prompt's frames, and after them a target with these semantic tokens (frames,)."""
        known, frames, device = len(prompt.semantic_tokens), len(semantic), semantic.device
        return cls(
            phones=semantic[:0],
            phone_frames=None,
            semantic=torch.cat([upload(prompt.semantic_tokens, device), semantic]),
            acoustic=functional.pad(upload(prompt.acoustic_tokens, device), (0, 0, 0, frames)),
            target=torch.arange(known + frames) >= known,
            noise=noise,
        )

    def target_rows(self) -> Tensor:
        return true_rows(self.target, self.semantic.device)

    def prefix(self) -> Tensor:
        """The semantic tokens before the target."""
        return self.semantic[: int(self.target.int().argmax())]

    def fill_semantic(self, tokens: Tensor) -> None:
        """If they are too few, the utterance is cut after them."""
        if spare := int(self.target.sum()) - len(tokens):
            self.semantic, self.acoustic = self.semantic[:-spare], self.acoustic[:-spare]
            self.target = self.target[:-spare]
        self.semantic[self.target_rows()] = tokens
