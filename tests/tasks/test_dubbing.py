"""Dubbing, with nano."""

import csv
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
import torch

from maskgct_plugin import MaskGCTError
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import Sound
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import clock
from maskgct_plugin.errors import FaultsError
from maskgct_plugin.models.nano.analysis import analyse
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.tasks.dubbing import dubbing, timing

INPUTS = Path(__file__).parents[1] / "inputs"
LONG = "We must all go down to the river before the sun has set."


def write_srt(path, *cues):
    blocks = (
        f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1)
    )
    Path(path).write_text("".join(blocks), encoding="utf-8")
    return path


def pitch(dub, index):
    start = round(dub.cues[index].cue.start * 24_000)
    tracks = analyse(
        torch.tensor(dub.audio[start : start + round(dub.cues[index].seconds * 24_000)])
    )
    return float(tracks.pitch[tracks.voicing > 0].median())


@pytest.fixture
def tones(monkeypatch, nano):
    """A tone of the planned length stands for speech. The list gets each utterance's text."""
    texts = []

    def synthesize(_, requests):
        for request in requests:
            texts.append(" ".join(chunk.passage.text for chunk in request.chunks))
            samples = sum(chunk.samples + sum(chunk.silence) for chunk in request.chunks)
            yield SimpleNamespace(audio=0.2 * np.sin(np.arange(samples, dtype=np.float32) / 9))

    monkeypatch.setattr(Synthesizer, "synthesize", synthesize)
    monkeypatch.setattr("maskgct_plugin.cli.options.load", lambda *_: nano)
    return texts


@pytest.fixture
def dub_command(cli, voice, tones, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voice.save("v.safetensors")
    return lambda *given: cli("dub", *given, "--voice", "v.safetensors", "--model", "nano")


def music(seconds, rate=48_000):
    """Stereo, and on the right alone, so that the left has only the dub."""
    return (
        0.5 * np.sin(np.arange(seconds * rate, dtype=np.float32) / 5)[:, None] * np.float32([0, 1])
    )


def level(stereo, start, end, rate=48_000):
    """The music's, against its own."""
    part = stereo[round(start * rate) : round(end * rate)]
    return (part[:, 1] - part[:, 0]).std() / music(1)[:, 1].std()


@pytest.fixture(scope="module")
def low(prompt):
    high = Recording.read(prompt[0], 30)
    return Recording(high.samples, round(high.rate * 0.75))


def test_each_cue_starts_on_its_sample_and_the_report_tells_the_rest(nano, voice, tmp_path):
    cues = [
        (1.001, 4, "Good morning."),
        (5, 6, LONG),  # a gap follows
        (11, 13.5, LONG),  # none does
        (13.5, 14, LONG),  # nor would the cap be enough
        (14.5, 14, "Yes."),
        (18, 19, "(sighs)"),
    ]
    dub = nano.dub(write_srt(tmp_path / "a.srt", *cues), voice, seed=0, preset="fast")
    notes = ["; ".join(cue.notes) for cue in dub.cues]
    assert notes[0] == "" and "of the gap" in notes[1] and notes[5] == "silent: (sighs)"
    assert "does not end after it starts" in notes[4] and "into cue 5" in notes[3]
    assert "drowned by cue 4" in notes[4]
    assert [cue.cue.number for cue in dub.cues if cue.needs_attention] == [4, 5]
    assert [cue.speed for cue in dub.cues[:2]] == [1, 1] and 1 < dub.cues[
        2
    ].speed < 1.4 == dub.cues[3].speed
    assert dub.cues[0].seconds < 3 and dub.cues[2].seconds <= 2.5 and len(dub.audio) == 19 * 24_000
    for start in (24_024, 120_000, 264_000):
        assert (
            not dub.audio[start - 2400 : start + 1].any() and dub.audio[start + 1 : start + 9].any()
        )
        assert np.abs(dub.audio[start : start + 2400]).max() > 0.01


def test_a_rerun_redoes_only_what_changed_and_a_crash_loses_little(
    cli, voice, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(dubbing._TOGETHER, "cpu", 1)
    voice.save("v.safetensors")
    command = [
        "dub",
        "a.srt",
        "--out",
        "a.wav",
        "--voice",
        "v.safetensors",
        "--model",
        "nano",
        "--preset",
        "fast",
    ]
    write_srt("a.srt", (0, 2, "=One."), (2, 4, "Two."), (4, 6, "Three."))
    with monkeypatch.context() as crashing:
        mixed, left = Track.mix, iter([0])

        def mix_once(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return mixed(*arguments)

        crashing.setattr(Track, "mix", mix_once)
        assert cli(*command)[0] == 130 and not Path("a.wav").exists()
    assert "3 cues, 1 synthesised" in cli(*command)[1]
    before, _ = soundfile.read("a.wav")
    write_srt("a.srt", (0, 2, "=One."), (2, 4, "Ten."), (4.5, 6.5, "Three."))
    assert "3 cues, 1 synthesised" in cli(*command)[1]
    after, _ = soundfile.read("a.wav")
    assert (after[:48_000] == before[:48_000]).all() and (after[108_000:] == before[96_000:]).all()
    assert len(list(Path("a.wav.cues").glob("*.line"))) == 3
    with open("a.wav.report.csv", newline="") as report:
        assert [row["Text"] for row in csv.DictReader(report)] == ["'=One.", "Ten.", "Three."]


def test_a_cue_at_the_ceiling_does_not_turn_the_others_down(
    nano, voice, tones, tmp_path, monkeypatch
):
    monkeypatch.setattr(timing, "_speech_alone", lambda _: np.full(2400, 0.8904, np.float32))
    dub = nano.dub(write_srt(tmp_path / "a.srt", (0, 2, "One.")), voice, seed=0, preset="fast")
    assert dub.audio.max() == np.float16(0.8904)


def test_labels_map_to_voices(nano, voice, low, prompt, tmp_path):
    path = write_srt(tmp_path / "a.srt", (0, 2, "Ann: Hello, you."), (2, 5, "BOB: Hello, you."))
    speakers = {"Ann": voice, "bob": nano.voice(low, prompt[1])}
    dub = nano.dub(path, speakers=speakers, seed=0, preset="fast")
    assert pitch(dub, 0) - pitch(dub, 1) > 0.2
    with pytest.raises(MaskGCTError, match="cue 2 has no voice: give its speaker 'BOB'"):
        nano.dub(path, speakers={"Ann": voice})
    with pytest.raises(MaskGCTError, match="no cue has the speaker 'anne'; the labels: BOB"):
        nano.dub(path, voice, speakers={"Anne": voice})
    with pytest.raises(MaskGCTError, match=r"a.srt, line 3: .* not English"):
        nano.dub(write_srt(path, (0, 1, "Привет")), voice)


def write_clip(path, samples, rate, seconds):
    """The samples are shaped (samples, channels), or None for no sound."""
    with av.open(path, "w") as container:
        picture = container.add_stream("mpeg4", 2)
        picture.width = picture.height = 32
        if samples is not None:
            layout = f"{samples.shape[1]}c"
            sound = container.add_stream("aac", rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
            frame.rate, frame.pts = rate, 0
            container.mux([*sound.encode(frame), *sound.encode(None)])
        for shade in range(2 * seconds):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 8 * shade, np.uint8), "rgb24")
            container.mux(picture.encode(frame))
        container.mux(picture.encode(None))


def test_a_video_is_translated_in_its_own_voices(cli, low, prompt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = Recording.read(prompt[0], 30).at_rate(24_000), low.at_rate(24_000)
    both = np.concatenate([np.pad(first, (0, 168_000 - len(first))), second])
    write_clip("in.mp4", both[:, None], 24_000, seconds=14)
    write_srt("old.srt", (0, 5.6, prompt[1]), (7, 7 + low.seconds, prompt[1]))
    write_srt(
        "new.srt", (0.5, 4, "We walked along the river."), (7.5, 11, "We walked along the river.")
    )
    options = [
        "--source",
        "in.mp4",
        "--source-subtitles",
        "old.srt",
        "--model",
        "nano",
        "--preset",
        "fast",
    ]
    assert cli("dub", "new.srt", "--out", "out.mkv", *options, "--seed", 0)[0] == 0
    with av.open("in.mp4") as old, av.open("out.mkv") as new:
        pictures = ([bytes(packet) for packet in clip.demux(video=0)] for clip in (old, new))
        assert next(pictures) == next(pictures)
        defaults = [bool(s.disposition & s.disposition.default) for s in new.streams.audio]
        assert defaults == [True, False]
    track = Recording.read(Path("out.mkv"), 60).samples
    tracks = [analyse(torch.tensor(track[at : at + 48_000])) for at in (12_000, 180_000)]
    high, deep = (t.pitch[t.voicing > 0].median() for t in tracks)
    assert high - deep > 0.2
    rest = slice(108_000, 130_000)  # of the original's first line, after the dub's cue has ended
    assert 0 < track[rest].std() < 0.2 * both[rest].std()
    status, _, err = cli("dub", "new.srt", "--out", "out.webm", *options)
    assert status == 1 and ".mkv holds the most" in err and not Path("out.webm").exists()


def test_a_videos_chapters_and_fonts_are_kept_and_its_late_sound_counts(
    cli, tones, prompt, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    speech = Recording.read(prompt[0], 30).at_rate(24_000)
    chapters = [
        {
            "id": n + 1,
            "start": 6000 * n,
            "end": 6000 * (n + 1),
            "time_base": Fraction(1, 1000),
            "metadata": {"title": title},
        }
        for n, title in enumerate(["Dawn", "Dusk"])
    ]
    with av.open("in.mkv", "w") as container:
        picture, sound = (
            container.add_stream("mpeg4", 2),
            container.add_stream("flac", 24_000, layout="mono"),
        )
        picture.width = picture.height = 32
        container.add_attachment("a.ttf", "font/ttf", b"a font")
        container.set_chapters(chapters)
        for _ in range(24):
            container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")))
        frame = av.AudioFrame.from_ndarray(speech[None], "fltp", "mono")
        frame.rate, frame.pts, frame.time_base = 24_000, 6 * 24_000, Fraction(1, 24_000)
        container.mux([*picture.encode(None), *sound.encode(frame), *sound.encode(None)])
    heard = Recording.read(Path("in.mkv"), 30).samples
    np.testing.assert_allclose(heard, np.pad(speech, (6 * 24_000, 0)), atol=1e-4)

    write_srt("old.srt", (6, 11.6, prompt[1]))
    write_srt("new.srt", (6, 11, "Good morning."))
    options = ["--source", "in.mkv", "--source-subtitles", "old.srt", "--model", "nano"]
    assert cli("dub", "new.srt", "--out", "out.mkv", *options)[::2] == (0, "")
    with av.open("out.mkv") as new:
        assert [chapter["metadata"]["title"] for chapter in new.chapters()] == ["Dawn", "Dusk"]
        assert [(font.name, font.data) for font in new.streams.attachments] == [
            ("a.ttf", b"a font")
        ]
    dubbed = Recording.read(Path("out.mkv"), 30)
    assert dubbed.seconds == pytest.approx(12, abs=0.05)
    assert np.argmax(np.abs(dubbed.samples) > 0.05) / dubbed.rate == pytest.approx(6, abs=0.01)
    status, _, err = cli("dub", "new.srt", "--out", "out.mp4", *options)
    assert status == 1 and "a.ttf" in err and ".mkv holds the most" in err
    status, _, err = cli("dub", "new.srt", "--out", "twice.mkv", *options, "--source", "out.mkv")
    assert status == 1 and "is a dub already" in err


def test_a_lexicon_settles_a_cue_that_cannot_be_spoken(cli, voice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voice.save("v.safetensors")
    words = "dub", "a.srt", "--out", "a.wav", "--voice", "v.safetensors", "--model", "nano"
    write_srt("a.srt", (1, 4, "He wrote λόγος."))
    Path("names.txt").write_text("λόγος = logos", "utf-8")
    assert cli(*words)[0] == 1
    assert cli(*words, "--lexicon", "names.txt")[0] == 0


def test_the_report_names_all_that_is_not_said(nano, voice, tones):
    dubs = [nano.dub(INPUTS / name, voice) for name in ("labels.srt", "layers.ass")]
    notes = "; ".join(row[-1] for dub in dubs for row in dub.report()[1])
    assert all(words in notes for words in ("'MAN'", "on radio", "'WOMAN'", "door slams", "Bakery"))
    assert tones[3:] == ["We should go home now."]
    assert not any(cue.needs_attention for cue in dubs[1].cues)


def test_a_sentence_that_spans_cues_is_one_utterance(nano, voice, tones):
    dub = nano.dub(INPUTS / "split_sentence.srt", voice)
    assert tones == [
        "When the storm had passed we walked down to the harbour and counted the boats."
    ]
    assert np.flatnonzero(dub.audio)[0] == pytest.approx(12_000, abs=2) and dub.cues[0].seconds > 3
    assert [(c.is_new, c.notes) for c in dub.cues[1:]] == [(True, ["is spoken with cue 1"])] * 2


def test_all_that_cannot_be_said_is_listed_by_line_before_any_work(dub_command, tones):
    more = write_srt("a.srt", (7, 9, "He said Привет."), (10, 13, "Wait {pause 5s} now."))
    Path("a.srt").write_text((INPUTS / "one_bad_cue.srt").read_text() + Path(more).read_text())
    status, _, err = dub_command("a.srt", "--out", "a.wav")
    wanted = [
        ("7", "<inaudible>", "brackets"),
        ("10", "Привет", "respell"),
        ("14", "5 s", "shorten"),
    ]
    for line, (number, cause, mend) in zip(err.splitlines(), wanted, strict=True):
        assert f"a.srt, line {number}: " in line and cause in line and mend in line
    assert status == 1 and not tones


def test_the_originals_unusable_cues_are_listed_before_any_work(nano, tones, tmp_path):
    soundfile.write(source := tmp_path / "in.wav", np.pad(music(3), ((0, 144_000), (0, 0))), 48_000)
    old = write_srt(tmp_path / "old.srt", (0, 2.5, "Привет."), (3.5, 6, "Hello."))
    new = write_srt(tmp_path / "new.srt", (0, 2.5, "One."), (3.5, 6, "Two."))
    with pytest.raises(FaultsError, match=r"old.srt, line 3: .*English.*\n.*line 7: .*silent"):
        nano.dub(new, source=source, source_subtitles=old)


def test_speed_sets_the_pace_and_pauses_keep_their_length(nano, voice, tones, tmp_path):
    path = write_srt(
        tmp_path / "a.srt", (0, 9, LONG), (20, 23, "{pause 2s} " + LONG), (23, 24, "A.")
    )
    usual, slow, fast = (nano.dub(path, voice, speed=speed) for speed in (1, 0.5, 4))
    assert slow.cues[0].seconds == pytest.approx(2 * usual.cues[0].seconds, abs=0.01)
    assert [dub.cues[1].speed for dub in (usual, slow, fast)] == [1.4, 1.4, 4]
    assert not fast.audio[20 * 24_000 : 22 * 24_000].any()
    with pytest.raises(MaskGCTError, match=r"the speed must be from 0\.25 to 4, not 5"):
        nano.dub(path, voice, speed=5)


def test_the_command_shows_trouble_before_routine_notes(dub_command):
    quiet = [(second, second + 1, "(music)") for second in range(30)]
    write_srt("a.srt", *quiet, (30, 31, LONG), (31, 32, "Yes."))
    _, out, err = dub_command("a.srt", "--out", "a.wav")
    assert "into cue 32" in err and "drowned by cue 31" in err and "music" not in err
    assert "2 in need of attention, 30 with routine notes" in out


def test_the_source_stays_under_the_dub_unless_a_background_replaces_it(dub_command):
    soundfile.write("in.wav", music(8), 48_000, "PCM_24")
    soundfile.write("me.flac", music(4, 44_100), 44_100)
    write_srt("a.srt", (1, 4, "Yes."), (20, 21, "(music)"))

    def dub(*options):
        status, _, err = dub_command("a.srt", "--source", "in.wav", "--out", "a.wav", *options)
        assert status == 0 and soundfile.info("a.wav").duration == 8
        return *soundfile.read("a.wav"), err

    audio, rate, _ = dub()
    assert rate == 48_000 and level(audio, 1, 4) < 0.05
    assert (audio[5 * rate :] == soundfile.read("in.wav")[0][5 * rate :]).all()
    audio, rate, err = dub("--background", "me.flac")
    assert rate == 44_100 and "the background lasts 4.0 s and the source 8.0 s" in err
    assert 0.03 < level(audio, 1, 1.5, rate) < 0.3 and level(audio, 3, 4, rate) > 0.99
    audio, rate, _ = dub("--background", "none")
    assert (rate, audio.ndim) == (24_000, 1) and not audio[3 * rate :].any()


def test_speech_past_the_sources_end_is_kept_and_flagged(nano, voice, tones, tmp_path):
    soundfile.write(source := tmp_path / "in.wav", music(3), 48_000)
    path = write_srt(tmp_path / "a.srt", (0, 9, LONG), (5, 6, "Yes."))
    dub = nano.dub(path, voice, source=source)
    assert dub.cues[0].speed > 1 and [cue.needs_attention for cue in dub.cues] == [False, True]
    assert "after the source" in dub.cues[1].notes[-1] and dub.audio[5 * dub.sample_rate :].any()
    with pytest.raises(MaskGCTError, match="would overwrite the"):
        dub.save(source)
    with pytest.raises(MaskGCTError, match="has no picture"):
        dub.save(tmp_path / "a.mkv")


def test_what_could_not_be_saved_is_refused_before_any_work(dub_command, tones):
    soundfile.write("in.wav", np.tile(music(1), 3), 48_000)
    status, _, err = dub_command(INPUTS / "br.srt", "--source", "in.wav", "--out", "a.mp3")
    assert status == 1 and "cannot hold 6 channels" in err and not tones
    Path("in.mp4").write_bytes(b"half a download")
    status, _, err = dub_command(INPUTS / "br.srt", "--source", "in.mp4", "--out", "a.mkv")
    assert status == 1 and "in.mp4: it is damaged" in err and not tones


def test_a_film_keeps_its_music_and_its_length_and_gets_a_language(dub_command):
    write_clip("in.mp4", music(3), 48_000, seconds=4)
    write_srt("a.srt", (0.3, 1, "Yes."))
    assert dub_command("a.srt", "--source", "in.mp4", "--out", "a.mp4")[::2] == (0, "")
    with av.open("a.mp4") as film:
        track = film.streams.audio[0]
        assert (track.rate, track.channels, track.language) == (48_000, 2, "eng")
        assert track.duration * track.time_base == 4 == film.duration / av.time_base
    audio = Sound.read(Path("a.mp4"), 9, "").samples
    assert level(audio, 0.3, 1) < 0.05 and level(audio, 2, 2.9) == pytest.approx(1, abs=0.05)


def test_a_film_with_no_sound_gets_speech_alone_at_its_length(dub_command):
    write_clip("in.mp4", None, 0, seconds=6)
    status, _, err = dub_command(INPUTS / "br.srt", "--source", "in.mp4", "--out", "a.wav")
    assert status == 0 and "has no sound" in err and soundfile.info("a.wav").duration == 6
