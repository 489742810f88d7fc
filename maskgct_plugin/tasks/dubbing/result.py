"""What dubbing returns: the track, and what became of each cue."""

import functools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.mixing import Mix
from maskgct_plugin.audio.units import clock
from maskgct_plugin.audio.video import check_video, is_video, write_video
from maskgct_plugin.errors import collected_warnings, omissions
from maskgct_plugin.files import check_apart
from maskgct_plugin.formats.subtitles import Cue
from maskgct_plugin.formats.tables import write_sheet


@dataclass
class CueResult:
    """What became of a cue.

    Attributes:
        cue: Its number, times, speaker and text.
        seconds: The length of its speech. A sentence's first cue has that of the whole sentence.
        speed: How many times faster than the voice's own pace.
        is_new: False if it came from the cache.
        notes: All that is unusual about it, and all that was left out.
        is_whole: False if some of its words could not be synthesised.
        is_clear: False if it runs into the next cue or past the end, or if it is drowned.
    """

    cue: Cue
    seconds: float = 0.0
    speed: float = 1.0
    is_new: bool = False
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True
    is_clear: bool = True

    @property
    def needs_attention(self) -> bool:
        """Whether some of its words are lost or hard to hear. Other notes are routine."""
        return not (self.is_whole and self.is_clear)

    @property
    def place(self) -> str:
        """The cue's number and start, as a message names it."""
        return f"cue {self.cue.number}, at {clock(self.cue.start)}"


@dataclass(frozen=True, eq=False)
class Dub:
    """A dubbed audio track.

    Attributes:
        mix: The speech and its background. Read them by `audio` or `blocks`.
        cues: What became of each, in order of time.
        seed: The one given, or the one drawn.
        language: That of the speech.
        source: The original, if one was given.
    """

    mix: Mix
    cues: tuple[CueResult, ...]
    seed: int
    language: str
    source: Path | None

    @property
    def sample_rate(self) -> int:
        """That of the background, or 24,000 for speech alone."""
        return self.mix.rate

    @functools.cached_property
    def audio(self) -> NDArray[np.float32]:
        """The whole track, in memory: (samples,) if it is mono, and else (samples, channels)."""
        return np.concatenate(list(self.blocks()))

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Yield the track in pieces, in flat memory."""
        return (block[:, 0] if self.mix.channels == 1 else block for block in self.mix.blocks())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write audio or video, by the extension of `path`.

        Audio is WAV, FLAC, MP3 or Ogg. Video is MP4, MOV, MKV or WebM: a copy of the source, with
        the dub as its default sound. The source and the background must still be in their places.
        """
        out, background = Path(path), self.mix.background.path if self.mix.background else None
        check_apart([out], [("the background", background), ("the source", self.source)])
        if is_video(out):
            write_video(check_video(self.source, out), out, self.mix, self.language)
        else:
            self.mix.save(out)

    def report(self) -> tuple[list[str], list[list[object]]]:
        """A header, and a row for each cue."""
        header = ["Cue", "Start", "Slot, s", "Speech, s", "Speed", "Speaker", "Text", "Notes"]
        rows: list[list[object]] = []
        for result in self.cues:
            cue, measures = result.cue, (round(result.seconds, 3), round(result.speed, 2))
            times = cue.number, clock(cue.start), round(cue.end - cue.start, 3)
            rows.append([*times, *measures, cue.speaker, cue.text, "; ".join(result.notes)])
        return header, rows

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report as CSV, at `path`."""
        write_sheet(Path(path), *self.report())


@contextmanager
def collect_notes(results: Sequence[CueResult]) -> Iterator[None]:
    """Warnings go into the first cue's notes, unless one of the cues has them already."""
    with collected_warnings() as warnings:
        yield
    new = [w for w in warnings if not any(str(w) in result.notes for result in results)]
    results[0].notes += map(str, new)
    results[0].is_whole &= not omissions(new)
