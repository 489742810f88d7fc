"""A long text whose finished pieces outlast a crash or an edit."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.synthesis.cache import open_cache
from maskgct_plugin.synthesis.parsing import Chunk
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.request import PreparedRequest
from maskgct_plugin.synthesis.reuse import folder_seed
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.synthesis.synthesizer import Synthesizer, with_silences

_ARRAYS = "audio", "semantic_tokens", "acoustic_tokens"


def narrate(
    synthesizer: Synthesizer,
    request: PreparedRequest,
    folder: Path,
    seed: int | None,
    force: bool,
    progress: Progress | None,
) -> Iterator[Speech]:
    """With no `seed`, it takes the last run's, unless `force` asks for everything anew."""
    with open_cache(synthesizer, request.preset, folder, "narration", force) as cache:
        request = dataclasses.replace(request, seed=folder_seed(folder, seed, resumes=not force))

        def synthesize(chunks: Sequence[Chunk]) -> Iterator[Speech]:
            bare = [dataclasses.replace(chunk, silence=(0, 0)) for chunk in chunks]
            return synthesizer.stream([dataclasses.replace(request, chunks=bare)], lambda *_: None)

        shared = cache.key(dataclasses.replace(request, chunks=()))
        keys = [cache.key(shared, c.phonemized.phones, c.samples, c.speed) for c in request.chunks]
        chunks = list(zip(keys, request.chunks, strict=True))
        missing = {key: chunk for key, chunk in chunks if not cache.has(key)}
        new, made, position = synthesize(list(missing.values())), set(), 0
        for key, chunk in with_progress(chunks, len(chunks), "Synthesising", progress):
            is_next = key in missing and key not in made
            if is_next or not (kept := cache.load(key)):  # it may be damaged
                speech = next(new if is_next else synthesize([chunk]))
                cache.store(key, **(kept := {name: getattr(speech, name) for name in _ARRAYS}))
                made.add(key)
            audio, *tokens = (kept[name] for name in _ARRAYS)
            speech = Speech(audio, SAMPLE_RATE, tokens[0], tokens[1], request.seed)
            yield (placed := with_silences(speech, chunk, position, is_reused=key not in made))
            position += len(placed.audio)
