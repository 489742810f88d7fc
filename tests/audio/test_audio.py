import gc

import av
import numpy as np
import pytest
import soundfile

from maskgct_plugin import MaskGCTError
from maskgct_plugin.audio.loudness import loudness
from maskgct_plugin.audio.output import SYNTHETIC, write_audio
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.track import Track
from maskgct_plugin.files import atomic_path
from maskgct_plugin.synthesis.prompt import read_prompt


def tone(rate):
    return (0.5 * np.sin(2 * np.pi * 220 * np.arange(rate) / rate)).astype(np.float32)


def assert_is_the_tone(recording):
    np.testing.assert_allclose(
        recording.at_rate(16_000)[2000:14_000], tone(16_000)[2000:14_000], atol=0.03
    )


@pytest.mark.parametrize(
    ("name", "kind", "rate", "channels"),
    [
        ("a.wav", "WAV", 8_000, 1),
        ("a.FLAC", "FLAC", 48_000, 2),
        ("a.ogg", "OGG", 22_050, 1),
        ("a.mp3", "MP3", 44_100, 2),
        ("mp3.wav", "MP3", 44_100, 1),
        ("wav.raw", "WAV", 16_000, 1),
    ],
)
def test_a_file_is_read_by_its_content(tmp_path, name, kind, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, format=kind)
    assert_is_the_tone(read_prompt(tmp_path / name))


@pytest.mark.parametrize(
    "array",
    [
        tone(44_100).astype(np.float64),
        (tone(44_100) * 32_768).astype(np.int16),
        np.stack([2 * tone(44_100), 0 * tone(44_100)]),
        np.stack([2 * tone(44_100), 0 * tone(44_100)], axis=1),
    ],
)
def test_an_array_is_scaled_and_mixed(array):
    assert_is_the_tone(read_prompt((array, 44_100)))


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        (tone(16_000), "a pair"),
        ((16_000, tone(16_000)), "rate"),
        ((tone(16_000), 16), "rate"),
        ((np.zeros(0), 16_000), "is empty"),
        ((np.full(16_000, 0.3), 16_000), "is silent"),
        ((np.full(16_000, np.nan), 16_000), "NaN"),
        ((np.ones((100, 100)), 16_000), "shape"),
        ((np.arange(16_000), 16_000), "int64"),
        ((tone(16_000)[:800], 16_000), "lasts 0.05 s"),
    ],
)
def test_a_bad_array_is_refused(prompt, message):
    with pytest.raises(MaskGCTError, match=message):
        read_prompt(prompt)


@pytest.mark.parametrize("name", ["new/a.wav", "a.FLAC"])
def test_loud_audio_is_turned_down_and_not_clipped(tmp_path, name):
    write_audio(tmp_path / name, 8 * tone(24_000), 24_000)
    np.testing.assert_allclose(soundfile.read(tmp_path / name)[0], 2 * tone(24_000), atol=1e-3)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "a.wav"
    path.write_text("old")
    with pytest.raises(MaskGCTError, match="No space left"), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.wav", "old")]


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg"])
def test_output_is_marked_as_synthetic_and_never_clips(tmp_path, suffix):
    write_audio(path := tmp_path / f"a{suffix}", np.tile(3 * tone(24_000), 4), 24_000)
    with av.open(path) as container:  # another library than wrote it
        assert container.format.name == suffix[1:]
        tags = {**container.metadata, **container.streams.audio[0].metadata}
    assert SYNTHETIC in tags.values()
    samples, _ = soundfile.read(path)
    assert len(samples) == 96_000 and 0.8 < np.abs(samples).max() <= 1


def test_a_playlist_opens_no_other_file(tmp_path):
    soundfile.write(tmp_path / "other.wav", tone(16_000), 16_000)
    (tmp_path / "a.m4a").write_text(f"ffconcat version 1.0\nfile '{tmp_path / 'other.wav'}'\n")
    with pytest.raises(MaskGCTError, match="damaged, or not audio"):
        read_prompt(tmp_path / "a.m4a")


def test_a_channel_that_is_wired_in_reverse_does_not_cancel_the_other(tmp_path):
    stereo = np.stack([tone(48_000), -tone(48_000)], axis=1)
    soundfile.write(tmp_path / "a.wav", stereo, 48_000)
    assert_is_the_tone(read_prompt(tmp_path / "a.wav"))
    assert_is_the_tone(read_prompt((stereo, 48_000)))
    assert_is_the_tone(Recording(Track.open(tmp_path / "a.wav", "it").read(0, 24_000), 24_000))


@pytest.mark.parametrize("stated", [0, 0.5, 1])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_wav_is_read_to_its_end_whatever_its_header_states(tmp_path, stated, subtype):
    soundfile.write(path := tmp_path / "a.wav", tone(16_000), 16_000, subtype)
    whole, content = soundfile.read(path, dtype="float32")[0], bytearray(path.read_bytes())
    at = content.index(b"data") + 4
    content[at : at + 4] = int(stated * (len(content) - at - 4)).to_bytes(4, "little")
    tag = b"LIST" + (1000).to_bytes(4, "little") + b"INFO" + bytes(996)  # which is no sound
    path.write_bytes(content + tag * (stated == 1))
    np.testing.assert_array_equal(read_prompt(path).samples, whole)


def test_a_flac_of_unknown_length_is_read_whole(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", np.tile(tone(16_000), 9), 16_000)
    whole, content = soundfile.read(path, dtype="float32")[0], bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # the count of samples, as an encoder on a pipe leaves it
    path.write_bytes(content)
    np.testing.assert_array_equal(read_prompt(path).samples, whole)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_files_that_were_joined_are_read_whole(tmp_path, name):
    parts = []
    for _ in range(3):
        write_audio(tmp_path / name, tone(24_000), 24_000)
        parts.append((tmp_path / name).read_bytes())
    (tmp_path / name).write_bytes(b"".join(parts))
    assert 3 <= read_prompt(tmp_path / name).seconds < 3.3


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    with av.open(path := tmp_path / "a.mka", "w", format="matroska") as container:
        container.metadata["title"] = "CafX"
        stream = container.add_stream("pcm_f32le", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(16_000)[None], format="flt", layout="mono")
        frame.rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    path.write_bytes(path.read_bytes().replace(b"CafX", b"Caf\xe9"))
    assert_is_the_tone(read_prompt(path))


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 24_000, 48_000, 384_000])
@pytest.mark.parametrize(("seconds", "gain"), [(0.1, 1), (2, 1), (2, 1e-5)])
def test_a_tone_has_the_loudness_that_the_standard_gives_it(rate, seconds, gain):
    tone = gain * np.sin(2 * np.pi * 1_000 * np.arange(round(rate * seconds)) / rate)
    wanted = -3.01 + 20 * np.log10(gain)
    assert loudness(tone.astype(np.float32), rate) == pytest.approx(wanted, abs=0.25)


def test_measuring_loudness_leaves_no_meter_behind():
    gc.collect()
    gc.disable()  # as good as the command's threshold
    try:
        loudness(np.ones(24_000, np.float32), 24_000)
        assert not [found for found in gc.get_objects() if type(found) is av.filter.Graph]
    finally:
        gc.enable()
