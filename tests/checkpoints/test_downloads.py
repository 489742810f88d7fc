"""A user's first run: empty caches, the hub client's default settings, and a hub on loopback."""

import filecmp
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import loopback_hub
import pytest
import soundfile

from maskgct_plugin import MaskGCTError
from maskgct_plugin.checkpoints import downloads, published
from maskgct_plugin.checkpoints.checkpoint import Checkpoint

ENCODER_FILES = "config.json", "preprocessor_config.json", "model.safetensors"
WEIGHTS = published.FILES


@pytest.fixture
def hub():
    with loopback_hub.Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "home").mkdir()
    yield folder
    shutil.rmtree(folder)  # gigabytes, which pytest would keep


@pytest.fixture
def start(hub, home):
    """`maskgct` in a new process, with nothing of this one's environment."""

    def start(*arguments, **variables):
        env = {"PATH": os.environ["PATH"], "HOME": home, "HF_ENDPOINT": hub.url}
        env |= {"PYTHONPATH": os.environ.get("PYTHONPATH", ""), **variables}
        command = [sys.executable, loopback_hub.__file__, *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=env, cwd=home)

    return start


@pytest.fixture
def maskgct(start):
    def run(*arguments, **variables):
        out, err = (process := start(*arguments, **variables)).communicate()
        return process.returncode, out, err

    return run


@pytest.fixture
def nano_hub(hub):
    folder = Checkpoint.open("nano").fetch()
    hub.add("someone/voice", folder, os.listdir(folder))
    return hub


def assert_is_nano(printed):
    folder, nano = Path(printed.split()[1]), Checkpoint.open("nano")
    names = ["checkpoint.json", *nano.weight_files]
    assert sorted(os.listdir(folder)) == sorted(names)
    assert filecmp.cmpfiles(folder, nano.fetch(), names, shallow=False)[0] == names


def test_the_default_model_is_announced_fetched_and_speaks(
    hub, maskgct, home, tiny_folder, prompt, request
):
    """With --full, at the published size."""
    folder = request.config.getoption("--full") or tiny_folder
    sizes = (
        {} if request.config.getoption("--full") else {"STAND_IN_SIZES": folder / "maskgct.json"}
    )
    hub.add("amphion/MaskGCT", folder, WEIGHTS)
    encoder = Checkpoint.open(folder).config.speech_encoder
    hub.add(encoder.name, encoder.fetch(), ENCODER_FILES)
    hub.amphion = {name: folder / name for name in ("vocab.json", "wav2vec2bert_stats.pt")}
    sizes["STAND_IN_DATA"] = folder
    command = ["synthesize", "--prompt", prompt[0], "--prompt-text", prompt[1]]
    command += ["--text", "Good morning.", "--seed", 0]

    status, out, err = maskgct(*command, "--out", "first.wav", **sizes)
    assert status == 0 and "model amphion/MaskGCT" in out, err
    assert "6.6 GB" in err and "non-commercial" in err
    assert soundfile.read(home / "first.wav")[0].std() > 0.01
    assert sum("/v1/reconstructions/" in path for path in hub.requests) >= len(WEIGHTS) + 1

    hub.requests.clear()
    assert maskgct(*command, "--out", "again.wav", **sizes)[::2] == (0, "")
    assert not hub.requests and filecmp.cmp(home / "first.wav", home / "again.wav", shallow=False)


def test_our_own_format_is_fetched_once(nano_hub, maskgct):
    status, out, err = maskgct("download", "--model", "someone/voice")
    assert status == 0, err
    assert_is_nano(out)
    nano_hub.requests.clear()
    assert maskgct("download", "--model", "someone/voice") == (0, out, "")
    assert not nano_hub.requests


@pytest.mark.parametrize("name", ["t2s.safetensors", "checkpoint.json"])
def test_a_damaged_file_is_refused_and_fetched_again(nano_hub, maskgct, name):
    nano_hub.garbled = {name}
    status, _, err = maskgct("download", "--model", "someone/voice")
    assert status == 1 and f"{name} of someone/voice arrived damaged" in err.splitlines()[-1]
    nano_hub.garbled = set()
    assert_is_nano(maskgct("download", "--model", "someone/voice")[1])


@pytest.mark.parametrize("moment", ["transfer", "check"])
def test_a_stopped_download_goes_on_and_is_still_checked(nano_hub, start, maskgct, moment):
    nano_hub.garbled, is_weights = {"t2s.safetensors"} if moment == "check" else set(), []

    def stop(path):
        is_weights.append("/xorbs/" in path)
        if any(is_weights) and ("/tree/" in path or moment == "transfer"):
            process.send_signal(signal.SIGKILL)

    nano_hub.on_request = stop
    process = start("download", "--model", "someone/voice")
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    nano_hub.garbled, nano_hub.on_request = set(), str
    if moment == "check":
        assert "arrived damaged" in maskgct("download", "--model", "someone/voice")[2]
    assert_is_nano(maskgct("download", "--model", "someone/voice")[1])


def test_an_unreachable_default_model_names_nano(hub, maskgct, tiny_folder):
    assert "save it as" in maskgct("download")[2]
    hub.amphion = {"vocab.json": tiny_folder / "vocab.json"}
    status, _, err = maskgct("download", STAND_IN_DATA=tiny_folder)
    assert status == 1 and err.splitlines()[-1].endswith("--model nano")


def test_a_judge_and_a_recogniser_come_through_xet(hub, home, tmp_path, prompt):
    from huggingface_hub import snapshot_download

    whisper = Path(
        snapshot_download(
            "openai/whisper-tiny", allow_patterns=["*.json", "*.txt", "*.safetensors"]
        )
    )
    hub.add("openai/whisper-tiny", whisper, os.listdir(whisper))
    (tmp_path / "mos").mkdir()
    (tmp_path / "mos/a.pt").write_bytes(b"weights")
    hub.add("k2-fsa/TTS_eval_models", tmp_path, ["mos/a.pt"])
    code = (
        "import sys, torch; from pathlib import Path\n"
        "from maskgct_eval.clips import Clip\n"
        "from maskgct_eval.scorers import asr, weights\n"
        "print(weights.file_or_hub_copy(None, 'mos/a.pt')[0].read_text())\n"
        "judge = asr.open_asr('openai/whisper-tiny', 'en')\n"
        "print(judge.load(torch.device('cpu'))([Clip.open(Path(sys.argv[1]))]))"
    )
    env = {"HOME": home, "HF_ENDPOINT": hub.url, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    out = subprocess.check_output(
        [sys.executable, "-c", code, prompt[0]], env=env, cwd=home, text=True
    )
    assert out.startswith("weights") and "morning train" in out


def test_a_data_file_is_checked_by_its_git_blob_id(hub, tmp_path, monkeypatch):
    (source := tmp_path / "source").write_bytes(b"a network\0")
    blob = subprocess.check_output(["git", "hash-object", source], text=True).strip()
    name = "poly_bert_model.onnx"
    assert downloads.AMPHION_FILES[name][1] == "80c1cb3be59fea9723fc186ad6eea74194a93275"
    monkeypatch.setitem(downloads.AMPHION_FILES, name, ("folder", blob))
    monkeypatch.setattr(downloads, "AMPHION_URL", f"{hub.url}/amphion-git/")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    hub.amphion, hub.garbled = {name: source}, {name}
    with pytest.raises(MaskGCTError, match="wrong checksum"):
        downloads.amphion_file(name, None)
    assert not list(tmp_path.glob("cache/*/*"))
    hub.garbled = set()
    assert downloads.amphion_file(name, None).read_bytes() == source.read_bytes()
