"""Our networks against the original's recorded outputs, on checkpoints in its layout."""

import json
import math
import os
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from golden import stand_in
from small_networks import fill_acoustic, fill_semantic

from maskgct_plugin import MaskGCT, Request
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import STATISTICS_FILE, check_files, load_parts
from maskgct_plugin.models.codecs.base import without_tf32
from maskgct_plugin.sampling.noise import ReferenceNoise
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.synthesis.utterance import Utterance


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    with without_tf32():  # as synthesis runs the codecs
        yield torch.device(request.param)


def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        sizes = ["tiny", "full"] if metafunc.config.getoption("full") else ["tiny"]
        metafunc.parametrize("size", sizes, scope="module")


@pytest.fixture(scope="module")
def model(size, device, tiny_folder, pytestconfig):
    folder = tiny_folder if size == "tiny" else pytestconfig.getoption("full")
    checkpoint = Checkpoint.open(folder)
    parts = load_parts(checkpoint, checkpoint.config.parts, device)
    return SimpleNamespace(**parts, s2a=[parts["s2a_0"], parts["s2a_1"]])


@pytest.fixture(scope="module")
def expected(size, device):
    arrays = np.load(stand_in.HERE / size / "expected.npz")
    types = {"i": torch.long, "f": torch.float32, "b": torch.bool}
    return {
        name: torch.tensor(a, dtype=types[a.dtype.kind], device=device)
        for name, a in arrays.items()
    }


@pytest.fixture
def utterance(expected, device):
    def joined(stream):
        return torch.cat([expected[f"input.prompt_{stream}"], expected[f"input.target_{stream}"]])

    semantic = joined("semantic")
    target = torch.arange(len(semantic)) >= len(expected["input.prompt_semantic"])
    noise = ReferenceNoise(0, device)
    return Utterance(expected["input.phones"], None, semantic, joined("acoustic"), target, noise)


def assert_close(actual, wanted):
    torch.testing.assert_close(actual, wanted, rtol=0, atol=1e-4 * wanted.abs().max().item())


def logits(network, conditioning, tokens, masked):
    states = network([conditioning], [tokens], [masked], torch.tensor([0.6]))[0]
    return network.heads[conditioning.level](states)[:, :64]


def test_semantic_codec(model, expected):
    codes = expected["semantic.codes"]
    assert torch.equal(model.semantic_codec.encode(expected["semantic.features"]), codes)
    assert_close(model.semantic_codec.decode(codes)[:, :32], expected["semantic.reconstruction"])


def test_acoustic_codec(model, expected, size):
    codec, wave = model.acoustic_codec, expected["acoustic.waveform"]
    assert_close(codec.latents(wave)[:, :32], expected["acoustic.latents"])
    codes, timbre = codec.encode(wave)
    frames = [f for f in range(20) if (size, f) != ("tiny", 12)]  # two codes tie there
    assert torch.equal(codes[frames], expected["acoustic.codes"][frames])
    assert_close(codec.decode(expected["acoustic.codes"], timbre), expected["acoustic.decoded"])


def test_t2s_logits(model, expected, utterance):
    conditioning = model.t2s.conditioning(utterance.phones, utterance.semantic, utterance.target)
    actual = logits(
        model.t2s, conditioning, expected["input.target_semantic"], expected["input.masked"]
    )
    assert_close(actual, expected["t2s.logits"])


def test_s2a_logits(model, expected, utterance):
    conditioning = model.s2a[1].conditioning(
        utterance.semantic, utterance.acoustic, utterance.target, 3
    )
    tokens = expected["input.target_acoustic"][:, 3]
    actual = logits(model.s2a[1], conditioning, tokens, expected["input.masked"])
    assert_close(actual, expected["s2a.logits"])


def test_t2s_sampling(model, expected, utterance):
    fill_semantic(model.t2s, [utterance], Schedule(steps=6, temperature=0.9, guidance=2.5))
    assert torch.equal(utterance.semantic[utterance.target], expected["t2s.sampled"])


def test_s2a_sampling(model, expected, utterance):
    schedules = [Schedule(steps=n, temperature=1.5, guidance=2.5) for n in [4, 2] + [1] * 10]
    fill_acoustic(model.s2a, [utterance], schedules)
    assert torch.equal(utterance.acoustic[utterance.target], expected["s2a.sampled"])


def test_the_built_in_sizes_give_the_published_names_and_shapes(tmp_path):
    """Each file has its real header, and a hole in place of its 6.6 GB of weights."""
    for file, shapes in json.loads((stand_in.HERE / "full/tensors.json").read_text()).items():
        header, end = {}, 0
        for name, shape in shapes.items():
            start, end = end, end + 4 * math.prod(shape)
            header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, end]}
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(header).encode()
        (tmp_path / file).write_bytes(len(text).to_bytes(8, "little") + text)
        os.truncate(tmp_path / file, 8 + len(text) + end)
    torch.save({"mean": torch.zeros(1024), "var": torch.ones(1024)}, tmp_path / STATISTICS_FILE)
    (tmp_path / "vocab.json").write_text('{"vocab": {"_": 0}}')
    checkpoint = Checkpoint.open(tmp_path)
    check_files(checkpoint)
    assert checkpoint.config.t2s.transformer.width == 1536


def test_reference_repeats_the_original_from_a_recording(tiny_with_real_data, test_clean, request):
    """The original's outputs hold a real recording's tokens, and so are not in the repository."""
    if not (recorded := request.config.getoption("end_to_end")):
        pytest.skip("needs the original's outputs for this clip, with seed 0: --end-to-end")
    tiny, wanted = MaskGCT.from_pretrained(tiny_with_real_data, device="cpu"), np.load(recorded)
    clip = test_clean / "672/122797/672-122797-0000.flac"
    fir_tree = clip, "Out in the woods stood a nice little Fir Tree."
    text = "In autumn the wood cutters always came and felled some of the largest trees."
    speech = tiny.synthesize(text, *fir_tree, preset="reference", seed=0)

    voice = tiny.voice(*fir_tree, clean=False)
    np.testing.assert_array_equal(voice.semantic_tokens, wanted["prompt_semantic"])
    np.testing.assert_array_equal(voice.acoustic_tokens, wanted["prompt_acoustic"])
    np.testing.assert_array_equal(speech.semantic_tokens, wanted["semantic"])
    np.testing.assert_array_equal(speech.acoustic_tokens, wanted["acoustic"])
    wave = wanted["waveform"].astype(np.float32)
    np.testing.assert_allclose(speech.audio, wave, atol=1e-3 * np.abs(wave).max())


@pytest.mark.parametrize("preset", ["reference", "studio", "paper", "fast"])
def test_published_layout_is_the_same_alone_and_in_a_batch(tiny, prompt, preset):
    voice = tiny.voice(*prompt, clean=False)
    requests = [Request("Good night.", voice, seed=3), Request("A longer line.", voice, 2.3, 4)]
    together = tiny.synthesize_batch(requests, preset)
    assert len(together[1].audio) == 55_200
    for request, speech in zip(requests, together, strict=True):
        alone = tiny.synthesize_batch([request], preset)[0]
        np.testing.assert_array_equal(speech.semantic_tokens, alone.semantic_tokens)
        np.testing.assert_array_equal(speech.acoustic_tokens, alone.acoustic_tokens)
