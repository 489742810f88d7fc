"""A recording to both of its token streams."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FRAME_RATE, SAMPLE_RATE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.codecs.base import Codecs, without_tf32

_MOST_FRAMES_APART = 5  # the two streams' windows differ, and so their lengths by a frame or two


@dataclass(frozen=True, eq=False)
class Tokens:
    """A recording as a model's tokens, at 50 frames a second.

    Attributes:
        semantic: (frames,) int64.
        acoustic: (frames, levels) int64.
        timbre: What the acoustic codec holds constant over the recording; empty if nothing.
    """

    semantic: Tensor
    acoustic: Tensor
    timbre: Tensor


def align_streams(semantic: Tensor, acoustic: Tensor, timbre: Tensor) -> Tokens:
    if acoustic.ndim != 2 or abs(len(semantic) - len(acoustic)) > _MOST_FRAMES_APART:
        raise MaskGCTError(
            f"the acoustic codec gave tokens of shape {tuple(acoustic.shape)} for {len(semantic)} "
            f"frames: it must give (frames, levels), at {FRAME_RATE} frames a second"
        )
    frames = min(len(semantic), len(acoustic))
    return Tokens(semantic[:frames], acoustic[:frames], timbre)


class AudioTokenizer(ABC):
    """Implementations differ in where the semantic tokens come from."""

    def __init__(self, codecs: Codecs) -> None:
        self.codecs, self.device = codecs, codecs.standardizer.mean.device

    @torch.inference_mode()
    @without_tf32()
    def encode(self, recording: Recording) -> Tokens:
        wave = torch.tensor(recording.at_rate(SAMPLE_RATE), device=self.device)
        acoustic, timbre = self.codecs.acoustic_codec.encode(wave)
        return align_streams(self.encode_semantic(recording, acoustic), acoustic, timbre)

    @abstractmethod
    def encode_semantic(self, recording: Recording, acoustic: Tensor) -> Tensor:
        """(frames,) tokens, from the recording or from its acoustic tokens (frames, levels)."""

    @abstractmethod
    def encode_source(self, recording: Recording) -> tuple[Tensor, Tensor | None]:
        """For voice conversion: the semantic tokens, and the acoustic ones if S2A needs them."""

    def load(self) -> object:
        """Load now any large model that the first recording would."""
        return None

    def release(self) -> None:
        """Free that model."""
        return
