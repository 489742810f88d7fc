"""The acoustic codec: a DAC-style encoder, RVQ and a Vocos decoder (paper, section 3.2.4)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from vocos.heads import ISTFTHead
from vocos.models import VocosBackbone

from maskgct_plugin.audio.units import SAMPLES_PER_FRAME
from maskgct_plugin.models.codecs.base import AcousticCodec
from maskgct_plugin.models.codecs.quantizer import Quantized, ResidualQuantizer
from maskgct_plugin.models.config import RvqVocosConfig


class RvqVocos(AcousticCodec):
    def __init__(self, config: RvqVocosConfig) -> None:
        super().__init__()
        latent, size = config.latent_width, config.backbone
        self.encoder = _encoder(config)
        self.quantizer = ResidualQuantizer(config.levels, latent, config.codes, config.code_width)
        self.backbone = VocosBackbone(latent, size.width, size.inner_width, size.layers)
        self.head = ISTFTHead(size.width, config.fft_size, SAMPLES_PER_FRAME, padding="same")

    def forward(
        self, waves: Tensor, kept_levels: Tensor | None = None
    ) -> tuple[Tensor, Quantized, Tensor]:
        """For training: the round trip of (batch, samples) in whole frames, and what lay within."""
        latents = self.encoder(waves[:, None]).mT
        quantized = self.quantizer(latents, kept_levels)
        return self.head(self.backbone(quantized.vectors.mT)), quantized, latents

    def latents(self, wave: Tensor) -> Tensor:
        """(samples,) -> (frames, latent width)"""
        return self.encoder(wave[None, None])[0].T

    def encode(self, wave: Tensor) -> tuple[Tensor, Tensor]:
        return self.quantizer.encode(self.latents(wave)), wave.new_empty(0)

    def decode(self, tokens: Tensor, timbre: Tensor) -> Tensor:
        return self.head(self.backbone(self.quantizer.decode(tokens).T[None]))[0]

    def decode_batch(self, tokens: Sequence[Tensor], timbres: Sequence[Tensor]) -> list[Tensor]:
        """On a GPU, end to end. Between them lie rows that stay 0, as a convolution's padding."""
        if len(tokens) == 1 or tokens[0].device.type == "cpu":
            return super().decode_batch(tokens, timbres)
        gap, backbone = self.backbone.embed.padding[0], self.backbone
        packed = torch.cat([functional.pad(own, (0, 0, 0, gap), value=-1) for own in tokens])
        is_real = packed[:, 0] >= 0
        x = backbone.embed(self.quantizer.decode(packed.clamp(min=0)).T[None] * is_real)
        x = backbone.norm(x.mT).mT
        for block in backbone.convnext:
            x = block(x * is_real)
        states = backbone.final_layer_norm(x.mT).split([len(own) + gap for own in tokens], dim=1)
        return [self.head(own[:, :-gap])[0] for own in states]


class _Snake(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.alpha = nn.Parameter(torch.ones(1, width, 1))

    def forward(self, x: Tensor) -> Tensor:
        scaled = x * self.alpha
        squares = scaled.sin().square() if torch.is_grad_enabled() else scaled.sin_().square_()
        return torch.addcmul(x, squares, 1 / (self.alpha + 1e-9))


class _ResidualUnit(nn.Sequential):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__(
            _Snake(width),
            nn.Conv1d(width, width, 7, dilation=dilation, padding=3 * dilation),
            _Snake(width),
            nn.Conv1d(width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _encoder(config: RvqVocosConfig) -> nn.Sequential:
    width = config.encoder_width
    layers: list[nn.Module] = [nn.Conv1d(1, width, 7, padding=3)]
    for stride in config.strides:
        units = [_ResidualUnit(width, dilation) for dilation in (1, 3, 9)]
        down = nn.Conv1d(width, 2 * width, 2 * stride, stride, padding=math.ceil(stride / 2))
        layers.append(nn.Sequential(*units, _Snake(width), down))
        width *= 2
    return nn.Sequential(
        *layers, _Snake(width), nn.Conv1d(width, config.latent_width, 3, padding=1)
    )
