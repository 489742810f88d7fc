"""What the codecs quantize. It is stored for the shards that they train on, and then reused."""

import os

import numpy as np
import torch
from numpy.typing import NDArray

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, SAMPLE_RATE
from maskgct_plugin.checkpoints.config import CodecsConfig
from maskgct_plugin.checkpoints.loading import build_codec
from maskgct_plugin.data.dump import Shard
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.pretrained.speech_encoder import SpeechEncoder
from maskgct_plugin.runtime.device import bf16_where_fast

STEP = "features"


class Extractor:
    """Gives two streams in float16: `features`, and what the acoustic codec quantizes."""

    def __init__(self, config: CodecsConfig, device: torch.device) -> None:
        # The CPU's convolutions keep a plan for each length they meet, and none comes twice.
        os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="8", LRU_CACHE_CAPACITY="1")
        self._config, self._device = config, device
        self._encoder: SpeechEncoder | None = None
        with torch.device("meta"):
            self._codec = build_codec(config, "acoustic_codec")

    def stamp(self, shard: Shard) -> str:
        return fingerprint(
            shard.source, self._config.speech_encoder.model_dump_json(), self._codec.stream
        )

    def load(self) -> SpeechEncoder:
        """Call it before the first utterance, so that a failure is not laid to that one."""
        self._encoder = self._encoder or SpeechEncoder(self._config.speech_encoder, self._device)
        return self._encoder

    def ssl(self, recording: Recording) -> torch.Tensor:
        with bf16_where_fast(self._device):
            return self.load()(recording.at_rate(FEATURE_SAMPLE_RATE))

    def __call__(self, recording: Recording) -> dict[str, NDArray]:
        features = self.ssl(recording)
        sound = self._codec.analyse(torch.from_numpy(recording.at_rate(SAMPLE_RATE)))
        return {"features": features.cpu().half().numpy(), self._codec.stream: sound.half().numpy()}


def to_tensor(array: NDArray) -> torch.Tensor:
    return torch.from_numpy(array.astype(np.float32))
