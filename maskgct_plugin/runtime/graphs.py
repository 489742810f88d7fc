"""A transformer's pass as a CUDA graph, which spares the launch of some 300 small kernels.

A graph has fixed shapes, so the rows are padded to a bucket. The padding belongs to no segment.
All graphs of a transformer share their inputs, their memory and one stream. None is ever freed
alone, since that frees cuBLAS's workspace under the others.
"""

import collections
import dataclasses
from collections.abc import Callable

import torch
from torch import Tensor

from maskgct_plugin.errors import first_line, warn
from maskgct_plugin.models.attention import KVCache, PackedBatch, cumulative_lengths, upload
from maskgct_plugin.models.transformer import Transformer

Pass = Callable[[], object]

_BUCKET_ROWS = 128
_MOST_ROWS = 3_072  # beyond this the kernels take longer than their launches
_MOST_SEGMENTS = 8
_PLAIN_PASSES = 2  # of a shape, before it is worth a capture
_TOLERANCE = 0.1  # of the states' spread: padding changes the order of bf16 sums, and no more


class Recorder:
    def __init__(self, device: torch.device) -> None:
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def capture(self, run: Pass) -> Pass:
        graph, usual = torch.cuda.CUDAGraph(), torch.cuda.current_stream(self._stream.device)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            run()  # cuBLAS and the compiler set themselves up, which cannot be captured
            # Not `torch.cuda.graph`, which waits for the GPU and empties the allocator's cache.
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                run()
            finally:
                graph.capture_end()
        usual.wait_stream(self._stream)
        return graph.replay


def can_capture(transformer: Transformer) -> bool:
    """Only FlashAttention reads the segments' lengths from the GPU's memory."""
    return transformer.pack([torch.zeros(1)]).cu_seqlens is not None


class Graphs:
    """Stands in for a `Transformer` in the sampler. It serves one batch at a time."""

    def __init__(self, transformer: Transformer) -> None:
        self._transformer, self._recorder = transformer, Recorder(transformer.device)
        self._graphs: dict[tuple[int, bool], Pass] = {}  # by rows, and whether the cache is used
        self._passes = collections.Counter[tuple[int, bool]]()
        self._is_trusted: bool | None = None  # until the first has been checked
        self._laid_out: PackedBatch | None = None
        size, device = transformer.config, transformer.device
        with torch.inference_mode():
            self._x, self._output = torch.zeros(2, _MOST_ROWS, size.width, device=device)
            self._gains = transformer.gains(torch.zeros(1))
            self._batch = transformer.pack([torch.zeros(_MOST_ROWS)])
            self._cu_seqlens = torch.zeros(2, _MOST_SEGMENTS + 1, dtype=torch.int32, device=device)
            self._rows = torch.zeros(_MOST_ROWS, dtype=torch.int64, device=device)
        self._kv_cache: KVCache | None = None

    def new_kv_cache(self, rows: int) -> KVCache:
        """If it fits, the graphs' own, whose last row takes the padding's keys and values."""
        if rows > _MOST_ROWS:
            return self._transformer.new_kv_cache(rows)
        if self._kv_cache is None:
            self._kv_cache = self._transformer.new_kv_cache(_MOST_ROWS + 1)
        return self._kv_cache

    def forward(
        self, x: Tensor, batch: PackedBatch, gains: Tensor, kv_cache: KVCache | None = None
    ) -> Tensor:
        """The result lasts until the next call."""
        key = -(-len(x) // _BUCKET_ROWS) * _BUCKET_ROWS, kv_cache is not None
        fits = len(x) <= _MOST_ROWS and len(batch.lengths) <= _MOST_SEGMENTS
        fits = fits and not batch.is_causal
        fits = fits and (kv_cache is None or kv_cache is self._kv_cache)
        self._passes[key] += fits
        if not fits or self._is_trusted is False or self._passes[key] <= _PLAIN_PASSES:
            return self._transformer.forward(x, batch, gains, kv_cache)
        self._load(x, batch, gains)
        if self._is_trusted:
            return self._replay(*key)[: len(x)]

        # The first graph must repeat the plain pass, or none is used.
        try:
            self._capture(_MOST_ROWS, key[1])  # whose memory the smaller ones then share out
            replayed, fault = self._replay(*key)[: len(x)], ""
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            replayed, fault = None, first_line(error)
        plain = self._transformer.forward(x, batch, gains, kv_cache)
        if replayed is not None and not (replayed - plain).std() <= _TOLERANCE * plain.std():
            fault = "their result differs"
        self._is_trusted = not fault
        if fault:
            warn(f"CUDA graphs are not used, so synthesis is slower: {fault}")
        return plain

    def _load(self, x: Tensor, batch: PackedBatch, gains: Tensor) -> None:
        self._x[: len(x)] = x
        self._gains.copy_(gains)
        if batch is not self._laid_out:
            self._laid_out, empty = batch, [0] * (_MOST_SEGMENTS - len(batch.lengths))
            lengths = cumulative_lengths(batch.lengths + empty, batch.key_lengths + empty)
            self._cu_seqlens.copy_(upload(lengths, x.device))
            self._batch.rope[: len(x)] = batch.rope
            rows = torch.arange(len(x), device=x.device) if batch.rows is None else batch.rows
            self._rows.fill_(_MOST_ROWS)[: len(x)] = rows

    def _replay(self, rows: int, is_cached: bool) -> Tensor:
        self._capture(rows, is_cached)()
        return self._output

    def _capture(self, rows: int, is_cached: bool) -> Pass:
        if (rows, is_cached) not in self._graphs:
            # The kernel reads each segment's length from `cu_seqlens`, and takes these as limits.
            batch = dataclasses.replace(
                self._batch,
                lengths=[rows],
                key_lengths=[_MOST_ROWS if is_cached else rows],
                rope=self._batch.rope[:rows],
                rows=self._rows[:rows],
                cu_seqlens=self._cu_seqlens,
            )
            inputs = self._x[:rows], batch, self._gains, self._kv_cache if is_cached else None
            self._graphs[rows, is_cached] = self._recorder.capture(
                lambda: self._output[:rows].copy_(self._transformer.forward(*inputs))
            )
        return self._graphs[rows, is_cached]
