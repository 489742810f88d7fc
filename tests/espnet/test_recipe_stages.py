"""One recipe through every stage at toy size, with real ESPnet on real speech."""

import filecmp
import json
import shutil

import numpy as np
import pytest
import recipes
import soundfile
import torch
from espnet2.main_funcs.pack_funcs import unpack
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import maskgct_plugin.espnet  # noqa: F401
from maskgct_plugin import MaskGCT
from maskgct_plugin.formats.kaldi import read_table


def test_the_development_speaker_is_held_out(toy):
    for name, speakers in (("train", ["163", "19"]), ("dev", ["32"])):
        assert list(read_table(toy.folder / "data" / name / "spk2utt")) == speakers


def test_a_bad_utterance_is_named_and_counted(toy):
    assert "tokens of train: 6 utterances" in toy.printed and "1 skipped" in toy.printed
    skipped = read_table(toy.folder / "dump/train/skipped_tokens.txt")
    assert list(skipped) == ["19-198-9999"] and "cannot read" in skipped["19-198-9999"]


def test_nothing_finished_is_redone(toy):
    def times():
        return {path: path.stat().st_mtime_ns for path in toy.folder.rglob("*") if path.is_file()}

    before = times()
    lines = recipes.run("mini_librispeech", toy.folder, *toy.options).stdout.splitlines()
    assert all(line.endswith("already finished") for line in lines)
    assert {int(line.split()[1][:-1]) for line in lines} == set(range(1, 16))
    assert times() == before


@pytest.mark.parametrize(
    ("folder", "scalars", "is_heard"),
    [
        ("codecs/semantic_codec", {"loss", "codebook_usage/0"}, False),
        ("codecs/acoustic_codec", {"mel", "discriminator", "codebook_usage/2"}, True),
        ("toy/s2a_0", {"loss", "acc"}, True),
        ("toy/s2a_1", {"loss", "acc"}, True),
        ("toy/t2s", {"loss", "acc"}, True),
        ("toy/duration", {"loss"}, False),
    ],
)
def test_tensorboard_gets_figures_and_audio(toy, folder, scalars, is_heard):
    train, valid = (
        EventAccumulator(str(toy.folder / "exp" / folder / "tensorboard" / name)).Reload()
        for name in ("train", "valid")
    )
    assert scalars <= {*valid.Tags()["scalars"], *train.Tags()["scalars"]}
    assert "loss" in valid.Tags()["scalars"]
    assert bool(train.Tags()["audio"]) == is_heard
    for tag in train.Tags()["audio"]:
        assert [event.step for event in train.Audio(tag)] == [1, 2]
        assert train.Audio(tag)[0].length_frames >= 4800


def test_the_weights_are_as_readable_as_the_config(toy):
    assert len({file.stat().st_mode for file in (toy.folder / "exp/toy/export").iterdir()}) == 1


def test_no_codebook_collapses(toy, prompt):
    voice = MaskGCT.from_pretrained(toy.folder / "exp/toy/export").voice(*prompt)
    for tokens in (voice.semantic_tokens, *voice.acoustic_tokens.T):
        assert len(tokens.unique()) >= 6


def test_the_test_set_is_decoded_and_the_lengths_are_compared(toy):
    ids = read_table(toy.folder / "data/dev/text")
    waves = toy.folder / "exp/toy/decode_studio_seed0/dev/wav"
    assert sorted(path.stem for path in waves.glob("*.wav")) == list(ids)
    assert "| Original's rule |" in (toy.folder / "exp/toy/lengths.md").read_text()


def test_the_last_stage_scores_and_reports(toy):
    out = toy.folder / "exp/toy/decode_studio_seed0/dev"
    results = json.loads((out / "results.json").read_text())
    assert (results["scored"], results["system"]["lengths"]) == (3, "estimated")
    assert results["real"]["metrics"]["wer"]["value"] < 20 < results["metrics"]["wer"]["value"]
    assert "| toy | 3/3 |" in (toy.folder / "exp/toy/RESULTS.md").read_text()
    assert (out / "report.html").exists() and list(out.glob("listening_*/page/index.html"))


def test_text2speech_speaks_with_the_packed_model(toy, prompt, tmp_path):
    from espnet2.bin.tts_inference import Text2Speech

    packed = shutil.copy(toy.folder / "exp/toy/toy.zip", tmp_path)
    text2speech = Text2Speech(**unpack(packed, tmp_path / "unpacked"))
    assert text2speech.train_args.bpemodel.startswith(str(tmp_path))
    audio, rate = soundfile.read(prompt[0], dtype="float32")
    options = {"prompt_text": prompt[1], "prompt_fs": rate, "seed": 3, "duration": 1.5}
    heard = text2speech("Good morning.", speech=audio, decode_conf=options)["wav"]
    tts = MaskGCT.from_pretrained(toy.folder / "exp/toy/export", device="cpu")
    expected = tts.synthesize("Good morning.", *prompt, seed=3, duration=1.5).audio
    assert len(expected) == 36_000 and expected.std() > 0
    np.testing.assert_array_equal(heard.numpy(), expected)


def test_a_bpe_model_trains_on_the_same_dump_and_speaks(toy, cli, prompt):
    (conf := toy.folder / "my conf").mkdir()
    (conf / "inherits").write_text("toy\r\n")
    options = ["--conf", conf, "--tag", "bpe", "--token_type", "bpe", "--nbpe", 40]
    options += ["--s2a_tag", "toy", "--parts", "t2s", "--stop_stage", 12]
    printed = recipes.run("mini_librispeech", toy.folder, *toy.options, *options).stdout
    assert "Stage 6: dump tokens: already finished" in printed

    model = toy.folder / "exp/bpe/export"
    assert filecmp.cmp(model / "s2a_1.safetensors", toy.folder / "exp/toy/export/s2a_1.safetensors")
    reading = json.loads(cli("phonemize", "In the end, the rain.", "--model", model, "--json")[1])
    assert "".join(reading["phones"]) == "in_the_end,the_rain."
    assert "in" in reading["phones"]
    speech = MaskGCT.from_pretrained(model).synthesize("In the end.", *prompt, seed=0)
    assert torch.tensor(speech.audio).std() > 0


@pytest.mark.parametrize(
    "recipe", ["mini_librispeech", "librispeech", "seedtts", "custom", "emilia"]
)
def test_help_lists_the_stages(tmp_path, recipe):
    printed = recipes.run(recipe, tmp_path, "--help").stdout
    assert "10  Train T2S" in printed and "--stop_stage '15'" in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("recipe", "arguments", "message"),
    [
        ("mini_librispeech", ["--corpus", "nowhere"], "openslr.org/31"),
        ("librispeech", ["--corpus", "nowhere"], "openslr.org/12"),
        ("seedtts", ["--corpus", "nowhere"], "BytedanceSpeech/seed-tts-eval"),
        ("emilia", [], "datasets/amphion/Emilia-Dataset"),
        ("custom", ["--g2p", "g2p_en"], "--g2p has no meaning here; text is read by"),
        ("custom", ["--vocoder-file=none"], "--codecs_config"),
        ("custom", ["--seeds", "0,1"], "whole numbers"),
        ("custom", ["--inference_tag", "export"], "cannot be 'export'"),
        ("custom", ["--skip_data_prep", "true"], "data/train/wav.scp"),
        ("mini_librispeech", ["--skip_train", "true"], "needs --pretrained, or exp/nano/export"),
        ("custom", [], "give --corpus"),
        ("custom", ["--parts", "s2a_1"], "--parts may name only s2a_0 t2s duration"),
        ("mini_librispeech", ["--stagee", "2"], "unknown option --stagee"),
        ("mini_librispeech", ["--stage", "two"], "whole number"),
        ("mini_librispeech", ["--token_type", "char"], "one of phn bpe"),
        ("mini_librispeech", ["--lora_rank", "8"], "needs --pretrained"),
        ("mini_librispeech", ["--stage", "2"], "data/train/wav.scp"),
    ],
)
def test_bad_options_get_one_line(tmp_path, recipe, arguments, message):
    (line,) = recipes.run(recipe, tmp_path, *arguments, status=1).stderr.splitlines()
    assert message in line
