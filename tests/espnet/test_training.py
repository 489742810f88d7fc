"""The trainers on the toy recipe's dump: they learn, resume, share the work, and export."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import recipes
import torch
from safetensors.torch import load_file

from maskgct_plugin import MaskGCTError
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import load_parts
from maskgct_plugin.data.dump import Dump
from maskgct_plugin.data.features import to_tensor
from maskgct_plugin.data.transcripts import text_shard
from maskgct_plugin.espnet.bin import train
from maskgct_plugin.espnet.stages import export
from maskgct_plugin.espnet.training.tasks import TASKS

CPU = torch.device("cpu")
QUIETLY = ["--use_matplotlib", "false", "--use_tensorboard", "false"]


@pytest.fixture(autouse=True)
def in_the_recipe(toy, monkeypatch):
    monkeypatch.chdir(toy.folder)
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")


def arguments(part, out, *more):
    reads_text = part in ("t2s", "duration")
    tables = ("exp/toy/text" if reads_text else "dump") + "/tables/" + part.rstrip("_01")
    vocabulary = ["--vocabulary", "exp/toy/text/vocabulary.json"] * reads_text
    config = recipes.ROOT / "conf/toy" / f"train_{part}.yaml"
    options = ["--tables", tables, "--config", config, "--codecs", "dump/codecs", *vocabulary]
    return list(
        map(str, [part, *options, "--output_dir", out, "--resume", "true", *QUIETLY, *more])
    )


def start(*words, **options):
    command = [sys.executable, "-m", "maskgct_plugin.espnet.bin.train", *words]
    environment = recipes.environment(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo")
    return subprocess.Popen(command, env=environment, **options)


def reported(out, name):
    epochs = torch.load(out / "checkpoint.pth", weights_only=True)["reporter"]["stats"]
    return [epoch["train"][name] for epoch in epochs.values()]


def assert_same_weights(one, other, part):
    torch.testing.assert_close(
        *(load_file(out / f"{part}.safetensors") for out in (one, other)), rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("part", "steps", "figure", "share"),
    [
        ("semantic_codec", 60, "reconstruction", 0.8),
        ("acoustic_codec", 15, "mel", 0.8),
        ("t2s", 230, "loss", 0.5),
        ("s2a_0", 80, "loss", 0.5),
        ("s2a_1", 80, "loss", 0.5),
        ("duration", 80, "loss", 0.5),
    ],
)
def test_each_network_overfits_a_few_utterances(tmp_path, part, steps, figure, share):
    train.main(arguments(part, tmp_path, "--max_epoch", 1, "--num_iters_per_epoch", 2))
    train.main(arguments(part, tmp_path, "--max_epoch", 5, "--num_iters_per_epoch", steps))
    first, *_, last = reported(tmp_path, figure)
    assert last < share * first


@pytest.mark.parametrize("part", ["t2s", "acoustic_codec"])
def test_a_killed_and_resumed_run_equals_an_unbroken_one(tmp_path, part):
    unbroken, killed = tmp_path / "unbroken", tmp_path / "killed"
    whole = start(*arguments(part, unbroken, "--max_epoch", 6))
    process = start(*arguments(part, killed, "--max_epoch", 6))
    while not (killed / "2epoch.pth").exists() and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    assert process.wait() == -signal.SIGKILL and not (killed / "trained.json").exists()
    assert start(*arguments(part, killed, "--max_epoch", 6)).wait() == whole.wait() == 0
    assert_same_weights(unbroken, killed, part)


@pytest.mark.parametrize("torn", ["checkpoint.pth", "latest.pth"])
def test_a_kill_while_saving_costs_one_epoch(tmp_path, torn):
    train.main(arguments("duration", tmp_path / "a"))
    shutil.copytree(tmp_path / "a", tmp_path / "b", symlinks=True)
    os.truncate(tmp_path / "b/2epoch.pth", 1000)
    if torn == "checkpoint.pth":
        os.truncate(tmp_path / "b" / torn, 1000)
    else:
        (tmp_path / "b" / torn).unlink()
    train.main(arguments("duration", tmp_path / "b"))
    assert_same_weights(tmp_path / "a", tmp_path / "b", "duration")


@pytest.mark.parametrize(("part", "figure"), [("s2a_1", "loss"), ("acoustic_codec", "mel")])
def test_two_processes_train_one_model(tmp_path, part, figure):
    meeting = ["--dist_init_method", f"file://{tmp_path}/meeting", "--dist_backend", "gloo"]
    ranks = [
        start(
            *arguments(part, tmp_path / "out", *meeting, "--dist_world_size", 2),
            *("--dist_rank", str(rank), "--use_matplotlib", "true", "--use_tensorboard", "true"),
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in (1, 0)
    ]
    logs = [rank.communicate()[1] for rank in ranks[::-1]]
    assert [rank.returncode for rank in ranks] == [0, 0], logs
    assert "2epoch results" in logs[0] and "2epoch results" not in logs[1]
    first, second = reported(tmp_path / "out", figure)
    assert second < first
    assert (tmp_path / "out" / f"{part}.safetensors").exists()


@torch.no_grad()
def outputs(part, network):
    """What a network makes of the first development utterance."""
    shard = Dump(Path("dump")).shards("dev")[0]
    text = text_shard(Path("exp/toy/text"), "dev", shard)

    def first(owner, stream):
        return to_tensor(next(iter(owner.arrays(stream).values())))

    semantic, phones = first(shard, "semantic").long(), first(text, "phones").long()
    if part == "semantic_codec":
        return network.decode(network.encode(first(shard, "features")))
    if part == "acoustic_codec":
        return network.decode(*network.encode(first(shard, "audio")))
    if part == "duration":
        return network.predict(phones, first(text, "durations")[1:9])
    target = torch.arange(len(semantic)) > 20
    if part == "t2s":
        conditioning = network.conditioning(phones, semantic, target)
    else:
        conditioning = network.conditioning(
            semantic, first(shard, "acoustic").long(), target, int(part[-1])
        )
    (states,) = network(
        [conditioning], [0 * semantic[target]], [target[target]], torch.tensor([0.5])
    )
    return network.heads[conditioning.level](states)


@pytest.mark.parametrize(
    "part", ["semantic_codec", "acoustic_codec", "t2s", "s2a_0", "s2a_1", "duration"]
)
def test_the_exported_model_gives_the_trainers_output(part):
    folder = Path("exp/codecs" if part.endswith("codec") else "exp/toy") / part
    task = TASKS[part.rstrip("_01")]
    model, _ = task.build_model_from_file(folder / "config.yaml", folder / "latest.pth")
    exported = load_parts(Checkpoint.open("exp/toy/export"), [part], CPU)[part]
    torch.testing.assert_close(outputs(part, exported), outputs(part, model.network.eval()))


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    train.main(arguments("duration", tmp_path, "--max_epoch", 1))
    torch.save({"model": Touches()}, tmp_path / "checkpoint.pth")
    with pytest.raises(MaskGCTError, match="more than weights"):
        train.main(arguments("duration", tmp_path))
    assert not (tmp_path / "ran").exists()


def test_training_is_not_resumed_from_another_start(tmp_path):
    train.main(arguments("duration", tmp_path, "--max_epoch", 1))
    with pytest.raises(MaskGCTError, match="began with other pretrained"):
        train.main(arguments("duration", tmp_path, "--pretrained", "exp/toy/export"))


def test_networks_are_not_joined_to_another_vocabulary(tmp_path, monkeypatch):
    exp = shutil.copytree("exp/toy", tmp_path / "exp", symlinks=True)
    vocabulary = exp / "text/vocabulary.json"
    vocabulary.write_text(re.sub(r'"_", "\."', '".", "_"', vocabulary.read_text()))
    words = ["--dump", "dump", "--exp", exp, "--parts", "s2a_0", "t2s", "--out", tmp_path / "out"]
    monkeypatch.setattr(sys, "argv", ["export", *map(str, words)])
    with pytest.raises(MaskGCTError, match="t2s was trained with other vocabulary"):
        export.main()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--model_conf", "crop_framez=3"], "model_conf is not valid.*crop_framez"),
        (["--model_conf", "crop_frames=30"], "needs timed_phones"),
        (["--network_conf", "transformer.width=33"], "multiple of twice the heads"),
        (["--inference_model", "best.pth"], "choose --inference_model from.*latest.pth"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, more, message):
    with pytest.raises(MaskGCTError, match=message):
        train.main(arguments("t2s", tmp_path, "--max_epoch", 1, *more))


def test_activation_checkpointing_changes_no_weight(tmp_path):
    for choice in ("true", "false"):
        more = "--max_epoch", 1, "--activation_checkpointing", choice
        train.main(arguments("t2s", tmp_path / choice, *more))
    assert_same_weights(tmp_path / "true", tmp_path / "false", "t2s")


def test_validation_reports_wer_and_similarity(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", recipes.environment()["PATH"])
    caplog.set_level("INFO")
    more = (
        "--max_epoch",
        1,
        "--use_matplotlib",
        "true",
        "--valid_asr",
        "facebook/wav2vec2-base-960h",
    )
    for part in ("s2a_0", "s2a_1"):  # through which T2S is heard
        (tmp_path / part).symlink_to(Path("exp/toy", part).absolute())
    train.main(arguments("t2s", tmp_path / "t2s", *more, "--network_conf", "autoregressive=true"))
    figures = dict(re.findall(r"\b(wer|resemblyzer)=([\d.]+)", caplog.text))
    assert float(figures["wer"]) > 50 and 0 < float(figures["resemblyzer"]) < 1
