"""What synthesis returns."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.units import clock, samples_to_seconds
from maskgct_plugin.files import write_text


@dataclass(frozen=True)
class Piece:
    """A sentence or so, which was synthesised as one utterance.

    Attributes:
        text: Its words, with no markup.
        start: Seconds from the start of the whole speech.
        end: The same, of its end.
        left_out: What of the text was not synthesised, each with the reason.
        is_reused: Whether `MaskGCT.narrate` took it from its cache.
    """

    text: str
    start: float
    end: float
    left_out: tuple[str, ...] = ()
    is_reused: bool = False


@dataclass(frozen=True, eq=False)
class Speech:
    """Synthesised audio, and the tokens behind it.

    Attributes:
        audio: (samples,) float32, mono, without the prompt.
        sample_rate: 24,000.
        semantic_tokens: (frames,) of all pieces. Pauses between pieces have no frames.
        acoustic_tokens: (frames, levels), likewise.
        seed: The one given, or the one drawn.
        pieces: Each piece's text and times.
    """

    audio: NDArray[np.float32]
    sample_rate: int
    semantic_tokens: NDArray[np.int64]
    acoustic_tokens: NDArray[np.int64]
    seed: int
    pieces: tuple[Piece, ...] = ()

    @property
    def seconds(self) -> float:
        """The length of `audio`."""
        return samples_to_seconds(len(self.audio), self.sample_rate)

    @classmethod
    def concatenate(cls, parts: Sequence["Speech"]) -> "Speech":
        """Join `parts`, such as those that `MaskGCT.stream` yields, end to end."""
        return cls(
            np.concatenate([part.audio for part in parts]),
            parts[0].sample_rate,
            np.concatenate([part.semantic_tokens for part in parts]),
            np.concatenate([part.acoustic_tokens for part in parts]),
            parts[0].seed,
            tuple(piece for part in parts for piece in part.pieces),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write WAV, FLAC, MP3 or Ogg, by the extension of `path`. It is tagged as synthetic."""
        write_audio(Path(path), self.audio, self.sample_rate)


def write_subtitles(path: Path, pieces: Iterable[Piece]) -> None:
    """SubRip. A word joiner keeps a player from taking the text's brackets for its own tags."""
    inert = str.maketrans({"<": "<\u2060", "{": "{\u2060"})
    cues = (
        f"{number}\n{clock(piece.start)} --> {clock(piece.end)}\n"
        f"{piece.text.translate(inert).replace('-->', '→')}\n\n"
        for number, piece in enumerate(pieces, 1)
    )
    write_text(path, "".join(cues))
