"""The GPU's code paths on a simulated card, and how often they launch, wait and capture."""

import random

import numpy as np
import pytest
import simulated_cuda
import torch
from simulated_cuda import COUNT, Launches, Recorder, card

from maskgct_plugin import MaskGCT, MaskGCTWarning, Request
from maskgct_plugin.runtime import graphs
from maskgct_plugin.runtime.device import choose_device

TEXT = "Good night to you all."


@pytest.fixture(scope="module")
def tiny_voice(tiny, prompt):
    return tiny.voice(*prompt)


@pytest.mark.parametrize(
    "fault",
    [
        lambda x: x + torch.ones(2),
        lambda x: np.asarray(x),
        lambda x: torch.ones(2)[x.long()],
        lambda x: torch.rand(2, device="cuda", generator=torch.Generator()),
        lambda x: torch.nn.Linear(2, 2)(x),
        lambda x: Recorder().capture(x.sum().item),
    ],
)
def test_the_simulation_sees_a_planted_fault(fault):
    with card(), pytest.raises((RuntimeError, TypeError)):
        fault(torch.ones(2, device="cuda"))


@pytest.mark.parametrize(
    ("capability", "asked", "precision"),
    [
        ((9, 0), "auto", "bf16"),
        ((7, 5), "auto", "fp16"),
        ((6, 1), "auto", "fp32"),
        ((9, 0), "fp8", "fp8"),
    ],
)
def test_each_card_synthesises(tiny_folder, tiny_voice, capability, asked, precision):
    with card(capability):
        tts = MaskGCT.from_pretrained(tiny_folder, precision=asked)
        speech = tts.synthesize(TEXT, voice=tiny_voice, duration=1.5, preset="fast")
    assert (tts.device.type, tts.precision, len(speech.audio)) == ("cuda", precision, 36_000)


def test_reference_gives_the_tokens_of_the_cpu(tiny, tiny_folder, tiny_voice):
    options = {"voice": tiny_voice, "duration": 1, "seed": 0}
    options["preset"] = tiny.preset("reference").replace(t2s={"steps": 3}, s2a={"steps": 2})
    wanted = tiny.synthesize(TEXT, **options)
    with card():
        speech = MaskGCT.from_pretrained(tiny_folder).synthesize(TEXT, **options)
    np.testing.assert_array_equal(speech.acoustic_tokens, wanted.acoustic_tokens)


def test_nano_is_understood(prompt, wer):
    text = "Please close the door when you leave the room."
    with card():
        speech = MaskGCT.from_pretrained("nano").synthesize(text, *prompt, seed=0, preset="fast")
    assert wer([text], [speech]) < 20


def test_graphs_give_the_plain_tokens_and_are_captured_once(tiny_folder, tiny_voice, monkeypatch):
    def speak():
        tts, draws, results = MaskGCT.from_pretrained(tiny_folder), random.Random(0), []
        for seed in range(8):
            COUNT.clear()
            requests = [Request(TEXT, tiny_voice, draws.uniform(1, 1.4), seed)] * (1 + seed % 2)
            results.append((tts.synthesize_batch(requests, "fast")[0], COUNT.copy()))
        return results

    monkeypatch.setattr(graphs, "_MOST_ROWS", 1024)
    with card():
        graphed = speak()
        monkeypatch.setattr(graphs, "_PLAIN_PASSES", 1000)
        plain = speak()
    for (one, _), (other, count) in zip(graphed, plain, strict=True):
        assert not count["replays"]
        assert (one.acoustic_tokens == other.acoustic_tokens).mean() > 0.9
    assert all(count["replays"] > 20 and not count["captures"] for _, count in graphed[-2:])


def test_graphs_that_go_wrong_are_given_up(tiny_folder, tiny_voice, monkeypatch):
    monkeypatch.setattr(simulated_cuda.Recorder, "capture", lambda *_: int)
    with card(), pytest.warns(MaskGCTWarning, match="their result differs"):
        MaskGCT.from_pretrained(tiny_folder).synthesize(TEXT, voice=tiny_voice, preset="fast")


def test_syncs_are_few_and_a_batch_shares_its_launches(tiny_folder, tiny_voice, monkeypatch):
    monkeypatch.setattr(graphs, "_PLAIN_PASSES", 1000)
    with card():
        tts, counts = MaskGCT.from_pretrained(tiny_folder), []
        for items in (1, 16):
            requests = [Request("Yes.", tiny_voice, 0.5, seed) for seed in range(items)]
            COUNT.clear()
            with Launches():
                tts.synthesize_batch(requests, "fast")
            counts.append(COUNT.copy())
    one, many = counts
    assert one["sync"] <= 15 and many["eager"] < 2 * one["eager"], counts


def test_apples_gpu_is_opt_in_and_gets_no_float64(tiny_folder, tiny_voice, voice):
    with simulated_cuda.apple_gpu():
        assert choose_device("auto").type == "cpu"
        with pytest.raises(TypeError, match="no float64"):
            torch.ones(1, device="mps").double()
        for model, its in ((tiny_folder, tiny_voice), ("nano", voice)):
            tts = MaskGCT.from_pretrained(model, device="mps")
            speech = tts.synthesize("Yes.", voice=its, duration=0.5, preset="fast")
            assert (tts.device.type, tts.precision, len(speech.audio)) == ("mps", "fp32", 12_000)
