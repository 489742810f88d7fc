"""UTMOS, the strong learner of 2022: a predicted opinion score from 1 to 5."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from maskgct_eval.metrics.base import Metric
from maskgct_eval.scorers.waves import by_torchaudio, windows
from maskgct_eval.scorers.weights import file_or_hub_copy, read_tensors

if TYPE_CHECKING:
    import torch


_HUB_COPY = "mos/utmos22_strong_step7459_v1.pt"


class Utmos(Metric):
    title, worst = "UTMOS", 1.0
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        self._path, self.model = file_or_hub_copy(self.source, _HUB_COPY)

    def load(self, device: "torch.device") -> Callable[[NDArray], float]:
        import torch
        from torch import nn
        from transformers import Wav2Vec2Config, Wav2Vec2Model

        from maskgct_eval.scorers.fairseq import load_strictly

        tensors = read_tensors(self._path)
        network: Any = nn.Module()
        with torch.device("meta"):
            network.backbone = Wav2Vec2Model(Wav2Vec2Config())
            # It rates as the mean listener of one listening test: two learned vectors say which.
            network.domain_emb = nn.Parameter(torch.zeros(1, 128))
            network.judge_emb = nn.Parameter(torch.zeros(1, 128))
            network.blstm = nn.LSTM(1024, 512, bidirectional=True)
            network.projection = nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 1))
        load_strictly(network, tensors, "wav2vec2.", self._path)
        network.to(device)

        def by_frame(wave: torch.Tensor) -> torch.Tensor:
            frames = network.backbone(wave[None]).last_hidden_state[0]
            listener = torch.cat([network.domain_emb, network.judge_emb], dim=1).expand(
                len(frames), -1
            )
            states, _ = network.blstm(torch.cat([frames, listener], dim=1))
            return 3 + 2 * network.projection(states)[:, 0]

        return lambda wave: torch.cat(list(map(by_frame, windows(wave, device)))).mean().item()
