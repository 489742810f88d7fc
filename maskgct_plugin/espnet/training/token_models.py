"""T2S, S2A and the duration model as ESPnet's trainer wants them: a batch in, a loss out."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import torch
from espnet2.torch_utils.device_funcs import force_gatherable
from torch import Tensor, nn

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.training.base import Example, PartTraining, unbatch
from maskgct_plugin.espnet.training.fine_tuning import merge_lora
from maskgct_plugin.models.attention import true_rows, upload
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.duration import DurationModel
from maskgct_plugin.models.masked import NO_PROMPT_CHANCE, Conditioning, draw_target
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.runtime.device import bf16_where_fast


class TokenTraining(PartTraining):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.preview: Callable[[Any, Sequence[Example]], list[Tensor]] | None = None

    @abstractmethod
    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """The loss, and whatever else is logged."""

    def forward(self, **batch: Any) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        examples = unbatch(batch)
        tokens = batch["semantic" if "semantic" in batch else "phones"]
        with self.steady_validation(tokens), bf16_where_fast(tokens.device):
            losses = self.losses(examples)
        stats = {name: value.detach() for name, value in losses.items()}
        return force_gatherable((losses["loss"], stats, len(examples)), tokens.device)

    def samples(self, examples: Sequence[Example]) -> list[Tensor]:
        return self.preview(self, examples) if self.preview else []

    def finished(self) -> Any:
        return merge_lora(self.network)


class T2STraining(TokenTraining):
    network: T2S

    def __init__(
        self,
        network: T2S,
        crop_frames: int | None = None,
        unconditional_chance: float = 0.1,
        jitter_frames: float = 0.0,
    ) -> None:
        """Guidance drops the phones, so training does too, with `unconditional_chance`.

        `jitter_frames` blurs timed phones, whose times at synthesis are only predicted.
        """
        super().__init__(network)
        if crop_frames and not network.config.timed_phones:
            raise MaskGCTError("crop_frames needs timed_phones, to know which phones a crop holds")
        self.crop_frames, self.jitter_frames = crop_frames, jitter_frames
        self.unconditional_chance = unconditional_chance

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        loss, accuracy = self.network.loss(*zip(*map(self.example, examples), strict=True))
        return {"loss": loss, "acc": accuracy}

    def example(self, streams: Example) -> tuple[Conditioning, Tensor]:
        """The conditioning, and the true tokens of its target."""
        crop = draw_crop(len(streams["semantic"]), self.crop_frames)
        semantic, phones, frames = streams["semantic"][crop], streams["phones"], None
        if self.network.config.timed_phones:
            frames = phone_frames(streams) - crop.start
            inside = (frames > -4) & (frames < len(semantic) + 4)
            frames = frames + self.jitter_frames * torch.randn(len(frames))
            phones, frames = phones[inside], frames[inside]
        target = draw_target(len(semantic), most_known=0.4)
        conditioning = self.network.conditioning(phones, semantic, target, frames)
        if torch.rand(()) < self.unconditional_chance:
            conditioning = conditioning.unconditional()
        return conditioning, _under(target, semantic)


class AutoregressiveTraining(TokenTraining):
    network: AutoregressiveT2S

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        streams = ([example[name] for example in examples] for name in ("phones", "semantic"))
        loss, accuracy = self.network.next_token_loss(*streams)
        return {"loss": loss, "acc": accuracy}


class S2ATraining(TokenTraining):
    network: S2A

    def __init__(
        self,
        network: S2A,
        crop_frames: int | None = None,
        first_level: int = 0,
        level_weights: Sequence[float] | None = None,
    ) -> None:
        """Each item trains one level from `first_level` on, drawn by `level_weights`.

        By default they fall linearly, as the original's: of 12 levels, from 12 at level 1 to 2.
        """
        super().__init__(network)
        self.crop_frames, self.levels = crop_frames, range(first_level, network.config.levels)
        weights = level_weights or [network.config.levels + 1 - level for level in self.levels]
        if len(weights) != len(self.levels):
            raise MaskGCTError(f"level_weights must have {len(self.levels)} values")
        self.level_weights = torch.tensor(list(weights), dtype=torch.float32)

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        semantic, acoustic, targets, levels = zip(*map(self.example, examples), strict=True)
        streams = torch.cat(semantic), torch.cat(acoustic), torch.cat(targets)
        inputs = self.network.mixed_conditionings(*streams, list(levels), list(map(len, targets)))
        truths = [_under(t, a[:, n]) for a, t, n in zip(acoustic, targets, levels, strict=True)]
        loss, accuracy = self.network.loss(inputs, truths)
        return {"loss": loss, "acc": accuracy}

    def example(self, streams: Example) -> tuple[Tensor, Tensor, Tensor, int]:
        """A crop's semantic and acoustic tokens, its target and its level."""
        crop = draw_crop(len(streams["semantic"]), self.crop_frames)
        semantic, acoustic = streams["semantic"][crop], streams["acoustic"][crop]
        level = self.levels[int(torch.multinomial(self.level_weights, 1))]
        target = draw_target(len(semantic), most_known=0.5)
        return semantic_for_s2a(streams, crop, target), acoustic, target, level


class DurationTraining(TokenTraining):
    network: DurationModel

    def __init__(self, network: DurationModel, crop_phones: int | None = None) -> None:
        super().__init__(network)
        self.crop_phones = crop_phones

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        phones, frames, known = [], [], []
        for streams in examples:
            crop = draw_crop(len(streams["phones"]), self.crop_phones)
            phones.append(streams["phones"][crop])
            frames.append(streams["durations"][1:][crop])
            has_prompt = torch.rand(()) >= NO_PROMPT_CHANCE
            known.append(int(torch.rand(()) * 0.6 * len(phones[-1]) * has_prompt))
        return {"loss": self.network.loss(phones, frames, known)}


def semantic_for_s2a(streams: Example, crop: slice, target: Tensor) -> Tensor:
    """With timbre perturbation, the target's tokens are of another voice than the prompt's."""
    semantic = streams["semantic"][crop]
    if "perturbed" not in streams:
        return semantic
    return streams["perturbed"][crop].where(upload(target, semantic.device), semantic)


def _under(target: Tensor, tokens: Tensor) -> Tensor:
    return tokens[true_rows(target, tokens.device)]


def phone_frames(streams: Example) -> Tensor:
    """The middle of each phone. The durations begin with the leading silence."""
    if "durations" not in streams:
        raise MaskGCTError("timed_phones needs aligned text, and so a duration model's config")
    durations = streams["durations"].cpu()
    return (durations.cumsum(0) - durations / 2)[1:]


def draw_crop(length: int, most: int | None) -> slice:
    """A random stretch. It may overhang, and is then moved in, so the ends are seen too."""
    size = min(length, most or length)
    start = int(torch.randint(-(size // 4), length - size + size // 4 + 1, ()))
    start = min(max(start, 0), length - size)
    return slice(start, start + size)
