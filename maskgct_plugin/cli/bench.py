"""Time a 3 s prompt and 6 s of speech, beside the original's way of computing them."""

import argparse
from pathlib import Path
from typing import Any

from maskgct_plugin.bench.variants import Variant
from maskgct_plugin.cli import options
from maskgct_plugin.errors import MaskGCTError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("--device", default="auto", help="cpu, cuda, cuda:N or mps (default: a GPU if any)")
    forms = "baseline, or PRESET[:PRECISION[:BATCH]][+compile] (default: all that suit the device)"
    add("--variants", type=Variant.parse, nargs="+", metavar="VARIANT", help=forms)
    add("--rounds", type=int, default=1, metavar="N", help="(default: %(default)s)")
    add("--onnx", type=Path, metavar="FILE", help="also time this decoder, from `maskgct export`")


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint

    if args.rounds < 1:
        raise MaskGCTError("--rounds must be at least 1")
    if args.onnx and not args.onnx.is_file():
        raise MaskGCTError(f"{args.onnx} is not a file")
    (checkpoint := Checkpoint.open(args.model)).fetch()

    from maskgct_plugin.bench.report import run_rounds, table, usual_variants
    from maskgct_plugin.runtime.device import choose_device, choose_precision

    device = choose_device(args.device)
    variants = args.variants or usual_variants(device)
    for variant in variants:  # before any time is spent
        choose_precision(
            variant.precision,
            device,
            checkpoint.config.presets.resolve(variant.preset),
            is_wide=True,
        )
    results: dict[Variant, list[Any]] = {}
    try:
        for variant, measured in run_rounds(
            args.model, str(device), variants, args.rounds, args.onnx
        ):
            results.setdefault(variant, []).append(measured)
    finally:  # a run that is stopped shows what it has
        if results:
            print(table(results))
