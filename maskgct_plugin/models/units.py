"""The simplest semantic codec: the nearest k-means unit."""

from torch import Tensor

from maskgct_plugin.models.codec import SemanticCodec
from maskgct_plugin.models.config import UnitsConfig
from maskgct_plugin.models.kmeans import ResidualKMeans


class Units(SemanticCodec):
    def __init__(self, config: UnitsConfig) -> None:
        super().__init__()
        self.quantizer = ResidualKMeans(1, config.codes, config.feature_width)

    def encode(self, features: Tensor) -> Tensor:
        return self.quantizer.encode(features)[:, 0]
