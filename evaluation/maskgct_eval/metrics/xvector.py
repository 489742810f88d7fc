"""Speaker similarity by any x-vector model of `transformers`, under that model's name."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.metrics.base import SpeakerMetric
from maskgct_eval.scorers.waves import by_torchaudio, windows
from maskgct_eval.scorers.weights import transformers_model

if TYPE_CHECKING:
    import torch


_DEFAULT = "microsoft/wavlm-base-plus-sv"
_LEAST_SAMPLES = 8000  # its convolutions span a third of a second


class XVector(SpeakerMetric):
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        self.model = transformers_model(self.source or _DEFAULT)
        short = Path(self.model.name).resolve().name
        self.name, self.title = re.sub(r"\W", "_", f"xvector_{short.lower()}"), f"{short} cosine"

    def load(self, device: "torch.device") -> Callable[[NDArray], "torch.Tensor"]:
        import torch
        from transformers import AutoFeatureExtractor, AutoModelForAudioXVector

        from maskgct_plugin.pretrained.loading import load_model

        network, extractor = load_model(
            AutoModelForAudioXVector, self.model.name, device, inputs=AutoFeatureExtractor
        )

        def embed(part: torch.Tensor) -> torch.Tensor:
            wave = np.pad(part.numpy(), (0, max(0, _LEAST_SAMPLES - len(part))))
            inputs = extractor(wave, sampling_rate=self.rate, return_tensors="pt")
            return network(**inputs.to(device)).embeddings

        return lambda wave: torch.cat(list(map(embed, windows(wave, torch.device("cpu"))))).mean(0)
