"""For the recipes' script: print what it needs to know of a model, some codecs or a list."""

import argparse
import logging
from pathlib import Path

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import CodecsConfig
from maskgct_plugin.files import read_json
from maskgct_plugin.formats.any_list import read_any_list


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--model", help="print its acoustic codec's kind, and its parts")
    either("--codecs", type=Path, help="a codecs.json: print those that need a trainer")
    either("--list", type=Path, help="print its ids")
    if (args := parser.parse_args()).list:
        logging.disable()
        print(*(item.id for item in read_any_list(args.list, needs_prompts=False)[1]), sep="\n")
    elif args.model:
        config = Checkpoint.open(args.model).config
        print(config.acoustic_codec.kind, *config.parts)
    else:
        print(*CodecsConfig.parse(read_json(args.codecs)["config"], args.codecs).trained_codecs)
