"""`tts: maskgct` under ESPnet's own Text2Speech."""

import contextlib
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from maskgct_plugin import MaskGCTError
from maskgct_plugin.espnet.tts import write_for_espnet
from maskgct_plugin.tts import MaskGCT

TEXT = "  Café “naïve” costs $3.50 — doesn’t it? "


def load(folder, model_file="model.pth", **options):
    from espnet2.bin.tts_inference import Text2Speech

    return Text2Speech(folder / "config.yaml", model_file and folder / model_file, **options)


@pytest.fixture(scope="module")
def folder(nano, tmp_path_factory):
    write_for_espnet(nano.checkpoint, folder := tmp_path_factory.mktemp("espnet"))
    return folder


@pytest.fixture(scope="module")
def speak(prompt):
    audio, rate = soundfile.read(prompt[0], dtype="float32")

    def run(text2speech, **options):
        options = {"prompt_text": prompt[1], "prompt_fs": rate, "duration": 3, **options}
        return text2speech(TEXT, speech=audio, decode_conf=options)["wav"].numpy()

    return run


@pytest.mark.parametrize("model", ["nano", "tiny"])
def test_it_gives_what_our_own_class_gives(model, request, tmp_path, speak, prompt):
    tts = request.getfixturevalue(model)
    write_for_espnet(tts.checkpoint, tmp_path)
    text2speech = load(tmp_path)
    assert text2speech.fs == 24_000
    expected = tts.synthesize(TEXT, *prompt, duration=3, seed=5, preset="fast").audio
    np.testing.assert_array_equal(speak(text2speech, seed=5, preset="fast"), expected)


def test_espnets_own_seed_holds(folder, speak):
    text2speech = load(folder, always_fix_seed=True)
    np.testing.assert_array_equal(speak(text2speech), speak(text2speech))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.clear(), "lacks tts.parts"),
        (lambda state: state.pop("tts.parts.t2s.heads.0.bias"), "lacks tts.parts.t2s.heads.0.bias"),
        (lambda state: state.update({"tts.x": torch.ones(1)}), "unexpected key, tts.x"),
    ],
)
def test_keys_are_checked(folder, change, message):
    state = torch.load(folder / "model.pth", weights_only=True)
    change(state)
    torch.save(state, folder / "changed.pth")
    with pytest.raises(MaskGCTError, match=message):
        load(folder, "changed.pth")


def test_it_does_not_speak_without_weights(folder, speak):
    with pytest.raises(MaskGCTError, match="no weights were loaded"):
        speak(load(folder, None))


def test_a_model_file_cannot_run_code(folder, monkeypatch):
    class Touches:
        def __reduce__(self):
            return Path.touch, (folder / "ran",)

    monkeypatch.delenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", raising=False)
    torch.save({"x": Touches()}, folder / "code.pth")
    with pytest.raises((pickle.UnpicklingError, RuntimeError)):
        load(folder, "code.pth")
    assert not (folder / "ran").exists()


def pack(nano, place, gain=1):
    from espnet2.bin import pack

    with contextlib.chdir(place):
        write_for_espnet(nano.checkpoint, Path("m"))
        state = torch.load("m/model.pth", weights_only=True)
        state["tts.parts.t2s.heads.0.weight"] *= gain
        torch.save(state, "m/model.pth")
        files = ["--train_config", "m/config.yaml", "--model_file", "m/model.pth"]
        pack.main(["tts", *files, "--option", "m/bytes.model", "--outpath", "m.zip"])
    return str(place / "m.zip")


def test_from_pretrained_opens_a_pack_as_it_now_is(nano, tmp_path, speak, prompt):
    from espnet2.bin.tts_inference import Text2Speech

    options = {"seed": 1, "preset": "fast"}
    text2speech = Text2Speech.from_pretrained(pack(nano, tmp_path))
    for precision in ("auto", "bf16"):
        ours = MaskGCT.from_pretrained("nano", device="cpu", precision=precision)
        wanted = ours.synthesize(TEXT, *prompt, duration=3, **options).audio
        np.testing.assert_array_equal(speak(text2speech, precision=precision, **options), wanted)
    retrained = Text2Speech.from_pretrained(model_tag=pack(nano, tmp_path, gain=0.5))
    assert not np.array_equal(speak(retrained, **options), speak(text2speech, **options))


def test_tts_inference_takes_espnets_options_and_data(nano, folder, prompt, tmp_path):
    from maskgct_plugin.espnet.bin.tts_inference import main

    tables = {
        "text,text": "a Good morning.\nb Good night.\nc Not asked for.",
        "speech,sound": f"a {prompt[0]}\nb cat {prompt[0]} |",
        "prompt_text,text": f"a {prompt[1]}\nb {prompt[1]}",
    }
    options = ["--output_dir", str(tmp_path), "--seed", "3", "--preset", "fast"]
    for name, rows in tables.items():
        (file := tmp_path / name.partition(",")[0]).write_text(rows)
        options += ["--data_path_and_name_and_type", f"{file},{name}"]
    with pytest.raises(MaskGCTError, match="the data speech lacks c"):
        main([*options, "--model_tag", "nano"])
    with pytest.raises(MaskGCTError, match=r"--noise_scale has no meaning.*t2s\.temperature"):
        main([*options, "--noise_scale", "0.3"])

    options += ["--key_file", str(tmp_path / "speech"), "--vocoder_file", "none"]
    wanted = nano.synthesize("Good night.", *prompt, seed=3, preset="fast").audio
    files = [
        "--train_config",
        str(folder / "config.yaml"),
        "--model_file",
        str(folder / "model.pth"),
    ]
    for model in (files, ["--model_tag", "nano"], ["--model_tag", pack(nano, tmp_path)]):
        main([*options, *model])
        assert sorted(path.name for path in tmp_path.glob("wav/*")) == ["a.wav", "b.wav"]
        np.testing.assert_allclose(soundfile.read(tmp_path / "wav/b.wav")[0], wanted, atol=1e-4)
        shutil.rmtree(tmp_path / "wav")


def test_importing_the_plugin_is_enough_and_costs_nothing_until_then():
    code = (
        "import sys, maskgct_plugin.espnet; assert 'torch' not in sys.modules\n"
        "from espnet2.tasks.tts import tts_choices; print(tts_choices.get_class('maskgct'))"
    )
    assert "MaskGCTTTS" in subprocess.check_output([sys.executable, "-c", code], text=True)
