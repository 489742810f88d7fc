"""What the page's buttons do. Each runs in the worker's turns."""

import collections
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from maskgct_plugin.audio.pauses import quiet_cuts
from maskgct_plugin.audio.reading import read_blocks
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import SAMPLE_RATE, SAMPLES_PER_FRAME
from maskgct_plugin.audio.video import Picture, check_video, is_video
from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import MaskGCTError, collected_warnings, quoted
from maskgct_plugin.formats.subtitles import read_cues
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.tasks.dubbing.result import CueResult
from maskgct_plugin.tasks.editing.transcripts import part_meant, read_words
from maskgct_plugin.tts import MaskGCT
from maskgct_plugin.web.api import MAX_SPEECH_SECONDS, within_limit
from maskgct_plugin.web.voices import Voices

Value = TypeVar("Value")

MAX_CHARACTERS = 60_000  # about an hour
_REMEMBERED_VOICES = 16
_TRANSCRIBED_SECONDS = 28  # at a time, within Whisper's window


class Under(StrEnum):
    """What lies under a dub's speech."""

    ORIGINAL = "The original's sound"
    TRACK = "Music and effects"
    NOTHING = "Nothing"


class Casting(StrEnum):
    """Whose voices a dub has."""

    CHOSEN = "The chosen voice"
    ORIGINAL = "The original's voices"
    BOTH = "The chosen voice, in the original's manner"


@dataclass
class Clip:
    """A recording and what is typed about it. An action that runs ASR on it sets `heard`."""

    file: str | None
    text: str
    language: str = ""
    heard: tuple[str, str] | None = None  # the text and the language


@dataclass(frozen=True)
class Outcome:
    remark: str
    audio: str | None = None
    downloads: Sequence[str] = ()
    cues: Sequence[CueResult] = ()
    text: str = ""  # for a field of the page


@dataclass(frozen=True)
class Actions:
    tts: MaskGCT
    voices: Voices
    preset: Preset
    scratch: Path
    # By file, transcript and language. ASR may have cut the recording to fit its transcript.
    _transcribed: dict[tuple[str, str, str], Voice] = field(default_factory=dict)

    def keep(self, progress: Progress, clip: Clip, name: str) -> Outcome:
        _require(clip.file, "record or upload the voice first")
        name = self.voices.new_name(name)
        voice = self._encode(progress, clip, DEFAULT_LANGUAGE)
        progress("Keeping the voice", 0, 1)
        self.voices.add(name, voice)
        return Outcome(f"The voice {name} is kept.", text=name)

    def speak(
        self,
        progress: Progress,
        voice: str | Clip,
        text: str,
        speed: float,
        manner: Clip,
        duration: float | None,
        language: str,
        seed: str,
    ) -> Outcome:
        _require(_bounded(text).strip(), "type the words to speak in “Text”")
        _require(speed == 1 or not duration, "set “Speed” to 1, or “Duration” to 0")
        options = self._options(seed, language=language, speed=speed)
        options["voice"] = self._voice(progress, voice, language)
        if manner.file:
            options["style_prompt"] = self._encode(progress, manner, language)
        progress("Reading the text", 0, 1)
        request = within_limit(self.tts.prepare(text, duration=duration or None, **options))
        progress("Synthesising", 0, 1)
        speech = Speech.concatenate(list(self.tts.generate([request], progress)))
        return self._spoken(speech, "speech.wav")

    def dub(
        self,
        progress: Progress,
        voice: str | Clip,
        subtitles: str | None,
        source: str | None,
        under: Under,
        background: str | None,
        voices: Casting,
        source_subtitles: str | None,
        source_language: str,
        speed: float,
        language: str,
        seed: str,
    ) -> Outcome:
        """Files that `under` and `voices` do not call for are not on screen, and are not used."""
        options = self._options(seed, language=language, speed=speed, source=source)
        cues = read_cues(Path(subtitles := _require(subtitles, "upload the subtitles")), language)
        _bounded("".join(cue.text for cue in cues))
        _check_seconds(max(max(cue.start, cue.end) for cue in cues))
        if voices != Casting.CHOSEN:
            _require(source, "upload the original, to take its voices")
            _require(source_subtitles, "upload the original's subtitles, to take its voices")
            options |= {"source_subtitles": source_subtitles, "source_language": source_language}
        if under == Under.TRACK:
            options["background"] = _checked(background, "the music and effects track")
        elif under == Under.NOTHING:
            options["background"] = "none"
        progress("Reading the files", 0, 1)
        video = self._video_of(Path(source)) if source else None
        if voices != Casting.ORIGINAL:
            options["voice"] = self._voice(progress, voice, language)
        progress("Reading the subtitles", 0, 1)
        dub = self.tts.dub(subtitles, progress=progress, **options)
        progress("Mixing the sound", 0, 1)
        dub.save(audio := self._new_file("dub.wav"))
        dub.save_report(report := self._new_file("report.csv"))
        if video:
            progress("Writing the video", 0, 1)
            dub.save(video)
        remark = f"The dub is ready. Seed {dub.seed}."
        return Outcome(remark, audio, [video, report] if video else [report], dub.cues)

    def transcribe(self, progress: Progress, clip: Clip) -> Outcome:
        clip.heard = (text := self._transcript(progress, clip), DEFAULT_LANGUAGE)
        return Outcome("Now change the words in “It should say”.", text=text)

    def edit(self, progress: Progress, clip: Clip, new: str, seed: str) -> Outcome:
        audio, options = _checked(clip.file, "the recording to edit"), self._options(seed)
        _require(_bounded(new).strip(), "type the new words in “It should say”")
        if not (old := _bounded(clip.text).strip()):
            old = self._part_to_edit(self._transcript(progress, clip), new)
            clip.heard = old, DEFAULT_LANGUAGE
        progress("Loading the model that finds the words", 0, 1)
        edited = self.tts.edit(audio, old, new, progress=progress, **options)
        _require(edited.changes, "“It should say” has the same words as “It says”: change some")
        lines = [
            f"At {c.new_span[0]:.2f} s, {c.old_words!r} is now {c.new_words!r}."
            for c in edited.changes
        ]
        edited.save(path := self._new_file("edited.wav"))
        return Outcome("\n".join([*lines, f"Seed {edited.seed}."]), path)

    def convert(
        self, progress: Progress, voice: str | Clip, audio: str | None, seed: str
    ) -> Outcome:
        options = self._options(seed)
        if isinstance(voice, Clip):  # which needs no transcript
            options["prompt"] = _recording_of(voice)
        else:
            options["voice"] = self._voice(progress, voice, DEFAULT_LANGUAGE)
        audio = _checked(audio, "the recording to convert")
        progress("Reading the recordings", 0, 1)
        return self._spoken(self.tts.convert(audio, progress=progress, **options), "converted.wav")

    def _options(self, seed: str, **others: object) -> dict[str, Any]:
        seed = seed.strip()
        _require(not seed or (seed.isdecimal() and len(seed) < 20), "“Seed” must be a whole number")
        return {"seed": int(seed) if seed else None, "preset": self.preset, **others}

    def _voice(self, progress: Progress, voice: str | Clip, language: str) -> Voice:
        if isinstance(voice, Clip):
            return self._encode(progress, voice, language)
        _require(voice in self.voices.names(), f"the voice {quoted(voice)} has been deleted")
        return self.voices.load(voice)

    def _encode(self, progress: Progress, clip: Clip, language: str) -> Voice:
        """`language` is that of a typed transcript, unless the clip has its own."""
        file, text = _recording_of(clip), _bounded(clip.text).strip()
        if voice := self._transcribed.get((file, text, clip.language)):
            return voice
        if not text:
            self._load_asr(progress)
        progress("Encoding the recording" if text else "Transcribing the recording", 0, 1)
        voice = self.tts.resolve_voice(
            file, text or None, language=language, prompt_language=clip.language, preset=self.preset
        )
        if not text:
            clip.heard = voice.text, voice.language
            self._transcribed[file, *clip.heard] = voice
            if len(self._transcribed) > _REMEMBERED_VOICES:
                del self._transcribed[next(iter(self._transcribed))]
        return voice

    def _transcript(self, progress: Progress, clip: Clip) -> str:
        """Stretch by stretch, so that it can be stopped."""
        track = Track.open(_checked(clip.file, "the recording to edit"), "the recording")
        stretches, texts = quiet_cuts(track, _TRANSCRIBED_SECONDS, SAMPLES_PER_FRAME), []
        self._load_asr(progress)
        for start, end in with_progress(stretches, len(stretches), "Transcribing", progress):
            if not (stretch := Recording(track.read(start, end), SAMPLE_RATE)).is_silent:
                texts += self.tts.synthesizer.asr.transcribe([stretch], DEFAULT_LANGUAGE)
        _require(any(map(str.isalnum, text := " ".join(texts))), "the recording has no words")
        return text

    def _part_to_edit(self, transcript: str, new: str) -> str:
        """What `new` is a version of. With more in the box, the edit would cut the rest."""
        tokenizer = self.tts.checkpoint.tokenizer
        with collected_warnings():  # the edit gives its own
            words = [read_words(text, DEFAULT_LANGUAGE, tokenizer) for text in (transcript, new)]
        return "".join(part_meant(*words)).strip()

    def _video_of(self, source: Path) -> str | None:
        """Check the original. If it has a picture, this is where its dubbed copy goes."""
        if not (picture := Picture.find(source)):
            _checked(str(source), "the original")
            return None
        _check_seconds(picture.seconds or 0)
        video = self._new_file(f"dub{source.suffix if is_video(source) else '.mkv'}")
        check_video(source, Path(video))
        return video

    def _load_asr(self, progress: Progress) -> None:
        progress("Loading the speech recognition model", 0, 1)
        try:
            _ = self.tts.synthesizer.asr.whisper
        except MaskGCTError as error:
            raise MaskGCTError(f"{error}; type what the recording says yourself") from error

    def _spoken(self, speech: Speech, name: str) -> Outcome:
        speech.save(path := self._new_file(name))
        return Outcome(f"{speech.seconds:.2f} s of speech. Seed {speech.seed}.", path)

    def _new_file(self, name: str) -> str:
        return str(Path(tempfile.mkdtemp(dir=self.scratch)) / name)


def _require(value: Value | None, otherwise: str) -> Value:
    if not value:
        raise MaskGCTError(otherwise)
    return value


def _recording_of(voice: Clip) -> str:
    return _require(voice.file, "there is no voice yet: record, upload or choose one under “Voice”")


def _checked(audio: str | None, role: str) -> str:
    path = _require(audio, f"upload {role}")
    with read_blocks(Path(path), MAX_SPEECH_SECONDS, role) as sound:
        collections.deque(sound.blocks, maxlen=0)
    return path


def _check_seconds(seconds: float) -> None:
    _require(seconds <= MAX_SPEECH_SECONDS, f"the page dubs at most {MAX_SPEECH_SECONDS} s")


def _bounded(text: str) -> str:
    _require(len(text) <= MAX_CHARACTERS, f"the page takes at most {MAX_CHARACTERS:,} characters")
    return text
