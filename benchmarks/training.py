"""Arithmetic and memory of a training step, for each network of some folders of conf/.

On a CPU it measures a pass over one example, and scales that to the config's batch. On a GPU it
takes real steps with each of the config's batches for one GPU.
"""

import argparse
import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from maskgct_plugin.audio.units import FRAME_RATE, SAMPLES_PER_FRAME
from maskgct_plugin.bench.arithmetic import timed
from maskgct_plugin.checkpoints.config import CodecsConfig
from maskgct_plugin.checkpoints.loading import build_codec
from maskgct_plugin.data.dump import write_json
from maskgct_plugin.data.parts import CodecsFolder, read_yaml
from maskgct_plugin.espnet.training import tasks

FRAMES, PHONES = 9 * FRAME_RATE, 130  # an average utterance of Emilia; gaps and marks count
STEPS = 8


def build(path: Path, more: list[str]) -> tuple[argparse.Namespace, CodecsConfig, Any]:
    """The model as its task builds it, with random codecs and no dump."""
    action, _, part = path.stem.partition("_")
    part, inherits = part or "t2s", path.with_name("inherits")
    folders = [path.parent, *[path.parents[1] / n for n in _words(inherits)]]
    codecs = CodecsConfig(
        **read_yaml(next(f / "codecs.yaml" for f in folders if (f / "codecs.yaml").exists()))
    )
    name = next(name for name in tasks.TASKS if part.startswith(name))
    options = ["--config", str(path), "--output_dir", "unused"]
    args = tasks.TASKS[name].get_parser().parse_args(options + more * ("codec" not in part))
    if action == "finetune":
        args.network_conf = read_yaml(path.with_name(f"train_{part}.yaml"))["network_conf"]
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(CodecsFolder, "part", lambda _, name: build_codec(codecs, name)),
        patch.object(tasks, "start_from_codebooks"),
    ):
        args.part, args.codecs, args.vocabulary = name, folder, Path(folder, "vocabulary.json")
        write_json(Path(folder, "codecs.json"), {"config": codecs.model_dump(mode="json")})
        write_json(args.vocabulary, {"tokens": list(range(1024))})
        return args, codecs, tasks.TASKS[name].build_model(args)


def _words(file: Path) -> list[str]:
    return file.read_text().split() if file.exists() else []


def random_batch(args: argparse.Namespace, codecs: CodecsConfig, items: int) -> dict[str, Tensor]:
    semantic, acoustic = codecs.semantic_codec, codecs.acoustic_codec
    if args.part == "semantic_codec":
        return {"features": torch.randn(items, args.crop_frames, semantic.feature_width)}
    if args.part == "acoustic_codec":
        return {"audio": 0.1 * torch.randn(items, args.crop_frames * SAMPLES_PER_FRAME)}
    streams = {
        "phones": torch.randint(100, (items, PHONES)),
        "durations": torch.full((items, PHONES + 1), FRAMES / PHONES),
        "semantic": torch.randint(semantic.codes, (items, FRAMES)),
        "acoustic": torch.randint(acoustic.codes, (items, FRAMES, acoustic.levels)),
    }
    return streams | {f"{n}_lengths": torch.full((items,), s.shape[1]) for n, s in streams.items()}


def losses(args: argparse.Namespace, model: Any, batch: dict[str, Tensor]) -> Iterator[Tensor]:
    """One for each optimizer."""
    if args.part == "acoustic_codec":
        model.epoch = model.adversarial_from_epoch
        yield from (model(**batch, forward_generator=turn)["loss"] for turn in (True, False))
    else:
        yield model(**batch)[0]


@contextmanager
def saved_bytes(model: torch.nn.Module) -> Iterator[dict[int, int]]:
    """What the backward pass keeps, weights aside, by its address."""
    weights, sizes = {p.untyped_storage().data_ptr() for p in model.parameters()}, {}

    def note(tensor: Tensor) -> Tensor:
        if (storage := tensor.untyped_storage()).data_ptr() not in weights:
            sizes[storage.data_ptr()] = storage.nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        yield sizes


def items_in(args: argparse.Namespace, size: int) -> int:
    return max(size // FRAMES, 1) if args.batch_type == "length" else size


def on_cpu(args: argparse.Namespace, codecs: CodecsConfig, model: Any) -> str:
    items, kept = (
        items_in(args, args.batch_bins if args.batch_type == "length" else args.batch_size),
        [],
    )
    model.unconditional_chance = 0  # which would make this one pass shorter
    for count in (1, 2):  # the difference leaves out what does not grow with the batch
        with saved_bytes(model) as sizes:
            loss = next(losses(args, model, random_batch(args, codecs, count)))
        kept.append(sum(sizes.values()))
        del loss
    # The counter does not see into the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for loss in losses(args, model, random_batch(args, codecs, 1)):
            loss.backward()
    steps, flops = args.max_epoch * args.num_iters_per_epoch, counter.get_total_flops() * items
    activations = kept[0] + (kept[1] - kept[0]) * (items - 1)
    return f"{items} | {activations / 1e9:.3g} | {flops / 1e12:.3g} | {flops * steps / 1e18:.3g}"


def on_gpu(args: argparse.Namespace, codecs: CodecsConfig, model: Any, size: int) -> str:
    device, items = torch.device("cuda"), items_in(args, size)
    optimizers = tasks.TASKS[args.part].build_optimizers(args, model)
    batch = {name: rows.to(device) for name, rows in random_batch(args, codecs, items).items()}

    def step() -> None:
        for loss, optimizer in zip(losses(args, model, batch), optimizers, strict=True):
            model.zero_grad(set_to_none=False)  # they stay, as under accumulation
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), args.grad_clip)
            optimizer.step()

    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    seconds = sorted(timed(step, device) for _ in range(STEPS))[STEPS // 2 - 1]
    peak, fixed = torch.cuda.max_memory_allocated(), torch.cuda.memory_allocated()
    figures = (peak - fixed) / 1e9, peak / 1e9, torch.cuda.max_memory_reserved() / 1e9, seconds
    return f"{size} | " + " | ".join(f"{figure:.3g}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("confs", type=Path, nargs="+", help="folders of conf/, or configs in them")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    own, more = parser.parse_known_args()  # the rest goes to the transformers' tasks

    if own.device == "cpu":
        print("| Config | Examples | Activations, GB | TFLOP a step | EFLOP in all |")
    else:
        print("| Config | Batch | Activations, GB | Peak, GB | Reserved, GB | Step, s |")
    for conf in own.confs:
        for path in sorted(conf.glob("[tf]*.yaml")) if conf.is_dir() else [conf]:
            torch.manual_seed(0)
            args, codecs, model = build(path, more)
            whole = args.batch_bins if args.batch_type == "length" else args.batch_size
            sizes = sorted({min(size, whole) for size in args.batch_per_gpu.values()} or {whole})
            name = f"{path.parent.name}/{path.stem}"
            if own.device == "cpu":
                print(f"| {name} | {on_cpu(args, codecs, model)} |", flush=True)
                continue
            for size in sizes:
                print(f"| {name} | {on_gpu(args, codecs, model.cuda(), size)} |", flush=True)


if __name__ == "__main__":
    main()
