"""Short-time objective intelligibility (Taal et al., 2011), from 0 to 1, by `pystoi`."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from maskgct_eval.metrics.base import IntrusiveMetric
from maskgct_eval.scorers.weights import packaged

if TYPE_CHECKING:
    import torch


class Stoi(IntrusiveMetric):
    title, digits, worst = "STOI", 3, 0.0

    def open(self) -> None:
        self.model = packaged("pystoi", self.source)

    def load(self, device: "torch.device") -> Callable[[NDArray, NDArray], float | None]:
        from pystoi import stoi

        def score(output: NDArray, real: NDArray) -> float | None:
            # Of under 0.4 s of speech it warns, and returns a made-up value.
            with warnings.catch_warnings(record=True, action="always") as caught:
                value = stoi(real, output, self.rate)
            return None if any("Not enough" in str(w.message) for w in caught) else value

        return score
