"""The recipe that made nano, through every stage with real ESPnet, on a minute of speech."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from maskgct_plugin import MaskGCT
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.networks import Generators

RUN = Path(__file__).parents[1] / "egs/mini_librispeech/tts1/run.sh"
TOY = "--max_epoch 2 --num_iters_per_epoch 20 --batch_size 2 --log_interval 20"


def run(folder, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [RUN, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def trained(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my recipe")
    for chapter in ("19/198", "163/122947", "32/21631"):
        source = shared / "data/LibriSpeech/train-clean-5" / chapter
        (copy := folder / "corpus" / chapter).mkdir(parents=True)
        (transcript,) = source.glob("*.trans.txt")
        lines = transcript.read_text().splitlines(keepends=True)[:2]
        (copy / transcript.name).write_text("".join(lines))
        for line in lines:
            shutil.copy(source / f"{line.split()[0]}.opus", copy)
    result = run(
        folder,
        *("--corpus", "corpus", "--dev_speakers", 32, "--nj", 1, "--export-dtype", "float32"),
        *("--t2s_args", TOY, "--s2a_args", TOY),
    )
    assert result.returncode == 0, result.stderr
    return folder


def test_the_development_speaker_is_held_out(trained):
    for name, speakers in (("train", ["163", "19"]), ("dev", ["32"])):
        lines = (trained / "data" / name / "spk2utt").read_text().splitlines()
        assert [line.split()[0] for line in lines] == speakers


@pytest.mark.parametrize("model", ["t2s", "s2a"])
def test_training_lowers_the_loss(trained, model):
    # The file is the trainer's own, written a moment ago; it holds a timedelta.
    state = torch.load(trained / "exp" / model / "checkpoint.pth", weights_only=False)
    first, second = (state["reporter"]["stats"][epoch]["train"]["loss"] for epoch in (1, 2))
    assert second < first - 0.1


def test_the_export_holds_the_trained_weights_and_speaks(trained, prompt):
    export = trained / "exp" / "export"
    generators = Generators.load(Checkpoint.open(export), torch.device("cpu"), torch.float32)
    for model, network in (("t2s", generators.t2s), ("s2a", generators.s2a[0])):
        state = torch.load(trained / "exp" / model / "latest.pth", weights_only=True)
        torch.testing.assert_close(network.state_dict(prefix="network."), state, rtol=0, atol=0)
    speech = MaskGCT.from_pretrained(export).synthesize("Hello.", *prompt, duration=1, seed=0)
    assert len(speech.audio) == 24_000
    assert speech.audio.std() > 1e-3


def test_help_lists_the_stages(tmp_path):
    result = run(tmp_path, "--help")
    assert result.returncode == 0
    assert "6  Train T2S" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --corpus"),
        (["--corpus", "nowhere"], "openslr.org/31"),
        (["--stagee", "2"], "unknown option --stagee"),
        (["--stage", "two"], "whole number"),
    ],
)
def test_bad_options_get_one_line(tmp_path, arguments, message):
    result = run(tmp_path, *arguments)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert message in line
