"""Attention with RoPE, and optionally ALiBi, within packed segments.

Lengths, positions and row indices are worked out on the host, and then uploaded, so that nothing
here waits for a GPU.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.models.config import TransformerConfig

_ALIBI_CUTOFF = 12  # beyond this a key is hidden outright, which keeps denormals out

KVCache = Tensor  # (layers, 2, all rows or more, heads, head width)


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """A plain copy would wait until the GPU has finished all its work."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def true_rows(mask: Tensor, device: torch.device) -> Tensor:
    """A host's mask as indices on `device`, where indexing by the mask itself would wait."""
    return upload(mask.nonzero()[:, 0], device)


@dataclass(frozen=True)
class PackedBatch:
    """Which rows are computed, and what each attends to: the rows of its segment."""

    lengths: list[int]  # of each segment's computed rows
    key_lengths: list[int]  # of all its rows
    rope: Tensor  # the cosine and the signed sine: (computed rows, 2, heads or 1, head width)
    biases: list[Tensor] | None  # ALiBi for each segment: (1, heads, computed rows, all rows)
    rows: Tensor | None  # the computed rows' places among all; None where all are computed
    cu_seqlens: Tensor | None  # (2, segments + 1) int32, of queries and keys, for FlashAttention
    is_causal: bool = False  # whether a row sees none after it; then all must be computed
    last: "PackedBatch | None" = None  # for the last layer, if only some rows' states are wanted

    @classmethod
    def of(
        cls,
        config: TransformerConfig,
        positions: Sequence[Tensor],
        dtype: torch.dtype,
        device: torch.device,
        computed: Sequence[Tensor] | None = None,
        is_causal: bool = False,
    ) -> "PackedBatch":
        """From each segment's positions and, if not all its rows are computed, their indices."""
        queries, rows, key_lengths = positions, None, list(map(len, positions))
        if computed is not None:
            queries = [all_[some] for all_, some in zip(positions, computed, strict=True)]
            rows = upload(packed_rows(computed, key_lengths), device)
        lengths = list(map(len, queries))

        head_width = config.width // config.heads
        frequencies = 1 / config.rotary_base ** (torch.arange(0, head_width, 2)[None] / head_width)
        biases = cu_seqlens = None
        if config.alibi_scales is not None:
            slopes = torch.tensor([1 / r if r else 0.0 for r in config.alibi_scales])
            frequencies = frequencies * (slopes > 0)[:, None]
            biases = [
                _alibi(*(upload(values, device) for values in (q, k, slopes))).to(dtype)
                for q, k in zip(queries, positions, strict=True)
            ]
        elif has_packed_kernel(device, dtype, head_width):
            cu_seqlens = upload(cumulative_lengths(lengths, key_lengths), device)
        places = upload(torch.cat(list(queries)), device)
        angles = places[:, None, None, None] * upload(frequencies, device)
        cos, sin = angles.cos(), angles.sin()
        rope = torch.cat([torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)], 1).to(dtype)
        return cls(lengths, key_lengths, rope, biases, rows, cu_seqlens, is_causal)

    def with_cached(self, computed: Tensor, cache: Tensor) -> Tensor:
        """Store the computed rows' keys or values in a layer's cache, and return all rows'."""
        if self.rows is None:
            return cache[: len(computed)].copy_(computed)
        return cache.index_copy_(0, self.rows, computed)[: sum(self.key_lengths)]

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """q and the result are (computed rows, heads, head width); k and v have all rows."""
        if self.cu_seqlens is not None:
            most = max(self.lengths), max(self.key_lengths)
            return packed_attention(q, k, v, self.cu_seqlens, *most, self.is_causal)
        segments = zip(
            q.transpose(0, 1)[None].split(self.lengths, dim=2),
            k.transpose(0, 1)[None].split(self.key_lengths, dim=2),
            v.transpose(0, 1)[None].split(self.key_lengths, dim=2),
            itertools.repeat(None, len(self.lengths)) if self.biases is None else self.biases,
            strict=True,
        )
        attended = (_attention(*s, self.is_causal) for s in segments if s[0].numel())
        return torch.cat([rows[0].transpose(0, 1) for rows in attended])


def horizon(config: TransformerConfig) -> float | None:
    """The distance past which ALiBi hides a key from every head; None if some head sees all."""
    scales = config.alibi_scales
    return _ALIBI_CUTOFF * max(scales) if scales and all(scales) else None


def apply_rope(x: Tensor, rope: Tensor) -> Tensor:
    """x is (rows, any, heads, head width). Each channel is paired with one in the other half."""
    cos, sin = rope.chunk(2, dim=1)
    return torch.addcmul(x * cos, x.unflatten(-1, (2, -1)).flip(-2).flatten(-2), sin)


def packed_rows(rows: Sequence[Tensor], lengths: Sequence[int]) -> Tensor:
    """Indices into each segment, as indices into all of them."""
    starts = itertools.accumulate(lengths, initial=0)
    return torch.cat([own + start for own, start in zip(rows, starts, strict=False)])


def owners(lengths: Sequence[int]) -> Tensor:
    """For each packed row, the index of its segment."""
    return torch.repeat_interleave(torch.tensor(lengths))


def cumulative_lengths(lengths: Sequence[int], key_lengths: Sequence[int]) -> Tensor:
    return torch.tensor([[0, *lengths], [0, *key_lengths]]).cumsum(1, dtype=torch.int32)


def has_packed_kernel(device: torch.device, dtype: torch.dtype, head_width: int) -> bool:
    if device.type != "cuda" or dtype == torch.float32 or head_width % 8 or head_width > 128:
        return False
    is_built = torch.backends.cuda.is_flash_attention_available()
    return is_built and torch.cuda.get_device_capability(device)[0] >= 8


def packed_attention(
    q: Tensor, k: Tensor, v: Tensor, cu_seqlens: Tensor, most_q: int, most_k: int, is_causal: bool
) -> Tensor:
    """FlashAttention by name: from torch 2.14, `varlen_attn` may choose a slower kernel."""
    return torch.ops.aten._flash_attention_forward(
        q, k, v, cu_seqlens[0], cu_seqlens[1], most_q, most_k, 0.0, is_causal, False
    )[0]


def _alibi(queries: Tensor, keys: Tensor, slopes: Tensor) -> Tensor:
    bias = (queries[:, None] - keys).abs() * -slopes[:, None, None]
    return functional.threshold(bias, -_ALIBI_CUTOFF, -math.inf, inplace=True)[None]


def _attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None, is_causal: bool) -> Tensor:
    if bias is not None and q.requires_grad and q.is_cpu and q.dtype == torch.bfloat16:
        # With a bias, the CPU's fused kernel takes over twice as long to train in bf16.
        scores = torch.baddbmm(bias[0], q[0], k[0].mT, alpha=q.shape[-1] ** -0.5)
        return scores.softmax(-1) @ v
    return functional.scaled_dot_product_attention(q, k, v, bias, is_causal=is_causal)
