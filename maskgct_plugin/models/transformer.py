"""The Llama-style transformer of T2S and S2A (paper, section 3.2.2 and appendix A.1).

It has bidirectional attention, RoPE, SwiGLU, and RMSNorm that adapts to the time step. Sequences
are packed end to end, with no padding. The residual stream and the norms are always in fp32.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from maskgct_plugin.models.attention import KVCache, PackedBatch, apply_rope, owners, upload
from maskgct_plugin.models.config import TransformerConfig

_EPSILON = 1e-6
_NUMBERS_AT_ONCE = 800_000  # the feed-forward layer makes eight times as many: 26 MB


@dataclass(frozen=True)
class Segment:
    """Rows that attend to each other and to nothing else."""

    inputs: Tensor  # (rows, width)
    positions: Tensor  # (rows,) float32, on the host


def feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))


class Transformer(nn.Module):
    checkpoints_activations = False  # in training: keep each block's input, and compute it again

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        self.time_mlp = feed_forward(config.width)
        self.layers = nn.ModuleList(_Block(config) for _ in range(config.layers))
        self.norm = AdaptiveRMSNorm(config.width)

    @property
    def device(self) -> torch.device:
        return self.time_mlp.get_parameter("0.bias").device

    @property
    def attention_dtype(self) -> torch.dtype:
        if torch.is_autocast_enabled(kind := self.device.type):
            return torch.get_autocast_dtype(kind)
        return getattr(self.layers[0].qkv, "dtype", torch.float32)

    def pack(
        self,
        positions: Sequence[Tensor],
        computed: Sequence[Tensor] | None = None,
        is_causal: bool = False,
    ) -> PackedBatch:
        where = self.attention_dtype, self.device
        return PackedBatch.of(self.config, positions, *where, computed, is_causal)

    def gains(self, times: Tensor) -> Tensor:
        """Every norm's gain (norms, times, width). At the time 1, all tokens are masked."""
        half = self.config.width // 2
        phases = times[:, None] * torch.exp(torch.arange(half) * -(math.log(10_000) / (half - 1)))
        embedded = self.time_mlp(upload(torch.cat([phases.sin(), phases.cos()], 1), self.device))
        norms = (module for module in self.modules() if isinstance(module, AdaptiveRMSNorm))
        return torch.stack([norm.gain(embedded) for norm in norms]).float()

    def forward_segments(
        self, segments: Sequence[Segment], times: Tensor, is_causal: bool = False
    ) -> Tensor:
        """Pack the segments, and return their hidden states. `times` is (1,) or (segments,)."""
        x = torch.cat([segment.inputs for segment in segments]).float()
        return self(
            x, self.pack([s.positions for s in segments], None, is_causal), self.gains(times)
        )

    def forward(
        self, x: Tensor, batch: PackedBatch, gains: Tensor, kv_cache: KVCache | None = None
    ) -> Tensor:
        """The final hidden states (rows, width).

        Args:
            x: (rows, width) embeddings of the rows that `batch` computes.
            batch: Which rows belong together, and their positions.
            gains: Of one time for all, or of one for each segment.
            kv_cache: Gets these rows' keys and values, and gives those of the other rows.
        """
        of_row = upload(owners(batch.lengths), x.device) if gains.shape[1] > 1 else None
        *pairs, final = gains.split(2)
        for index, (layer, pair) in enumerate(zip(self.layers, pairs, strict=True)):
            cache = None if kv_cache is None else kv_cache[index]
            inputs = x, batch, pair, of_row, cache, layer is self.layers[-1]
            if self.checkpoints_activations and torch.is_grad_enabled():
                x = checkpoint(layer, *inputs, use_reentrant=False, preserve_rng_state=False)
            else:
                x = layer(*inputs)
        return self.norm(x, final[0], of_row)

    def new_kv_cache(self, rows: int) -> KVCache:
        size = self.config
        shape = size.layers, 2, rows, size.heads, size.width // size.heads
        return torch.empty(shape, dtype=self.attention_dtype, device=self.device)

    def compile_blocks(self) -> None:
        """Fuse the work between the matrix products. All blocks of a width share the kernels."""
        for layer in self.layers:
            for name in ("before_attention", "after_attention"):
                setattr(layer, name, torch.compile(getattr(layer, name), dynamic=True))


def _is_cpu_inference(x: Tensor) -> bool:
    return x.is_cpu and not torch.is_grad_enabled()


class AdaptiveRMSNorm(nn.Module):
    """RMSNorm whose gain is a linear function of the time step's embedding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = nn.Linear(width, width)
        nn.init.zeros_(self.gain.weight)
        nn.init.ones_(self.gain.bias)

    def forward(self, x: Tensor, gain: Tensor, of_row: Tensor | None) -> Tensor:
        """`gain` is (1, width), or (segments, width) with each row's segment in `of_row`."""
        if of_row is not None:
            return functional.rms_norm(x, x.shape[1:], eps=_EPSILON) * gain.index_select(0, of_row)
        if _is_cpu_inference(x):  # where `rms_norm` makes five passes over the rows
            squares = torch.linalg.vector_norm(x, dim=1, keepdim=True) ** 2
            return (x * torch.rsqrt(squares / x.shape[1] + _EPSILON)).mul_(gain)
        return functional.rms_norm(x, x.shape[1:], gain[0], _EPSILON)


class _Block(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.attention_norm = AdaptiveRMSNorm(width)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        self.mlp_norm = AdaptiveRMSNorm(width)
        self.gate_up = nn.Linear(width, 8 * width, bias=False)
        self.down = nn.Linear(4 * width, width, bias=False)

    def forward(
        self,
        x: Tensor,
        batch: PackedBatch,
        gains: Tensor,
        of_row: Tensor | None,
        kv_cache: Tensor | None,
        is_last: bool,
    ) -> Tensor:
        q, k, v = self.before_attention(x, gains[0], of_row, batch.rope)
        if kv_cache is not None:
            k, v = batch.with_cached(k, kv_cache[0]), batch.with_cached(v, kv_cache[1])
        if is_last and batch.last:
            x, q, batch = x[batch.last.rows], q[batch.last.rows], batch.last
        return self.after_attention(x, batch.attend(q, k, v).flatten(1), gains[1], of_row)

    def before_attention(
        self, x: Tensor, gain: Tensor, of_row: Tensor | None, rope: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        projected = self.qkv(self.attention_norm(x, gain, of_row)).unflatten(1, (3, self.heads, -1))
        queries_keys, values = projected.split([2, 1], dim=1)
        q, k = apply_rope(queries_keys, rope).unbind(1)
        return q, k, values.squeeze(1)

    def after_attention(
        self, x: Tensor, attended: Tensor, gain: Tensor, of_row: Tensor | None
    ) -> Tensor:
        x = x + self.out(attended)
        normed = self.mlp_norm(x, gain, of_row)
        if not _is_cpu_inference(x):
            return x + self._feed_forward(normed)
        # In parts that the allocator reuses. It would map each larger one afresh, page by page.
        parts = -(-normed.numel() // _NUMBERS_AT_ONCE)
        for rows, inputs in zip(x.tensor_split(parts), normed.tensor_split(parts), strict=True):
            rows += self._feed_forward(inputs)
        return x

    def _feed_forward(self, x: Tensor) -> Tensor:
        in_halves = getattr(self.gate_up, "in_halves", None)
        gate, up = in_halves(x) if in_halves else self.gate_up(x).chunk(2, dim=1)
        if gate.dtype == torch.float16:  # in which the product could overflow
            gate = gate.float()
        return self.down(functional.silu(gate, inplace=not torch.is_grad_enabled()) * up)
