"""What the trainers ask of every network's training wrapper."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from espnet2.train.abs_espnet_model import AbsESPnetModel
from torch import Tensor

Example = dict[str, Tensor]  # one utterance's streams, unpadded


class PartTraining(AbsESPnetModel):
    network: Any
    epoch = 1  # set by the trainer

    def collect_feats(self, **batch: Tensor) -> dict[str, Tensor]:
        """No statistics are collected this way."""
        return {}

    def samples(self, examples: Sequence[Example]) -> list[Tensor]:
        """A wave for each example, if this network makes audio."""
        return []

    def epoch_figures(self) -> dict[str, float]:
        """Figures that are no mean over batches."""
        return {}

    def finished(self) -> Any:
        """The network as synthesis loads it. Training cannot go on afterwards."""
        return self.network

    @contextmanager
    def steady_validation(self, seed: Tensor) -> Iterator[None]:
        """Validation meets the same crops and masks every time, so its loss can be compared."""
        with torch.random.fork_rng(devices=[], enabled=not self.training):
            if not self.training:
                torch.default_generator.manual_seed(int(seed.sum()))
            yield


def unbatch(batch: Mapping[str, Any]) -> list[Example]:
    lengths = {
        name: batch[f"{name}_lengths"].tolist() for name in batch if f"{name}_lengths" in batch
    }
    size = len(next(iter(lengths.values())))
    return [{n: batch[n][item, : lengths[n][item]] for n in lengths} for item in range(size)]
