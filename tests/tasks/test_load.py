"""Memory and work as inputs grow. Times belong in the benchmarks."""

import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import clock
from maskgct_plugin.tasks.editing import transcripts
from maskgct_plugin.text.files import split_lines
from maskgct_plugin.text.splitting import split_text


def peak_megabytes(work):
    """Of Python's and NumPy's own memory, which is where audio is held."""
    tracemalloc.start()
    try:
        assert work()[0] == 0
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("task", ["dub", "convert"])
def test_a_long_source_is_never_held_in_memory(
    cli, nano, voice, prompt, tmp_path, monkeypatch, task
):
    monkeypatch.chdir(tmp_path)
    seconds, rate, channels = (100, 48_000, 6) if task == "convert" else (600, 16_000, 2)
    speech = Recording.read(prompt[0], 30).at_rate(rate)
    with soundfile.SoundFile("in.wav", "w", rate, channels) as file:
        for _ in range(seconds // 10):
            file.write(np.tile(np.pad(speech, (0, 10 * rate - len(speech)))[:, None], channels))
    voice.save("me.safetensors")
    start = seconds - 10
    for name, text in (("old.srt", prompt[1]), ("new.srt", "Good morning.")):
        (tmp_path / name).write_text(f"1\n{clock(start)} --> {clock(start + 5.6)}\n{text}\n")
    commands = {
        "dub": ["new.srt", "--source", "in.wav", "--source-subtitles", "old.srt"],
        "convert": ["in.wav", "--voice", "me.safetensors"],
    }
    options = [*commands[task], "--model", "nano", "--preset", "fast", "--out", "out.wav"]
    assert peak_megabytes(lambda: cli(task, *options)) < 45  # the samples alone: 115 or 77 MB
    assert soundfile.info("out.wav").duration == seconds
    (tmp_path / "in.wav").unlink()


def test_a_books_transcripts_are_compared_with_no_step_in_python_for_each_pair():
    def calls(count):
        old = [f"w{number % 50} " for number in np.random.default_rng(0).integers(999, size=count)]
        new, steps = [*old[:9], "new ", *old[10:-9], *old[-8:]], []
        sys.setprofile(lambda *_: steps.append(1))
        try:
            assert len(transcripts.changed_words(old, new)) == 2
        finally:
            sys.setprofile(None)
        return len(steps)

    assert calls(8_000) < 4.2 * calls(2_000)


def test_a_million_carriage_returns_are_read():
    """Work that grew with their square would take hours."""
    text = "One." + "\r" * 1_000_000 + "Two.\r\r\nThree."
    assert list(filter(None, split_lines(text))) == ["One.", "Two.", "Three."]
    assert [passage.text for passage in split_text(text, "en")[0]] == ["One.", "Two.", "Three."]
