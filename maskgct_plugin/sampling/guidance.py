"""The forward pass of a decoding step, with classifier-free guidance (paper, appendix C)."""

import dataclasses
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from maskgct_plugin.models.attention import KVCache, PackedBatch, owners, packed_rows, upload
from maskgct_plugin.models.masked import Conditioning, MaskedModel
from maskgct_plugin.sampling.presets import Schedule


class Runner(Protocol):
    """A `Transformer`, or its CUDA graphs."""

    def forward(
        self, x: Tensor, batch: PackedBatch, gains: Tensor, kv_cache: KVCache | None = None
    ) -> Tensor: ...

    def new_kv_cache(self, rows: int) -> KVCache: ...


class Levels:
    """What the levels that one network generates for one batch have in common."""

    def __init__(self, model: MaskedModel, runner: Runner | None, keeps_prompt: bool) -> None:
        """`keeps_prompt` says that a level may read the KV cache of the one before."""
        self.model, self.runner, self.keeps_prompt = (
            model,
            runner or model.transformer,
            keeps_prompt,
        )
        self.kv_cache: KVCache | None = None
        self.gains: dict[int, Tensor] = {}  # by the number of steps
        self.batches: dict[tuple[bool, bool], PackedBatch] = {}  # by the kind of step


class GuidedForward:
    """The conditional and unconditional passes over a batch, as one, with the conditional first.

    What all steps of a level share is prepared once.
    """

    def __init__(
        self, levels: Levels, conditionings: Sequence[Conditioning], schedule: Schedule
    ) -> None:
        self.model, self._levels, self._schedule = levels.model, levels, schedule
        self._follows, self._level = bool(levels.gains), conditionings[0].level
        self.head, transformer = self.model.heads[self._level], self.model.transformer
        self.frames = [len(conditioning.target_rows) for conditioning in conditionings]
        if schedule.steps not in levels.gains:
            times = torch.tensor([schedule.time(step) for step in range(schedule.steps)])
            levels.gains[schedule.steps] = transformer.gains(times)

        embeddings = torch.cat([conditioning.embeddings for conditioning in conditionings])
        targets = [conditioning.target_rows for conditioning in conditionings]
        rows = packed_rows(targets, [len(c.embeddings) for c in conditionings])
        alone = torch.arange(len(embeddings), len(embeddings) + len(rows))
        self._rows = upload(torch.cat([rows, alone]), embeddings.device)
        self._owners = upload(owners(self.frames), embeddings.device)
        self._embeddings = torch.cat([embeddings, embeddings[self._rows[: len(rows)]]])

        kinds = set(map(self._kind, range(schedule.steps)))
        for kind in kinds - levels.batches.keys():
            levels.batches[kind] = self._pack(conditionings, *kind)
        if levels.kv_cache is None and (levels.keeps_prompt or not all(w for _, w in kinds)):
            levels.kv_cache = levels.runner.new_kv_cache(len(self._embeddings))

    def predict(self, step: int, tokens: Tensor, masked: Tensor) -> Tensor:
        """The hidden states (all items' target frames, width), with guidance applied."""
        is_guided, is_whole = kind = self._kind(step)
        levels, embedded = self._levels, self.model.embed(self._level, tokens, masked)
        embedded = embedded.repeat(2, 1) if is_guided else embedded
        batch, rows = levels.batches[kind], self._rows[: len(embedded)]
        if is_whole:
            inputs = self._embeddings[: sum(batch.lengths)].index_add(0, rows, embedded)
        else:
            inputs = self._embeddings[rows] + embedded
        gains = levels.gains[self._schedule.steps][:, step, None]
        states = levels.runner.forward(inputs, batch, gains, levels.kv_cache)
        states = states[rows] if is_whole and not batch.last else states
        if not is_guided:
            return states
        conditional, unconditional = states.chunk(2)
        return guide(conditional, unconditional, self._schedule, self._owners, len(self.frames))

    def _kind(self, step: int) -> tuple[bool, bool]:
        return self._schedule.is_guided(step), self._schedule.computes_prompt(step, self._follows)

    def _pack(
        self, conditionings: Sequence[Conditioning], is_guided: bool, is_whole: bool
    ) -> PackedBatch:
        positions = [conditioning.positions for conditioning in conditionings]
        targets = [conditioning.target_rows for conditioning in conditionings]
        if is_guided:
            positions += [conditioning.target_positions() for conditioning in conditionings]
            targets += map(torch.arange, self.frames)
        pack = self.model.transformer.pack
        batch = pack(positions, None if is_whole else targets)
        if is_whole and batch.cu_seqlens is None:  # a graph's shapes allow no such saving
            return dataclasses.replace(batch, last=pack(positions, targets))
        return batch


def guide(
    conditional: Tensor, unconditional: Tensor, schedule: Schedule, owners: Tensor, items: int
) -> Tensor:
    """Extrapolate hidden states (frames, width), and rescale the deviation of each item's."""
    guided = conditional.lerp(unconditional, -schedule.guidance)
    variances, means = torch.var_mean(torch.stack([conditional, guided], 1), -1, correction=0)
    of_row = torch.stack([torch.ones_like(means), means, variances.addcmul(means, means)], 1)
    of_row = of_row if of_row.device.type == "mps" else of_row.double()  # which MPS lacks
    sums = of_row.new_zeros(items, 3, 2).index_add_(0, owners, of_row)
    count, total, squares = sums.unbind(1)
    before, after = (squares - total.square() / count).unbind(1)
    scales = schedule.rescale * (before / after).sqrt() + (1 - schedule.rescale)
    return guided * scales.float()[owners, None]
