"""Kaldi's data directories as people have them."""

import os
import shutil
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin import MaskGCTError
from maskgct_plugin.formats.any_list import read_any_list
from maskgct_plugin.formats.data_dir import DataDir
from maskgct_plugin.formats.wav_scp import read_segments

RAMP = np.arange(32_000, dtype=np.int16)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("r.wav", np.column_stack([RAMP, -RAMP]), 8_000)

    def tables(**files):
        for name, rows in files.items():
            (tmp_path / name.replace("_scp", ".scp")).write_text(rows)
        return tmp_path

    return tables


def samples(file):
    return soundfile.read(file, dtype="int16")[0]


def test_segments_are_cut_to_the_sample_and_a_command_runs_once(write):
    folder = write(
        wav_scp="r mktemp -p runs >/dev/null; cat r.wav |\r\n",
        segments="a r 0.5 1.25\nb/c r 1 -1 1\n\nd\tr\t3.5\t4.3 0\n",
        text="a One.\nb/c Two.\nd Three.",
    )
    (folder / "runs").mkdir()
    found = DataDir.read(folder, folder / "store")
    np.testing.assert_array_equal(samples(found.audio["a"])[:, 0], RAMP[4_000:10_000])
    np.testing.assert_array_equal(samples(found.audio["b/c"]), -RAMP[8_000:])
    np.testing.assert_array_equal(samples(found.audio["d"]), RAMP[28_000:])
    assert found.speakers == dict.fromkeys(["a", "b/c", "d"], "r")
    assert DataDir.read(folder, folder / "store") == found and len(os.listdir("runs")) == 1

    soundfile.write("r.wav", np.column_stack([-RAMP, RAMP]), 8_000)
    os.utime("r.wav", (0, 0))
    np.testing.assert_array_equal(samples(DataDir.read(folder, folder).audio["d"]), -RAMP[28_000:])


def test_a_piped_wav_may_state_no_length(write):
    """As sox and ffmpeg write one."""
    code = "import sys; w = open('r.wav', 'rb').read(); n = 4 * bytes([255]); "
    code += "sys.stdout.buffer.write(w[:4] + n + w[8:40] + n + w[44:])"
    folder = write(wav_scp=f'a {sys.executable} -c "{code}" |', text="a One.")
    np.testing.assert_array_equal(samples(DataDir.read(folder, folder).audio["a"])[:, 0], RAMP)


def test_each_fault_stays_with_its_utterance(write):
    folder = write(
        wav_scp="r r.wav\nbroken echo no tool >&2; false | cat |\nempty true |\ngone gone.wav",
        segments="a r 0 1\nb r 3 5\nc r 0 1 2\nd broken 0 1\ne empty 0 1\nf gone 0 1\ng x 0 1",
        text="",
    )
    audio = DataDir.read(folder, folder).audio
    assert audio.pop("a").exists()
    causes = "passes the end", "no channel 2", "status 1: no tool", "empty", "gone.wav", "lacks its"
    assert all(cause in str(audio[key]) for key, cause in zip("bcdefg", causes, strict=True))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["r", "0", "1.5", "-1", "nan", "inf", "1,5", "A"]), max_size=6))
def test_any_segment_is_a_span_or_a_clear_error(tmp_path_factory, words):
    (path := tmp_path_factory.getbasetemp() / "segments").write_text(" ".join(["a", *words]))
    try:
        (segment,) = read_segments(path).values()
    except MaskGCTError as error:
        assert "a needs a recording" in str(error)
    else:
        assert 0 <= segment.start < 2 and (segment.end == -1 or segment.end > segment.start)


@pytest.mark.parametrize(
    "speakers", [{"utt2spk": "a s\nb s\nc t\nd t"}, {"spk2utt": "s a b\nt c d"}]
)
def test_a_prompt_is_another_utterance_of_the_speaker(write, speakers):
    folder = write(
        wav_scp="r r.wav",
        segments="a r 0 1\nb r 1 2\nc r 2 3\nd r 3 4",
        text="a A.\nb B.\nc C.\nd D.",
        **speakers,
    )
    items = read_any_list(folder)[1]
    assert [(i.prompt.stem, i.prompt_text) for i in items] == [(k, f"{k.upper()}.") for k in "badc"]
    assert not any(item.prompt for item in read_any_list(folder, needs_prompts=False)[1])


def test_with_no_speakers_a_prompt_is_any_other_utterance(write, caplog):
    items = read_any_list(write(wav_scp="a r.wav\nb cat r.wav |", text="a A.\nb B."))[1]
    assert [item.prompt_text for item in items] == ["B.", "A."] and "another voice" in caplog.text


def test_batch_reads_what_the_evaluation_reads(cli, pairs, clips, tmp_path):
    options = ["--model", "nano", "--preset", "fast", "--seed", 0, "--true-lengths"]
    (tmp_path / "two.lst").write_text("\n".join(pairs.read_text().splitlines()[:2]))
    (data := tmp_path / "data").mkdir()
    (data / "wav.scp").write_text("".join(f"{key} cat {path} |\n" for key, path, _ in clips[1:3]))
    (data / "text").write_text("".join(f"{key} {text.lower()}\n" for key, _, text in clips[1:3]))
    for source in ([tmp_path / "two.lst", "--corpus", pairs.parent], [data]):
        assert cli("batch", *source, "--out-dir", tmp_path / "out", *options)[0] == 0
        for key, path, _ in clips[1:3]:
            assert soundfile.info(tmp_path / f"out/{key}.wav").frames == soundfile.info(path).frames
        shutil.rmtree(tmp_path / "out")
