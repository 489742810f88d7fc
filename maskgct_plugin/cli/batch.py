"""Say every item of a list, into DIR/<id>.wav."""

import argparse
import dataclasses
import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from maskgct_plugin.cli import options
from maskgct_plugin.errors import MaskGCTError, SomeFailedError, warn
from maskgct_plugin.jobs import Job

if TYPE_CHECKING:
    from maskgct_plugin.synthesis.lists import Item

_TOGETHER = 8  # items between one saving and the next


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("list", type=Path, metavar="LIST", help="SeedTTS's meta.lst, or a TSV or CSV with a header")
    add("--out-dir", type=Path, required=True, metavar="DIR")
    add("--prompt", type=Path, metavar="AUDIO", help="for the rows that have none")
    add("--prompt-text", metavar="TEXT", help="what is said in it")
    options.add_synthesis(parser)
    add("--skip-existing", action="store_true", help="go on from a run that was stopped")
    add("--job", type=Job.parse, default=Job(), metavar="I/N", help="take every Nth item, from I")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from maskgct_plugin.synthesis.lists import read_list
    from maskgct_plugin.synthesis.seeds import choose_seed

    seed, items = choose_seed(args.seed), _with_prompts(read_list(args.list), args)
    paths = {item.id: args.out_dir / f"{item.id}.wav" for item in items}
    _check_outputs(items, list(paths.values()))
    share = args.job.share(items)
    wanted = [item for item in share if not (args.skip_existing and paths[item.id].exists())]

    from maskgct_plugin.synthesis.tts import MaskGCT, Request

    tts = MaskGCT.from_pretrained(args.model, device=args.device, precision=options.precision(args))
    tts.get_ready(args.preset)
    failed: list[str] = []
    seconds, start = 0.0, time.perf_counter()
    with tqdm(total=len(wanted), desc="Speaking", delay=1, leave=False, disable=None) as bar:
        for first in range(0, len(wanted), _TOGETHER):
            prepared = {}
            for item in (group := wanted[first : first + _TOGETHER]):
                with _naming(item.id, failed):
                    assert item.prompt and item.prompt_text
                    language = item.language or args.language
                    spoken_in = item.prompt_language or args.prompt_language or language
                    voice = tts.voice(item.prompt, item.prompt_text, spoken_in)
                    request = Request(item.text, voice, item.duration, seed, language)
                    prepared[item.id] = tts.prepare(request, args.preset)
            for key, speech in zip(prepared, tts.speak(list(prepared.values())), strict=True):
                speech.save(paths[key])
                seconds += speech.seconds
            bar.update(len(group))

    factor = f", real-time factor {(time.perf_counter() - start) / seconds:.2f}" if seconds else ""
    kept = f" ({len(share) - len(wanted)} more were there)" if len(wanted) < len(share) else ""
    print(
        f"Wrote {len(wanted) - len(failed)} of {len(wanted)} items to {args.out_dir}{kept}: "
        f"model {args.model}, preset {args.preset}, seed {seed}, "
        f"{tts.device}, {tts.precision}{factor}"
    )
    if failed:
        raise SomeFailedError(
            f"{len(failed)} of {len(wanted)} items failed, the first: {failed[0]}"
        )


def _with_prompts(items: Sequence["Item"], args: argparse.Namespace) -> list["Item"]:
    if (args.prompt is None) != (not args.prompt_text):
        raise MaskGCTError("--prompt and --prompt-text go together")
    if not args.prompt and (bare := [item.id for item in items if not item.prompt]):
        raise MaskGCTError(f"the item {bare[0]} has no prompt: give --prompt and --prompt-text")
    shared = {"prompt": args.prompt, "prompt_text": args.prompt_text}
    return [item if item.prompt else dataclasses.replace(item, **shared) for item in items]


def _check_outputs(items: Sequence["Item"], paths: Sequence[Path]) -> None:
    from maskgct_plugin.audio.output import check_output

    recordings = {path for item in items for path in (item.prompt, item.reference) if path}
    inputs = set(map(os.path.realpath, recordings))
    for path in paths:
        check_output(path)
        if os.path.realpath(path) in inputs:
            raise MaskGCTError(f"--out-dir would overwrite {path}, a recording that the list names")


@contextmanager
def _naming(key: str, failed: list[str]) -> Iterator[None]:
    """Report an item's warnings and its failure under its id, and go on."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except MaskGCTError as error:
            failed.append(key)
            warn(f"failed: {error}")
    for warning in caught:
        warn(f"{key}: {warning.message}")
