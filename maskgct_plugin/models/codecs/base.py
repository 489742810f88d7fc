"""The interfaces of the semantic and the acoustic codec, whichever kinds a checkpoint has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

Subsample = Callable[[Iterable[Tensor]], Tensor]


@contextmanager
def without_tf32() -> Iterator[None]:
    """By default a GPU's convolutions round their inputs to 10 bits, which flips codes."""
    convolutions: Any = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before


class Standardizer(nn.Module):
    """Brings each channel of the speech encoder's features to mean 0 and variance 1."""

    mean: Tensor
    var: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("var", torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.var.sqrt()


class SemanticCodec(nn.Module, ABC):
    @abstractmethod
    def encode(self, features: Tensor) -> Tensor:
        """Standardized features (frames, width) -> tokens (frames,)"""


class AcousticCodec(nn.Module, ABC):
    """The base of every acoustic codec: 24 kHz audio to 50 frames of tokens a second, and back.

    A subclass defines `encode` and `decode`, and `fit` if it learns from a recipe's corpus. Its
    `state_dict` is stored in the checkpoint.
    """

    stream = "audio"  # the name under which a dump stores what `analyse` returns

    @abstractmethod
    def encode(self, wave: Tensor) -> tuple[Tensor, Tensor]:
        """Tokenize an utterance.

        Args:
            wave: (samples,) at 24 kHz.

        Returns:
            The tokens (frames, levels) int64, and the timbre: a vector that is constant over the
            utterance. The published codec puts everything into its tokens, and its timbre is empty.
        """

    @abstractmethod
    def decode(self, tokens: Tensor, timbre: Tensor) -> Tensor:
        """Return the waveform (frames * 480,).

        Args:
            tokens: (frames, levels) int64.
            timbre: As `encode` gave it; in synthesis, the prompt's.
        """

    def decode_batch(self, tokens: Sequence[Tensor], timbres: Sequence[Tensor]) -> list[Tensor]:
        """Return each utterance's waveform. By default they are decoded one by one.

        Args:
            tokens: As for `decode`, of each.
            timbres: Likewise.
        """
        return list(map(self.decode, tokens, timbres))

    def analyse(self, wave: Tensor) -> Tensor:
        """Return what a dump stores for this codec: the part of `encode` that needs no weights.

        Args:
            wave: (samples,) at 24 kHz. By default it is returned as it is.
        """
        return wave

    def quantize(self, analysed: Tensor) -> tuple[Tensor, Tensor]:
        """The rest of `encode`.

        Args:
            analysed: What `analyse` returned.
        """
        return self.encode(analysed)

    def fit(self, utterances: Iterable[Tensor], subsample: Subsample) -> None:
        """Learn from the corpus, in stage 5 of a recipe. By default nothing is learned.

        Args:
            utterances: What `analyse` returned for up to 2,000 training utterances.
            subsample: Draws about 200,000 rows from tensors (frames, width), one an utterance.
        """


class Codecs(NamedTuple):
    standardizer: Standardizer
    semantic_codec: SemanticCodec
    acoustic_codec: AcousticCodec
