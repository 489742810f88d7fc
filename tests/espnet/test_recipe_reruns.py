"""A recipe that is run again after something has changed."""

import fcntl
import shutil

import pytest
import recipes
import soundfile
from safetensors.torch import load_file, save_file

from maskgct_plugin.checkpoints.checkpoint import Checkpoint

ESPEAK = "espeak: {kind: command, command: 'espeak-ng -w {out} --stdin'}"


@pytest.fixture
def decode(prompt, tmp_path):
    """The SeedTTS recipe on a list of two items, with a copy of nano."""
    shutil.copytree(Checkpoint.open("nano").fetch(), tmp_path / "model")
    for name in ("en/meta.lst", "zh/meta.lst", "zh/hardcase.lst"):
        (path := tmp_path / "corpus/seedtts_testset" / name).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text("".join(f"{key}|{prompt[1]}|{prompt[0]}|Hello.\n" for key in "ab"))
    options = ["--corpus", "corpus", "--pretrained", "model", "--preset", "fast"]
    options += ["--asr", "openai/whisper-tiny", "--speaker", "none", "--metrics", "none"]
    return lambda *more, status=0: recipes.run("seedtts", tmp_path, *options, *more, status=status)


def test_decoding_is_redone_for_new_weights_and_when_its_stage_is_named(decode, tmp_path):
    out, weights = tmp_path / "exp/default/decode_fast_seed0/en", tmp_path / "model/t2s.safetensors"
    decode("--stop_stage", 13)
    first = (out / "wav/a.wav").read_bytes()
    assert "decode en: already finished" in decode("--stop_stage", 13).stdout

    save_file({name: 1.05 * tensor for name, tensor in load_file(weights).items()}, weights)
    assert "run stage 13" in decode("--stage", 15, status=1).stderr
    assert "Wrote 2 of 2 items" in decode("--stop_stage", 13).stdout
    assert (out / "wav/a.wav").read_bytes() != first
    assert "Wrote 2 of 2 items" in decode("--stage", 13, "--stop_stage", 13).stdout

    with (out / ".done.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using" in decode("--stage", 13, status=1).stderr


def test_a_peer_that_cannot_run_has_no_score_and_a_removed_one_no_row(decode, tmp_path):
    peers, report = tmp_path / "peers.yaml", tmp_path / "exp/default/RESULTS.md"
    peers.write_text(f"systems: {{{ESPEAK}, f5: {{kind: f5-tts, python: envs/f5/bin/python}}}}")
    warning, *_, error = decode("--peers", peers, status=3).stderr.splitlines()
    assert "the peer f5: cannot run: its Python" in warning and error.endswith("no score: f5")
    scores, _, rest = report.read_text().partition("## Not run")
    assert "| espeak | 2/2 |" in scores and "| f5" not in scores and "| f5 | its Python" in rest
    assert list(tmp_path.glob("exp/default/decode*/en/listening_*/page/index.html"))

    peers.write_text(f"systems: {{{ESPEAK.replace('espeak:', 'other:')}}}")
    decode("--peers", peers)
    assert "| other | 2/2 |" in report.read_text()
    assert "| f5" not in report.read_text() and "| espeak" not in report.read_text()


def test_training_is_never_resumed_at_another_rate_nor_thrown_away(prompt, tmp_path):
    (clips := tmp_path / "clips").mkdir()
    for name in "abc":
        shutil.copy(prompt[0], clips / f"{name}.flac")
        (clips / f"{name}.txt").write_text(prompt[1])
    options = ["--corpus", "clips", "--parts", "t2s", "--nj", 1, "--train_args", recipes.BRIEFLY]
    recipes.run("custom", tmp_path, *options, "--stop_stage", 10)
    folder = tmp_path / "exp/default/t2s"
    kept = {name: (folder / name).read_bytes() for name in ("config.yaml", "checkpoint.pth")}

    faster = ["--stage", 10, "--stop_stage", 10, "--t2s_args", "--optim_conf lr=0.5"]
    assert (
        "other --optim_conf" in recipes.run("custom", tmp_path, *options, *faster, status=1).stderr
    )
    assert all((folder / name).read_bytes() == old for name, old in kept.items())

    tokens = tmp_path / "dump/train/00000/semantic.ark"
    before, (samples, rate) = tokens.read_bytes(), soundfile.read(prompt[0])
    for name in "abc":
        soundfile.write(clips / f"{name}.flac", samples, round(0.9 * rate))
    recipes.run("custom", tmp_path, *options, "--stop_stage", 6)
    assert tokens.read_bytes() != before
