"""The scripts of examples/, and the Python of the manual."""

import os
import re
import runpy
import shutil
import sys

import pytest
import recipes
import soundfile

from maskgct_plugin import MaskGCT, MaskGCTError
from maskgct_plugin.registry import PLUGINS_VARIABLE, Registry

EXAMPLES = recipes.ROOT / "examples"
SCRIPTS = sorted(set(EXAMPLES.glob("*.py")) - set(EXAMPLES.glob("*_metric.py")))


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Registry, "added", {})


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_writes_audio(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    waves = [soundfile.read(path)[0] for path in tmp_path.glob("out/*.wav")]
    assert waves and all(wave.std() > 0.01 for wave in waves)
    assert len({wave.tobytes() for wave in waves}) == len(waves)


def test_a_recipe_trains_and_decodes_with_both_plugins(clips, prompt, tmp_path, monkeypatch):
    recipes.write_librispeech(tmp_path / "corpus/train-clean-5", clips)
    conf = shutil.copytree(recipes.ROOT / "conf/toy", tmp_path / "conf")
    for name in ("train_duration.yaml", "decode.yaml"):  # the presets are then the published ones
        (conf / name).unlink()
    plugins = os.pathsep.join(str(EXAMPLES / f) for f in ("mask_schedule.py", "acoustic_codec.py"))
    options = ["--corpus", "corpus", "--dev_speakers", 32, "--conf", conf, "--nj", 1, "--tag", "x"]
    options += ["--plugins", plugins, "--codecs_config", EXAMPLES / "acoustic_codec.yaml"]
    options += ["--t2s_args", "--network_conf mask_schedule=linear", "--set", "t2s.steps=2"]
    printed = recipes.run("mini_librispeech", tmp_path, *options, "--stop_stage", 13).stdout
    assert "preset studio t2s.steps=2," in printed
    assert len(list(tmp_path.glob("exp/x/decode_studio_seed0_t2s.steps=2/dev/wav/*.wav"))) == 3

    with pytest.raises(
        MaskGCTError, match=f"unknown acoustic codec 'spectral'.*{PLUGINS_VARIABLE}"
    ):
        MaskGCT.from_pretrained("exp/x/export")
    monkeypatch.setenv(PLUGINS_VARIABLE, plugins)
    tts = MaskGCT.from_pretrained("exp/x/export")
    assert [level.steps for level in tts.preset().s2a] == [25, 10, 1]
    assert tts.pipeline().t2s.config.mask_schedule == "linear"
    assert tts.encode(prompt[0]).acoustic[:, 0].unique().numel() > 10
    assert tts.synthesize("In the end.", *prompt, duration=1).seconds == 1


@pytest.mark.filterwarnings("ignore::maskgct_plugin.MaskGCTWarning")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/synthesis.md", "docs/tasks.md", "docs/python.md"]
)
def test_the_manuals_python_runs(page, nano, voice, prompt, tmp_path):
    """Those of Text2Speech and of OpenAI's client have tests of their own."""
    speech = nano.synthesize("We met on Monday.", voice=voice, seed=0)
    for name in ("talk.wav", "other.wav", "clip.wav"):
        speech.save(name)
    nano.synthesize("What I said.", voice=voice, seed=0, duration=1.3).save("me.wav")
    (tmp_path / "talk.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nWe met on Monday.\n")
    names = {"chapter": "One. Two.", "play": len, "voice": voice}
    names["tts"] = MaskGCT.from_pretrained("nano", asr="openai/whisper-tiny")
    blocks = re.findall(r"```python\n(.*?)```", (recipes.ROOT / page).read_text("utf-8"), re.DOTALL)
    before = set(tmp_path.iterdir())
    for block in blocks:
        if "Text2Speech" not in block and "OpenAI" not in block:
            exec(block, names)
    assert set(tmp_path.glob("*.wav")) - before
