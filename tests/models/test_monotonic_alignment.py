"""T2S learns by itself which phone each frame belongs to, masked or autoregressive.

Each phone lasts one or two frames, by its id, and each of those has a code of its own. So a
frame's token depends on the lengths of all phones before it.
"""

import pytest
import torch
from small_networks import fill_semantic

from maskgct_plugin.checkpoints.loading import build_t2s
from maskgct_plugin.espnet.training.muon import Muon
from maskgct_plugin.espnet.training.token_models import AutoregressiveTraining, T2STraining
from maskgct_plugin.models.config import T2SConfig
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.synthesis.utterance import Utterance

PHONES = 9


def spoken(phones):
    return torch.tensor([3 * phone + n for phone in phones for n in range(1 + phone % 2)])


def sentence():
    return tuple(torch.randperm(PHONES)[: int(torch.randint(3, 6, ()))].tolist())


def request(phones, frames):
    """The first phone is the prompt."""
    known = len(prompt := spoken(phones[:1]))
    semantic = torch.cat([prompt, torch.zeros(frames - known, dtype=torch.int64)])
    target, noise = torch.arange(frames) >= known, Noise(0, torch.device("cpu"))
    return Utterance(torch.tensor(phones), None, semantic, semantic[:, None], target, noise)


@pytest.mark.parametrize(("autoregressive", "steps"), [(False, 700), (True, 300)])
def test_held_out_sentences_are_spoken_rightly(autoregressive, steps):
    torch.manual_seed(0)
    held_out = list(dict.fromkeys(sentence() for _ in range(60)))
    size = {"width": 64, "layers": 3, "heads": 4, "rotary_base": 100}
    sizes = {"transformer": size, "phones": PHONES, "semantic_codes": 3 * PHONES}
    network = build_t2s(T2SConfig(**sizes, autoregressive=autoregressive))
    network.initialize()
    training = (AutoregressiveTraining if autoregressive else T2STraining)(network)
    optimizer = Muon(network.named_parameters(), lr=0.006)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min(n / 30, 1.5 - 1.5 * n / steps, 1)
    )
    for _ in range(steps):
        batch = [phones for _ in range(16) if (phones := sentence()) not in held_out]
        examples = [{"phones": torch.tensor(p), "semantic": spoken(p)} for p in batch]
        optimizer.zero_grad()
        training.losses(examples)["loss"].backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        rates.step()

    # The masked model is given the length. The autoregressive one must find the end.
    batch = [request(phones, 40 if autoregressive else len(spoken(phones))) for phones in held_out]
    alone = request(held_out[7], len(batch[7].target))
    schedule = Schedule(steps=1 if autoregressive else 12, temperature=0)
    fill_semantic(network, batch, schedule)
    fill_semantic(network, [alone], schedule)
    right = sum(u.semantic.equal(spoken(p)) for u, p in zip(batch, held_out, strict=True))
    assert right >= 0.75 * len(held_out)
    assert alone.semantic.equal(batch[7].semantic)
