"""Speech editing: find the words that differ between two transcripts, and splice new ones in."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.output import audio_writer, headroom_gain
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS, Audio, Sound
from maskgct_plugin.audio.splicing import Splice, apply_splices
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, samples_to_seconds
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, EDIT_BEST_OF, ENGLISH_ALIGNER
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, collected_warnings, quoted, warn
from maskgct_plugin.pretrained.ctc import CtcModel
from maskgct_plugin.pretrained.word_aligner import align
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.asr import AsrModel
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.request import check_best_of
from maskgct_plugin.synthesis.seeds import choose_seed, derive_seed
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.tasks.editing import transcripts
from maskgct_plugin.tasks.editing.editor import Editor
from maskgct_plugin.text import markup
from maskgct_plugin.text.languages import known_language

log = logging.getLogger(__name__)


class Options(TypedDict, total=False):
    language: str
    seed: int | None
    preset: str | Preset
    aligner: str | None
    best_of: int
    progress: Progress | None


@dataclass(frozen=True)
class Change:
    """One replaced, added or deleted run of words.

    Attributes:
        old_words: Empty if words were added.
        new_words: Empty if words were deleted.
        old_span: Its start and end in the recording, in seconds.
        new_span: The same in the result. The cross-fades lie just outside both spans.
        is_heard: Whether the aligner recognises the new words in the result.
    """

    old_words: str
    new_words: str
    old_span: tuple[float, float]
    new_span: tuple[float, float]
    is_heard: bool


@dataclass(frozen=True, eq=False)
class Edited:
    """An edited recording.

    Attributes:
        audio: (samples,), or (samples, channels).
        sample_rate: The recording's own.
        changes: In order of time.
        seed: The one given, or the one drawn.
        subtype: The recording's sample format, in libsndfile's terms.
    """

    audio: NDArray
    sample_rate: int
    changes: tuple[Change, ...]
    seed: int
    subtype: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it at `path`. WAV and FLAC keep the recording's depth, and so its very samples.

        Floats past full scale are turned down for a file that would clip them.
        """
        path, channels = Path(path), self.audio.size // len(self.audio)
        gain = headroom_gain(path, max(self.audio.max(), -self.audio.min()), self.subtype)
        if gain < 1:
            log.info("%s is %.1f dB quieter, so that it does not clip", path, -20 * np.log10(gain))
        with audio_writer(path, self.sample_rate, channels, self.subtype) as append:
            append(self.audio * gain if gain < 1 else self.audio)


def edit(
    synthesizer: Synthesizer,
    audio: Audio,
    from_text: str | None,
    to_text: str,
    language: str = DEFAULT_LANGUAGE,
    seed: int | None = None,
    preset: str | Preset = DEFAULT_PRESET,
    aligner: str | None = None,
    best_of: int = EDIT_BEST_OF,
    progress: Progress | None = None,
) -> Edited:
    synthesizer.planner.require_control("editing")
    preset = synthesizer.checkpoint.config.presets.resolve(preset)
    check_best_of(best_of)
    tokenizer, seed = synthesizer.checkpoint.tokenizer, choose_seed(seed)
    language = known_language(language, tokenizer.vocabulary.languages)
    new = transcripts.read_words(to_text, language, tokenizer)
    sound = Sound.open(audio, MAX_RECORDING_SECONDS, "the audio")
    recording = Recording.of(sound)
    said = _transcribe(synthesizer.asr, recording, language) if from_text is None else from_text
    with collected_warnings():  # what cannot be read of the old text is not to be spoken
        old = transcripts.read_words(said, language, tokenizer)
    if from_text is None:
        old = transcripts.part_meant(old, new)
        log.info("Its transcript there, by ASR: %s", "".join(old).strip())

    splices, changes = list[Splice](), list[Change]()
    if differences := transcripts.changed_words(old, new):
        if aligner is None and language != "en":
            raise MaskGCTError(
                f"editing in {language} needs --aligner: a wav2vec 2.0 CTC model of it"
            )
        model = CtcModel(aligner or ENGLISH_ALIGNER, synthesizer.device)
        aligned = align(
            model,
            recording.at_rate(FEATURE_SAMPLE_RATE),
            list(map(markup.plain, old)),
            lambda windows: with_progress(windows, len(windows), "Aligning", progress),
        )
        whole = transcripts.Transcript(old, aligned, model)
        edits = [
            (*whole.place(first, last), "".join(new[start:end]).strip())
            for first, last, start, end in differences
        ]
        editor, shift = (
            Editor(synthesizer, model, recording, whole.words, aligned, language, preset),
            0,
        )
        for first, last, words in with_progress(edits, len(edits), "Editing", progress):
            splice, is_heard = editor.splice(
                first, last, words, derive_seed(seed, first, words), best_of
            )
            before = splice.start, splice.end
            after = splice.start + shift, splice.start + shift + splice.length
            old_span, new_span = (
                (samples_to_seconds(a, sound.rate), samples_to_seconds(b, sound.rate))
                for a, b in (before, after)
            )
            said = "".join(whole.words[first:last]).strip()
            changes.append(Change(said, words, old_span, new_span, is_heard))
            splices.append(splice)
            shift = after[1] - splice.end
            if not is_heard:
                warn(
                    f"{quoted(words)} at {new_span[0]:.2f} s was not recognised in the "
                    "result: listen to it, and try another seed or more samples (--best-of)",
                    IncompleteWarning,
                )
    result = apply_splices(sound, splices)
    shaped = result[:, 0] if result.shape[1] == 1 else result
    return Edited(shaped, sound.rate, tuple(changes), seed, sound.subtype)


def _transcribe(asr: AsrModel, recording: Recording, language: str) -> str:
    try:
        (text,) = asr.transcribe([recording], language)
    except MaskGCTError as error:
        raise MaskGCTError(f"{error}; give the words to replace as --from-text") from error
    if not any(map(str.isalnum, text)):
        raise MaskGCTError("the ASR model found no words in the recording")
    return text
