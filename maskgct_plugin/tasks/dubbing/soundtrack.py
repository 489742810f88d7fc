"""What a dub's speech is laid over, and how long the result lasts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.audio.background import Background
from maskgct_plugin.audio.mixing import Mix
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.video import Picture
from maskgct_plugin.errors import MaskGCTError, warn
from maskgct_plugin.tasks.dubbing.script import Utterance
from maskgct_plugin.tasks.dubbing.speakers import SourceTrack

# How far below the dub a ducked background lies. Other words mask it far more than music does.
SOURCE_MARGIN_DB, MUSIC_MARGIN_DB = 24.0, 12.0
_PADDING_SECONDS = 0.1  # by which an encoder may have lengthened a video's sound
_MISMATCH_SECONDS = 1.0


@dataclass(frozen=True)
class Soundtrack:
    background: Background | None
    has_dialogue: bool  # the background is the original's own sound
    seconds: float | None  # of the source, or else of the background

    @classmethod
    def open(cls, source: Path | None, background: str | os.PathLike[str] | None) -> "Soundtrack":
        """`background` is a file, "none", or None for the source's own sound."""
        picture = Picture.find(source) if source else None
        if background is None and picture and picture.is_dubbed:
            raise MaskGCTError(
                f"the sound of {source} is a dub already: give the original as the source, "
                "or give a background"
            )
        own, seconds = _open_source(source, picture) if source else (None, None)
        if background is None:
            if source and not own:
                warn(f"the source {source} has no sound, so the dub is speech alone")
            return cls(own, True, seconds)
        if background == "none":
            return cls(None, False, seconds)
        music = Background.open(Path(background), "the background")
        if seconds and abs(music.seconds - seconds) > _MISMATCH_SECONDS:
            warn(
                f"the background lasts {music.seconds:.1f} s and the source {seconds:.1f} s; "
                "the dub has the source's length"
            )
        return cls(music, False, seconds or music.seconds)

    def mix(
        self,
        speech: Track,
        utterances: Sequence[Utterance],
        original: SourceTrack | None,
        last_cue_end: float,
    ) -> Mix:
        """Speech is never cut off: the result grows if it runs past the end."""
        spans = []
        for utterance in utterances:
            cue = utterance.cue
            start, end = cue.start, cue.start + utterance.results[0].seconds
            # The original's line stays down to its end, though the dub's may be shorter.
            lines = [cue, *(original.during(cue) if original else ())] * self.has_dialogue
            spans.append(
                (min([start, *(c.start for c in lines)]), max([end, *(c.end for c in lines)]))
            )
        margin = SOURCE_MARGIN_DB if self.has_dialogue else MUSIC_MARGIN_DB
        seconds = max(self.seconds or last_cue_end, speech.seconds)
        return Mix(speech, seconds, self.background, spans, margin)


def _open_source(path: Path, picture: Picture | None) -> tuple[Background | None, float | None]:
    """Its sound, if it has any, and its length. A picture may outlast its sound."""
    if picture and not picture.has_sound:
        return None, picture.seconds
    sound = Background.open(path, "the source")
    if picture and picture.seconds and picture.seconds > sound.seconds - _PADDING_SECONDS:
        return sound, picture.seconds
    return sound, sound.seconds
