"""An ESPnet user's habits. `make test-newest` repeats these under ESPnet's newest release."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import recipes
import soundfile

from maskgct_plugin import MaskGCT, MaskGCTError, MaskGCTWarning
from maskgct_plugin.checkpoints.config import CODEC_PARTS
from maskgct_plugin.data.dump import Dump
from maskgct_plugin.espnet.bin import train

RELEASED = Path(__file__).parents[1] / "released"
QUICKLY = f"{recipes.BRIEFLY} --use_matplotlib false --use_tensorboard false"


@pytest.fixture(scope="module")
def kaldi(clips, tmp_path_factory):
    """A copy of the recipe, on segments of a pipe and of a file, with an autoregressive T2S."""
    root = tmp_path_factory.mktemp("kaldi")
    shutil.copytree(recipes.ROOT / "egs/custom", root / "egs/mine", symlinks=True)
    for name in ("egs/TEMPLATE", "conf"):
        (root / name).symlink_to(recipes.ROOT / name)
    folder, tables = root / "egs/mine/tts1", {"wav.scp": [], "segments": [], "text": []}
    for name, entry, some in (("a", "cat 'a b.wav' |", clips[:3]), ("b", "b.wav", clips[3:5])):
        waves = [soundfile.read(path)[0] for _, path, _ in some]
        soundfile.write(
            folder / {"a": "a b.wav", "b": "b.wav"}[name], np.concatenate(waves), 24_000
        )
        times = np.cumsum([0, *map(len, waves)]) / 24_000
        tables["wav.scp"].append(f"{name} {entry}")
        for number, (key, _, text) in enumerate(some):
            tables["segments"].append(f"{key} {name} {times[number]} {times[number + 1]}")
            tables["text"].append(f"{key} {text.lower()}")
    for name, rows in tables.items():
        for place, kept in (
            ("corpus", rows),
            ("data/eval1", rows[: 1 if name == "wav.scp" else 2]),
        ):
            (folder / place).mkdir(parents=True, exist_ok=True)
            (folder / place / name).write_text("\n".join(kept))
    (folder / "decode.yaml").write_text(
        (recipes.ROOT / "conf/toy/decode.yaml").read_text().replace("seconds: 30", "seconds: 12")
    )

    options = ["--corpus", "corpus", "--pretrained", "", "--conf", "toy", "--nj", 1]
    options += ["--tts_exp", "exp/tts_mine", "--test_sets", "eval1", "--inference_tag", "mine"]
    options += ["--train_args", QUICKLY, "--parts", "s2a_0 s2a_1 t2s", "--side_by_side", "true"]
    options += ["--t2s_args", "--network_conf autoregressive=true", "--perturb_timbre", "true"]
    options += ["--inference_args", "--set t2s.top_k=5", "--gpu_inference", "false"]
    options += ["--inference_config", "decode.yaml", "--stop_stage", 13]
    return folder, recipes.run(folder, folder, *options).stdout


def test_segments_and_a_pipe_go_through_a_copied_recipe(kaldi, clips):
    folder, printed = kaldi
    dumped = {
        record["id"]: record["frames"]
        for name in ("train", "dev")
        for record in Dump(folder / "dump").shards(name)[0].records("tokens")
    }
    assert dumped.keys() == {key for key, _, _ in clips[:5]}
    for key, path, _ in clips[:5]:
        assert abs(dumped[key] - 50 * soundfile.info(path).duration) < 3
    assert "2 of 2 items are in exp/tts_mine/mine/eval1/wav" in printed
    assert "t2s.top_k=5" in (folder / "exp/tts_mine/mine/eval1/log/decode.1.log").read_text()


def test_s2a_trains_on_tokens_of_another_voice_at_the_same_times(kaldi, monkeypatch):
    monkeypatch.chdir(kaldi[0])
    (shard,) = Dump(Path("dump")).shards("train")
    for key, clean in shard.arrays("semantic").items():
        perturbed = shard.arrays("perturbed")[key]
        same, shifted = ((clean == np.roll(perturbed, n)).mean() for n in (0, 10))
        assert shifted < same < 1
    assert 'perturbed: {"path"' in (kaldi[0] / "exp/tts_mine/s2a_0/train.log").read_text()


def test_the_autoregressive_export_chooses_its_own_length(kaldi, prompt):
    tts = MaskGCT.from_pretrained(kaldi[0] / "exp/tts_mine/export", device="cpu")
    voice, t2s = tts.voice(*prompt), tts.pipeline().t2s
    for refused in ({"duration": 2}, {"speed": 1.2}):
        with pytest.raises(MaskGCTError, match="chooses its own lengths"):
            tts.synthesize("The end.", voice=voice, **refused)
    with pytest.raises(MaskGCTError, match="no settings but"):
        tts.synthesize("The end.", voice=voice, preset=tts.preset().replace(t2s={"steps": 9}))

    t2s.heads[0].bias[t2s.end_code] = 1e3
    assert len(tts.synthesize("The end.", voice=voice).audio) == 480
    t2s.heads[0].bias[t2s.end_code] = -1e3
    with pytest.warns(MaskGCTWarning, match="did not end"):
        speech = tts.synthesize("The end.", voice=voice)
    assert speech.seconds == pytest.approx(12 - voice.seconds, abs=0.03)


def test_a_released_dump_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
    shutil.copytree(RELEASED / "dump", "dump")
    for part in CODEC_PARTS:
        shutil.copy(RELEASED / f"checkpoint/{part}.safetensors", "dump/codecs")
    shards = Dump(Path("dump")).shards("train")
    assert [a.shape[1] for shard in shards for a in shard.arrays("acoustic").values()] == [3] * 6
    options = ["--tables", "dump/tables/s2a", "--codecs", "dump/codecs", "--output_dir", "out"]
    options += ["--config", str(recipes.ROOT / "conf/toy/train_s2a_0.yaml"), "--resume", "true"]
    for epochs in "12":
        train.main(["s2a_0", *options, *QUICKLY.split(), "--max_epoch", epochs])
    assert Path("out/s2a_0.safetensors").exists() and Path("out/2epoch.pth").exists()


def test_espnet3_builds_and_calls_our_inference_class(nano, prompt):
    pytest.importorskip("espnet3", reason="needs ESPnet's newest release: make test-newest")
    from espnet3.systems.base.inference_provider import InferenceProvider
    from espnet3.systems.base.inference_runner import InferenceRunner

    audio, rate = soundfile.read(prompt[0], dtype="float32")
    target = {"_target_": "maskgct_plugin.espnet.inference.MaskGCTInference", "model": "nano"}
    target |= {"preset": "fast", "seed": 0, "reference_sample_rate": rate}
    model = InferenceProvider.build_model({"model": target, "recipe_dir": "."})
    texts = "Good morning.", "Good night."
    rows = [{"text": t, "reference_speech": audio, "reference_text": prompt[1]} for t in texts]
    alone, together = (
        InferenceRunner.forward(index, rows, model, input_key=list(rows[0]))
        for index in (1, [0, 1])
    )
    wanted = nano.synthesize(texts[1], *prompt, preset="fast", seed=0).audio
    np.testing.assert_array_equal(alone["wav"], wanted)
    np.testing.assert_array_equal(together["wav"][1], wanted)
