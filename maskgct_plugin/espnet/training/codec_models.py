"""The learned codecs as ESPnet's trainers want them."""

from collections.abc import Sequence
from typing import Any

import torch
from espnet2.gan_codec.shared.discriminator.msmpmb_discriminator import (
    MultiScaleMultiPeriodMultiBandDiscriminator,
)
from espnet2.gan_tts.hifigan.loss import DiscriminatorAdversarialLoss, GeneratorAdversarialLoss
from espnet2.torch_utils.device_funcs import force_gatherable
from espnet2.train.abs_gan_espnet_model import AbsGANESPnetModel
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval, parametrizations, parametrize

from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.espnet.training.base import Example, PartTraining
from maskgct_plugin.espnet.training.codec_losses import (
    FRAME_BANDS,
    frame_mels,
    mel_loss,
    relative_feature_loss,
)
from maskgct_plugin.models.codecs.base import Standardizer
from maskgct_plugin.models.codecs.quantizer import Quantized
from maskgct_plugin.models.codecs.rvq_vocos import RvqVocos
from maskgct_plugin.models.codecs.vq_vae import VqVae

_SPEECH_RMS = 0.1


class _CodecTraining(PartTraining):
    _chosen: Tensor  # (levels, codes): how often, since the figures were last taken

    def __init__(self, network: VqVae | RvqVocos, commitment_weight: float) -> None:
        """The convolutional encoder and the quantizer's projections train under weight norm."""
        super().__init__()
        self.network, self.commitment_weight = network, commitment_weight
        normed = [network.quantizer, *([network.encoder] * isinstance(network, RvqVocos))]
        for module in [inner for outer in normed for inner in outer.modules()]:
            if isinstance(module, nn.Linear | nn.Conv1d):
                if module.bias is not None:
                    nn.init.zeros_(module.bias)  # or it drowns the signal, and one code wins
                parametrizations.weight_norm(module)
        shape = len(network.quantizer), len(network.quantizer[0].get_parameter("codebook.weight"))
        self.register_buffer("_chosen", torch.zeros(shape), persistent=False)

    def quantizer_loss(self, quantized: Quantized) -> Tensor:
        tokens = quantized.tokens.flatten(0, 1).T
        self._chosen.scatter_add_(1, tokens, torch.ones_like(tokens, dtype=self._chosen.dtype))
        return quantized.codebook_loss + self.commitment_weight * quantized.commitment_loss

    def epoch_figures(self) -> dict[str, float]:
        """For each level, the share of its codes that this process chose, and their perplexity."""
        figures = {}
        for level, counts in enumerate(self._chosen):
            entropy = torch.special.entr(counts / counts.sum()).sum()
            figures[f"codebook_usage/{level}"] = (counts > 0).float().mean().item()
            figures[f"codebook_perplexity/{level}"] = entropy.exp().item()
        self._chosen.zero_()
        return figures

    def finished(self) -> Any:
        for module in list(self.network.modules()):
            if parametrize.is_parametrized(module):
                parametrize.remove_parametrizations(module, "weight")
        return self.network


class SemanticCodecTraining(_CodecTraining):
    def __init__(
        self,
        network: VqVae,
        standardizer: Standardizer,
        reconstruction_weight: float = 32.0,
        commitment_weight: float = 0.15,
        starts_framewise: bool = False,
        revive_after: int = 0,
    ) -> None:
        """Two options that the paper lacks keep a short run's units phonetic.

        With `starts_framewise`, the first convolutions begin by reading their own frame alone. A
        code that is not chosen for `revive_after` steps moves to a frame of the batch; without
        that, wide codes collapse.
        """
        super().__init__(network, commitment_weight)
        self.standardizer, self.reconstruction_weight = standardizer, reconstruction_weight
        if starts_framewise:
            for stack in (network.encoder, network.decoder):
                taps = stack.get_parameter("0.embed.weight").data
                taps *= torch.arange(taps.shape[2]) == taps.shape[2] // 2
        self.revive_after = revive_after
        idle = torch.full_like(self._chosen[0], revive_after)
        self.idle_steps = nn.Buffer(idle, persistent=bool(revive_after))

    @torch.no_grad()
    def _revive(self, latents: Tensor, tokens: Tensor) -> None:
        level, idle = self.network.quantizer[0], self.idle_steps
        is_dead = idle.add_(1).index_fill_(0, tokens.flatten(), 0) > self.revive_after
        drawn = latents.flatten(0, 1)[torch.randint(tokens.numel(), idle.shape)]
        codes = level.codebook.weight.data
        codes.copy_(level.in_project(drawn).where(is_dead[:, None], codes))
        idle.masked_fill_(is_dead, 0)
        if torch.distributed.is_initialized():
            torch.distributed.broadcast(codes, 0)

    def forward(self, features: Tensor, **_: Any) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        features = self.standardizer(features)
        decoded, quantized, latents = self.network(features)
        if self.training and self.revive_after:
            self._revive(latents, quantized.tokens)
        error, quantizer = functional.l1_loss(decoded, features), self.quantizer_loss(quantized)
        loss = self.reconstruction_weight * error + quantizer
        stats = {"loss": loss, "reconstruction": error, "quantizer": quantizer}
        stats = {name: value.detach() for name, value in stats.items()}
        return force_gatherable((loss, stats, len(features)), loss.device)


class AcousticCodecTraining(_CodecTraining, AbsGANESPnetModel):
    def __init__(
        self,
        network: RvqVocos,
        discriminator_conf: dict[str, Any] | None = None,
        mel_weight: float = 10.0,
        adversarial_weight: float = 2.0,
        feature_weight: float = 2.0,
        commitment_weight: float = 0.25,
        level_dropout: float = 0.5,
        adversarial_from_epoch: int = 1,
        latent_weight: float = 0.0,
    ) -> None:
        """The share `level_dropout` of a batch keeps only a random number of levels.

        Two options that the paper lacks serve a short run. The epochs before
        `adversarial_from_epoch` spare the discriminators' cost. With a `latent_weight`, the mel
        spectrum must be readable from the latents, which teaches the encoder sooner.
        """
        _keep_latents_spread(network.encoder)
        super().__init__(network, commitment_weight)
        self.discriminator = MultiScaleMultiPeriodMultiBandDiscriminator(
            sample_rate=SAMPLE_RATE, **(discriminator_conf or {})
        )
        self.weights = {"mel": mel_weight, "adversarial": adversarial_weight}
        self.weights |= {"features": feature_weight, "quantizer": 1.0, "latent": latent_weight}
        width = network.backbone.input_channels
        self.probe = nn.Linear(width, FRAME_BANDS) if latent_weight else nn.Identity()
        self.level_dropout, self.adversarial_from_epoch = level_dropout, adversarial_from_epoch
        self._decoded = torch.empty(0)  # what the generator's turn leaves to the discriminator's
        self.register_load_state_dict_pre_hook(_drop_mel_filters)

    def forward(self, audio: Tensor, forward_generator: bool = True, **_: Any) -> dict[str, Any]:
        """The generator's turn comes first."""
        is_adversarial = self.epoch >= self.adversarial_from_epoch
        if forward_generator:
            losses = self._generator_losses(audio, is_adversarial)
            loss = torch.stack([self.weights[name] * value for name, value in losses.items()]).sum()
            losses["loss"] = loss
        elif is_adversarial:
            outputs = (self.discriminator(waves[:, None]) for waves in (self._decoded, audio))
            loss = torch.stack(DiscriminatorAdversarialLoss(False)(*outputs)).sum()
            losses = {"discriminator": loss}
        else:
            loss, losses = 0 * next(self.discriminator.parameters()).sum(), {}
        stats = {name: value.detach() for name, value in losses.items()}
        loss, stats, weight = force_gatherable((loss, stats, len(audio)), loss.device)
        return {"loss": loss, "stats": stats, "weight": weight, "optim_idx": 1 - forward_generator}

    def _generator_losses(self, audio: Tensor, is_adversarial: bool) -> dict[str, Tensor]:
        levels, kept = len(self.network.quantizer), None
        if self.training:
            drawn = torch.randint(1, levels + 1, (len(audio),))
            kept = drawn.where(torch.rand(len(audio)) < self.level_dropout, levels).to(audio.device)
        decoded, quantized, latents = self.network(audio, kept)
        self._decoded = decoded.detach()
        losses = {"mel": mel_loss(decoded, audio), "quantizer": self.quantizer_loss(quantized)}
        if self.weights["latent"]:
            losses["latent"] = functional.l1_loss(self.probe(latents), frame_mels(audio))
        if is_adversarial:
            self.discriminator.requires_grad_(False)
            of_fake, of_real = (self.discriminator(waves[:, None]) for waves in (decoded, audio))
            self.discriminator.requires_grad_(True)
            losses["adversarial"] = GeneratorAdversarialLoss(False)(of_fake)
            losses["features"] = relative_feature_loss(of_fake, of_real)
        return losses

    def samples(self, examples: Sequence[Example]) -> list[Tensor]:
        return [self.network.decode(*self.network.encode(example["audio"])) for example in examples]

    def finished(self) -> Any:
        network = super().finished().eval()
        norm = network.encoder.pop(-1)
        network.encoder[-1] = fuse_conv_bn_eval(network.encoder[-1], norm)
        return network


def _drop_mel_filters(_: nn.Module, state: dict[str, Tensor], *__: object) -> None:
    """Some stored checkpoints hold these constants beside the weights."""
    for name in [name for name in state if name.startswith("mel_losses.")]:
        del state[name]


def _keep_latents_spread(encoder: Any) -> None:
    """Start at unit gain, and end in a batch norm, which is folded away after training.

    Otherwise the latents' mean outgrows their spread within ten steps, and one code wins.
    """
    first, *blocks, _, last = encoder
    for convolution in (first, *(block[-1] for block in blocks), last):
        nn.init.kaiming_normal_(convolution.weight, nonlinearity="linear")
    first.weight.data /= _SPEECH_RMS
    encoder.append(nn.BatchNorm1d(last.out_channels, affine=False))
