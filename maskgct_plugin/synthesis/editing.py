"""Speech editing: find the words that differ between two transcripts, and splice new ones in."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from numpy.typing import NDArray

from maskgct_plugin.audio.output import audio_writer
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS, Audio, Sound
from maskgct_plugin.audio.splicing import Splice, spliced
from maskgct_plugin.audio.units import (
    FEATURE_SAMPLE_RATE,
    samples_to_seconds,
)
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, EDIT_BEST_OF, ENGLISH_ALIGNER
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.word_aligner import WordAligner
from maskgct_plugin.synthesis.editor import Editor
from maskgct_plugin.synthesis.progress import Progress, counted
from maskgct_plugin.synthesis.request import check_best_of
from maskgct_plugin.synthesis.script import Draft
from maskgct_plugin.synthesis.seeds import choose_seed, derive_seed
from maskgct_plugin.text import markup
from maskgct_plugin.text.symbols import UNSPACED

if TYPE_CHECKING:
    from maskgct_plugin.synthesis.tts import MaskGCT

_WORD = re.compile(
    rf"(?:{markup.GIVEN.pattern}|{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\w|'(?=\w))+)[^\w{{]*"
)


class Options(TypedDict, total=False):
    language: str
    seed: int | None
    preset: str
    aligner: str | None  # a wav2vec 2.0 recogniser of the language; English needs none
    best_of: int  # samples of each change, among which that recogniser picks
    progress: Progress | None


@dataclass(frozen=True)
class Change:
    old_words: str
    new_words: str
    old_span: tuple[float, float]  # seconds of the recording
    new_span: tuple[float, float]  # and of the result; cross-fades lie just outside both


@dataclass(frozen=True, eq=False)
class Edited:
    audio: NDArray  # (samples,), or (samples, channels)
    sample_rate: int
    changes: tuple[Change, ...]
    seed: int
    subtype: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """WAV and FLAC keep the recording's depth, and so its very samples."""
        channels = self.audio.size // len(self.audio)
        with audio_writer(Path(path), self.sample_rate, channels, self.subtype) as append:
            append(self.audio)


def edit(
    tts: "MaskGCT",
    audio: Audio,
    from_text: str,
    to_text: str,
    language: str = DEFAULT_LANGUAGE,
    seed: int | None = None,
    preset: str = DEFAULT_PRESET,
    aligner: str | None = None,
    best_of: int = EDIT_BEST_OF,
    progress: Progress | None = None,
) -> Edited:
    tts.checkpoint.config.preset(preset)
    check_best_of(best_of)
    drafts = [Draft.read(text, language, tts.checkpoint.tokenizer) for text in (from_text, to_text)]
    if any(draft.closing_pause or any(n.passage.pause for n in draft.lines) for draft in drafts):
        raise MaskGCTError("an edit changes words, and cannot add a {pause}")
    (old, new), language, seed = map(_words, drafts), drafts[0].language, choose_seed(seed)
    sound = Sound.open(audio, MAX_RECORDING_SECONDS, "the audio")
    matcher = difflib.SequenceMatcher(None, [*map(_key, old)], [*map(_key, new)], autojunk=False)
    differences = [places for kind, *places in matcher.get_opcodes() if kind != "equal"]
    splices, changes = list[Splice](), list[Change]()
    if differences:
        if aligner is None and language != "en":
            raise MaskGCTError(
                f"editing in {language} needs --aligner: a wav2vec 2.0 recogniser of it"
            )
        recording = Recording.of(sound)
        listener = WordAligner(aligner or ENGLISH_ALIGNER, tts.device)
        times = listener.align(
            recording.at_rate(FEATURE_SAMPLE_RATE),
            list(map(markup.plain, old)),
            lambda windows: counted(windows, len(windows), "Aligning", progress),
        )
        editor, shift = Editor(tts, listener, recording, old, times, language, preset), 0
        for first, last, start, end in counted(differences, len(differences), "Editing", progress):
            words = "".join(new[start:end]).strip()
            splice = editor.splice(first, last, words, derive_seed(seed, first, words), best_of)
            before = splice.start, splice.end
            after = splice.start + shift, splice.start + shift + splice.length
            spans = [
                (samples_to_seconds(a, sound.rate), samples_to_seconds(b, sound.rate))
                for a, b in (before, after)
            ]
            changes.append(Change("".join(old[first:last]).strip(), words, *spans))
            splices.append(splice)
            shift = after[1] - splice.end
    result = spliced(sound, splices)
    shaped = result[:, 0] if result.shape[1] == 1 else result
    return Edited(shaped, sound.rate, tuple(changes), seed, sound.subtype)


def _words(draft: Draft) -> list[str]:
    """As they are read, each with the marks and the space after it."""
    text = "".join(f"{line.reading.text} " for line in draft.lines)
    return [match[0] for match in _WORD.finditer(re.sub("<[^>]*>", "", text))]


def _key(word: str) -> str:
    """Case and marks make no difference to what is said."""
    return re.sub(r"[^\w=]", "", word.casefold())
