"""Decoding for the autoregressive T2S: one token after another, with a KV cache."""

from collections.abc import Sequence

import torch
from torch import Tensor

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.attention import packed_rows, upload
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.masked import require_finite
from maskgct_plugin.models.transformer import Segment
from maskgct_plugin.sampling.guidance import Runner
from maskgct_plugin.sampling.noise import Noise, gumbel
from maskgct_plugin.sampling.presets import Schedule

SAMPLED = Schedule(steps=1, temperature=1.0)  # where nothing else is chosen


def check_schedule(schedule: Schedule) -> None:
    if schedule != Schedule(steps=1, temperature=schedule.temperature, top_k=schedule.top_k):
        raise MaskGCTError(
            "an autoregressive T2S has no settings but t2s.temperature and t2s.top_k"
        )


def continue_speech(
    model: AutoregressiveT2S,
    runner: Runner,
    prefixes: Sequence[Segment],
    most_frames: Sequence[int],
    noises: Sequence[Noise],
    schedule: Schedule,
) -> list[Tensor]:
    """Each item's tokens, at least one, until it samples the end or has its `most_frames`."""
    check_schedule(schedule)
    transformer, top_k = model.transformer, schedule.candidates(model.end_code)
    device, gains = transformer.device, transformer.gains(torch.zeros(1))
    lengths = [len(prefix.inputs) for prefix in prefixes]
    slots = [length + most for length, most in zip(lengths, most_frames, strict=True)]
    kv_cache, positions = runner.new_kv_cache(sum(slots)), torch.arange(float(max(slots)))
    draws = [noise.uniform([top_k] * most) for noise, most in zip(noises, most_frames, strict=True)]

    packed = transformer.new_kv_cache(sum(lengths))
    batch = transformer.pack([prefix.positions for prefix in prefixes], is_causal=True)
    states = transformer.forward(torch.cat([p.inputs for p in prefixes]), batch, gains, packed)
    states = states[upload(torch.tensor(lengths).cumsum(0) - 1, device)]
    places = packed_rows(list(map(torch.arange, lengths)), slots)
    kv_cache.index_copy_(2, upload(places, device), packed)
    del packed

    spoken: list[list[int]] = [[] for _ in prefixes]
    going = list(range(len(prefixes)))
    while True:
        logits = model.heads[0](states)
        if not spoken[going[0]]:
            logits = logits[:, : model.end_code]
        top, candidates = logits.topk(top_k)
        require_finite(top, "predictions")
        noise = gumbel(torch.stack([next(draws[item]) for item in going]))
        choice = (top / max(schedule.temperature, 1e-3) + noise).argmax(1, keepdim=True)
        chosen = dict(zip(going, candidates.gather(1, choice)[:, 0].tolist(), strict=True))
        for item, token in chosen.items():
            spoken[item] += [token] * (token != model.end_code)
        going = [
            n for n in going if chosen[n] != model.end_code and len(spoken[n]) < most_frames[n]
        ]
        if not going:
            return [upload(torch.tensor(tokens), device) for tokens in spoken]

        # The empty rest of each item's slot is a segment of which no row is computed.
        segments, computed, none = list[Tensor](), list[Tensor](), torch.arange(0)
        for item, slot in enumerate(slots):
            filled = lengths[item] + len(spoken[item])
            segments += positions[:filled], positions[filled:slot]
            computed += torch.tensor([filled - 1]) if item in going else none, none
        x = model.token_embeddings[0](upload(torch.tensor([chosen[n] for n in going]), device))
        states = runner.forward(x, transformer.pack(segments, computed), gains, kv_cache)
