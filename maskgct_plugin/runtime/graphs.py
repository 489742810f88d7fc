"""A transformer's pass as a CUDA graph, which spares the launch of some 400 small kernels.

A graph has fixed shapes, so the rows are padded to a bucket. The padding is one more segment,
which no real row attends to.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from maskgct_plugin.errors import first_line, warn
from maskgct_plugin.models.attention import Layout
from maskgct_plugin.models.transformer import Transformer

Pass = Callable[[], Tensor]

_BUCKET_ROWS = 64
_MOST_ROWS = 3_072  # beyond this the kernels take longer than their launches
_KEPT_GRAPHS = 24
_KEPT_MEMORY_ROWS = 4_096  # of the graphs that hold keys and values, at 100 kB a row
_TOLERANCE = 0.1  # of the states' spread: padding changes the order of bf16 sums, and no more


def capture_on_cuda(run: Pass, device: torch.device, pool: Any) -> Pass:
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            run()  # libraries set themselves up at first use, which cannot be captured
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, pool=pool, stream=stream, capture_error_mode="thread_local"):
            output = run()

    def replay() -> Tensor:
        with torch.cuda.device(device):
            graph.replay()
        return output

    return replay


class Graphs:
    """Stands in for `Transformer.run`."""

    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer
        self._kept: OrderedDict[tuple, _Graph] = OrderedDict()
        self._pool: Any = None  # the memory that all these graphs share
        self._is_trusted: bool | None = None  # until the first has been checked

    def __call__(self, x: Tensor, layout: Layout, time: Tensor, memory: Tensor | None) -> Tensor:
        keys = _bucket(sum(layout.key_lengths))
        if layout.bounds is None or keys > _MOST_ROWS or self._is_trusted is False:
            return self._transformer.run(x, layout, time, memory)
        key = _bucket(len(x)), keys, len(layout.lengths), layout.rows is None, memory is None
        if self._is_trusted is None:
            return self._first(key, x, layout, time, memory)
        return self._graph(key, x, layout, time, memory)

    def _first(
        self, key: tuple, x: Tensor, layout: Layout, time: Tensor, memory: Tensor | None
    ) -> Tensor:
        """The first graph must repeat the plain pass, or none is used."""
        plain = self._transformer.run(x, layout, time, memory)
        try:
            replayed = self._graph(key, x, layout, time, None if memory is None else memory.clone())
            is_same = (replayed - plain).float().std() <= _TOLERANCE * plain.float().std()
            fault = "" if is_same else "their result differs"
        except RuntimeError as error:
            fault = first_line(error)
        self._is_trusted = not fault
        if fault:
            self._kept.clear()
            warn(f"CUDA graphs are not used, so synthesis is slower: {fault}")
        return plain

    def _graph(
        self, key: tuple, x: Tensor, layout: Layout, time: Tensor, memory: Tensor | None
    ) -> Tensor:
        if key not in self._kept:
            if x.is_cuda and not self._kept:
                self._pool = torch.cuda.graph_pool_handle()
            self._kept[key] = _Graph(self._transformer, x, layout, memory is not None, self._pool)
        self._kept.move_to_end(key)
        result = self._kept[key](x, layout, time, memory)
        while (
            len(self._kept) > _KEPT_GRAPHS
            or sum(graph.memory_rows for graph in self._kept.values()) > _KEPT_MEMORY_ROWS
        ):
            self._kept.popitem(last=False)
        return result


class _Graph:
    def __init__(
        self,
        transformer: Transformer,
        x: Tensor,
        layout: Layout,
        has_memory: bool,
        pool: Any,
    ) -> None:
        assert layout.bounds is not None
        rows, keys = _bucket(len(x)), _bucket(sum(layout.key_lengths))
        self._transformer, self._pool, self.memory_rows = transformer, pool, keys * has_memory
        self._x, self._time = x.new_zeros(rows, x.shape[1]), x.new_zeros(1, dtype=torch.float32)
        self._memory = transformer.new_memory(keys, x) if has_memory else None
        cos, sin = (x.new_zeros(rows, *layout.cos.shape[1:]) for _ in range(2))
        places = None if layout.rows is None else layout.rows.new_zeros(rows)
        bounds = layout.bounds.new_zeros(2, layout.bounds.shape[1] + 1)
        bounds[0, -1], bounds[1, -1] = rows, keys
        # The kernel reads each segment's length from `bounds`, and takes these as upper limits.
        self._layout = Layout([rows], [keys], cos, sin, None, places, bounds)
        self._laid_out: Layout | None = None
        self._replay: Pass | None = None

    def __call__(self, x: Tensor, layout: Layout, time: Tensor, memory: Tensor | None) -> Tensor:
        keys = sum(layout.key_lengths)
        if layout is not self._laid_out:
            self._lay_out(layout, len(x))
        self._x[: len(x)] = x
        self._time.copy_(time)
        if self._memory is not None and memory is not None and layout.rows is not None:
            self._memory[:, :, :keys] = memory[:, :, :keys]
        if self._replay is None:
            arguments = self._x, self._layout, self._time, self._memory
            run = self._transformer.run
            self._replay = capture_on_cuda(lambda: run(*arguments), x.device, self._pool)
        output = self._replay()
        if self._memory is not None and memory is not None and layout.rows is None:
            memory[:, :, :keys] = self._memory[:, :, :keys]
        return output[: len(x)].clone()  # the next graph to run may write where it lies

    def _lay_out(self, layout: Layout, rows: int) -> None:
        padded, self._laid_out = self._layout, layout
        assert padded.bounds is not None and layout.bounds is not None
        self._x.zero_()
        padded.cos[:rows], padded.sin[:rows] = layout.cos, layout.sin
        padded.bounds[:, :-1] = layout.bounds
        if padded.rows is not None and layout.rows is not None:
            padded.rows.fill_(padded.key_lengths[0] - 1)  # a row of padding
            padded.rows[:rows] = layout.rows


def _bucket(rows: int) -> int:
    """With at least one row of padding."""
    return (rows // _BUCKET_ROWS + 1) * _BUCKET_ROWS
