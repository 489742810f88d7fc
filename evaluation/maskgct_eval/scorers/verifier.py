"""The speaker verifier behind SIM-O: WavLM large under an ECAPA-TDNN.

The attributes of the head bear the names of the official checkpoint's tensors.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import WavLMConfig, WavLMModel

from maskgct_eval.scorers.fairseq import load_strictly
from maskgct_eval.scorers.weights import read_tensors

_LAYERS, _WIDTH, _CHANNELS, _GROUPS, _BOTTLENECK, _EMBEDDING = 24, 1024, 512, 8, 128, 256


class Verifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = WavLMModel(
            WavLMConfig(
                hidden_size=_WIDTH,
                num_hidden_layers=_LAYERS,
                num_attention_heads=16,
                intermediate_size=4 * _WIDTH,
                feat_extract_norm="layer",
                do_stable_layer_norm=True,
            )
        )
        self.feature_weight = nn.Parameter(torch.zeros(_LAYERS + 1))
        self.layer1 = _Unit(_WIDTH, _CHANNELS, 5)
        self.layer2, self.layer3, self.layer4 = _Block(2), _Block(3), _Block(4)
        self.conv = nn.Conv1d(3 * _CHANNELS, 3 * _CHANNELS, 1)
        self.pooling = nn.ModuleDict(
            {
                "linear1": nn.Conv1d(3 * _CHANNELS, _BOTTLENECK, 1),
                "linear2": nn.Conv1d(_BOTTLENECK, 3 * _CHANNELS, 1),
            }
        )
        self.bn = nn.BatchNorm1d(6 * _CHANNELS)
        self.linear = nn.Linear(6 * _CHANNELS, _EMBEDDING)

    @classmethod
    def read(cls, path: Path) -> "Verifier":
        tensors = read_tensors(path, "model")
        tensors.pop("loss_calculator.projection.weight", None)  # of its training speakers
        with torch.device("meta"):
            verifier = cls()
        load_strictly(verifier, tensors, "feature_extract.model.", path)
        return verifier

    def forward(self, wave: Tensor) -> Tensor:
        """(samples at 16 kHz,) -> (256,). One clip, since padding would shift the statistics."""
        output = self.backbone(
            functional.layer_norm(wave, wave.shape)[None], output_hidden_states=True
        )
        # Releases of transformers differ on whether the last of `hidden_states` is normed.
        states = torch.stack([*output.hidden_states[:_LAYERS], output.last_hidden_state])
        mixed = torch.einsum("l,lbtc->bct", self.feature_weight.softmax(0), states)
        x, levels = self.layer1(functional.instance_norm(mixed + 1e-6)), []
        for block in (self.layer2, self.layer3, self.layer4):
            levels.append(x := block(x))
        x = self.conv(torch.cat(levels, dim=1)).relu()
        attention = self.pooling["linear2"](self.pooling["linear1"](x).tanh()).softmax(-1)
        mean = (attention * x).sum(-1)
        deviation = ((attention * x**2).sum(-1) - mean**2).clamp(min=1e-9).sqrt()
        return self.linear(self.bn(torch.cat([mean, deviation], dim=1)))[0]


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, kernel, padding="same")
        self.bn = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv(x).relu())


class _Cascade(nn.Module):
    """Each group of channels also gets the result of the group before it. The last is kept."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        width, count = _CHANNELS // _GROUPS, _GROUPS - 1
        self.convs = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding="same", dilation=dilation) for _ in range(count)
        )
        self.bns = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(count))

    def forward(self, x: Tensor) -> Tensor:
        groups = list(x.chunk(_GROUPS, dim=1))
        for index, (conv, norm) in enumerate(zip(self.convs, self.bns, strict=True)):
            groups[index] = norm(conv(groups[index] + (groups[index - 1] if index else 0)).relu())
        return torch.cat(groups, dim=1)


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.Conv1dReluBn1 = _Unit(_CHANNELS, _CHANNELS, 1)
        self.Res2Conv1dReluBn = _Cascade(dilation)
        self.Conv1dReluBn2 = _Unit(_CHANNELS, _CHANNELS, 1)
        self.SE_Connect = nn.ModuleDict(
            {
                "linear1": nn.Linear(_CHANNELS, _BOTTLENECK),
                "linear2": nn.Linear(_BOTTLENECK, _CHANNELS),
            }
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.Conv1dReluBn2(self.Res2Conv1dReluBn(self.Conv1dReluBn1(x)))
        gate = self.SE_Connect["linear2"](self.SE_Connect["linear1"](y.mean(-1)).relu()).sigmoid()
        return x + y * gate[..., None]
