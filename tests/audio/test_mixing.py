"""Speech over a ducked background."""

import av
import numpy as np
import pytest
import soundfile

from maskgct_plugin.audio import output
from maskgct_plugin.audio.background import Background
from maskgct_plugin.audio.mixing import Mix
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.video import write_video


@pytest.fixture
def mix(tmp_path):
    def mix(samples, rate, loudness=0.2, spans=((1, 2),), name="in.wav"):
        """A tone from 1 to 2 s, 20 dB over the samples."""
        soundfile.write(tmp_path / name, samples, rate, "FLOAT" if name == "in.wav" else None)
        background, speech = Background.open(tmp_path / name, "it"), Track()
        speech.mix(24_000, loudness * np.sin(np.arange(24_000, dtype=np.float32) / 9))
        return Mix(speech, background.seconds, background, spans, 20)

    return mix


def whole(mix):
    return np.concatenate(list(mix.blocks()))


@pytest.mark.parametrize(
    ("rate", "speaking"), [(11_025, [1]), (44_100, [1, 1]), (48_000, [0, 0, 1, 0, 0, 0])]
)
def test_the_background_keeps_its_form_and_the_speech_is_in_the_centre(mix, rate, speaking):
    under = np.full((3 * rate + 7, len(speaking)), 0.25, np.float32)
    mixed = whole(mix(under, rate))
    assert mixed.shape == under.shape
    assert (mixed[: int(0.75 * rate)] == 0.25).all() and (mixed[int(2.5 * rate) :] == 0.25).all()
    during = mixed[rate : 2 * rate]
    assert list(during.std(axis=0) > 0.05) == speaking
    over, ducked = during.var(axis=0).sum(), np.square(during.mean(axis=0)).sum()
    assert 10 * np.log10(over / ducked) == pytest.approx(20, abs=0.5)


def test_the_fades_are_smooth_and_a_short_gap_stays_down(mix):
    mixed = mix(np.full((40_000, 6), 0.5), 8000, spans=[(1, 2), (2.7, 3), (4.5, 5)])
    gain = 2 * whole(mixed)[:, 0]
    assert np.abs(np.diff(gain)).max() < 0.005
    assert gain[8000:24_000].max() < 0.1 and gain[30_000] == 1 and gain[-1] < 0.1


def test_a_quiet_background_is_ducked_only_a_little(mix):
    assert whole(mix(np.full((24_000, 6), 0.001), 8000))[12_000, 0] == pytest.approx(5e-4, rel=0.01)


@pytest.mark.parametrize(("under", "over"), [(1.5, 0.2), (0.1, 1.0), (0.1, 1.8)])
def test_nothing_clips(mix, under, over):
    tone = under * np.sin(np.arange(3 * 48_000) / 50)
    peaks = np.abs(whole(mix(tone, 48_000, over)))
    assert 0.95 < peaks.max() <= 1 and (peaks == 1).sum() < 100


def test_oggs_own_order_of_channels_is_followed(mix, tmp_path):
    under = np.zeros((24_000, 6))
    under[:4000, 2] = 0.3 * np.sin(np.arange(4000) / 3)  # which in Ogg is the front right
    (mixed := mix(under, 8000, name="in.ogg")).save(tmp_path / "out.ogg")
    for audio, right, centre in (
        (whole(mixed), 1, 2),
        (soundfile.read(tmp_path / "out.ogg")[0], 2, 1),
    ):
        assert audio[:4000].std(axis=0).argmax() == right
        assert audio[8000:].std(axis=0).argmax() == centre


def test_a_wav_too_long_for_its_header_becomes_rf64(mix, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_MOST_WAV_BYTES", 40_000)
    mix(np.zeros(24_000), 8000).save(path := tmp_path / "out.wav")
    assert soundfile.info(path).format == "RF64" and not output.is_recording(path)


@pytest.mark.parametrize(
    ("suffix", "language", "tag", "channels"),
    [
        ("mp4", "de", "deu", 6),
        ("mkv", "de", "ger", 8),
        ("mov", "fr", "fra", 1),
        ("webm", "yue", "yue", 4),
        ("webm", "pt-br", "por", 6),
    ],
)
def test_each_container_gets_the_channels_and_its_own_language_code(
    mix, tmp_path, suffix, language, tag, channels
):
    source, out = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    with av.open(source, "w") as film:
        picture = film.add_stream("libvpx" if suffix == "webm" else "mpeg4", 2)
        picture.width = picture.height = 32
        film.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode(None)])
    write_video(source, out, mix(np.zeros((16_000, channels)), 8000), language)
    with av.open(out) as film:
        assert film.streams.audio[0].language == tag
        frames = film.decode(audio=0)
        powers = sum(
            np.array([np.frombuffer(p, np.float32, f.samples).var() for p in f.planes])
            for f in frames
        )
    assert len(powers) == channels and powers.argmax() in ([2] if channels > 4 else [0, 1])
