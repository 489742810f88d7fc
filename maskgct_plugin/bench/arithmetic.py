"""How many floating-point operations a workload needs, and how many the machine can do."""

import functools
import time
from collections.abc import Callable

import torch

from maskgct_plugin.checkpoints.config import CheckpointConfig
from maskgct_plugin.models.config import TransformerConfig
from maskgct_plugin.runtime.linears import HALVES, Fp8Linear, Int8Linear
from maskgct_plugin.sampling.presets import Schedule, Schedules

_SIZES = {"cpu": 2048, "mps": 4096, "cuda": 8192}
_TRIES = 6


def count_operations(
    config: CheckpointConfig,
    schedules: Schedules,
    phones: int,
    known: int,
    frames: int,
    is_trimmed: bool,
) -> float:
    """Of the blocks of T2S and S2A; embeddings and heads add about 1%.

    `is_trimmed` says that the last layer computes the target's rows alone.
    """
    total = level_operations(
        config.t2s.transformer, schedules.t2s, phones + known, frames, is_trimmed
    )
    for level, schedule in enumerate(schedules.s2a):
        before, model = (next(m for m in config.s2a if at < m.levels) for at in (level - 1, level))
        follows = level > 0 and before is model
        total += level_operations(model.transformer, schedule, known, frames, is_trimmed, follows)
    return total


def level_operations(
    size: TransformerConfig,
    schedule: Schedule,
    known: int,
    frames: int,
    is_trimmed: bool,
    follows: bool = False,
) -> float:
    def one_pass(rows: int, keys: int) -> float:
        spared = is_trimmed * (rows - frames) * (26 * size.width + 4 * keys)
        return size.width * (size.layers * rows * (32 * size.width + 4 * keys) - spared)

    return sum(
        one_pass(frames + known * schedule.computes_prompt(step, follows), frames + known)
        + one_pass(frames, frames) * schedule.is_guided(step)
        for step in range(schedule.steps)
    )


def multiply_rate(device: torch.device, precision: str) -> float:
    """Operations a second, at the best of a few products of large square matrices."""
    size = _SIZES[device.type]
    dtype = HALVES.get(precision, torch.float32)
    square = torch.randn(size, size, device=device, dtype=dtype)
    multiply: Callable[[], object] = functools.partial(torch.mm, square, square.T)
    if precision in ("int8", "fp8"):
        layer = Int8Linear(square) if precision == "int8" else Fp8Linear(square)
        multiply = functools.partial(layer.multiply, *layer.quantize(square))
    return 2 * size**3 / min(timed(multiply, device) for _ in range(_TRIES))


def timed(work: Callable[[], object], device: torch.device) -> float:
    def now() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        elif device.type == "mps":
            torch.mps.synchronize()
        return time.perf_counter()

    start = now()
    work()
    return now() - start
