"""`install`, on a stand-in for Amphion's repository, and the real peers with random weights."""

import json
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from maskgct_eval.systems import installation
from maskgct_eval.systems.installation import PEERS, PEERS_VARIABLE, Installation, Pinned

STAND_INS = Path(__file__).with_name("stand_in_peers.py")
KIND = "amphion-maskgct"


def git(folder, *words):
    command = ["git", "-C", folder, "-c", "user.name=n", "-c", "user.email=n@example.com", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A repository whose pinned commit is not its newest, and pins that uv can meet offline."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(PEERS_VARIABLE, "peers")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(installation, "PINS", tmp_path)
    with zipfile.ZipFile("torch-0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("torch/__init__.py", "class cuda:\n    is_available = bool\n")
        wheel.writestr(
            "torch-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: torch\nVersion: 0\n"
        )
        wheel.writestr("torch-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("torch-0.dist-info/RECORD", "")
    Path(f"{KIND}.txt").write_text(f"{tmp_path}/torch-0-py3-none-any.whl\n")
    (code := tmp_path / "upstream/models/tts/maskgct/maskgct_utils.py").parent.mkdir(parents=True)
    git("upstream", "init")
    for text in ("def g2p_(text, language): pass\n", "raise ImportError('it has moved on')\n"):
        code.write_text(text)
        git("upstream", "add", ".")
        git("upstream", "commit", "-m", "Change")
    pinned = Pinned("It", (tmp_path / "upstream").as_uri(), git("upstream", "rev-parse", "HEAD~"))
    monkeypatch.setitem(PEERS, KIND, pinned)
    return pinned


def test_a_peer_is_fetched_built_once_and_then_known_by_name(upstream, evaluate):
    assert f"run maskgct-eval install {KIND}" in evaluate("probe", KIND)[1]
    status, _, said = evaluate("install", KIND)
    assert status == 0 and "Installing" in said and "Fetching" in said
    assert git(Installation(KIND).checkout, "rev-parse", "HEAD") == upstream.commit
    assert evaluate("probe", KIND)[:2] == (0, "It: found\n")
    assert evaluate("install", KIND)[::2] == (0, "")

    status, _, error = evaluate("install", KIND, "--checkout", "upstream")
    assert status == 1 and "it has moved on" in error and len(error.splitlines()) == 1
    assert git(Installation(KIND).checkout, "rev-parse", "HEAD") == upstream.commit

    Path(f"{KIND}.txt").write_text("./gone.whl\n")
    assert "is not installed" in evaluate("probe", KIND)[1]
    assert "uv failed" in evaluate("install", KIND)[2]


def test_a_named_checkout_stays_in_use(upstream, evaluate, monkeypatch):
    monkeypatch.setitem(PEERS, KIND, Pinned("It", "nowhere", upstream.commit))
    assert "give --checkout" in evaluate("install", KIND)[2]
    git("upstream", "checkout", upstream.commit)
    assert (
        evaluate("install", KIND, "--checkout", "upstream")[0] == evaluate("install", KIND)[0] == 0
    )
    Path("upstream").rename("moved")
    assert "is gone" in evaluate("install", KIND)[2]


def test_every_peer_is_pinned_whole():
    for kind in PEERS:
        lines = [
            line for line in Installation(kind).pins.read_text().splitlines() if line[0] != "#"
        ]
        assert "torch==2.8.0" in lines and all("==" in line.partition(";")[0] for line in lines)


@pytest.fixture
def drive(evaluate, prompt, pytestconfig, tmp_path, monkeypatch):
    if not (folder := pytestconfig.getoption("peers")):
        pytest.skip("needs the installed peers: --peers")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(PEERS_VARIABLE, str(folder))
    Path("meta.lst").write_text(f"a|{prompt[1]}|{prompt[0]}|Good morning to you.|{prompt[0]}\n")

    def drive(systems, seeds=(0, 1)):
        Path("s.yaml").write_text(yaml.dump({"systems": systems}))
        status, _, error = evaluate("run", "meta.lst", "s.yaml", "--out", "out", "--seeds", *seeds)
        assert status == 0, error
        return [
            soundfile.read(f"out/{name}/seed{seed}/a.wav")[0] for name in systems for seed in seeds
        ]

    return drive


def test_f5_tts_is_driven(drive, prompt):
    subprocess.run([Installation("f5-tts").python, STAND_INS, "f5-tts"], check=True)
    load = {"model": "F5TTS_Small", "ckpt_file": "f5.safetensors", "vocoder_local_path": "."}
    system = {"kind": "f5-tts", "load": load, "options": {"nfe_step": 1}}
    first, second = drive({"x": system | {"lengths": True, "length_scale": 0.25}})
    assert len(first) / 24_000 == pytest.approx(soundfile.info(prompt[0]).duration / 4, abs=0.03)
    assert not np.allclose(first, second)
    made = json.loads(Path("out/x/system.json").read_text())
    assert made["revision"] == "f5-tts 1.1.22" and made["resolved"]["options"]["cfg_strength"] == 2


def test_vall_e_is_driven(drive):
    own = Installation("amphion-valle")
    subprocess.run([own.python, STAND_INS, "amphion-valle", own.checkout], check=True)
    (wave,) = drive(
        {"x": {"kind": "amphion-valle", "weights": ".", "options": {"max_length": 400}}}, [0]
    )
    assert len(wave) > 1600 and wave.std() > 0


def test_the_original_and_reference_give_the_same_audio(drive, tiny_with_real_data):
    folder = str(tiny_with_real_data)
    original = {"kind": "amphion-maskgct", "weights": folder, "device": "cpu"}
    ours = {"kind": "maskgct", "model": folder, "preset": "reference", "device": "cpu"}
    first, second, *same = drive({"original": original, "ours": ours})
    for theirs, own in zip((first, second), same, strict=True):
        np.testing.assert_allclose(own, theirs, atol=2 / 32768)
    assert np.abs(first - second).max() > 0.01
