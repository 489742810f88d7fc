"""Distill-MOS (Stahl and Gamper, 2025): a predicted opinion score from 1 to 5."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from maskgct_eval.clips import Clip
from maskgct_eval.metrics.base import Metric
from maskgct_eval.scorers.base import hushed
from maskgct_eval.scorers.waves import by_torchaudio
from maskgct_eval.scorers.weights import packaged

if TYPE_CHECKING:
    import torch


_SEGMENTS_AT_ONCE = {"cpu": 1, "mps": 4, "cuda": 16}


class DistillMos(Metric):
    """Its weights come with its package."""

    title, worst, is_batched = "Distill-MOS", 1.0, True
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        self.model = packaged("distillmos", self.source)

    def load(self, device: "torch.device") -> Any:
        from distillmos import ConvTransformerSQAModel

        with hushed():
            return ConvTransformerSQAModel(segmenting_in_forward=False).eval().to(device)

    def apply(self, loaded: Any, clips: Sequence[Clip]) -> list[Any]:
        """The package's own segments, but of several clips in a batch of bounded size."""
        import torch

        device = next(loaded.parameters()).device
        by_clip = [_segments(torch.tensor(self.read(clip), device=device)) for clip in clips]
        every, size = list(itertools.chain(*by_clip)), _SEGMENTS_AT_ONCE[device.type]
        scores = torch.cat(
            [loaded(torch.stack(every[n : n + size])) for n in range(0, len(every), size)]
        )
        return [{self.name: own.mean().item()} for own in scores.split(list(map(len, by_clip)))]


def _segments(wave: "torch.Tensor") -> list["torch.Tensor"]:
    from distillmos.sqa import MAX_HOP_LEN, SEQ_LEN
    from torch.nn import functional

    wave = functional.pad(wave, (0, max(0, SEQ_LEN - len(wave))))
    spare = len(wave) - SEQ_LEN
    starts = (np.linspace(0, 1, -(-spare // MAX_HOP_LEN) + 1) * spare).astype(int)
    return [wave[start : start + SEQ_LEN] for start in starts]
