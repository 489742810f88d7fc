"""What only a real card can show. CONTRIBUTING.md has the command.

It needs no extra, no espeak-ng and no download.
"""

import copy
import random

import pytest
import torch
from small_networks import CODES

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import load_parts
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.config import T2SConfig
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.runtime.device import has_fast_bf16, has_fp8
from maskgct_plugin.runtime.graphs import Graphs, can_capture
from maskgct_plugin.runtime.linears import replace_linear
from maskgct_plugin.sampling.autoregressive import continue_speech
from maskgct_plugin.sampling.guidance import GuidedForward, Levels
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.synthesis.networks import Networks
from maskgct_plugin.synthesis.pipeline import decode, decode_batch
from maskgct_plugin.synthesis.utterance import Utterance

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    pytest.mark.filterwarnings("error::maskgct_plugin.MaskGCTWarning"),
]
CUDA = torch.device("cuda")
# The second step reads the prompt from the KV cache, and the third has no guidance.
STEPS = Schedule(steps=3, temperature=1, guidance=2.5, guided_steps=2, prompt_every=2)


@pytest.fixture(scope="module")
def checkpoint(pytestconfig, tiny_folder):
    return Checkpoint.open(pytestconfig.getoption("full") or tiny_folder)


@pytest.fixture(scope="module")
def exact(checkpoint):
    return load_parts(checkpoint, ["t2s", "s2a_1"], CUDA)


@pytest.fixture
def needs_bf16():
    if not has_fast_bf16(CUDA):
        pytest.skip("needs compute capability 8")


def item(known, frames, seed=0):
    generator = torch.Generator().manual_seed(seed)
    shapes = (known + frames) // 4, known + frames, (known + frames, 12)
    phones, semantic, acoustic = (
        torch.empty(shape, dtype=torch.int64).random_(128, generator=generator).to(CUDA)
        for shape in shapes
    )
    target = torch.arange(known + frames) >= known
    return Utterance(phones, None, semantic, acoustic, target, Noise(seed, CUDA))


@torch.inference_mode()
def logits(model, items, runner=None):
    if isinstance(model, T2S):
        inputs = [model.conditioning(u.phones, u.semantic, u.target) for u in items]
    else:
        inputs = [model.conditioning(u.semantic, u.acoustic, u.target, 1) for u in items]
    forward = GuidedForward(Levels(model, runner, False), inputs, STEPS)
    tokens = torch.cat([u.semantic[u.target] for u in items])
    return torch.stack(
        [forward.head(forward.predict(step, tokens, tokens % 3 >= step)) for step in range(3)]
    )


def error(ours, true):
    """The worst step's."""
    return float(((ours - true).std((1, 2)) / true.std((1, 2))).max())


@pytest.mark.parametrize(("precision", "most"), [("fp16", 0.006), ("bf16", 0.04), ("fp8", 0.4)])
def test_drift_with_guidance(checkpoint, exact, precision, most):
    if not {"fp16": bool, "bf16": has_fast_bf16, "fp8": has_fp8}[precision](CUDA):
        pytest.skip(f"this card has no {precision}")
    for name, model in load_parts(checkpoint, list(exact), CUDA, precision).items():
        drift = error(*(logits(its, [item(150, 300)]) for its in (model, exact[name])))
        print(f"{name} in {precision}: {drift:.2%}")
        assert 0 < drift < most


@pytest.mark.parametrize("is_compiled", [False, True])
def test_graphs_stray_no_further_than_plain_passes(checkpoint, exact, needs_bf16, is_compiled):
    for name, model in load_parts(checkpoint, list(exact), CUDA, "bf16").items():
        batches = [
            [item(150, 300)],
            [item(7, 1)],
            [item(20, 90), item(200, 41, 1)],
            [item(5, 1400)],
        ]
        wanted = [logits(exact[name], batch) for batch in batches]
        plain = max(map(error, (logits(model, batch) for batch in batches), wanted))
        if is_compiled:
            model.transformer.compile_blocks()
        assert can_capture(model.transformer)
        graphs = Graphs(model.transformer)
        for batch, true in list(zip(batches, wanted, strict=True)) * 4:
            assert error(logits(model, batch, graphs), true) < 1.5 * plain
        assert graphs._is_trusted


@pytest.mark.parametrize("name", ["fast", "studio"])
def test_memory_is_level_over_varied_lengths(checkpoint, name):
    preset, draws = checkpoint.config.presets.resolve(name), random.Random(0)
    pipeline, reserved = Networks(checkpoint, CUDA, "auto", None, False).pipeline(preset), []
    for seed in range(200 if name == "fast" else 20):
        lengths = draws.randint(100, 500), draws.randint(50, 1000)
        lengths = {0: (500, 1000), 1: (5, 1)}.get(seed, lengths)
        pipeline.text_to_semantic(batch := [item(*lengths, seed)])
        pipeline.semantic_to_acoustic(batch)
        reserved.append(torch.cuda.memory_reserved())
    captures = sum(len(graphs._graphs) for graphs in pipeline.graphs.values())
    print(f"{name}: {captures} captures; GB:", *(f"{reserved[n] / 1e9:.2f}" for n in (0, 9, -1)))
    assert reserved[-1] < reserved[len(reserved) // 2] + 3e8


def test_an_item_is_the_same_a_second_time(checkpoint):
    """The first passes of a shape are plain, and later ones are graphs."""
    preset = checkpoint.config.presets.resolve("fast")
    pipeline, results = Networks(checkpoint, CUDA, "auto", None, False).pipeline(preset), []
    for _ in range(4):
        pipeline.text_to_semantic(batch := [item(150, 300)])
        results.append(pipeline.semantic_to_acoustic(batch)[0])
    assert all(result.equal(results[0]) for result in results)


def small(kind, **more):
    torch.manual_seed(0)
    size = {"width": 128, "layers": 2, "heads": 2}
    return kind(T2SConfig(transformer=size, phones=128, semantic_codes=CODES, **more)).to(CUDA)


@pytest.mark.parametrize("is_causal", [False, True])
def test_a_training_step_in_bf16_has_the_gradients_of_fp32(needs_bf16, is_causal):
    model, items = small(AutoregressiveT2S if is_causal else T2S), [item(9, 70), item(30, 200, 1)]

    def gradients(in_bf16, checkpoints):
        model.zero_grad()
        model.transformer.checkpoints_activations = checkpoints
        torch.manual_seed(0)
        with torch.autocast("cuda", torch.bfloat16, enabled=in_bf16):
            if is_causal:
                loss, _ = model.next_token_loss(
                    *zip(*((u.phones, u.semantic) for u in items), strict=True)
                )
            else:
                inputs = [model.conditioning(u.phones, u.semantic, u.target) for u in items]
                loss, _ = model.loss(inputs, [u.semantic[u.target] for u in items])
        loss.backward()
        return torch.cat([weight.grad.flatten() for weight in model.parameters()])

    true = gradients(False, False)
    for checkpoints in (False, True):
        assert (gradients(True, checkpoints) - true).norm() < 0.03 * true.norm()


@torch.inference_mode()
def test_the_autoregressive_t2s_decodes_as_it_was_scored(needs_bf16):
    exact = small(AutoregressiveT2S, autoregressive=True)
    model, items = copy.deepcopy(exact), [item(9, 1), item(30, 1, 1)]
    for key, weight in exact.named_parameters():
        replace_linear(model, "bf16", key, weight)
    prefixes = [model.segment(u.phones, u.semantic) for u in items]
    greedy, noises = Schedule(steps=1, temperature=0, top_k=1), [u.noise for u in items]
    spoken = continue_speech(model, Graphs(model.transformer), prefixes, [20, 60], noises, greedy)
    for u, tokens in zip(items, spoken, strict=True):
        whole = exact.segment(u.phones, torch.cat([u.semantic, tokens[:-1]]))
        states = exact.transformer.forward_segments([whole], torch.zeros(1), is_causal=True)
        scores = exact.heads[0](states[-len(tokens) :])
        assert (scores.amax(1) - scores.gather(1, tokens[:, None])[:, 0]).max() < 0.05


def test_a_batch_is_decoded_as_its_items_are_alone(checkpoint):
    (codec,) = load_parts(checkpoint, ["acoustic_codec"], CUDA).values()
    tokens, timbres = [item(0, frames).acoustic for frames in (40, 1, 300)], [torch.empty(0)] * 3
    for own, wave in zip(tokens, decode_batch(codec, tokens, timbres), strict=True):
        alone = decode(codec, own, timbres[0])
        assert abs(wave - alone).max() < 1e-4 * abs(alone).max()
