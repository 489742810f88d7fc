import os
import runpy
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import recipes

from maskgct_plugin import MaskGCT
from maskgct_plugin.cli.main import main

ROOT = Path(__file__).parents[1]
PROMPT = ROOT / "demo" / "prompt.flac"


def pytest_addoption(parser):
    parser.addoption("--full", type=Path, help="a full-size stand-in checkpoint, for parity")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a recipe's run go to one worker."""
    for item in items:
        for name in {"toy", "spanish"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("needs ../shared: the original's recorded outputs, and LibriSpeech")
    return folder


@pytest.fixture(scope="session")
def tiny_folder(shared, tmp_path_factory):
    """The published layout at toy widths, with weights made by a formula."""
    folder = tmp_path_factory.mktemp("tiny")
    runpy.run_path(str(shared / "reference" / "stand_in_checkpoint.py"))["write"]("tiny", folder)
    return folder


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return MaskGCT.from_pretrained(tiny_folder, device="cpu")


@pytest.fixture(scope="session")
def nano():
    return MaskGCT.from_pretrained("nano", device="cpu")


@pytest.fixture(scope="session")
def prompt():
    """The demo's clip and its transcript."""
    return PROMPT, PROMPT.with_suffix(".txt").read_text().strip()


@pytest.fixture(scope="session")
def voice(nano, prompt):
    return nano.voice(*prompt)


@pytest.fixture
def cli(capfd):
    """Run the command in this process: its exit status, output and error output."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture(scope="session", autouse=True)
def no_nltk_downloads(tmp_path_factory):
    """ESPnet's TTS task asks the network for these on import, though we never use them."""
    folder = tmp_path_factory.mktemp("nltk")
    for name in ("taggers/averaged_perceptron_tagger_eng.zip", "corpora/cmudict.zip"):
        (folder / name).parent.mkdir()
        zipfile.ZipFile(folder / name, "w").close()
    os.environ["NLTK_DATA"] = str(folder)


@pytest.fixture(scope="session")
def toy(shared, tmp_path_factory):
    """Mini LibriSpeech's recipe, run through every stage with every trainer. One clip is bad."""
    folder = tmp_path_factory.mktemp("my recipe")
    part = folder / "corpus" / "train-clean-5"
    recipes.write_librispeech(part, recipes.short_clips(shared))
    with (part / "19/198/19-198.trans.txt").open("a") as transcript:
        print("19-198-9999 THIS ONE IS DAMAGED", file=transcript)
    (part / "19/198/19-198-9999.flac").write_bytes(b"not audio")
    options = ["--corpus", "corpus", "--dev_speakers", 32, "--conf", "toy", "--tag", "toy"]
    options += ["--shard-size", 4, "--codec_shards", 1, "--export_dtype=float32"]
    result = recipes.run("mini_librispeech", folder, *options)
    return SimpleNamespace(folder=folder, options=options, printed=result.stdout + result.stderr)
