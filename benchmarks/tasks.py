"""Dubbing, editing, conversion and style prompts, on LibriSpeech-PC pairs."""

import argparse
import dataclasses
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from maskgct_eval.clips import Clip
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.scorer_set import Options, ScorerSet
from maskgct_eval.testset import TestSet
from maskgct_plugin import MaskGCT, Request, Voice
from maskgct_plugin.audio.loudness import at_loudness
from maskgct_plugin.audio.mixing import Mix
from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.splicing import FADE_SECONDS
from maskgct_plugin.audio.units import SAMPLE_RATE, clock, seconds_to_samples
from maskgct_plugin.formats.lists import Item

PROTOCOL = choose_protocol("normalized", "", "en")
NEW_WORDS = (
    "yellow",
    "garden",
    "morning",
    "little",
    "window",
    "heavy",
    "river",
    "quiet",
    "paper",
    "golden",
)
CUES, CUE_SECONDS, CUE_WORDS, CUES_HEARD_TOGETHER = 200, 3.0, 7, 8
FILM_CUES, FILM_CUE_SECONDS, FILM_CUES_HEARD_TOGETHER = 42, 9, 3
FILM_RATE, FILM_LUFS = 48_000, -16.0  # louder than the dub, as online video is


def write_cues(path: Path, times: Sequence[tuple[float, float]], texts: Sequence[str]) -> None:
    cues = (
        f"1\n{clock(a)} --> {clock(b)}\n{t}\n\n" for (a, b), t in zip(times, texts, strict=True)
    )
    path.write_text("".join(cues), encoding="utf-8")


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.tts, self.preset, self.folder = (
            MaskGCT.from_pretrained(args.model),
            args.preset,
            folder,
        )
        self.scorers = ScorerSet(
            args.asr, "en", Options(speaker="resemblyzer", metrics=[], cache=folder)
        )
        self.music, self.margins = args.music, args.margins
        self.items = TestSet.read(args.list).items
        by_speaker = {item.speaker: item for item in self.items}
        self.thirty = list(by_speaker.values())[:30]

    def clip(self, audio: NDArray, rate: int = SAMPLE_RATE) -> Clip:
        write_audio(
            path := self.folder / f"{len(list(self.folder.glob('*.wav')))}.wav", audio, rate
        )
        return Clip.open(path)

    def voice(self, item: Item) -> Voice:
        return self.tts.voice(str(item.prompt), item.prompt_text)

    def wer(self, texts: Sequence[str], clips: Sequence[Clip]) -> str:
        heard = self.scorers.transcripts(clips)
        transcript = " ".join(heard[clip.content] for clip in clips)
        errors = count_errors(PROTOCOL.asked(" ".join(texts)), PROTOCOL.heard(transcript))
        longest = max(
            len(heard[clip.content].split()) for clip in clips
        )  # shows an ASR model's loop
        return f"{errors.percent:.1f}% ({errors}; the longest transcript has {longest} words)"

    def dub(self) -> None:
        sentences = [item.text.replace('"', "").split() for item in self.items]
        texts = [" ".join(words[:CUE_WORDS]).strip(",;.!?") + "." for words in sentences[:CUES]]
        starts = [CUE_SECONDS * n + 0.001 * (n % 7) for n in range(CUES)]
        write_cues(self.folder / "a.srt", [(s, s + 2.5) for s in starts], texts)
        voice = self.voice(self.items[0])
        dub = self.tts.dub(self.folder / "a.srt", voice, seed=0, preset=self.preset)
        onsets = [np.flatnonzero(dub.audio[seconds_to_samples(s) :][:9999])[0] for s in starts]
        notes = " ".join(note for cue in dub.cues for note in cue.notes)
        print(f"{len(dub.audio) / SAMPLE_RATE:.1f} s; latest onset: sample {max(onsets)}")
        print("Use the gap, are faster, run over:", [*map(notes.count, ("uses", "fast", "runs"))])
        size = seconds_to_samples(CUE_SECONDS * CUES_HEARD_TOGETHER)
        print(
            "WER of the dub:",
            self.wer(
                texts,
                [self.clip(dub.audio[at : at + size]) for at in range(0, len(dub.audio), size)],
            ),
        )
        plain = self.tts.synthesize_batch(
            [Request(text, voice, seed=1) for text in texts], self.preset
        )
        groups = (
            plain[at : at + CUES_HEARD_TOGETHER] for at in range(0, CUES, CUES_HEARD_TOGETHER)
        )
        print(
            "WER of plain synthesis:",
            self.wer(texts, [self.clip(np.concatenate([s.audio for s in g])) for g in groups]),
        )

    def ducking(self) -> None:
        """A dub alone, over music, and over a source in which someone says other words."""
        recordings = {item: Recording.read(Path(str(item.reference)), 30) for item in self.items}
        short = [item for item, its in recordings.items() if its.seconds < FILM_CUE_SECONDS - 1.5]
        # Each line's "translation" is the next shorter sentence.
        lines = sorted(short, key=lambda item: -recordings[item].seconds)[: 2 * FILM_CUES]
        texts, originals = [item.text for item in lines[1::2]], lines[::2]
        size = FILM_CUE_SECONDS * FILM_RATE
        music = np.resize(Recording.read(self.music, 3600).at_rate(FILM_RATE), FILM_CUES * size)
        speech, times = np.zeros_like(music), []
        for number, line in enumerate(recordings[item] for item in originals):
            start, samples = FILM_CUE_SECONDS * number + 0.5, line.at_rate(FILM_RATE)
            speech[seconds_to_samples(start, FILM_RATE) :][: len(samples)] = samples
            times.append((start, start + line.seconds))
        write_cues(subtitles := self.folder / "film.srt", times, texts)
        music, speech = (at_loudness(sound, FILM_RATE, FILM_LUFS) for sound in (music, speech))

        def mix(option: str, sound: NDArray) -> Mix:
            stereo = np.sqrt(0.5) * sound[:, None].repeat(2, axis=1)
            soundfile.write(path := self.folder / "film.wav", stereo, FILM_RATE, "FLOAT")
            options = {option: path, "cache": self.folder / "cues", "preset": self.preset}
            return self.tts.dub(subtitles, self.voice(self.items[0]), seed=0, **options).mix

        def wer(mix: Mix) -> str:
            audio = np.concatenate(list(mix.blocks())).mean(axis=1)
            stretches = np.array_split(audio, FILM_CUES // FILM_CUES_HEARD_TOGETHER)
            return self.wer(texts, [self.clip(stretch, mix.rate) for stretch in stretches])

        print("Alone:", wer(dataclasses.replace(mix("source", music), background=None)), flush=True)
        for name, option, sound in (
            ("music", "background", music),
            ("speech and music", "source", speech + music / 3),
            ("speech", "source", speech),
        ):
            usual = mix(option, sound)
            for margin in self.margins or [usual.margin_db]:
                score = wer(dataclasses.replace(usual, margin_db=margin))
                print(f"{margin:g} dB over {name}: {score}", flush=True)

    def mixing(self) -> None:
        """The processor time of all but synthesis, for half an hour with a cue every 4 s."""
        picture, film, subtitles = (
            self.folder / n for n in ("picture.mp4", "film.mp4", "film.srt")
        )
        with av.open(picture, "w") as container:
            stream = container.add_stream("mpeg4", 1, width=32, height=32)
            for frame in [*(av.VideoFrame(32, 32, "yuv420p") for _ in range(1800)), None]:
                container.mux(stream.encode(frame))
        music = np.resize(Recording.read(self.music, 3600).at_rate(FILM_RATE), 1800 * FILM_RATE)
        stereo = np.stack([music, np.roll(music, FILM_RATE)], axis=1)
        soundfile.write(background := self.folder / "music.wav", stereo, FILM_RATE)
        times = [(start, start + 3.0) for start in range(0, 1800, 4)]
        write_cues(subtitles, times, ["We walked along the river."] * len(times))
        options = {"cache": self.folder / "cues", "preset": self.preset}
        voice = self.voice(self.items[0])
        self.tts.dub(subtitles, voice, source=picture, background=background, **options).save(film)

        start = time.process_time()
        dub = self.tts.dub(subtitles, voice, source=film, **options)
        print(f"Reading the film and the cached cues: {time.process_time() - start:.0f} s")
        for name in ("out.wav", "out.mp4"):
            start = time.process_time()
            dub.save(self.folder / name)
            print(f"Writing {name}: {time.process_time() - start:.0f} s")

    def edit(self) -> None:
        """Edits that leave a sentence sensible: an id, a word, and what takes its place."""
        items, edits = {item.id: item for item in self.items}, []
        for line in Path(__file__).with_name("edits.tsv").read_text("utf-8").splitlines():
            key, old, new = line.split("\t")
            (word,) = set(new.split()) - {old}
            edits.append((items[key], word, re.sub(rf"\b{old}\b", new, items[key].text, count=1)))
        self._score_edits(edits)

    def edit_at_random(self) -> None:
        """An unrelated word at the middle of each sentence. It replaces one, or is added."""
        edits = []
        for number, item in enumerate(self.thirty):
            words, word = item.text.replace('"', "").split(), NEW_WORDS[number % len(NEW_WORDS)]
            at = len(words) // 2
            edits.append(
                (item, word, " ".join([*words[:at], word, *words[at + (number % 3 > 0) :]]))
            )
        self._score_edits(edits)

    def _score_edits(self, edits: Sequence[tuple[Item, str, str]]) -> None:
        clips, wanted, untouched, is_flagged = [], [], 0, []
        for item, word, new in edits:
            old = Clip.open(Path(str(item.reference))).read()
            edited = self.tts.edit(str(item.reference), item.text, new, seed=0, preset=self.preset)
            before = seconds_to_samples(edited.changes[0].old_span[0] - FADE_SECONDS, old.rate)
            after = len(old.samples) - seconds_to_samples(
                edited.changes[-1].old_span[1] + FADE_SECONDS, old.rate
            )
            untouched += all(
                np.array_equal(old.samples[s], edited.audio[s])
                for s in (slice(before), slice(-after, None) if after > 0 else slice(0))
            )
            clips.append(self.clip(edited.audio, old.rate))
            wanted.append((word, new))
            is_flagged.append(not all(change.is_heard for change in edited.changes))
        heard = self.scorers.transcripts(clips)
        hits = []
        for clip, (word, text) in zip(clips, wanted, strict=True):
            said, asked = PROTOCOL.heard(heard[clip.content]), PROTOCOL.asked(text)
            hits.append(said.split().count(word) >= asked.split().count(word))
            if not hits[-1]:
                print(f"Missed {word}:\n  asked: {asked}\n  heard: {said}")
        print(f"New word heard: {sum(hits)} of 30; the rest untouched: {untouched} of 30")
        flagged = [hit for hit, flag in zip(hits, is_flagged, strict=True) if flag]
        print(f"Reported as not heard: {len(flagged)}, of which ASR misses {flagged.count(False)}")
        print("WER of the edited sentences:", self.wer([text for _, text in wanted], clips))

    def convert(self) -> None:
        sources = [Clip.open(Path(str(item.reference))) for item in self.thirty]
        prompts = [Clip.open(Path(str(item.prompt))) for item in self.thirty]
        targets = [*prompts[1:], prompts[0]]
        clips = [
            self.clip(self.tts.convert(source.path, target.path, seed=0, preset=self.preset).audio)
            for source, target in zip(sources, targets, strict=True)
        ]
        voices = self.scorers.voices([*clips, *prompts, *sources])
        to_target, to_source = (
            np.array(
                [voices[c.content] @ voices[o.content] for c, o in zip(clips, others, strict=True)]
            )
            for others in (targets, sources)
        )
        drift = max(abs(c.seconds - s.seconds) for c, s in zip(clips, sources, strict=True))
        print(f"Closer to the target than to the source: {(to_target > to_source).sum()} of 30")
        print(
            f"Mean cosines {to_target.mean():.3f} and {to_source.mean():.3f}; drift {drift:.5f} s"
        )
        print("WER:", self.wer([item.text for item in self.thirty], clips))

    def style(self) -> None:
        """The slowest and the fastest prompt lend their pace to five other speakers."""
        read = self.tts.checkpoint.tokenizer.read
        paces = {
            i: read(str(i.prompt_text)).phone_count / Clip.open(Path(str(i.prompt))).seconds
            for i in self.thirty
        }
        slow, *others, fast = sorted(paces, key=paces.__getitem__)
        text = "The boats came back into the harbor before the evening, and the men went home."
        for timbre in others[::6]:
            prompts = [Clip.open(Path(str(item.prompt))) for item in (timbre, slow, fast)]
            requests = [
                Request(text, self.voice(timbre), seed=0, style=self.voice(s))
                for s in (slow, timbre, fast)
            ]
            clips = [
                self.clip(speech.audio)
                for speech in self.tts.synthesize_batch(requests, self.preset)
            ]
            found = self.scorers.voices([*clips, *prompts])
            cosines = [
                [np.dot(found[c.content], found[p.content]) for p in prompts] for c in clips[::2]
            ]
            print(
                f"Slow, own, fast style: {[round(c.seconds, 2) for c in clips]} s; "
                f"cosines to timbre, slow, fast: {np.round(cosines, 2).tolist()}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument(
        "tasks",
        nargs="+",
        choices=["dub", "ducking", "mixing", "edit", "edit_at_random", "convert", "style"],
    )
    parser.add_argument("--model", default="nano")
    parser.add_argument("--preset", default="studio")
    parser.add_argument("--asr", default="openai/whisper-small")
    parser.add_argument("--music", type=Path, help="a recording, for `ducking` and `mixing`")
    parser.add_argument("--margins", type=float, nargs="+", help="in dB, in place of the defaults")
    args = parser.parse_args()
    if {"ducking", "mixing"} & set(args.tasks) and not args.music:
        parser.error("`ducking` and `mixing` need --music")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args, Path(folder))
        for task in args.tasks:
            getattr(bench, task)()


if __name__ == "__main__":
    main()
