"""What makes synthesis faster, and that it changes no more than it should. Nothing is timed."""

import copy
import dataclasses
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from small_networks import NETWORKS, fill_acoustic, fill_semantic, utterance
from torch.utils.flop_counter import FlopCounterMode

from maskgct_plugin import MaskGCT, MaskGCTError, Request
from maskgct_plugin.bench import baseline
from maskgct_plugin.bench.arithmetic import level_operations
from maskgct_plugin.models import attention
from maskgct_plugin.models.transformer import Segment
from maskgct_plugin.runtime import device
from maskgct_plugin.runtime.linears import Fp8Linear, Int8Linear, replace_linear
from maskgct_plugin.runtime.onnx_decoder import open_decoder
from maskgct_plugin.sampling.noise import ReferenceNoise
from maskgct_plugin.sampling.presets import Schedule, Schedules
from maskgct_plugin.synthesis import networks
from maskgct_plugin.synthesis.pipeline import Pipeline
from maskgct_plugin.synthesis.pipeline import decode as decode_wave

CPU = torch.device("cpu")
T2S, S2A = NETWORKS[False]
MASK = [False] * 20 + [True] * 30 + [False] * 5
EXACT = Schedule(steps=4, temperature=1, guidance=2)
SPARING = Schedule(steps=6, temperature=1, guidance=2, guided_steps=2, prompt_every=4)
needs_int8 = pytest.mark.skipif(not device.has_int8(CPU), reason="needs AVX2")


def tokens(schedule):
    fill_semantic(T2S, [item := utterance(MASK, 0)], schedule)
    return item.semantic


def error(ours, true):
    return float((ours.float() - true).std() / true.std())


def test_the_baseline_samples_the_same_tokens():
    ours, theirs = (utterance(MASK, 3, ReferenceNoise) for _ in range(2))
    fill_semantic(T2S, [ours], EXACT)
    fill_acoustic([S2A], [ours], [EXACT] * 3)
    with torch.inference_mode():
        pipeline = Pipeline(T2S, [S2A], None, Schedules(t2s=EXACT, s2a=[EXACT] * 3))
        baseline.text_to_semantic(pipeline, theirs)
        baseline.semantic_to_acoustic(pipeline, theirs)
    assert ours.semantic.equal(theirs.semantic) and ours.acoustic.equal(theirs.acoustic)


@pytest.mark.parametrize("timed", [False, True])
@torch.inference_mode()
def test_reused_keys_are_exact_while_nothing_has_changed(timed):
    transformer, generator = NETWORKS[timed][0].transformer, torch.Generator().manual_seed(0)
    positions, targets = (
        [torch.arange(9.0), torch.arange(6.0)],
        [torch.arange(2, 7), torch.arange(3, 6)],
    )
    x, time = torch.randn(15, 32, generator=generator), transformer.gains(torch.tensor([0.5]))
    whole, part = (transformer.pack(positions, t) for t in (None, targets))
    kv_cache = transformer.new_kv_cache(15)
    wanted = transformer.forward(x, whole, time, kv_cache)[part.rows]
    torch.testing.assert_close(transformer.forward(x[part.rows], part, time, kv_cache), wanted)
    torch.testing.assert_close(
        transformer.forward(x, dataclasses.replace(whole, last=part), time), wanted
    )


@pytest.mark.parametrize("schedule", [EXACT, SPARING])
def test_the_counted_operations_are_those_done(schedule, monkeypatch):
    monkeypatch.setattr(attention, "_attention", lambda q, k, v, *_: (q @ k.mT).softmax(-1) @ v)
    with FlopCounterMode(display=False) as counter:
        tokens(schedule)
    done = sum(counter.get_flop_counts()["_Block"].values())
    assert done == level_operations(T2S.transformer.config, schedule, 26, 30, True)


def test_a_level_can_inherit_the_prompt_from_the_one_before():
    def run(x, *rest):
        rows.append(len(x))
        return S2A.transformer.forward(x, *rest)

    rows, once = [], Schedule(steps=1, temperature=0, inherits_prompt=True)
    fill_acoustic(
        [S2A],
        [utterance(MASK, 0)],
        [once, once, once.model_copy(update={"guidance": 1})],
        {S2A: SimpleNamespace(forward=run, new_kv_cache=S2A.transformer.new_kv_cache)},
    )
    assert rows == [55, 30, 60]


def test_the_gpus_kernel_takes_these_arguments():
    q, k = (torch.empty(rows, 2, 16, device="meta", dtype=torch.bfloat16) for rows in (5, 9))
    cu_seqlens = attention.cumulative_lengths([2, 3], [4, 5])
    assert cu_seqlens.dtype == torch.int32 and cu_seqlens.tolist() == [[0, 2, 5], [0, 4, 9]]
    assert attention.packed_attention(q, k, k, cu_seqlens.to("meta"), 3, 5, False).shape == q.shape


@needs_int8
def test_int8_bears_outliers_and_keeps_rows_apart():
    generator = torch.Generator().manual_seed(0)
    x, weight = torch.randn(40, 512, generator=generator), torch.randn(96, 512, generator=generator)
    layer = Int8Linear(weight.clone())
    assert error(layer(x), x @ weight.T) < 0.02
    # As in a Llama: a few channels 60 times the rest, which the weights all but ignore.
    x[:, [7, 300]] *= 60
    x[3] *= 1000
    weight[:, [7, 300]] /= 60
    layer, true = Int8Linear(weight.clone()), (x @ weight.T)[4:]
    steps = x.abs().amax(1, keepdim=True) / 127
    unturned = ((x / steps).round() * steps @ weight.T)[4:]
    assert error(layer(x)[4:], true) < error(unturned, true) / 2
    torch.testing.assert_close(layer(x)[:2], layer(x[:2]), atol=1e-3, rtol=1e-3)


def test_fp16_bears_values_past_its_range():
    model = copy.deepcopy(T2S).requires_grad_(False)
    model.transformer.layers[0].gate_up.weight *= 600
    x, positions = torch.randn(9, 32, generator=torch.Generator().manual_seed(0)), torch.arange(9.0)
    assert model.transformer.layers[0]._feed_forward(x).abs().max() > 65_504
    true = model.transformer.forward_segments([Segment(x, positions)], torch.ones(1))
    for key, weight in list(model.named_parameters()):
        replace_linear(model, "fp16", key, weight)
    halved = model.transformer.forward_segments([Segment(x, positions)], torch.ones(1))
    assert 0 < error(halved, true) < 0.005


def test_fp8_scales_its_rows_and_columns(monkeypatch):
    def by_definition(a, b, row_scales, column_scales, out_dtype):
        assert (
            a.dtype == b.dtype == torch.float8_e4m3fn and a.is_contiguous() and b.T.is_contiguous()
        )
        assert row_scales.is_contiguous() and column_scales.is_contiguous()
        return (a.float() @ b.float() * row_scales * column_scales).to(out_dtype)

    monkeypatch.setattr(torch, "_scaled_mm", by_definition)
    generator = torch.Generator().manual_seed(0)
    x, weight = (torch.randn(rows, 64, generator=generator).bfloat16() for rows in (5, 32))
    assert error(Fp8Linear(1e4 * weight)(x), 1e4 * x.float() @ weight.float().T) < 0.05


@pytest.mark.parametrize(
    ("features", "preset", "is_wide", "wanted"),
    [
        ({"avx2": True}, "studio", True, "fp32"),
        ({"avx2": True}, "fast", True, "int8"),
        ({"avx2": True, "avx512_bf16": True}, "studio", True, "bf16"),
        ({"avx2": True, "avx512_bf16": True}, "reference", True, "fp32"),
        ({"avx2": True, "avx512_bf16": True}, "fast", False, "fp32"),
        ({}, "fast", True, "fp32"),
    ],
)
def test_auto_follows_the_processor(monkeypatch, features, preset, is_wide, wanted, nano):
    preset = nano.preset(preset)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert device.choose_precision("auto", CPU, preset, is_wide) == wanted
    with pytest.raises(MaskGCTError, match="fp8 needs a GPU"):
        device.choose_precision("fp8", CPU, preset, is_wide)


@needs_int8
def test_nano_is_understood_in_int8_and_by_onednn(voice, wer, monkeypatch):
    monkeypatch.setattr(networks, "_WIDE", 0)
    text, speeches = "Please close the door when you leave the room.", []
    for precision, layer in (("int8", "Int8Linear"), ("fp32", "OneDnnLinear")):
        tts = MaskGCT.from_pretrained("nano", device="cpu", precision=precision)
        speeches.append(tts.synthesize(text, voice=voice, seed=0, preset="fast"))
        assert type(tts.pipeline("fast").t2s.transformer.layers[0].qkv).__name__ == layer
    assert wer([text] * 2, speeches) < 20


def test_a_batch_shrinks_when_memory_runs_out(nano, voice, monkeypatch):
    requests = [Request(text, voice, seed=0) for text in ("One.", "Two.", "Three.")]
    wanted, fill, room = nano.synthesize_batch(requests, "fast"), Pipeline.semantic_to_acoustic, [1]

    def cramped(pipeline, utterances):
        if len(utterances) > room[0]:
            raise torch.OutOfMemoryError
        return fill(pipeline, utterances)

    monkeypatch.setattr(Pipeline, "semantic_to_acoustic", cramped)
    monkeypatch.setattr(nano.synthesizer, "_batch_frames", 2000)
    for one, other in zip(nano.synthesize_batch(requests, "fast"), wanted, strict=True):
        np.testing.assert_array_equal(one.audio, other.audio)
    assert nano.synthesizer._batch_frames < 600
    room[0] = 0
    with pytest.raises(MaskGCTError, match="out of memory: try --precision"):
        nano.synthesize_batch(requests, "fast")


def test_batch_shares_a_list_among_devices(cli, voice, tmp_path):
    voice.save(tmp_path / "v.safetensors")
    (tmp_path / "list.csv").write_text("text\nOne.\nTwo.\nThree.\n")
    options = ["--model", "nano", "--preset", "fast", "--voice", tmp_path / "v.safetensors"]
    status, out, _ = cli(
        "batch", tmp_path / "list.csv", "--out-dir", tmp_path, *options, "--device", "cpu,cpu"
    )
    assert status == 0 and sorted(line[:12] for line in out.splitlines()) == [
        "Wrote 1 of 1",
        "Wrote 2 of 2",
    ]
    assert len(list(tmp_path.glob("000?.wav"))) == 3


def test_the_exported_decoder_gives_the_same_audio_at_any_length(cli, tiny, tiny_folder, tmp_path):
    assert cli("export", "--model", tiny_folder, "--out", tmp_path / "a.onnx")[0] == 0
    decode = open_decoder(tmp_path / "a.onnx")
    for frames in (2, 301):
        codes = torch.randint(16, (frames, 12), generator=torch.Generator().manual_seed(frames))
        wanted = decode_wave(tiny.pipeline().codec, codes, torch.empty(0))
        np.testing.assert_allclose(decode(codes), wanted, atol=1e-4 * np.abs(wanted).max())
    status, _, err = cli("export", "--model", "nano", "--out", tmp_path / "b.onnx")
    assert status == 1 and "no decoder to export" in err


@needs_int8
def test_bench_reports_each_variant(cli):
    status, out, _ = cli(
        "bench", "--model", "nano", "--device", "cpu", "--variants", "baseline", "fast:int8:2"
    )
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in out.splitlines()[2:])
    plain, fast = (dict(zip(header, row, strict=True)) for row in rows)
    assert status == 0 and (plain["Speed-up"], fast["Precision"]) == ("1.00", "int8")
    assert float(fast["TFLOP"]) < float(plain["TFLOP"]) and "%" in fast["Logit error"]


def test_loading_does_not_import_torchs_compiler(tiny_folder):
    code = (
        "import sys, maskgct_plugin\n"
        "for model in sys.argv[1:]: maskgct_plugin.MaskGCT.from_pretrained(model).pipeline()\n"
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, "nano", tiny_folder], check=True)
