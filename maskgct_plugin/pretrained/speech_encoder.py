"""The pretrained self-supervised model whose hidden states become semantic tokens."""

import functools
import gc

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE
from maskgct_plugin.checkpoints.config import SpeechEncoderConfig
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.models.codecs.base import Codecs, without_tf32
from maskgct_plugin.models.codecs.tokenizer import AudioTokenizer
from maskgct_plugin.pretrained.loading import check_whole, quietly


class SpeechEncoder:
    """A wav2vec 2.0 or w2v-BERT model cut after one layer; later layers are never loaded."""

    def __init__(self, config: SpeechEncoderConfig, device: torch.device) -> None:
        folder = config.fetch()
        # transformers takes seconds to import, and only a new prompt needs it.
        from transformers import AutoFeatureExtractor, AutoModel

        try:
            with quietly():
                self._extractor = AutoFeatureExtractor.from_pretrained(folder)
                model, report = AutoModel.from_pretrained(
                    folder,
                    num_hidden_layers=config.layer,
                    dtype=torch.float32,
                    use_safetensors=True,
                    trust_remote_code=False,
                    output_loading_info=True,
                )
        except (OSError, RuntimeError, ValueError, SafetensorError) as error:
            raise MaskGCTError(
                f"cannot load the speech encoder in {folder}: {first_line(error)}"
            ) from error
        check_whole(report, f"the speech encoder in {folder}")
        self._model = model.eval().to(device)
        self._device = device

    @torch.inference_mode()
    def __call__(self, samples: NDArray[np.float32]) -> Tensor:
        """(samples at 16 kHz,) -> (frames, width)"""
        inputs = self._extractor(samples, sampling_rate=FEATURE_SAMPLE_RATE, return_tensors="pt")
        # The layers draw a number for layer drop even when they are not training.
        with torch.random.fork_rng(devices=[]):
            return self._model(**inputs.to(self._device)).last_hidden_state[0]


class SslTokenizer(AudioTokenizer):
    """Semantic tokens as in the paper: the semantic codec on the SSL encoder's features."""

    def __init__(self, codecs: Codecs, config: SpeechEncoderConfig) -> None:
        super().__init__(codecs)
        self._encoder = functools.cache(functools.partial(SpeechEncoder, config, self.device))

    def encode_semantic(self, recording: Recording, acoustic: Tensor) -> Tensor:
        return self.encode_source(recording)[0]

    @torch.inference_mode()
    @without_tf32()
    def encode_source(self, recording: Recording) -> tuple[Tensor, None]:
        features = self._encoder()(recording.at_rate(FEATURE_SAMPLE_RATE))
        return self.codecs.semantic_codec.encode(self.codecs.standardizer(features)), None

    def load(self) -> SpeechEncoder:
        return self._encoder()

    def release(self) -> None:
        self._encoder.cache_clear()
        gc.collect()
