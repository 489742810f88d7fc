import runpy
from pathlib import Path

import pytest

from maskgct_plugin import MaskGCT
from maskgct_plugin.cli.main import main

ROOT = Path(__file__).parents[1]
PROMPT = ROOT / "demo" / "prompt.flac"


def pytest_addoption(parser):
    parser.addoption("--full", type=Path, help="a full-size stand-in checkpoint, for parity")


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
