"""Properties of the sampler, on small random networks."""

import copy
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from small_networks import LEVELS, NETWORKS, fill_acoustic, fill_semantic, utterance

from maskgct_plugin import MaskGCTError
from maskgct_plugin.models.masked import draw_target
from maskgct_plugin.sampling.noise import Noise, ReferenceNoise
from maskgct_plugin.sampling.presets import Schedule


def fill(networks, utterances, schedule):
    fill_semantic(networks[0], utterances, schedule)
    fill_acoustic([networks[1]], utterances, [schedule] * LEVELS)
    return [torch.column_stack([u.semantic, u.acoustic]) for u in utterances]


masks = st.lists(st.booleans(), min_size=1, max_size=40).filter(any)
schedules = st.builds(
    Schedule,
    steps=st.integers(1, 6),
    temperature=st.sampled_from([0, 0.9]),
    guidance=st.sampled_from([0, 2.5]),
    guided_steps=st.sampled_from([None, 2]),
    prompt_every=st.integers(1, 3),
    inherits_prompt=st.booleans(),
    greedy_single_step=st.booleans(),
)
quick = settings(max_examples=40, derandomize=True, deadline=None)


@quick
@given(st.lists(masks, min_size=2, max_size=4), schedules, st.booleans(), st.booleans())
def test_an_item_is_the_same_alone_and_in_a_batch(batch, schedule, timed, as_original):
    noise = ReferenceNoise if as_original else Noise
    items = [utterance(mask, seed, noise) for seed, mask in enumerate(batch)]
    for seed, together in enumerate(fill(NETWORKS[timed], items, schedule)):
        (alone,) = fill(NETWORKS[timed], [utterance(batch[seed], seed, noise)], schedule)
        assert torch.equal(together, alone)


@quick
@given(masks, schedules, st.booleans())
def test_known_frames_are_kept_and_placeholders_are_never_read(mask, schedule, timed):
    first, second = utterance(mask, 1), utterance(mask, 1)
    known = torch.column_stack([first.semantic, first.acoustic])[~first.target]
    second.semantic[second.target], second.acoustic[second.target] = 0, 0
    filled, filled_too = (fill(NETWORKS[timed], [u], schedule)[0] for u in (first, second))
    assert torch.equal(filled, filled_too)
    assert torch.equal(filled[~first.target], known)


def test_each_step_is_one_pass_and_unmasks_along_a_sine():
    t2s, seen = copy.deepcopy(NETWORKS[False][0]), []
    embed = t2s.embed
    t2s.embed = lambda *args: (seen.append(int(args[2].sum())), embed(*args))[1]
    item = utterance([False] * 9 + [True] * 50 + [False] * 4, 0)
    fill_semantic(t2s, [item], Schedule(steps=5, temperature=1, guidance=2))
    assert seen == [int(50 * math.sin(math.pi / 2 * (1 - i / 5))) for i in range(5)]


def test_a_single_step_is_greedy_only_if_asked():
    def tokens(seed, **more):
        item = utterance([True] * 40, 0)
        item.noise = Noise(seed, torch.device("cpu"))
        fill_semantic(NETWORKS[False][0], [item], Schedule(steps=1, temperature=1.5, **more))
        return item.semantic

    greedy = tokens(0, top_k=1)
    assert not tokens(1).equal(greedy) and tokens(1, greedy_single_step=True).equal(greedy)


def test_the_unconditional_pass_sees_no_known_frame_and_no_phone():
    t2s, mask = NETWORKS[False][0], [False, True, True, False]
    one, other = (
        t2s.conditioning(u.phones, u.semantic, u.target).unconditional()
        for u in (utterance(mask, 1), utterance(mask, 2))
    )
    assert torch.equal(one.embeddings, other.embeddings)
    assert one.positions.tolist() == other.positions.tolist() == [0, 1]


def test_a_nan_is_an_error_and_not_a_token():
    t2s = copy.deepcopy(NETWORKS[False][0]).requires_grad_(False)
    t2s.transformer.layers[0].down.weight[0, 0] = math.nan
    with pytest.raises(MaskGCTError, match="try precision fp32"):
        fill_semantic(t2s, [utterance([True] * 5, 0)], Schedule(steps=2, temperature=1))


def test_training_draws_no_prompt_or_a_prefix_or_both_sides():
    torch.manual_seed(0)
    targets = torch.stack([draw_target(100, most_known=0.4) for _ in range(2000)])
    assert targets.sum(1).min() == 60
    assert targets.all(1).float().mean() == pytest.approx(0.15, abs=0.03)
    assert (~targets[:, 0] & ~targets[:, -1]).float().mean() == pytest.approx(0.22, abs=0.04)
    assert targets.int().diff().abs().sum(1).max() == 2  # always one unbroken span
