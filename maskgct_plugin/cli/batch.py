"""Synthesise every item of a list, into DIR/<id>.wav. --prompt or --voice serves rows with none."""

import argparse
import dataclasses
import functools
import logging
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskgct_plugin.cli import options
from maskgct_plugin.errors import MaskGCTError, SomeFailedError, collected_warnings, warn
from maskgct_plugin.jobs import WHOLE, Job

if TYPE_CHECKING:
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint
    from maskgct_plugin.formats.lists import Item
    from maskgct_plugin.origin import Origin
    from maskgct_plugin.sampling.presets import Preset
    from maskgct_plugin.tts import MaskGCT

log = logging.getLogger(__name__)

_TOGETHER = {"cpu": 8, "mps": 8, "cuda": 64}  # items between one saving and the next


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_list(parser)
    add("--out-dir", type=Path, required=True, metavar="DIR")
    options.add_voice(parser, required=False)
    options.add_style(parser)
    options.add_synthesis(parser)
    true = "make each item as long as its real recording"
    add("--true-lengths", action="store_true", help=true)
    kept = "keep the files that were made from the same text, voice, options, weights and code"
    add("--skip-existing", action="store_true", help=kept)
    add("--force", action="store_true", help="keep none, despite --skip-existing")
    add("--job", type=Job.parse, default=WHOLE, metavar="I/N", help="take every Nth item, from I")


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.formats.any_list import read_any_list
    from maskgct_plugin.formats.lists import true_seconds
    from maskgct_plugin.locks import lock_folder
    from maskgct_plugin.synthesis.pace import check_speed
    from maskgct_plugin.synthesis.seeds import choose_seed

    choose_seed(args.seed)
    _, items = read_any_list(args.list, args.corpus, args.language, not (args.prompt or args.voice))
    if args.true_lengths:
        items = [dataclasses.replace(item, duration=true_seconds(item)) for item in items]
    check_speed(args.speed, next((item.duration for item in items if item.duration), None))
    options.check_voices(args)
    if not (args.prompt or args.voice) and (bare := [item.id for item in items if not item.prompt]):
        raise MaskGCTError(f"the item {bare[0]} has no prompt: give --prompt or --voice")
    _check_outputs(args, items)
    checkpoint, preset = options.open_model(args)

    if "," in args.device:
        _on_each_device(args)
        return
    with lock_folder(args.out_dir, args.job):
        _run_share(args, checkpoint, preset, items)


def _run_share(
    args: argparse.Namespace, checkpoint: "Checkpoint", preset: "Preset", items: Sequence["Item"]
) -> None:
    from maskgct_plugin.synthesis import reuse

    # Longest first, so that a lack of memory shows at once.
    share = sorted(args.job.share(items), key=lambda item: -len(item.text))
    seed = _seed(args)
    inputs = _fingerprints(args, checkpoint, preset, share, seed)
    may_keep = args.skip_existing and not args.force
    wanted = [i for i in share if not (may_keep and reuse.is_current(_out(args, i), inputs[i.id]))]
    failed, how = list[str](), f"model {args.model}, seed {seed}"
    if wanted:
        tts = options.load(args, checkpoint)
        tts.get_ready(preset)
        lengths = "given" if any(item.duration for item in items) else "estimated"
        origin = _origin(args, tts, preset, seed, "true" if args.true_lengths else lengths)
        failed, factor = _synthesize(args, tts, preset, wanted, inputs, origin)
        how = options.describe(args, tts, seed, factor)

    kept = f", and reused {len(share) - len(wanted)}" * args.skip_existing
    print(
        f"Wrote {len(wanted) - len(failed)} of {len(wanted)} items to {args.out_dir}{kept}: {how}"
    )
    if others := sorted({path.stem for path in args.out_dir.glob("*.wav")} - {i.id for i in items}):
        log.info(
            "%d other files there are not of this list, such as %s.wav", len(others), others[0]
        )
    if failed:
        raise SomeFailedError(
            f"{len(failed)} of {len(wanted)} items failed, the first: {failed[0]}"
        )


def _synthesize(
    args: argparse.Namespace,
    tts: "MaskGCT",
    preset: "Preset",
    items: Sequence["Item"],
    inputs: Mapping[str, str],
    origin: "Origin",
) -> tuple[list[str], float | None]:
    """Returns the ids that failed, and the real-time factor."""
    from tqdm import tqdm

    from maskgct_plugin.synthesis import reuse

    together, failed, seed = _TOGETHER[tts.device.type], list[str](), origin.seed
    open_voice = functools.lru_cache(together)(functools.partial(tts.resolve_voice, preset=preset))
    style = args.style_prompt and open_voice(
        args.style_prompt, args.style_prompt_text, language=args.language
    )
    shared = {"seed": seed, "preset": preset, "best_of": args.best_of, "style_prompt": style}
    shared["speed"] = args.speed
    seconds, start = 0.0, time.perf_counter()
    with tqdm(total=len(items), desc="Synthesising", delay=1, leave=False, disable=None) as bar:
        for first in range(0, len(items), together):
            prepared, began = {}, time.perf_counter()
            for item in (group := items[first : first + together]):
                with _naming(item.id, failed):
                    voice, language = (
                        open_voice(**_voice_of(item, args)),
                        item.language or args.language,
                    )
                    prepared[item] = tts.prepare(
                        item.text, voice=voice, duration=item.duration, language=language, **shared
                    )
                if item not in prepared:  # an older file must not pass for this item's
                    _out(args, item).unlink(missing_ok=True)
            speeches = tts.synthesize_batch(list(prepared.values()))
            factor = (time.perf_counter() - began) / (sum(s.seconds for s in speeches) or 1)
            for item, speech in zip(prepared, speeches, strict=True):
                speech.save(_out(args, item))
                origin.record(_out(args, item), factor * speech.seconds)
                # One that lacks something is made again, so that each run reports it.
                is_whole = not any(piece.left_out for piece in speech.pieces)
                reuse.record(_out(args, item), inputs[item.id] if is_whole else "incomplete")
                seconds += speech.seconds
            bar.update(len(group))
    return failed, (time.perf_counter() - start) / seconds if seconds else None


def _origin(
    args: argparse.Namespace, tts: "MaskGCT", preset: "Preset", seed: int, lengths: Any
) -> "Origin":
    import torch

    from maskgct_plugin.checkpoints.hub import revision_of
    from maskgct_plugin.origin import Origin, processor

    if tts.device.type == "cuda":
        unit = torch.cuda.get_device_name(tts.device)
    elif tts.device.type == "mps":
        unit = "MPS"
    else:
        unit = f"{torch.get_num_threads()} thread(s)"
    used = {"precision": tts.precision, "best_of": args.best_of}
    used |= {"speed": args.speed} if args.speed != 1 else {}
    used |= {"lexicon": args.lexicon.name} if args.lexicon else {}
    return Origin(
        revision=revision_of(tts.checkpoint.fetch()),
        seed=seed,
        lengths=lengths,
        settings={"preset": preset.model_dump(mode="json"), **used},
        hardware=f"{processor()}, {unit}, in batches",
    )


def _fingerprints(
    args: argparse.Namespace,
    checkpoint: "Checkpoint",
    preset: "Preset",
    items: Sequence["Item"],
    seed: int,
) -> dict[str, str]:
    """By id, of all that an item's audio depends on. No weights are loaded."""
    from maskgct_plugin.fingerprint import fingerprint, name_or_content
    from maskgct_plugin.runtime.device import choose_device
    from maskgct_plugin.synthesis.reuse import model_fingerprint

    @functools.cache
    def of_voice(**voice: object) -> str:
        try:
            return fingerprint(voice)
        except MaskGCTError:  # its items fail, each by name
            return "unreadable"

    model = model_fingerprint(checkpoint, choose_device(args.device), args.precision, preset)
    style = of_voice(prompt=args.style_prompt, prompt_text=args.style_prompt_text)
    shared = fingerprint(model, seed, args.best_of, name_or_content(args.asr), args.language, style)
    shared = fingerprint(shared, args.speed, args.lexicon)
    return {
        i.id: fingerprint(shared, i.text, i.duration, i.language, of_voice(**_voice_of(i, args)))
        for i in items
    }


def _seed(args: argparse.Namespace) -> int:
    from maskgct_plugin.synthesis.reuse import folder_seed

    return folder_seed(args.out_dir, args.seed, args.skip_existing or args.job.count > 1)


def _out(args: argparse.Namespace, item: "Item") -> Path:
    return args.out_dir / f"{item.id}.wav"


def _on_each_device(args: argparse.Namespace) -> None:
    """A process for each device, with a share of this job's items."""
    devices, job, seed = args.device.split(","), args.job, _seed(args)
    processes = []
    for index, device in enumerate(devices):
        share = f"{job.number + index * job.count}/{job.count * len(devices)}"
        own = ["--device", device.strip(), "--job", share, "--seed", str(seed)]
        processes.append(
            subprocess.Popen([sys.executable, "-m", "maskgct_plugin", *args.argv, *own])
        )
    try:
        statuses = {process.wait() for process in processes} - {0}
    finally:
        for process in processes:
            process.terminate()
    if statuses:
        error = SomeFailedError if statuses == {SomeFailedError.exit_status} else MaskGCTError
        raise error("some items were not written whole; each device's messages are above")


def _voice_of(item: "Item", args: argparse.Namespace) -> dict[str, Any]:
    """What a row gives of its voice wins over the command's options."""
    voice = options.voice(args) | {"prompt_language": item.prompt_language or args.prompt_language}
    own = {"prompt": item.prompt, "prompt_text": item.prompt_text, "voice": None}
    return voice | own | {"language": item.language or args.language} if item.prompt else voice


def _check_outputs(args: argparse.Namespace, items: Sequence["Item"]) -> None:
    from maskgct_plugin.audio.output import check_output

    outputs = [_out(args, item) for item in items]
    for path in outputs:
        check_output(path)
    recordings = [("a prompt of the list", item.prompt) for item in items]
    recordings += [("a real recording of the list", i.reference) for i in items]
    options.check_inputs_are_kept(args, outputs, recordings)


@contextmanager
def _naming(key: str, failed: list[str]) -> Iterator[None]:
    """Report an item's warnings and its failure under its id, and go on."""
    with collected_warnings() as caught:
        try:
            yield
        except MaskGCTError as error:
            failed.append(key)
            warn(f"failed: {error}")
    for warning in caught:
        warn(f"{key}: {warning}", type(warning))
