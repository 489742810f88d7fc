"""nano's S2A and its student, which work on the vectors behind the codes."""

import json

import pytest
import torch
from small_networks import fill_acoustic

from maskgct_plugin import MaskGCTError
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import CheckpointConfig
from maskgct_plugin.espnet.training.nano.wrappers import EnvelopeS2ATraining
from maskgct_plugin.models.config import S2AConfig, TransformerConfig
from maskgct_plugin.models.nano import retrieval
from maskgct_plugin.models.nano.envelope_s2a import EnvelopeS2A
from maskgct_plugin.models.nano.envelopes import WIDTH
from maskgct_plugin.models.nano.matching import match_covariance
from maskgct_plugin.models.nano.tracks import BANDS
from maskgct_plugin.pretrained.speech_encoder import SpeechEncoder
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.synthesis.utterance import Utterance

UNITS = 12
GREEDY = Schedule(steps=1, temperature=0, top_k=1)


@pytest.fixture(scope="module")
def planted():
    """A model that has learned one shape and pitch for each unit; and their tokens."""
    torch.manual_seed(0)
    size = TransformerConfig(width=32, layers=1, heads=2)
    sizes = {"semantic_codes": UNITS, "acoustic_codes": 8, "levels": 1, "shape_levels": 8}
    model = EnvelopeS2A(S2AConfig(transformer=size, **sizes))
    envelopes = torch.randn(UNITS, 3) @ torch.randn(3, WIDTH) / 2
    model.quantizer.fit(envelopes, torch.default_generator)
    model.keys.normal_()
    pitch = torch.arange(UNITS)[:, None] // 2
    tokens = torch.cat([pitch, model.quantizer.encode(envelopes)], dim=1)
    training, optimizer = (
        EnvelopeS2ATraining(model).eval(),
        torch.optim.Adam(model.parameters(), 5e-3),
    )
    for semantic in torch.randint(UNITS, (200, 4, 5)).repeat_interleave(8, dim=2):
        losses = training.losses([{"semantic": row, "acoustic": tokens[row]} for row in semantic])
        optimizer.zero_grad()
        losses["loss"].backward()
        optimizer.step()
    return model, tokens


@pytest.mark.parametrize("known", [0, 8])
def test_the_pitch_is_sampled_and_every_other_level_follows(planted, known):
    (model, tokens), semantic = planted, torch.arange(UNITS).repeat_interleave(8)
    target, truth = torch.arange(len(semantic)) >= known, tokens[semantic]
    noise = Noise(0, semantic.device)
    utterance = Utterance(semantic[:0], None, semantic, truth * ~target[:, None], target, noise)
    fill_acoustic([model], [utterance], [GREEDY])
    assert utterance.acoustic[:known].equal(truth[:known])
    assert (utterance.acoustic - truth)[:, 0].abs().float().mean() < 0.5
    error = model.envelopes(utterance.acoustic) - model.envelopes(truth)
    assert error.square().mean() < 0.1 * model.envelopes(truth).var()


def test_a_canvas_shows_nothing_of_its_target(planted):
    (model, tokens), semantic, target = planted, torch.arange(UNITS), torch.arange(UNITS) >= 4
    other = torch.where(target[:, None], (tokens + 1) % 8, tokens)
    one, two = (model.conditioning(semantic, rows, target, 0) for rows in (tokens, other))
    assert one.embeddings.equal(two.embeddings) and one.guess.equal(two.guess)


def test_matching_restores_what_a_prediction_flattened():
    generator = torch.Generator().manual_seed(0)
    bump = torch.exp(-(((torch.arange(BANDS) - 20) / 6) ** 2))

    def voiced(heights, gain, offset):
        envelope = gain * heights.repeat_interleave(40)[:, None] * bump + offset
        return torch.column_stack([torch.full((len(envelope),), 6.0), envelope]).reshape(-1, WIDTH)

    prompt, new = 3 * torch.randn(50, generator=generator), torch.tensor([2.0])
    result = match_covariance(voiced(new, 1, 0), voiced(prompt, 1, 0), voiced(prompt, 2, 1))
    torch.testing.assert_close(result, voiced(new, 2, 1), atol=0.05, rtol=0)
    whispered = voiced(prompt, 2, 1) * (torch.arange(WIDTH) % (BANDS + 1) > 0)
    torch.testing.assert_close(match_covariance(result, voiced(prompt, 1, 0), whispered), result)


def test_recall_finds_the_same_unit_and_nothing_where_none_is_near():
    keys = 3 * torch.eye(3).repeat_interleave(7, dim=0)[[*range(14), *range(21)]]
    target, values = torch.arange(35) >= 14, torch.tensor([[1.0], [5.0]]).repeat_interleave(7, 0)
    found = retrieval.retrieve(retrieval.distances(keys, target), values, blur=0.1)
    assert found[[3, 10, 17], 0].tolist() == pytest.approx([1, 5, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c["s2a"][0].update(levels=2), "levels must be 1"),
        (lambda c: c["s2a"][0].update(shape_levels=7), "number of acoustic levels"),
        (lambda c: c["student"].update(code_width=3), "disagree on code_width"),
    ],
)
def test_a_config_that_cannot_work_is_refused(change, message):
    values = json.loads(Checkpoint.open("nano").config.model_dump_json())
    change(values)
    with pytest.raises(MaskGCTError, match=message):
        CheckpointConfig.parse(values, "it")


def test_the_student_hears_much_as_its_teacher_does(nano, voice):
    codecs, teacher = nano.synthesizer.networks.codecs, nano.checkpoint.config.speech_encoder
    features = SpeechEncoder(teacher, nano.device)(voice.recording.at_rate(16_000))
    taught = codecs.semantic_codec.encode(codecs.standardizer(features))
    units = codecs.semantic_codec.quantizer.centroids[0]
    cosines = torch.cosine_similarity(units[taught], units[voice.semantic_tokens[: len(taught)]])
    assert cosines.mean() > 0.65  # frames drawn at random give about 0.05
