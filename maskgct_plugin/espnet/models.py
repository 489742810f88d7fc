"""T2S and S2A as ESPnet's trainer wants them: a padded batch in, a loss out."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from espnet2.torch_utils.device_funcs import force_gatherable
from espnet2.train.abs_espnet_model import AbsESPnetModel
from torch import Tensor

from maskgct_plugin.models.masked import Canvas, MaskedModel, draw_target
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.runtime.device import bf16_where_fast


class _Training(AbsESPnetModel):
    network: MaskedModel

    def __init__(self, network: MaskedModel, crop_frames: int | None) -> None:
        super().__init__()
        self.network, self.crop_frames = network, crop_frames

    @abstractmethod
    def example(self, streams: dict[str, Tensor]) -> tuple[Canvas, Tensor]:
        """One utterance's unpadded streams -> a canvas, and the true tokens of its target."""

    def forward(self, **batch: Any) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        names = [name for name in batch if f"{name}_lengths" in batch]
        size = len(batch[names[0]])
        # Validation meets the same crops and masks every time, so its loss can be compared.
        with (
            torch.random.fork_rng(devices=[], enabled=not self.training),
            bf16_where_fast(batch["semantic"].device),
        ):
            if not self.training:
                torch.default_generator.manual_seed(int(batch["semantic"].sum()))
            examples = [
                self.example({n: batch[n][item, : batch[f"{n}_lengths"][item]] for n in names})
                for item in range(size)
            ]
            loss, accuracy = self.network.loss([e[0] for e in examples], [e[1] for e in examples])
        return force_gatherable((loss, {"loss": loss.detach(), "acc": accuracy}, size), loss.device)

    def collect_feats(self, **batch: Tensor) -> dict[str, Tensor]:
        """Tokens need no statistics."""
        return {}

    def crop(self, frames: int) -> slice:
        """A random stretch. It may overhang, and is then moved in, so the ends are seen too."""
        size = min(frames, self.crop_frames or frames)
        start = int(torch.randint(-(size // 4), frames - size + size // 4 + 1, ()))
        start = min(max(start, 0), frames - size)
        return slice(start, start + size)


class T2STraining(_Training):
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
        super().__init__(network, crop_frames)
        if crop_frames and not network.config.timed_phones:
            raise ValueError("crop_frames needs timed_phones, to know which phones a crop holds")
        self.unconditional_chance, self.jitter_frames = unconditional_chance, jitter_frames

    def example(self, streams: dict[str, Tensor]) -> tuple[Canvas, Tensor]:
        crop = self.crop(len(streams["semantic"]))
        semantic, phones = streams["semantic"][crop], streams["phones"]
        frames = streams["phone_frames"] - crop.start
        inside = (frames > -4) & (frames < len(semantic) + 4)
        frames = frames + self.jitter_frames * torch.randn(len(frames)).to(frames)
        target = draw_target(len(semantic), most_known=0.4).to(semantic.device)
        canvas = self.network.canvas(phones[inside], semantic, target, frames[inside])
        if torch.rand(()) < self.unconditional_chance:
            canvas = canvas.unconditional()
        return canvas, semantic[target]


class S2ATraining(_Training):
    network: S2A

    def __init__(
        self,
        network: S2A,
        crop_frames: int | None = None,
        level_weights: Sequence[float] | None = None,
    ) -> None:
        """Each item trains one level, drawn by `level_weights`; by default they fall linearly."""
        super().__init__(network, crop_frames)
        weights = level_weights or range(network.config.levels, 0, -1)
        if len(weights) != network.config.levels:
            raise ValueError(f"level_weights must have {network.config.levels} values")
        self.level_weights = torch.tensor(list(weights), dtype=torch.float32)

    def example(self, streams: dict[str, Tensor]) -> tuple[Canvas, Tensor]:
        crop = self.crop(min(len(streams["semantic"]), len(streams["acoustic"])))
        semantic, acoustic = streams["semantic"][crop], streams["acoustic"][crop]
        level = int(torch.multinomial(self.level_weights, 1))
        target = draw_target(len(semantic), most_known=0.5).to(semantic.device)
        return self.network.canvas(semantic, acoustic, target, level), acoustic[target, level]
