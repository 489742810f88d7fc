"""SIM-O: speaker similarity by the WavLM-large verifier of the published tables."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from maskgct_eval.metrics.base import SpeakerMetric
from maskgct_eval.scorers.waves import by_torchaudio, windows
from maskgct_eval.scorers.weights import file_or_hub_copy
from maskgct_plugin.errors import MaskGCTError

if TYPE_CHECKING:
    import torch


OFFICIAL_SHA256 = "51f07e3b94d9e0262a6a675ef5a087be3dd09e8c62e9d886827f44f82fe7f94b"
_HUB_COPY = "speaker_similarity/wavlm_large_finetune.pth"


class SimO(SpeakerMetric):
    name, title = "sim_o", "SIM-O"
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        try:
            self._path, self.model = file_or_hub_copy(self.source, _HUB_COPY)
        except MaskGCTError as error:
            raise MaskGCTError(
                f"{error}. Give --speaker a copy of {Path(_HUB_COPY).name}, or campplus or "
                "resemblyzer (which are not SIM-O), or none"
            ) from error
        if self.source and self.model.revision != f"sha256:{OFFICIAL_SHA256}":
            self.name, self.title = "other_wavlm", "Unofficial WavLM cosine"

    def load(self, device: "torch.device") -> Callable[[NDArray], "torch.Tensor"]:
        import torch

        from maskgct_eval.scorers.verifier import Verifier

        verifier = Verifier.read(self._path).to(device)
        return lambda wave: torch.stack(list(map(verifier, windows(wave, device)))).mean(0)
