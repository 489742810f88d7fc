"""Speaker similarity by Resemblyzer, on a higher and narrower scale than SIM-O."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.metrics.base import SpeakerMetric
from maskgct_eval.scorers.weights import packaged

if TYPE_CHECKING:
    import torch


class Resemblyzer(SpeakerMetric):
    title = "Resemblyzer cosine"

    def open(self) -> None:
        self.model = packaged("resemblyzer", self.source)

    def load(self, device: "torch.device") -> Any:
        with warnings.catch_warnings(action="ignore"):  # of old APIs that it imports
            from resemblyzer import VoiceEncoder, preprocess_wav
        encoder = VoiceEncoder(device, verbose=False)

        def embed(wave: NDArray) -> NDArray:
            with np.errstate(all="ignore"):
                wave = preprocess_wav(wave)
            # With no speech left it would embed its own padding, which is a little like everyone.
            return encoder.embed_utterance(wave) if len(wave) else np.zeros(256)

        return embed
