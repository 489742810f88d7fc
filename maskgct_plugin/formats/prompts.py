"""A prompt for each utterance of a set that names none."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import soundfile

log = logging.getLogger(__name__)

_PROMPT_SECONDS = 4  # the utterance nearest to this is a speaker's prompt


class Candidate(NamedTuple):
    id: str
    speaker: str
    audio: Path


def choose_prompts(speakers: Mapping[str, str], candidates: Sequence[Candidate]) -> dict[str, str]:
    """For each id of `speakers`, the id of another utterance of its speaker, or else of anyone."""
    ranked = sorted(candidates, key=lambda its: abs(seconds_of(its.audio) - _PROMPT_SECONDS))
    by_speaker, prompts, strangers = defaultdict(list), {}, 0
    for candidate in ranked:
        by_speaker[candidate.speaker].append(candidate)
    for key, speaker in speakers.items():
        if prompt := next(
            (c for c in (*by_speaker[speaker][:2], *ranked[:2]) if c.id != key), None
        ):
            prompts[key], strangers = prompt.id, strangers + (prompt.speaker != speaker)
    if strangers:
        log.warning(
            "%d utterances are the only ones of their speaker, as far as is known: "
            "their prompt may be in another voice",
            strangers,
        )
    return prompts


def seconds_of(audio: Path) -> float:
    try:
        return soundfile.info(audio).duration
    except soundfile.LibsndfileError:
        return math.inf  # whatever reads it reports that
