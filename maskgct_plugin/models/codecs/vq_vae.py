"""The semantic codec: a VQ-VAE on the SSL encoder's features (paper, section 3.2.1)."""

from torch import Tensor, nn
from vocos.models import VocosBackbone

from maskgct_plugin.models.codecs.base import SemanticCodec
from maskgct_plugin.models.codecs.quantizer import Quantized, ResidualQuantizer
from maskgct_plugin.models.config import VqVaeConfig


class VqVae(SemanticCodec):
    def __init__(self, config: VqVaeConfig) -> None:
        super().__init__()
        self.encoder = _stack(config)
        self.quantizer = ResidualQuantizer(1, config.feature_width, config.codes, config.code_width)
        self.decoder = _stack(config)

    def forward(self, features: Tensor) -> tuple[Tensor, Quantized, Tensor]:
        """For training: the round trip of (batch, frames, width), and what lay within."""
        quantized = self.quantizer(latents := self.encoder(features.mT))
        return self.decoder(quantized.vectors.mT), quantized, latents

    def encode(self, features: Tensor) -> Tensor:
        return self.quantizer.encode(self.encoder(features.T[None])[0])[:, 0]

    def decode(self, tokens: Tensor) -> Tensor:
        """(frames,) -> (frames, width). Synthesis has no use for it."""
        return self.decoder(self.quantizer.decode(tokens[:, None]).T[None])[0]


def _stack(config: VqVaeConfig) -> nn.Sequential:
    size = config.backbone
    return nn.Sequential(
        VocosBackbone(config.feature_width, size.width, size.inner_width, size.layers),
        nn.Linear(size.width, config.feature_width),
    )
