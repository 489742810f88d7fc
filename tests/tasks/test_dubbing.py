"""Dubbing, with nano."""

import csv
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import torch

from maskgct_plugin import MaskGCTError
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import clock
from maskgct_plugin.models.nano.analysis import analyse
from maskgct_plugin.tasks.dubbing import dubbing, timing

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


def test_a_cue_at_the_ceiling_does_not_turn_the_others_down(nano, voice, tmp_path, monkeypatch):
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


def write_clip(path, samples):
    with av.open(path, "w") as container:
        picture, sound = (
            container.add_stream("mpeg4", 2),
            container.add_stream("aac", 24_000, layout="mono"),
        )
        picture.width = picture.height = 32
        for shade in range(len(samples) // 12_000):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 8 * shade, np.uint8), "rgb24")
            container.mux(picture.encode(frame))
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.rate, frame.pts = 24_000, 0
        container.mux([*picture.encode(None), *sound.encode(frame), *sound.encode(None)])


def test_a_video_is_translated_in_its_own_voices(cli, low, prompt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = Recording.read(prompt[0], 30).at_rate(24_000), low.at_rate(24_000)
    write_clip("in.mp4", np.concatenate([np.pad(first, (0, 168_000 - len(first))), second]))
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
    for out in ("out.mkv", "out.mp4"):
        assert cli("dub", "new.srt", "--out", out, *options, "--seed", 0)[0] == 0
        with av.open("in.mp4") as old, av.open(out) as new:
            pictures = ([bytes(packet) for packet in clip.demux(video=0)] for clip in (old, new))
            assert next(pictures) == next(pictures)
            assert [bool(s.disposition & s.disposition.default) for s in new.streams.audio] == [
                True,
                False,
            ]
        track = Recording.read(Path(out), 60).samples
        tracks = [analyse(torch.tensor(track[at : at + 48_000])) for at in (12_000, 180_000)]
        high, deep = (t.pitch[t.voicing > 0].median() for t in tracks)
        assert high - deep > 0.2 and np.abs(track[:6_000]).max() > 0.001
    status, _, err = cli("dub", "new.srt", "--out", "out.webm", *options)
    assert status == 1 and ".mkv holds the most" in err and not Path("out.webm").exists()


def test_a_videos_chapters_and_fonts_are_kept_and_its_late_sound_counts(
    cli, prompt, tmp_path, monkeypatch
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
    status, _, err = cli("dub", "new.srt", "--out", "out.mp4", *options)
    assert status == 1 and "a.ttf" in err and ".mkv holds the most" in err


def test_the_report_names_all_that_is_not_said(nano, voice):
    dub = nano.dub(Path(__file__).parents[1] / "inputs/labels.srt", voice, seed=0, preset="fast")
    notes = "; ".join(row[-1] for row in dub.report()[1])
    assert all(words in notes for words in ("'MAN'", "on radio", "'WOMAN'", "door slams"))
