"""The duration model, and the planner that it feeds."""

import pytest
import torch

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.models.config import DurationConfig
from maskgct_plugin.models.duration import DurationModel

TEXT = "We walked along the river until the sun went down behind the hills."


def test_planted_lengths_and_the_prompts_pace_are_learned():
    torch.manual_seed(0)
    model = DurationModel(
        DurationConfig(transformer={"width": 32, "layers": 2, "heads": 2}, phones=3)
    )
    lengths, optimizer = torch.tensor([2.0, 4.0, 8.0]), torch.optim.Adam(model.parameters(), 5e-3)
    for step in range(400):
        phones, paces = torch.randint(3, (8, 16)), 0.6 + torch.rand(8, 1)
        optimizer.param_groups[0]["lr"] = 5e-3 * (1 - step / 400)
        optimizer.zero_grad()
        model.loss(list(phones), list(lengths[phones] * paces), [8] * 8).backward()
        optimizer.step()

    phones = torch.arange(16) % 3
    for pace in (0.7, 1.5):
        true = lengths[phones] * pace
        torch.testing.assert_close(model.predict(phones, true[:8]), true[8:], rtol=0.2, atol=0)


def test_guidance_moves_away_from_what_the_model_says_with_no_prompt(monkeypatch):
    def velocities(phones, values, known, times):
        return [
            torch.full((len(p) - k,), 0.5 if k else 0.2) for p, k in zip(phones, known, strict=True)
        ]

    def mean_value(guidance):
        size = {"width": 8, "layers": 1, "heads": 2}
        model = DurationModel(DurationConfig(transformer=size, phones=3, guidance=guidance))
        monkeypatch.setattr(model, "forward", velocities)
        return model.predict(torch.zeros(6, dtype=torch.int64), torch.ones(2)).log1p()

    # The velocity gains 0.3 for each unit of guidance, and a value's unit is 0.7.
    torch.testing.assert_close(
        mean_value(2) - mean_value(0), torch.full((4,), 0.42), atol=0.01, rtol=0
    )


def test_nanos_estimate_follows_the_prompts_pace_and_not_the_seed(nano, prompt):
    whole = Recording.read(prompt[0], 30)

    def seconds(speed, seed):
        recording = Recording(whole.samples, round(whole.rate * speed))
        return nano.synthesize(TEXT, recording, prompt[1], seed=seed, preset="fast").seconds

    assert seconds(0.8, 0) == seconds(0.8, 1) > 1.1 * seconds(1.2, 0)


def test_silence_around_the_prompt_does_not_slow_the_speech(nano, voice, prompt):
    whole = Recording.read(prompt[0], 30)
    samples = torch.tensor(whole.samples)
    hush = 1e-3 * torch.randn(2 * whole.rate, generator=torch.Generator().manual_seed(0))
    padded = Recording(torch.cat([hush, samples, hush]).numpy(), whole.rate)
    expected = nano.synthesize(TEXT, voice=voice, preset="fast").seconds
    found = nano.synthesize(TEXT, padded, prompt[1], preset="fast").seconds
    assert found == pytest.approx(expected, rel=0.1)
