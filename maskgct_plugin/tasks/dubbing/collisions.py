"""Notes on the cues whose speech is heard together, or after the source has ended."""

import math
from collections.abc import Sequence

from maskgct_plugin.tasks.dubbing.result import CueResult
from maskgct_plugin.tasks.dubbing.script import Utterance

_UNHEARD_SECONDS = 0.1  # so short an overlap is one cue's fade over the other's onset


def note_collisions(utterances: Sequence[Utterance], source_end: float) -> None:
    """The utterances are in order of time, and have been synthesised."""
    speaking, until = None, -math.inf  # of the earlier ones, that which ends last
    for result in (utterance.results[0] for utterance in utterances):
        start, end = result.cue.start, result.cue.start + result.seconds
        if speaking and (shared := min(until, end) - start) > _UNHEARD_SECONDS:
            _flag(speaking, f"runs {shared:.2f} s into cue {result.cue.number}")
            _flag(result, f"is drowned by cue {speaking.cue.number} for {shared:.2f} s")
        if (over := end - source_end) > _UNHEARD_SECONDS:
            _flag(result, f"ends {over:.2f} s after the source")
        if end > until:
            speaking, until = result, end


def _flag(result: CueResult, note: str) -> None:
    result.notes.append(note)
    result.is_clear = False
