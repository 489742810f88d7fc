"""Training on the source-filter codec's envelopes, each crop in a voice of its own."""

from collections.abc import Sequence

import torch
from torch import Tensor

from maskgct_plugin.espnet.training.base import Example
from maskgct_plugin.espnet.training.token_models import TokenTraining, draw_crop, semantic_for_s2a
from maskgct_plugin.models.codecs.kmeans import ResidualKMeans
from maskgct_plugin.models.masked import draw_target
from maskgct_plugin.models.nano.envelope_s2a import EnvelopeConditioning, EnvelopeS2A, steady_pitch
from maskgct_plugin.models.nano.envelopes import perturb_voice
from maskgct_plugin.models.nano.student import Student

_SEEN_FRAMES = 30  # of the known ones on each side; retrieval draws on them all


class EnvelopeS2ATraining(TokenTraining):
    network: EnvelopeS2A
    levels = range(1)

    def __init__(self, network: EnvelopeS2A, crop_frames: int | None = None) -> None:
        super().__init__(network)
        self.crop_frames = crop_frames

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return self.network.losses(*zip(*map(self._example, examples), strict=True))

    def _example(self, streams: Example) -> tuple[EnvelopeConditioning, Tensor, Tensor]:
        crop, network = draw_crop(len(streams["semantic"]), self.crop_frames), self.network
        semantic, acoustic = streams["semantic"][crop], streams["acoustic"][crop].clone()
        target = draw_target(len(semantic), most_known=0.8)
        semantic, envelopes = semantic_for_s2a(streams, crop, target), network.envelopes(acoustic)
        if self.training:
            with torch.autocast(acoustic.device.type, enabled=False):
                envelopes = perturb_voice(envelopes)
                acoustic[~target, 1:] = network.quantizer.encode(envelopes[~target])
        conditioning = network.conditioning(semantic, acoustic, target, 0).near_target(_SEEN_FRAMES)
        return conditioning, steady_pitch(acoustic[:, 0])[target], envelopes[target]


class StudentTraining(TokenTraining):
    network: Student

    def __init__(
        self,
        network: Student,
        units: ResidualKMeans,
        envelopes: ResidualKMeans,
        crop_frames: int = 100,
        noise: float = 0.0,
    ) -> None:
        """`noise` is the most that is added to an envelope, at random and as a crop's own bias."""
        super().__init__(network)
        self.units, self.envelopes, self.crop_frames, self.noise = (
            units,
            envelopes,
            crop_frames,
            noise,
        )

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        inputs, wanted, steps = [], [], torch.arange(self.crop_frames)
        for streams in examples:
            frames = len(streams["semantic"])
            rows = (draw_crop(frames, self.crop_frames).start + steps) % frames
            envelopes = self.envelopes.decode(streams["acoustic"][rows, 1:])
            inputs.append(self._disturbed(envelopes) if self.training else envelopes)
            wanted.append(streams["semantic"][rows])
        truth, centroids = torch.cat(wanted), self.units.centroids[0]
        predicted = self.network(torch.stack(inputs)).flatten(0, 1).float()
        # The distance, and not its square: between two sounds it takes the likelier.
        loss = (predicted - centroids[truth]).norm(dim=1).mean() / centroids.norm(dim=1).mean()
        accuracy = (self.units.encode(predicted.detach())[:, 0] == truth).float().mean()
        return {"loss": loss, "acc": accuracy}

    def _disturbed(self, envelopes: Tensor) -> Tensor:
        noise = torch.randn_like(envelopes) + torch.randn_like(envelopes[0])
        return perturb_voice(envelopes) + self.noise * torch.rand(()) * noise
