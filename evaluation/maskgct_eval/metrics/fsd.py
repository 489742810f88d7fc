"""Fréchet speech distance between the outputs and the real recordings of the same texts.

A clip is the mean over time of layer 6 of wav2vec 2.0 base. The MaskGCT paper names no checkpoint
or layer, so these figures cannot stand beside its own.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.clips import Clip, Take
from maskgct_eval.metrics.base import Answers, ItemScores, Metric
from maskgct_eval.scorers.waves import by_torchaudio, windows
from maskgct_eval.scorers.weights import transformers_model

if TYPE_CHECKING:
    import torch


_DEFAULT = "facebook/wav2vec2-base-960h"
_LAYER = 6


class Fsd(Metric):
    title, digits, lower_is_better = "FSD", 3, True
    needs = "two outputs or more that have real recordings"
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        self.model = transformers_model(self.source or _DEFAULT)

    def load(self, device: "torch.device") -> Callable[[NDArray], "torch.Tensor"]:
        import torch
        from transformers import AutoFeatureExtractor, AutoModel

        from maskgct_plugin.pretrained.loading import load_model

        network, extractor = load_model(
            AutoModel, self.model.name, device, inputs=AutoFeatureExtractor
        )
        # One more than is read, since some encoders normalise the output of their last.
        network.encoder.layers = network.encoder.layers[: _LAYER + 1]

        def frames(part: torch.Tensor) -> torch.Tensor:
            inputs = extractor(part.numpy(), sampling_rate=self.rate, return_tensors="pt")
            return network(**inputs.to(device), output_hidden_states=True).hidden_states[_LAYER][0]

        return lambda wave: torch.cat(list(map(frames, windows(wave, torch.device("cpu"))))).mean(0)

    def clips(self, takes: Sequence[Take]) -> list[Clip]:
        return [clip for t in takes if t.clip and t.real for clip in (t.clip, t.real)]

    def apply(self, loaded: Any, clips: Sequence[Clip]) -> list[Any]:
        return [loaded(self.read(clip)).tolist() for clip in clips]

    def item_scores(self, takes: Sequence[Take], answers: Answers) -> ItemScores:
        scores: ItemScores = [{} for _ in takes]
        for seed in {take.seed for take in takes}:
            pairs = {
                index: (answers[t.clip.content], answers[t.real.content])
                for index, t in enumerate(takes)
                if t.seed == seed and t.clip and t.real
            }
            if len(pairs) > 1:
                outputs, real = np.array(list(pairs.values())).swapaxes(0, 1)
                for index, share in zip(pairs, frechet_shares(outputs, real), strict=True):
                    scores[index][self.name] = float(share)
        return scores


def frechet_shares(outputs: NDArray, real: NDArray) -> NDArray:
    """For two sets of (items, features): a term for each item, whose mean is the distance.

    Each is that item's first-order influence, so the terms' interval is the distance's.
    """
    gap = outputs.mean(0) - real.mean(0)
    a, b = outputs - outputs.mean(0), real - real.mean(0)
    # The trace of the root of the covariances' product is the sum of the singular values of a·bᵀ.
    (basis_a, rest_a), (basis_b, rest_b) = np.linalg.qr(a), np.linalg.qr(b)
    left, values, right = np.linalg.svd(rest_a @ rest_b.T)
    shared = ((basis_a @ left) ** 2 + (basis_b @ right.T) ** 2) @ values
    spread = (a**2 + b**2).sum(1) - shared
    return gap @ gap + 2 * (a - b) @ gap + spread * len(a) / (len(a) - 1)
