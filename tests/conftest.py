"""The extras are imported where they are used, so that tests/gpu runs without them."""

import gc
import os
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub.constants
import pooch
import pytest
import recipes
from golden import stand_in

from maskgct_plugin import MaskGCT, MaskGCTError
from maskgct_plugin.checkpoints.downloads import amphion_file
from maskgct_plugin.cli.main import main
from maskgct_plugin.data import librispeech

ROOT = Path(__file__).parents[1]
PROMPT = ROOT / "demo" / "prompt.flac"


def pytest_addoption(parser):
    for option, meaning in {
        "--full": "a full-size stand-in checkpoint, for parity: see tests/golden",
        "--peers": "a folder that `maskgct-eval install` has filled, as MASKGCT_PEERS",
        "--campplus": "CAM++'s campplus_cn_en_common.pt",
        "--agents": "a Python that has the packages of tests/web/voice_agents.txt",
        "--amphion-files": "a folder with the original's data files, in place of their download",
        "--librispeech": "a folder that holds test-clean",
        "--pairs": "F5-TTS's list of LibriSpeech-PC pairs, in place of its download",
        "--end-to-end": "the original's outputs for a clip of test-clean: see test_parity.py",
    }.items():
        parser.addoption(option, type=lambda path: Path(path).absolute(), help=meaning)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a long run go to one worker."""
    for item in items:
        for name in {"toy", "kaldi", "spanish", "scored", "server"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


def pytest_collection_finish():
    """What the tests import lasts, and each full sweep of it would take a second."""
    gc.freeze()


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """The published layout at toy widths, with weights made by a formula."""
    stand_in.write("tiny", folder := tmp_path_factory.mktemp("tiny"))
    return folder


@pytest.fixture(scope="session")
def tiny_with_real_data(tiny_folder, tmp_path_factory, pytestconfig):
    """The same, with the original's token list, feature statistics and Chinese lexicon."""
    folder = shutil.copytree(tiny_folder, tmp_path_factory.mktemp("real") / "tiny")
    for name in ("vocab.json", "wav2vec2bert_stats.pt", "chinese_lexicon.txt", "polychar.txt"):
        try:
            shutil.copyfile(
                amphion_file(name, pytestconfig.getoption("amphion_files")), folder / name
            )
        except MaskGCTError:
            pytest.skip("needs Amphion's data files, which cannot be downloaded: --amphion-files")
    return folder


@pytest.fixture(scope="session")
def test_clean(pytestconfig):
    if not (corpus := pytestconfig.getoption("librispeech")):
        pytest.skip("needs LibriSpeech's test-clean: --librispeech")
    return librispeech.find_part(corpus, "test-clean")


@pytest.fixture(scope="session")
def pair_list(pytestconfig, tmp_path_factory):
    try:
        return pytestconfig.getoption("pairs") or librispeech.fetch_pairs(
            tmp_path_factory.mktemp("f5")
        )
    except MaskGCTError:
        pytest.skip("needs F5-TTS's list of pairs, which cannot be downloaded: --pairs")


@pytest.fixture(scope="session")
def clips(nano, prompt, tmp_path_factory):
    """(id, audio, transcript) of three utterances in each of three voices, synthesised by nano."""
    return recipes.synthesize_clips(nano, prompt, tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="session")
def pairs(clips, tmp_path_factory):
    """Those clips as test-clean, and the path of a list like F5-TTS's beside it."""
    folder = tmp_path_factory.mktemp("pairs")
    recipes.write_librispeech(folder / "test-clean", clips)
    fields = [f"{key}\t3\t{text.capitalize()}." for key, _, text in clips]
    lines = (f"{fields[n]}\t{fields[n + 1]}\n" for n in range(len(clips)) if n % 3 < 2)
    (folder / "pairs.lst").write_text("".join(lines))
    return folder / "pairs.lst"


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


@pytest.fixture(scope="session")
def server(voice, tmp_path_factory):
    from servers import serving

    with serving(voice, tmp_path_factory.mktemp("server")) as running:
        yield running


def _command(entry, capfd):
    def run(*arguments):
        try:
            status = entry(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def cli(capfd):
    """Run the command in this process: its exit status, output and error output."""
    return _command(main, capfd)


@pytest.fixture
def evaluate(capfd):
    """The same, for maskgct-eval."""
    from maskgct_eval.cli.main import main as evaluation_main

    return _command(evaluation_main, capfd)


@pytest.fixture(scope="session")
def wer(tmp_path_factory):
    """The percentage of the texts' words that a real recogniser gets wrong in the speeches."""
    from maskgct_eval.clips import Clip
    from maskgct_eval.protocols import choose_protocol, count_errors
    from maskgct_eval.scorers.asr import open_asr
    from maskgct_eval.scorers.base import Runtime

    folder, protocol = tmp_path_factory.mktemp("heard"), choose_protocol("normalized", "", "en")
    asr = open_asr("openai/whisper-base", "en")

    def measure(texts, speeches):
        clips = []
        for number, speech in enumerate(speeches):
            speech.save(folder / f"{number}.wav")
            clips.append(Clip.open(folder / f"{number}.wav"))
        heard = asr.answers(clips, Runtime(folder, "cpu"))
        transcript = " ".join(heard[clip.content] for clip in clips)
        return count_errors(protocol.asked(" ".join(texts)), protocol.heard(transcript)).percent

    return measure


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Our caches start empty, and those of downloads stay where they are."""
    os.environ.setdefault("HF_HOME", huggingface_hub.constants.HF_HOME)
    os.environ.setdefault("UV_CACHE_DIR", str(pooch.os_cache("uv")))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium: sudo apt-get install chromium")
    microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=microphone)


@pytest.fixture
def page(browser):
    """A tab, which fails its test if a script fails or anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        local = ("file:", "data:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield page
    assert not faults


@pytest.fixture(scope="session", autouse=True)
def no_nltk_downloads(tmp_path_factory):
    """ESPnet's TTS task asks the network for these on import, though we never use them."""
    folder = tmp_path_factory.mktemp("nltk")
    for name in ("taggers/averaged_perceptron_tagger_eng.zip", "corpora/cmudict.zip"):
        (folder / name).parent.mkdir()
        zipfile.ZipFile(folder / name, "w").close()
    os.environ["NLTK_DATA"] = os.pathsep.join(
        filter(None, (os.environ.get("NLTK_DATA"), str(folder)))
    )


@pytest.fixture(scope="session")
def toy(clips, tmp_path_factory):
    """Mini LibriSpeech's recipe, run through every stage with every trainer. One clip is bad."""
    folder = tmp_path_factory.mktemp("my recipe")
    part = folder / "corpus" / "train-clean-5"
    recipes.write_librispeech(part, clips)
    with (part / "19/198/19-198.trans.txt").open("a") as transcript:
        print("19-198-9999 THIS ONE IS DAMAGED", file=transcript)
    (part / "19/198/19-198-9999.flac").write_bytes(b"not audio")
    options = ["--corpus", "corpus", "--dev_speakers", 32, "--conf", "toy", "--tag", "toy"]
    options += ["--shard-size", 4, "--codec_shards", 1, "--export_dtype=float32"]
    options += ["--asr", "facebook/wav2vec2-base-960h", "--metrics", "none"]
    result = recipes.run("mini_librispeech", folder, *options)
    return SimpleNamespace(folder=folder, options=options, printed=result.stdout + result.stderr)
