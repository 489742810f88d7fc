"""Build a peer's own environment at pinned versions, and try it. `run` then needs only its name."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="f5-tts, amphion-maskgct or amphion-valle")
    add("--checkout", type=Path, metavar="DIR", help="your copy of Amphion (default: fetched)")
    add("--force", action="store_true", help="build it again, though it is current")


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.systems.install import install

    folder = install(args.name, args.checkout, args.force)
    print(f"{args.name} is installed in {folder}. Its weights are downloaded when it first runs.")
