"""The bidirectional Llama behind T2S and S2A, run on sequences packed end to end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from maskgct_plugin.models.config import TransformerConfig

_REACHES_IN_WINDOW = 12  # beyond this a key is hidden outright, which keeps denormals out


@dataclass(frozen=True)
class Segment:
    """Rows that attend to each other and to nothing else."""

    inputs: Tensor  # (rows, width)
    positions: Tensor  # (rows,) float32


@dataclass(frozen=True)
class _Layout:
    """What every layer needs to know about the packed rows."""

    lengths: list[int]
    cos: Tensor  # (rows, heads or 1, head width / 2)
    sin: Tensor
    biases: list[Tensor | None]  # for each segment, (1, heads, rows, rows)
    time: Tensor  # (1 or segments, width)
    segment_of_row: Tensor | None  # None when all segments share one time


def feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))


class Transformer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        self.time_mlp = feed_forward(config.width)
        self.layers = nn.ModuleList(_Block(config) for _ in range(config.layers))
        self.norm = _TimeNorm(config.width)

    def forward(self, segments: Sequence[Segment], times: Tensor) -> tuple[Tensor, ...]:
        """Final hidden states of each segment. `times` is (1,) for all, or (segments,)."""
        x = torch.cat([segment.inputs for segment in segments])
        layout = self._lay_out(segments, times.to(x.device), _matmul_dtype(x))
        for layer in self.layers:
            x = layer(x, layout)
        return self.norm(x, layout).split(layout.lengths)

    def _lay_out(self, segments: Sequence[Segment], times: Tensor, dtype: torch.dtype) -> _Layout:
        config, device = self.config, times.device
        lengths = [len(segment.inputs) for segment in segments]

        half = config.width // 2
        phases = times[:, None] * torch.exp(
            torch.arange(half, device=device) * -(math.log(10_000) / (half - 1))
        )
        time = self.time_mlp(torch.cat([phases.sin(), phases.cos()], dim=1).to(dtype))
        segment_of_row = None
        if len(times) > 1:
            segment_of_row = torch.repeat_interleave(torch.tensor(lengths)).to(device)

        head_width = config.width // config.heads
        exponents = torch.arange(0, head_width, 2, device=device) / head_width
        frequencies = (1 / config.rotary_base**exponents)[None]
        biases: list[Tensor | None] = [None] * len(segments)
        if config.reaches is not None:
            slopes = torch.tensor([1 / r if r else 0.0 for r in config.reaches], device=device)
            frequencies = frequencies * (slopes > 0)[:, None]
            biases = [_distance_bias(s.positions, slopes).to(dtype) for s in segments]
        angles = torch.cat([s.positions for s in segments])[:, None, None] * frequencies
        cos, sin = angles.cos().to(dtype), angles.sin().to(dtype)
        return _Layout(lengths, cos, sin, biases, time, segment_of_row)


def _matmul_dtype(x: Tensor) -> torch.dtype:
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


def _distance_bias(positions: Tensor, slopes: Tensor) -> Tensor:
    bias = (positions[:, None] - positions).abs() * -slopes[:, None, None]
    return functional.threshold(bias, -_REACHES_IN_WINDOW, -math.inf, inplace=True)[None]


class _TimeNorm(nn.Module):
    """RMS norm whose gain is a function of the time step."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = nn.Linear(width, width)
        nn.init.zeros_(self.gain.weight)
        nn.init.ones_(self.gain.bias)

    def forward(self, x: Tensor, layout: _Layout) -> Tensor:
        gain = self.gain(layout.time)
        if layout.segment_of_row is not None:
            gain = gain.index_select(0, layout.segment_of_row)
        return functional.rms_norm(x, x.shape[1:], eps=1e-6) * gain


class _Block(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.attention_norm = _TimeNorm(width)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        self.mlp_norm = _TimeNorm(width)
        self.gate_up = nn.Linear(width, 8 * width, bias=False)
        self.down = nn.Linear(4 * width, width, bias=False)

    def forward(self, x: Tensor, layout: _Layout) -> Tensor:
        x = x + self.out(self._attend(self.attention_norm(x, layout), layout))
        gate, up = self.gate_up(self.mlp_norm(x, layout)).chunk(2, dim=1)
        return x + self.down(functional.silu(gate) * up)

    def _attend(self, x: Tensor, layout: _Layout) -> Tensor:
        q, k, v = self.qkv(x).unflatten(1, (3, self.heads, -1)).unbind(1)
        queries, keys, values = (
            rows.transpose(0, 1)[None].split(layout.lengths, dim=2)
            for rows in (_rotate(q, layout), _rotate(k, layout), v)
        )
        attended = [
            _attention(*segment).squeeze(0).transpose(0, 1)
            for segment in zip(queries, keys, values, layout.biases, strict=True)
        ]
        return torch.cat(attended).flatten(1)


def _attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None) -> Tensor:
    if bias is not None and q.requires_grad and q.is_cpu and q.dtype == torch.bfloat16:
        # With a bias, the CPU's fused kernel takes over twice as long to train in bf16.
        scores = torch.baddbmm(bias[0], q[0], k[0].mT, alpha=q.shape[-1] ** -0.5)
        return scores.softmax(-1) @ v
    return functional.scaled_dot_product_attention(q, k, v, bias)


def _rotate(x: Tensor, layout: _Layout) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    cos, sin = layout.cos, layout.sin
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)
