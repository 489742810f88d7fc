"""The public API, with the bundled nano."""

import dataclasses
import math
import random

import numpy as np
import pytest
import torch

from maskgct_plugin import MaskGCT, MaskGCTError, MaskGCTWarning, Request
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.models.nano.analysis import analyse
from maskgct_plugin.models.nano.source_filter import SourceFilterCodec
from maskgct_plugin.runtime import device
from maskgct_plugin.synthesis import networks

LONG = (
    "When the storm had passed, the people of the village came out of their houses, looked at "
    "the broken fences and the flooded fields, and began, slowly and without a word, to put "
    "everything back where it had been."
)


def assert_same(one, other):
    np.testing.assert_array_equal(one.semantic_tokens, other.semantic_tokens)
    np.testing.assert_array_equal(one.acoustic_tokens, other.acoustic_tokens)
    np.testing.assert_array_equal(one.audio, other.audio)


def test_a_recogniser_hears_the_words(nano, voice, wer):
    texts = [LONG, "Please close the door when you leave the room.", "Good morning"]
    speeches = nano.synthesize_batch([Request(text, voice, seed=0) for text in texts])
    assert wer(texts, speeches) < 20


def test_the_voice_follows_the_prompt(nano, prompt):
    def pitch(recording):
        tracks = analyse(torch.tensor(recording.at_rate(24_000)))
        return tracks.pitch[tracks.voicing > 0].median()

    high = Recording.read(prompt[0], 30)
    # Long enough that the fall at its end does not move the median.
    text = "The boats came back into the harbor before the evening, and the men went home."
    for recording in (high, Recording(high.samples, round(high.rate * 0.7))):
        speech = nano.synthesize(text, recording, prompt[1], seed=0)
        assert abs(pitch(Recording(speech.audio, 24_000)) - pitch(recording)) < 0.2  # octaves


@pytest.mark.parametrize(
    ("seconds", "samples", "frames"),
    [(2.3, 55_200, 115), (4.1, 98_400, 205), (1.999, 47_976, 100), (2.001, 48_024, 101)],
)
def test_a_duration_is_met_to_the_sample(nano, voice, seconds, samples, frames):
    speech = nano.synthesize("Good morning to all of you.", voice=voice, duration=seconds)
    assert (speech.audio.shape, speech.audio.dtype) == ((samples,), np.float32)
    assert speech.sample_rate == 24_000
    assert len(speech.semantic_tokens) == len(speech.acoustic_tokens) == frames


def test_one_word_gets_the_floor_and_is_heard(nano, voice, wer):
    speeches = [nano.synthesize(text, voice=voice, seed=0) for text in ("No.", "Yes", "A")]
    assert all(0.6 <= speech.seconds < 1.2 for speech in speeches)
    assert wer(["No.", "Yes"], speeches[:2]) == 0


@pytest.mark.parametrize("duration", [0, -1, math.nan, math.inf, "2", 1e308, 29, 0.1])
def test_an_impossible_duration_is_refused(nano, voice, duration):
    with pytest.raises(MaskGCTError, match=r"positive number|far too long|too short"):
        nano.synthesize("Good morning.", voice=voice, duration=duration)


@pytest.mark.parametrize(("text", "duration"), [(LONG, 4), ("Fine, thanks.", 12)])
def test_an_implausible_rate_is_warned_of(nano, voice, text, duration):
    with pytest.warns(MaskGCTWarning, match=r"the speech has [\d.]+ phones a second"):
        nano.synthesize(text, voice=voice, duration=duration, preset="fast")


def test_a_doubtful_prompt_is_warned_of_and_does_not_stretch_the_speech(nano, prompt):
    with pytest.warns(MaskGCTWarning, match="is its transcript right"):
        assert nano.synthesize("Good morning.", prompt[0], "hello").seconds < 2
    whole = Recording.read(prompt[0], 30)
    with pytest.warns(MaskGCTWarning, match=r"only 0\.\d\d s"):
        nano.voice((whole.samples[8820:17_640], 22_050), "morning")


@pytest.mark.parametrize("preset", ["studio", "reference"])
def test_an_item_is_the_same_alone_and_in_any_batch(nano, voice, preset, monkeypatch):
    requests = [Request("Good night.", voice, seed=1), Request(LONG, voice, seed=2)]
    alone = [nano.synthesize(r.text, voice=voice, seed=r.seed, preset=preset) for r in requests]
    batches = [nano.synthesize_batch(requests, preset)]
    batches.append(nano.synthesize_batch(requests[::-1], preset)[::-1])
    monkeypatch.setattr(nano.synthesizer, "_batch_frames", 400)
    batches.append(nano.synthesize_batch(requests, preset))
    for batch in batches:
        for one, other in zip(alone, batch, strict=True):
            assert_same(one, other)


def test_seeds_repeat_and_a_drawn_one_is_reported(nano, voice):
    drawn = nano.synthesize("Good night.", voice=voice)
    zero = nano.synthesize("Good night.", voice=voice, seed=0)
    assert not np.array_equal(drawn.acoustic_tokens, zero.acoustic_tokens)
    assert_same(drawn, nano.synthesize("Good night.", voice=voice, seed=drawn.seed))
    assert_same(zero, nano.synthesize("Good night.", voice=voice, seed=0))


def test_global_random_state_is_left_alone(prompt):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    MaskGCT.from_pretrained("nano").voice(*prompt)  # importing libraries may draw numbers
    before = states()
    MaskGCT.from_pretrained("nano").synthesize("Good night.", *prompt)
    assert states() == before


def test_a_prompt_is_encoded_once(nano, voice, prompt, monkeypatch):
    nano.voice(*prompt)
    monkeypatch.setattr(SourceFilterCodec, "encode", lambda *_: pytest.fail("encoded again"))
    assert_same(
        nano.synthesize("Hi.", *prompt, seed=0), nano.synthesize("Hi.", voice=voice, seed=0)
    )


def test_bf16_speaks_but_is_no_reference(voice):
    half = MaskGCT.from_pretrained("nano", device="cpu", precision="bf16")
    assert half.synthesize("Hi.", voice=voice, preset="fast").audio.std() > 1e-3
    with pytest.raises(MaskGCTError, match="needs precision fp32"):
        half.synthesize("Hi.", voice=voice, preset="reference")


def test_reference_is_fp32_even_where_auto_means_bf16(nano, voice, monkeypatch):
    monkeypatch.setattr(device, "has_fast_bf16", lambda _: True)
    monkeypatch.setattr(networks, "_WIDE", 0)
    models = MaskGCT.from_pretrained("nano", device="cpu"), nano
    assert models[0].precision == "bf16"
    assert_same(
        *(m.synthesize("Hi there.", voice=voice, seed=0, preset="reference") for m in models)
    )


def test_a_nan_from_the_decoder_is_an_error(nano, voice, monkeypatch):
    monkeypatch.setattr(SourceFilterCodec, "decode", lambda *_: torch.full((24_000,), math.nan))
    with pytest.raises(MaskGCTError, match="try precision fp32"):
        nano.synthesize("Hi.", voice=voice)


def test_the_prompts_far_end_changes_no_token(nano, voice):
    def tokens(trims):
        pipeline = dataclasses.replace(nano.pipeline("fast"), trims_prompt=trims)
        (item,) = nano.synthesizer.plan([nano.prepare("We walked home.", voice=voice, seed=0)])
        return pipeline.text_to_semantic([nano.synthesizer.utterance(item)])[0].tolist()

    assert voice.seconds > 5 and tokens(True) == tokens(False)
