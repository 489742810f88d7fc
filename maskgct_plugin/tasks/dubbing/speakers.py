"""Which voice and which style prompt each cue of a dub gets."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import SAMPLE_RATE, seconds_to_samples
from maskgct_plugin.errors import FaultsError, MaskGCTError, collected_warnings, quoted
from maskgct_plugin.formats.subtitles import Cue
from maskgct_plugin.synthesis.prompt import MAX_PROMPT_SECONDS, read_prompt
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.text.tokenizer import Tokenizer

_ENOUGH_SECONDS, _MOST_SECONDS = 2.5, 14.0  # of the original, for one cue's prompt
_SAME_BREATH_SECONDS = 0.3  # unlabelled cues as close as this are taken for one speaker's
_NEAR_SECONDS = 5.0


class SourceTrack:
    """The recording that is being translated, with its own subtitles."""

    def __init__(self, track: Track, cues: Sequence[Cue], language: str) -> None:
        self._track, self._language = track, language
        self._cues = [cue for cue in cues if cue.text and cue.start < min(cue.end, track.seconds)]
        if not self._cues:
            raise MaskGCTError("no cue of the source's subtitles has words within the source")
        self._starts, self._ends = np.array([(cue.start, cue.end) for cue in self._cues]).T

    def check(self, cues: Iterable[Cue], path: Path, tokenizer: Tokenizer) -> None:
        """Refuse all the prompts of `cues` that cannot be used. `path` is for the errors."""
        faults = []
        for moment in dict.fromkeys(tuple(self.moment(cue)[0]) for cue in cues):
            try:
                recording, text, language = self.prompt(moment)
                read_prompt(recording)
                with collected_warnings():  # they are noted when the prompt is used
                    tokenizer.read(text, language, "prompt text")
            except MaskGCTError as error:
                faults.append(
                    f"{path}, line {moment[0].line}: {error}; correct this cue, or delete it"
                )
        if faults:
            raise FaultsError(faults)

    def during(self, cue: Cue) -> list[Cue]:
        """The original's cues that overlap `cue`."""
        return [self._cues[index] for index in np.flatnonzero(self._overlaps(cue) > 0)]

    def _overlaps(self, cue: Cue) -> NDArray:
        return np.minimum(cue.end, self._ends) - np.maximum(cue.start, self._starts)

    def moment(self, cue: Cue) -> tuple[list[Cue], bool]:
        """The original's cues that give `cue` its voice, and whether any is at the same time."""
        cues, overlaps = self._cues, self._overlaps(cue)
        first = last = best = int(overlaps.argmax())

        def joins(earlier: Cue, later: Cue, span: float) -> bool:
            reach = _NEAR_SECONDS if earlier.speaker else _SAME_BREATH_SECONDS
            is_near = 0 <= later.start - earlier.end <= reach and span <= _MOST_SECONDS
            return earlier.speaker == later.speaker and is_near

        while sum(c.end - c.start for c in cues[first : last + 1]) < _ENOUGH_SECONDS:
            if cues[last + 1 : last + 2] and joins(
                cues[last], cues[last + 1], cues[last + 1].end - cues[first].start
            ):
                last += 1
            elif first and joins(
                cues[first - 1], cues[first], cues[last].end - cues[first - 1].start
            ):
                first -= 1
            else:
                break
        return cues[first : last + 1], overlaps[best] > 0

    def prompt(self, cues: Sequence[Cue]) -> tuple[Recording, str, str]:
        times = cues[0].start, min(cues[-1].end, self._track.seconds)
        if times[1] - times[0] > MAX_PROMPT_SECONDS:
            raise MaskGCTError("it is too long for a prompt")
        samples = self._track.read(*map(seconds_to_samples, times))
        return Recording(samples, SAMPLE_RATE), " ".join(cue.text for cue in cues), self._language


class SpeakerMap:
    def __init__(
        self, usual: Voice | None, speakers: Mapping[str, Voice], original: SourceTrack | None
    ) -> None:
        self._usual, self.original = usual, original
        self._speakers = {name.casefold(): voice for name, voice in speakers.items()}

    def check(self, cues: Sequence[Cue]) -> None:
        labels = {cue.speaker.casefold() for cue in cues}
        if unused := [name for name in self._speakers if name not in labels]:
            found = ", ".join(sorted({cue.speaker for cue in cues} - {""})) or "none"
            raise MaskGCTError(f"no cue has the speaker {quoted(unused[0])}; the labels: {found}")
        for cue in cues:
            if cue.text and not (self.timbre(cue) or self.original):
                whose = f"its speaker {quoted(cue.speaker)} a --speaker, or " * bool(cue.speaker)
                raise MaskGCTError(
                    f"cue {cue.number} has no voice: give {whose}--prompt or --voice, "
                    "or --source with --source-subtitles"
                )

    def timbre(self, cue: Cue) -> Voice | None:
        """None leaves it to the original."""
        return self._speakers.get(cue.speaker.casefold(), self._usual)

    def is_unmapped(self, cue: Cue) -> bool:
        return bool(self._speakers and cue.speaker) and cue.speaker.casefold() not in self._speakers
