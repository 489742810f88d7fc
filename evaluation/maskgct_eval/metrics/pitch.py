"""Pitch and voicing errors against the real recording, by WORLD's Harvest."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.columns import Column
from maskgct_eval.metrics.base import IntrusiveMetric
from maskgct_eval.scorers import world
from maskgct_eval.scorers.weights import packaged

if TYPE_CHECKING:
    import torch


class Pitch(IntrusiveMetric):
    """The RMS error is over the frames that are voiced in both."""

    title, digits, lower_is_better = "F0 RMSE, cents", 1, True

    def open(self) -> None:
        self.model = packaged("pyworld", self.source)

    def columns(self) -> list[Column]:
        voicing = Column(
            name="voicing_error", title="Voicing error %", digits=1, lower_is_better=True
        )
        return [*super().columns(), voicing]

    def load(
        self, device: "torch.device"
    ) -> Callable[[NDArray, NDArray], Mapping[str, float | None]]:
        def errors(output: NDArray, real: NDArray) -> dict[str, float | None]:
            made, wanted = world.pitch(output), world.pitch(real)
            both = (made > 0) & (wanted > 0)
            cents = 1200 * np.log2(made[both] / wanted[both])
            return {
                self.name: np.sqrt(np.mean(cents**2)) if both.any() else None,
                "voicing_error": 100 * np.mean((made > 0) != (wanted > 0)),
            }

        return errors
