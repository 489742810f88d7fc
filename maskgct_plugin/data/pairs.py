"""Lists for `maskgct batch`, in SeedTTS's format: a prompt, a text, and its real recording."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from maskgct_plugin.data.clips import Clip
from maskgct_plugin.files import write_text
from maskgct_plugin.formats.prompts import Candidate, choose_prompts, seconds_of

log = logging.getLogger(__name__)

_PAIR_SECONDS = 25  # leaves room in the window for slower speech


def write_pairs(path: Path, pairs: Iterable[tuple[Clip, Clip]], language: str = "") -> None:
    if language:
        write_text(path.with_name("language"), f"{language}\n")
    rows = (
        (target.id, _field(prompt.text), prompt.audio, _field(target.text), target.audio)
        for prompt, target in pairs
    )
    write_text(path, "".join("|".join(map(str, row)) + "\n" for row in rows))


def pair_up(targets: Sequence[Clip], prompts: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """Each target that fits the window beside its prompt."""
    targets, usable = (
        [t for t in targets if t.text],
        {c.id: c for c in prompts if c.text and c.audio},
    )
    speakers = {clip.speaker for clip in targets}
    candidates = [Candidate(c.id, c.speaker, Path(str(c.audio))) for c in usable.values()]
    if len(own := [c for c in candidates if c.speaker in speakers]) > 1:
        candidates = own  # whose lengths alone need be read
    chosen = choose_prompts({clip.id: clip.speaker for clip in targets}, candidates)
    pairs = [(usable[chosen[target.id]], target) for target in targets if target.id in chosen]
    pairs = [p for p in pairs if sum(seconds_of(Path(str(c.audio))) for c in p) <= _PAIR_SECONDS]
    log.info(
        "%d of %d clips have a prompt with which they last under %d s, and will be decoded",
        *(len(pairs), len(targets), _PAIR_SECONDS),
    )
    return pairs


def _field(text: str) -> str:
    return text.replace("|", " ")
