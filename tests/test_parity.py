"""Our networks against the original's recorded outputs, on checkpoints in its layout."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from maskgct_plugin import Request
from maskgct_plugin.runtime import published
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.networks import Codecs, Generators, load_parts
from maskgct_plugin.sampling.noise import ReferenceNoise
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.sampling.stages import Utterance, fill_acoustic, fill_semantic

CPU = torch.device("cpu")


def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        sizes = ["tiny", "full"] if metafunc.config.getoption("full") else ["tiny"]
        metafunc.parametrize("size", sizes, scope="module")


@pytest.fixture(scope="module")
def model(size, tiny_folder, pytestconfig):
    folder = tiny_folder if size == "tiny" else pytestconfig.getoption("full")
    checkpoint = Checkpoint.open(folder)
    parts = load_parts(checkpoint, checkpoint.config.parts, CPU)
    return SimpleNamespace(**vars(Codecs.of(parts)), **vars(Generators.of(parts)))


@pytest.fixture(scope="module")
def expected(size, shared):
    arrays = np.load(shared / "reference" / size / "expected.npz")
    types = {"i": torch.long, "f": torch.float32, "b": torch.bool}
    return {name: torch.tensor(a, dtype=types[a.dtype.kind]) for name, a in arrays.items()}


@pytest.fixture
def utterance(expected):
    def joined(stream):
        return torch.cat([expected[f"input.prompt_{stream}"], expected[f"input.target_{stream}"]])

    semantic = joined("semantic")
    target = torch.arange(len(semantic)) >= len(expected["input.prompt_semantic"])
    noise = ReferenceNoise(0, CPU)
    return Utterance(expected["input.phones"], None, semantic, joined("acoustic"), target, noise)


def assert_close(actual, wanted):
    torch.testing.assert_close(actual, wanted, rtol=0, atol=1e-4 * wanted.abs().max().item())


def logits(network, canvas, tokens, masked):
    states = network([canvas], [tokens], [masked], torch.tensor([0.6]))[0]
    return network.heads[canvas.level](states)[:, :64]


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
    canvas = model.t2s.canvas(utterance.phones, utterance.semantic, utterance.target)
    actual = logits(model.t2s, canvas, expected["input.target_semantic"], expected["input.masked"])
    assert_close(actual, expected["t2s.logits"])


def test_s2a_logits(model, expected, utterance):
    canvas = model.s2a[1].canvas(utterance.semantic, utterance.acoustic, utterance.target, 3)
    tokens = expected["input.target_acoustic"][:, 3]
    actual = logits(model.s2a[1], canvas, tokens, expected["input.masked"])
    assert_close(actual, expected["s2a.logits"])


def test_t2s_sampling(model, expected, utterance):
    fill_semantic(model.t2s, [utterance], Schedule(steps=6, temperature=0.9, guidance=2.5))
    assert torch.equal(utterance.semantic[utterance.target], expected["t2s.sampled"])


def test_s2a_sampling(model, expected, utterance):
    schedules = [Schedule(steps=n, temperature=1.5, guidance=2.5) for n in [4, 2] + [1] * 10]
    fill_acoustic(model.s2a, [utterance], schedules)
    assert torch.equal(utterance.acoustic[utterance.target], expected["s2a.sampled"])


def test_built_in_sizes_are_the_published_ones(shared):
    sizes = json.loads((shared / "reference" / "full" / "maskgct.json").read_text())["model"]
    assert published.config(published.SIZES, []) == published.config(sizes, [])


@pytest.fixture(scope="module")
def fir_tree(shared):
    clip = shared / "data/LibriSpeech/test-clean/672/122797/672-122797-0000.flac"
    return clip, "Out in the woods stood a nice little Fir Tree."


def test_reference_preset_repeats_the_original_from_a_recording(tiny, fir_tree, shared):
    wanted = np.load(shared / "reference" / "tiny" / "end_to_end.npz")
    text = "In autumn the wood cutters always came and felled some of the largest trees."
    speech = tiny.synthesize(text, *fir_tree, preset="reference", seed=0)

    voice = tiny.voice(*fir_tree, tidy=False)
    np.testing.assert_array_equal(voice.semantic_tokens, wanted["prompt_semantic"])
    np.testing.assert_array_equal(voice.acoustic_tokens, wanted["prompt_acoustic"])
    np.testing.assert_array_equal(speech.semantic_tokens, wanted["semantic"])
    np.testing.assert_array_equal(speech.acoustic_tokens, wanted["acoustic"])
    wave = wanted["waveform"].astype(np.float32)
    np.testing.assert_allclose(speech.audio, wave, atol=1e-3 * np.abs(wave).max())


@pytest.mark.parametrize("preset", ["reference", "studio", "paper", "fast"])
def test_published_layout_is_the_same_alone_and_in_a_batch(tiny, fir_tree, preset):
    voice = tiny.voice(*fir_tree, tidy=False)
    requests = [Request("Good night.", voice, seed=3), Request("A longer line.", voice, 2.3, 4)]
    together = tiny.synthesize_batch(requests, preset)
    assert len(together[1].audio) == 55_200
    for request, speech in zip(requests, together, strict=True):
        alone = tiny.synthesize_batch([request], preset)[0]
        np.testing.assert_array_equal(speech.semantic_tokens, alone.semantic_tokens)
        np.testing.assert_array_equal(speech.acoustic_tokens, alone.acoustic_tokens)
